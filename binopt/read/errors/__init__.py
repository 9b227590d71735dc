"""Errors that users paste from CANN."""
