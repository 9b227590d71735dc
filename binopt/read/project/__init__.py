"""How a project builds and calls an operator, and its settings for binopt."""
