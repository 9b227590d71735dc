"""Smallest edits to the user's own files."""
