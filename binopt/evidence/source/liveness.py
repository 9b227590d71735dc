"""Which files and `#if` groups may be compiled for a column, and what their conditions see of its types."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import repeat

from ...base.lazy import attached
from ...read.files.cxx import WORD
from .conditions import Conditions
from .edges import Gap
from .retyping import Values
from .source_file import Group, Macro, SourceFile
from .survey import Branches, Place, Survey
from .unit import Unit


class Reach:
    """With `retyped`, the values already have the redefinitions at the top of the kernel, so those are passed over."""

    def __init__(self, survey: Survey, values: Values, retyped: bool) -> None:
        self._survey, self.values = survey, values
        self._applied = survey.retyping.macros if retyped else {}
        self._applied_chains = survey.retyping.chains if retyped else set()
        self.redefined: set[str] = set()
        self._definitions: dict[str, list[Macro]] = {}
        while True:  # a live #define or #undef of a tensor's macro ends what is known of it, which may bring more alive
            self._known = self.known(values)
            self._conditions = Conditions(survey.expansions, self._known, survey.target)
            self._live: dict[Group, bool] = {}
            self.certain: set[Group] = set()  # taken whenever their chain is read
            self.seen: dict[Place, Hashable] = {}
            self.opaque: list[tuple[SourceFile, Group]] = []  # conditions that were not understood
            self.files: set[SourceFile] = set()
            self.gap: Gap | None = None
            self._follow_includes()
            macros = (macro for name in survey.sources for macro in survey.unit.macros.get(name, ()))
            fresh = {macro.name for macro in macros if self.may_define(macro)} - self.redefined
            if not fresh:
                return
            self.redefined |= fresh

    def known(self, values: Values) -> Values:
        return {name: value for name, value in values.items() if name not in self.redefined}

    def may_define(self, macro: Macro) -> bool:
        return macro not in self._applied and self.is_live(macro.file, macro.group)

    def definitions(self, name: str) -> list[Macro]:
        """Those that may be in force."""
        if name not in self._definitions:
            self._definitions[name] = list(filter(self.may_define, self._survey.unit.macros.get(name, ())))
        return self._definitions[name]

    def is_live(self, file: SourceFile, group: Group) -> bool:
        if (live := self._live.get(group)) is not None:
            return live
        if file not in self.files:
            return False
        if group.parent is None or (group is file.guard and id(group.chain) not in self._survey.chains):
            self._live[group] = True
        elif self.is_live(file, group.parent) and id(group.chain) not in self._applied_chains:
            self._decide(file, group.chain)
        else:
            self._live[group] = False
        return self._live[group]

    def _follow_includes(self) -> None:
        survey = self._survey
        queue = list(survey.unit.roots)
        for file in queue:
            if file in self.files:
                continue
            self.files.add(file)
            for include, files, gap in survey.unit.edges[file]:
                if (files or gap) and self.is_live(file, include.group):
                    queue += files
                    self.gap = self.gap or gap
            for chain in survey.chains_in.get(file, ()):
                self.is_live(file, chain[0])

    def _decide(self, file: SourceFile, chain: list[Group]) -> None:
        sources, places = self._survey.chains.get(id(chain), ((), ()))
        key = (chain[0], *map(self._known.get, sources, repeat("")))
        if (found := self._survey.branches.get(key)) is None:
            found = self._survey.branches[key] = self._branches(file, chain, bool(sources), places)
        self._live.update(found.live)
        self.certain.update(found.certain)
        self.opaque += found.opaque
        self.seen.update(found.seen)

    def _branches(self, file: SourceFile, chain: list[Group], typed: bool, places: Sequence[Place]) -> Branches:
        taken: list[tuple[Hashable, Group]] = []
        opaque = []
        for group in chain:
            outcome = self._conditions.directive(file, group)
            if outcome is False:
                continue
            stand_in = _stand_in(self._survey.unit, file, group) if typed else group
            taken.append((("opaque", group.start) if outcome is None else outcome, stand_in))
            if outcome is None:
                opaque.append((file, group))
            elif outcome is True:
                break
        way = self._survey.ways.setdefault(tuple(taken), len(self._survey.ways))
        certain = [group for outcome, group in taken[:1] if outcome is True]
        live = dict.fromkeys(chain, False) | {group: True for _, group in taken}
        return Branches(live, certain, opaque, dict.fromkeys(places, way))


def _stand_in(unit: Unit, file: SourceFile, group: Group) -> Group:
    """The first group of the chain that gives the same code, and so can stand for this one."""
    first = _first_with_the_text(file, group.chain[0])[group]
    if first is group or any(map(unit.may_give_line_number, set(WORD.findall(file.text, group.body, group.end)))):
        return group
    return first


@attached
def _first_with_the_text(file: SourceFile, first: Group) -> dict[Group, Group]:
    if len(first.chain) == 1:
        return {first: first}
    by_text: dict[Hashable, Group] = {}
    found = {}
    for group in first.chain:
        text = file.text[group.body : group.end]
        lines = tuple(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
        found[group] = by_text.setdefault(lines, group)
    return found
