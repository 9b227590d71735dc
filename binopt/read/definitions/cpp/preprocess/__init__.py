"""The preprocessor for definitions."""
