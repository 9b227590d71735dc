"""A proposal and the gate's decision on it, as suggestions and notes."""
