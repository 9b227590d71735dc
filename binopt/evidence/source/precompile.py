"""The preprocessor run in which the driver looks for a binary's tiling keys.

A proof keeps every branch that any build may take. A count needs the branches of the ordinary build: the newest toolkit
defines its own names, and a name that neither it nor the project defines is undefined. Nothing here is a proof.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ...base.dtypes import FORMATS
from ...base.findings import BinoptError, Span, error
from ...base.lazy import attached
from ...read.files.cxx import MARKS, is_name, tokens
from . import toolkit
from .expansions import directive_tokens, tested_name
from .expressions import evaluate
from .liveness import Reach
from .loading import point_at
from .source_file import Group, Macro, SourceFile
from .unit import Unit

Tokens = Sequence[str]
Given = Mapping[str, str | None]  # what the driver and the compiler define; None: undefined

_MOST_TOKENS = 400_000  # after macros are expanded
_OF_THE_TOOLKIT = re.compile(r"__(?:CCE|DAV|NPU)_|ASC(?:ENDC|C)?_|has\$")  # whether it is defined is not known
_IS_MINUS_ONE = re.compile(r"(?<=[=!]= )- 1\b")  # kernels ask this of a type, and `evaluate` has no negative numbers
_OPENING = re.compile(r"\s*\(")
_PARENTHESIS_OR_MARK = re.compile(f"[(){MARKS}]")
_ALWAYS: Given = {
    **{name: str(number) for name, number in toolkit.TYPE_NUMBERS.items()},
    **{f"FORMAT_{name}": str(number) for number, name in enumerate(FORMATS)},
    **dict.fromkeys((*toolkit.CPU_ONLY, "__CCE_UT_TEST__")),
    "ASC_DEVKIT_MAJOR": "9",
    "ASC_DEVKIT_MINOR": "1",
    "ASCENDC_TPL_PRE": "1",
    "__CHECK_FEATURE_AT_PRECOMPILE": "1",
    "__cplusplus": "201703",
    "TILING_KEY_VAR": "0",  # it names a variable in this run
}
_LATER_CORES = {"kirinx90": 300, "kirin9030": 311}  # __CCE_AICORE__, by CANN's debugger for the CPU

# By __CCE_AICORE__, the names that each run has. The driver takes the keys of the cube's run and of the vector core's.
_RUNS = {
    100: ["__DAV_C100__"],
    200: ["__DAV_M200__"],
    220: ["__DAV_C220_CUBE__ __DAV_CUBE__", "__DAV_C220_VEC__ __DAV_VEC__"],
    310: ["__DAV_C310__ __DAV_C310_CUBE__ __DAV_CUBE__", "__DAV_C310__ __DAV_C310_VEC__ __DAV_VEC__"],
}
_NO_CORE: Given = dict.fromkeys(name for runs in _RUNS.values() for names in runs for name in names.split())


class Site(NamedTuple):
    """A word in a file's code."""

    file: SourceFile
    offset: int
    word: str

    @property
    def span(self) -> Span:
        return point_at(self.file.span(self.offset), self.word)


class Chip(NamedTuple):
    core: int  # __CCE_AICORE__
    architecture: int  # __NPU_ARCH__


def chip_of(soc: str | None) -> Chip | None:
    """As the newest toolkit has it; None for a SoC that is not known."""
    macros = dict(toolkit.SOC_MACROS.get(soc, ((),))[-1])
    core = macros.get("__CCE_AICORE__") or _LATER_CORES.get(soc or "")
    return Chip(core, macros["__NPU_ARCH__"] or 0) if core else None


def uncountable(reason: str, span: Span | None = None) -> BinoptError:
    return error("instances-unknown", reason, span)


