"""From an evaluated file to its operators."""
