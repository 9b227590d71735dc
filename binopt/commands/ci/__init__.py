"""Adopting binopt in CI: `--since` and `--record`."""
