"""What CANN does with an operator. No I/O, and no solver."""
