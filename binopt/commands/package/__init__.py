"""The commands for a built package."""
