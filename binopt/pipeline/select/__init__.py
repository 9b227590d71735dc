"""From paths to the files that are worked on."""
