"""What is on disk: text, JSON, C++ tokens, and the index of a project's files. No policy is decided here."""
