"""Readers: files in, model values and findings out."""
