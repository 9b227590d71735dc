"""Operators' definitions: op.json, and C++."""
