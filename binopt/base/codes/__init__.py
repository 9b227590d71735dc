"""Every finding code. Codes are stable. Each module here has a page of the same name in docs/findings/."""

from . import builds, compiled, definitions, evidence, inputs, kernels, lists, lookups, mappings, packages, savings
from .rule import Rule, Severity

__all__ = ["RULES", "Rule", "Severity"]

_AREAS = inputs, definitions, mappings, lists, evidence, kernels, compiled, savings, lookups, packages, builds
RULES: dict[str, Rule] = {code: rule for area in _AREAS for code, rule in area.RULES.items()}
