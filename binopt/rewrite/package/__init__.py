"""Writing a built package again, with each distinct kernel stored once."""
