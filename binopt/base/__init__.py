"""Tools that know nothing of operators: findings, limits, wording, paths."""
