"""Kernels that redefine a tensor's macro before anything uses it, as for int4 values that are packed into int32:

    #if ORIG_DTYPE_X == DT_INT32
    #undef DTYPE_X
    #define DTYPE_X AscendC::int4b_t
    #endif

Such a column is compiled as if the driver had given it the new value. This is the one place where the order of the text
is followed, from the top of the entry file up to the first other mention of a redefined macro.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ...read.files.cxx import MARKS, occurrences
from . import toolkit
from .conditions import Conditions
from .edges import Edge
from .expansions import Expansions
from .source_file import Group, Macro, SourceFile
from .unit import Unit

Values = Mapping[str, str | None]  # what each tensor macro expands to; None if it is undefined
_Step = tuple[SourceFile, list[Group] | Macro]

_MOST_DIRECTIVES = 100  # that define or undefine a redefined macro; past this, the original types count as seen


class Retyping:
    """The directives at the top of a kernel that do nothing but redefine the macros in `certain`."""

    def __init__(self, unit: Unit, certain: Collection[str], expansions: Expansions) -> None:
        self._unit, self._expansions = unit, expansions
        self._targets = {name for name in certain if any(macro.body is None for macro in unit.macros.get(name, ()))}
        self._names = unit.dependents(self._targets)
        self._steps: list[_Step] = []
        self._directives = [macro for name in sorted(self._targets) for macro in unit.macros[name]]
        self._directives.sort(key=lambda macro: macro.offset)
        if (
            0 < len(self._directives) <= _MOST_DIRECTIVES
            and len(unit.entries) == 1
            and not self._mentioned_in(unit.roots[1:])
        ):
            self._follow(unit.entries[0])
        self.chains = {id(step) for _, step in self._steps if isinstance(step, list)}
        self.macros = dict.fromkeys(macro for _, step in self._steps for macro in self._macros(step))
        self._unsettled = {name for name in certain if not set(unit.macros.get(name, ())) <= self.macros.keys()}

    def apply(self, given: Values, target: toolkit.Target) -> Values | None:
        """The values after the directives. None if there are none, or their outcome is not certain."""
        if not self._steps:
            return None
        values = dict(given)
        for file, step in self._steps:
            known = {
                name: value for name, value in values.items() if name in self._targets or name not in self._unsettled
            }
            conditions = Conditions(self._expansions, known, target)
            taken = [step] if isinstance(step, Macro) else []
            for group in step if isinstance(step, list) else ():
                if (outcome := conditions.directive(file, group)) is True:
                    taken = self._macros([group])
                    break
                if outcome is not False:
                    return None
            for macro in taken:
                values[macro.name] = None if macro.body is None else "".join(macro.tokens)
        same_names = all((values[name] is None) == (given[name] is None) for name in given)
        return values if same_names else None

    def _follow(self, file: SourceFile) -> bool:
        """Collect the steps of a file that is read once. False if something else in it may use a redefined macro."""
        once = [file.guard] if file.guard and len(self._unit.macros[file.macros[0].name]) == 1 else []
        edges = [edge for edges in self._unit.edges.values() for edge in edges if file in edge.files]
        if len(edges) == (file not in self._unit.entries) or "#pragma once" in file.text:
            once.append(file.root)
        steps: dict[int, tuple[int, list[Group] | Macro]] = {}  # by start, with the end
        for macro in file.macros:
            if macro.group in once and self._is_redefinition(macro):
                start = file.text.rfind("\n", 0, macro.offset) + 1
                steps[start] = macro.offset + len(macro.body or ""), macro
        for chain in (chain for group in once for chain in group.inner):
            if self._only_redefines(file, chain):
                steps[chain[0].start] = chain[-1].end, chain
        includes = {edge.include.offset: edge for edge in self._unit.edges[file]}
        mentions = (at for name in self._names for at in occurrences(file.text, name))
        done = 0
        for at in sorted({*steps, *includes, *mentions}):
            if at in steps:
                done, step = steps[at]
                self._steps.append((file, step))
            elif at >= done and not (at in includes and self._pass(file, includes[at], once)):
                return False
        return True

    def _pass(self, file: SourceFile, edge: Edge, once: list[Group]) -> bool:
        if file in self._unit.entries and edge.include.group in once and len(edge.files) == 1:
            header = edge.files[0]
            if header is not file and all(header is not done for done, _ in self._steps):
                return self._follow(header)
        return not self._mentioned_in(edge.files)

    def _mentioned_in(self, files: Collection[SourceFile]) -> bool:
        return any(occurrences(file.text, name) for file in self._unit.reached_from(files) for name in self._names)

    def _only_redefines(self, file: SourceFile, chain: list[Group]) -> bool:
        start, end = chain[0].start, chain[-1].end
        if file.code[start:end].strip(MARKS + " \t\n\r") or any(group.inner for group in chain):
            return False
        macros = self._macros(chain)
        directives = sum(map(file.code[start:end].count, MARKS))
        return bool(macros) and directives == len(chain) + len(macros) and all(map(self._is_redefinition, macros))

    def _is_redefinition(self, macro: Macro) -> bool:
        """An `#undef`, or a `#define` as a name that the driver could have given."""
        value = toolkit.unqualified("".join(macro.tokens))
        usual = toolkit.TYPE_NUMBERS if macro.name.startswith("ORIG_") else toolkit.KERNEL_TYPES
        plain = value in usual and len(macro.tokens) in (1, 3) and macro.parameters is None
        return macro.name in self._targets and (macro.body is None or plain)

    def _macros(self, step: list[Group] | Macro) -> list[Macro]:
        return [step] if isinstance(step, Macro) else [macro for macro in self._directives if macro.group in step]
