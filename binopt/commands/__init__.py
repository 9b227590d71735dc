"""Each command as a function. These return values, and print nothing."""
