"""What is built, and what is wrong with it."""
