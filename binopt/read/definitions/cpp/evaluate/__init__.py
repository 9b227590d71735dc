"""An evaluator for the C++ that definitions use."""
