"""Evidence that one column may run on the binary of another."""