class Precompile:
    """For the columns that have one reach and the same formats. Its methods raise BinoptError."""

    def __init__(self, unit: Unit, reach: Reach, chip: Chip | None, formats: Given) -> None:
        self.unit, self._reach, self._chip, self._formats = unit, reach, chip, formats
        self._is_read: dict[Group, bool | None] = {}
        self._steps = _MOST_TOKENS

    def sites(self, words: Iterable[str]) -> Iterator[tuple[Site, bool]]:
        """Where the code that may be read has one of the words, and whether it certainly is read."""
        for word in words:
            for file in filter(self._reach.files.__contains__, self.unit.edges):
                for offset in file.find(word):
                    is_read = self.is_read(file, file.group_at(offset))
                    if is_read is not False:
                        yield Site(file, offset, word), is_read is True

    def is_read(self, file: SourceFile, group: Group) -> bool | None:
        """None if that depends on something unknown."""
        if group not in self._is_read:
            self._is_read[group] = False  # what a group defines or includes has no say in whether it is read
            self._is_read[group] = self._reach.is_live(file, group) and self._decide(file, group)
        return self._is_read[group]

    def expand_at(self, site: Site) -> list[str]:
        """The word and its arguments, if it has any, with the project's macros expanded."""
        return self.expand(tokens(self._call_at(site)), site.file, site.offset)

    def position(self, file: SourceFile, offset: int) -> tuple[int, ...]:
        """What is read earlier has a lower one."""
        return (*_include_offsets(self._reach, self.unit)[file], offset)

    def _decide(self, file: SourceFile, group: Group) -> bool | None:
        if group.parent is None:
            return file in _roots(self.unit) or self._is_included(file)
        outer = self.is_read(file, group.parent)
        if outer is False or group is file.guard or group in self._reach.certain:
            return outer
        taken = _any(self._is_taken(file, group, given) for given in self._runs)
        return taken and outer

    def _is_included(self, file: SourceFile) -> bool | None:
        includes = ((other, edge) for other, edges in self.unit.edges.items() for edge in edges if file in edge.files)
        return _any(self.is_read(other, edge.include.group) for other, edge in includes)

    def _is_taken(self, file: SourceFile, group: Group, given: Given) -> bool | None:
        earlier = _any(self._holds(file, each, given) for each in group.chain[: group.chain.index(group)])
        if earlier:
            return False
        holds = self._holds(file, group, given)
        return None if holds and earlier is None else holds

    def _holds(self, file: SourceFile, group: Group, given: Given) -> bool | None:
        try:
            words = self.expand(directive_tokens(group.condition), file, group.start, in_directive=True)
            condition = " ".join(self._in_directive(word, file, group.start, given) for word in words)
        except BinoptError:
            return None
        value = evaluate(tuple(_IS_MINUS_ONE.sub("0x7fffffff", condition).split()))
        return bool(value) if isinstance(value, int) else None

    def _in_directive(self, word: str, file: SourceFile, offset: int, given: Given) -> str:
        """What `#if` reads for a word that no macro of the project replaces."""
        name = tested_name(word)
        if not is_name(word) or word in ("true", "false"):
            return word
        if word != name and (given.get(name) or self._definition(name, file, offset)):
            return "1"
        if value := given.get(name):
            return given.get(value) or (value if value.isdigit() else "0")
        return word if name not in given and _OF_THE_TOOLKIT.match(name) else "0"

    @cached_property
    def _runs(self) -> list[Given]:
        given = {**_ALWAYS, **self._formats, **self._reach.values}
        if self._chip is None:
            return [given]
        core, architecture = self._chip
        given |= {**_NO_CORE, "__CCE_AICORE__": str(core), "__NPU_ARCH__": str(architecture)}
        return [given | dict.fromkeys(names.split(), "1") for names in _RUNS.get(core, [""])]

    def _call_at(self, site: Site) -> str:
        """Without the lines that an `#if` inside the parentheses leaves out."""
        file, start, end = site.file, site.offset, site.offset + len(site.word)
        if not _OPENING.match(file.code, end):
            return site.word
        pieces, depth, is_read = [], 0, True
        for match in _PARENTHESIS_OR_MARK.finditer(file.code, end):
            if match[0] in MARKS:
                pieces.append(file.code[start : match.start()] if is_read else "")
                start, group = match.end(), file.group_at(match.start())
                is_read = group is file.group_at(site.offset) or self._is_read_for_sure(file, group)
            elif is_read:
                depth += 1 if match[0] == "(" else -1
                if not depth:
                    return " ".join((*pieces, file.code[start : match.end()]))
        raise uncountable("this call is not closed", site.span)

    def _is_read_for_sure(self, file: SourceFile, group: Group) -> bool:
        if (is_read := self.is_read(file, group)) is None:
            raise uncountable("this #if depends on the toolkit", file.span(group.start))
        return is_read

    def expand(
        self,
        text: Tokens,
        file: SourceFile,
        offset: int,
        busy: frozenset[str] = frozenset(),
        in_directive: bool = False,
    ) -> list[str]:
        self._steps -= len(text)
        if self._steps < 0:
            raise uncountable("the macros expand to too much", file.span(offset))
        if self.unit.macros.keys().isdisjoint(text):
            return list(text)
        expanded: list[str] = []
        rest = iter(text)
        for token in rest:
            macro = self._definition(token, file, offset) if token in self.unit.macros and token not in busy else None
            if macro is None:
                expanded.append(token)
                continue
            body: Tokens = directive_tokens(macro.body or "") if in_directive else macro.tokens
            if macro.parameters is not None:
                *names, further = macro.parameters
                passed = arguments(rest)
                raw = {**dict(zip(names, passed)), further: _joined(passed[len(names) :])}
                ready = {name: self.expand(each, file, offset, busy, in_directive) for name, each in raw.items()}
                body = _substituted(body, raw, ready)
            expanded += self.expand(body, file, offset, busy | {token}, in_directive)
        return expanded

    def _definition(self, name: str, file: SourceFile, offset: int) -> Macro | None:
        """The one in force at this place. One that only some toolkits read will do, if it has no rival."""
        macros = [macro for macro in self.unit.macros.get(name, ()) if macro.file in self._reach.files]
        if all(macro.file is file for macro in macros):
            macros = [macro for macro in macros if macro.offset < offset]
        else:
            macros = [
                macro for macro in macros if self.position(macro.file, macro.offset) < self.position(file, offset)
            ]
            macros.sort(key=lambda macro: self.position(macro.file, macro.offset))
        possible = []
        for macro in reversed(macros):
            is_read = self.is_read(macro.file, macro.group)
            if is_read is not False:
                possible.append(macro)
            if is_read:
                break
        if len(possible) > 1 and len({(macro.body is None, macro.tokens) for macro in possible}) > 1:
            raise uncountable(f"the meaning of {name} depends on the toolkit", file.span(offset))
        return possible[0] if possible and possible[0].body is not None else None


