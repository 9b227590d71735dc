"""What the reading of a file gives."""

from __future__ import annotations

from .....base.findings import Finding
from .....model import Operator
from ..preprocess.unit import Question, Unit
from .operators import Built, joined


class Outcome:
    """What one reading of a file gave, or several together."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.units = [unit]  # of all the readings
        self.built: dict[str, Built] = {}  # by the name in OP_ADD
        self.findings: list[Finding] = []
        self.in_part: dict[str, Operator] = {}  # those with a finding that are still good for a report
        self.registered: dict[str, Built] = {}  # the configs for operators of other files
        self.called: set[str] = set()  # the functions and constructors that ran
        self.defined: set[str] = set()  # all that have a body
        self.variables: set[str] = set()  # those that were used, and that code in another file could change
        self.unanswered: Question | None = None  # set if the settings of the build were too many to read all

    def add_parts(self, other: Outcome) -> None:
        """Take in all of another reading but its operators and findings."""
        self.units.append(other.unit)
        self.called |= other.called
        self.defined |= other.defined
        self.variables |= other.variables
        for name, built in other.registered.items():
            if both := joined(self.registered.get(name), built):
                self.registered[name] = both
            else:
                message = f"cannot read {name}: a config that is registered for it depends on a macro of the build"
                span = built.operator.configs[0].span
                self.findings.append(Finding("cannot-evaluate", message, span, "give the macro with -D or -U", name))