@attached
def _roots(unit: Unit) -> list[SourceFile]:
    """The options, and then the entry file. Of several, one in the directory of a chip overrides the general one."""
    entry = max(unit.entries, key=lambda file: os.path.basename(os.path.dirname(file.path)).startswith("arch"))
    return [*unit.roots[len(unit.entries) :], entry]


@attached
def _include_offsets(reach: Reach, unit: Unit) -> dict[SourceFile, tuple[int, ...]]:
    """For each file, the includes that first lead to it."""
    found: dict[SourceFile, tuple[int, ...]] = {}
    roots = (*_roots(unit), *unit.entries)
    stack: list[tuple[SourceFile, tuple[int, ...]]] = [(file, (at,)) for at, file in enumerate(roots)]
    stack.reverse()
    while stack:
        file, offsets = stack.pop()
        if file not in found:
            found[file] = offsets
            for include, files, _ in reversed(unit.edges[file]):
                if files and reach.is_live(file, include.group):
                    stack += ((each, (*offsets, include.offset)) for each in files)
    return found


def arguments(text: Iterator[str]) -> list[list[str]]:
    """Reads from an opening parenthesis to its partner."""
    found: list[list[str]] = [[]]
    depth = 0
    for token in text if next(text, "") == "(" else ():
        if token == "," and not depth:
            found.append([])
            continue
        if token == "(":
            depth += 1
        elif token == ")":
            if not depth:
                return found
            depth -= 1
        found[-1].append(token)
    raise uncountable("a macro's arguments are not understood")


def _joined(parts: Iterable[Tokens]) -> list[str]:
    return [token for part in parts for token in (",", *part)][1:]


def _substituted(body: Tokens, raw: Mapping[str, Tokens], ready: Mapping[str, Tokens]) -> list[str]:
    """An argument beside ## is put in as it was written, and any other with its macros expanded."""
    found: list[str] = []
    for before, word, after in zip(("", *body), body, (*body[1:], "")):
        if word == "##":
            continue
        words = list((raw if "##" in (before, after) else ready).get(word, [word]))
        if before == "##" and found and words and found[-1] != ",":
            found[-1] += words.pop(0)
        found += words
    return found


def _any(outcomes: Iterable[bool | None]) -> bool | None:
    """`any`, where None stands for unknown."""
    result: bool | None = False
    for outcome in outcomes:
        if outcome:
            return True
        if outcome is None:
            result = None
    return result
