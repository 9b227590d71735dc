"""A translation unit: every file that a kernel may include under any condition, and the macros that they define."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from ...base import limits
from ...base.findings import BinoptError, Span
from ...read.files.cache import SourceTree
from . import toolkit
from .edges import Edge, Gap
from .includes import Resolver
from .loading import load, load_if_typed
from .numbers import before_type_numbers
from .options import Options
from .source_file import Include, Macro, SourceFile
from .typenames import meanings

_KEYWORDS = ("if", "else", "constexpr", "sizeof", "defined", "true", "false", "std", "type", "value")
_MOST_SPELLINGS = 200  # includes of one file that are searched for another spelling
_BRACKET = re.compile(r"[(){}]")


_Targets = tuple[tuple[SourceFile, ...], Gap | None]


class Unit:
    """Raises BinoptError if an entry file cannot be read.

    A `partial` unit has only the entry files, and those of their own includes that name a type. It can show that
    columns differ, and never that they are alike.
    """

    def __init__(
        self,
        tree: SourceTree,
        entries: Sequence[str],
        options: Options,
        include_paths: Sequence[str],
        partial: bool = False,
        resolver: Resolver | None = None,
    ) -> None:
        self.options, self.partial = options, partial
        self._meanings: dict[str, list[str]] = {}
        self._resolver = resolver or Resolver(tree, entries[0], (*include_paths, *options.directories))
        self._resolved: dict[tuple[str, str, bool], _Targets] = {}
        self.entries = [load(path) for path in entries]
        self.roots = [*self.entries, *(_command_line(span, line) for span, line in dict.fromkeys(options.lines))]
        self.edges: dict[SourceFile, list[Edge]] = {}
        self.unread: list[str] = []  # files that were found and could not be followed
        queue = [(file, 0) for file in self.roots]
        for file, depth in queue:
            if file not in self.edges:
                follow = self._near_edge if partial else self._edge
                self.edges[file] = [follow(file, include, depth) for include in file.includes]
                queue += [(target, depth + 1) for edge in self.edges[file] for target in edge.files]

    @property
    def paths(self) -> list[str]:
        """Of the source files that were read, the entry file first."""
        return [file.path for file in self.edges if file in self.entries or file not in self.roots]

    @cached_property
    def driver_names(self) -> frozenset[str]:
        """A superset of the driver's macros and markers that the files name."""
        return frozenset[str]().union(*(file.driver_names for file in self.edges))

    @cached_property
    def macros(self) -> dict[str, list[Macro]]:
        found = defaultdict(list)
        for file in self.edges:
            for macro in file.macros:
                found[macro.name].append(macro)
        return dict(found)

    def dependents(self, names: Iterable[str]) -> set[str]:
        """These names, and each macro whose expansion may hold one of them."""
        found = set(names)
        queue = list(found)
        for name in queue:
            fresh = self.users.get(name, set()) - found
            found |= fresh
            queue += fresh
        return found

    @cached_property
    def quoting(self) -> set[str]:
        """Macros that may use the spelling of an argument, with # or ##."""
        return self.dependents(macro.name for macro in self.definitions if "#" in (macro.body or ""))

    @cached_property
    def syntax_changing_macros(self) -> set[str]:
        """Macros that make the text read other than it parses: unbalanced ones, and those named like syntax."""
        unbalanced = [macro.name for macro in self.definitions if not _balanced(macro.body or "")]
        return self.dependents((*unbalanced, *(word for word in _KEYWORDS if word in self.macros)))

    @cached_property
    def definitions(self) -> list[Macro]:
        return [macro for file in self.edges for macro in file.macros if macro.body]

    def reached_from(self, files: Iterable[SourceFile]) -> list[SourceFile]:
        """These files, and all that they may include."""
        found = dict.fromkeys(files)
        queue = list(found)
        for file in queue:
            fresh = {target: None for edge in self.edges[file] for target in edge.files if target not in found}
            found |= fresh
            queue += fresh
        return queue

    def size(self, name: str) -> int | None:
        """The size of a type, unless the project gives its name a meaning of another size."""
        size = toolkit.SIZES.get(name)
        same = size and all(
            toolkit.SIZES.get(other) == size and not self.meanings(other) for other in self.meanings(name)
        )
        return size if same else None

    def meanings(self, name: str) -> list[str]:
        """The project's own meanings for the name of a kernel type."""
        if name not in self._meanings:
            macros = [macro.body.strip() for macro in self.macros.get(name, ()) if macro.body is not None]
            self._meanings[name] = macros + [other for file in self.edges for other in meanings(file, name)]
        return self._meanings[name]

    def unqualified(self, name: str) -> str:
        bare = toolkit.unqualified(name)
        return name if bare != name and (self.meanings(bare) or "AscendC" in self.macros) else bare

    def may_give_line_number(self, word: str) -> bool:
        return self._line_macros is None or word in self._line_macros or bool(toolkit.LINE_NUMBER.fullmatch(word))

    @cached_property
    def _line_macros(self) -> set[str] | None:
        """None if any call may be given its line."""
        if any(name in file.text for file in self.edges for name in toolkit.LINE_OF_CALLER):
            return None
        pasting = (macro.name for macro in self.definitions if "##" in (macro.body or ""))
        return self.dependents((*filter(toolkit.LINE_NUMBER.fullmatch, self.users), *pasting))

    @cached_property
    def tests_the_soc(self) -> bool:
        conditions = (group.words for file in self.edges for chain in file.chains for group in chain)
        return any(not toolkit.SOC_MACRO_NAMES.isdisjoint(words) for words in (self.users, *conditions))

    @cached_property
    def before_type_numbers(self) -> dict[SourceFile, int]:
        return before_type_numbers(self.roots, self.edges, self.partial)

    @cached_property
    def users(self) -> dict[str, set[str]]:
        """For each word, the macros whose bodies have it."""
        users = defaultdict(set)
        for macro in self.definitions:
            for word in macro.words:
                users[word].add(macro.name)
        return dict(users)

    def _edge(self, file: SourceFile, include: Include, depth: int) -> Edge:
        name = include.name
        if name is None:
            return Edge(include, (), Gap("a macro names an included file", file.span(include.offset)))
        files, gap = self._targets(file, name, include.quoted)
        if not files and not gap and not toolkit.is_toolkit_header(name):
            files, gap = self._same_file_elsewhere(file, include)
            gap = gap or (None if files else Gap(f"the include {name} was not found", file.span(include.offset), name))
        if depth >= limits.INCLUDE_DEPTH and not all(target in self.edges for target in files):
            reason = f"includes are nested more than {limits.INCLUDE_DEPTH} deep"
            files, gap = (), Gap(reason, file.span(include.offset))
        return Edge(include, files, gap)

    def _near_edge(self, file: SourceFile, include: Include, depth: int) -> Edge:
        if depth or include.name is None or toolkit.is_toolkit_header(include.name):
            return Edge(include, (), None)
        paths = self._resolver.resolve(include.name, include.quoted, file.path)
        return Edge(include, tuple(filter(None, map(load_if_typed, paths))), None)

    def likely_folder(self, gap: Gap) -> str | None:
        """The directory that has the only file with the name of a missing include."""
        return self._resolver.likely_folder(gap.missing) if gap.missing else None

    def _targets(self, file: SourceFile, name: str, quoted: bool) -> _Targets:
        key = (os.path.dirname(file.path), name, quoted)
        if key not in self._resolved:
            files, gap = self._load(self._resolver.resolve(name, quoted, file.path))
            for span, reason, text in self._resolver.unseen(name, quoted, file.path, self.options):
                if text is None:
                    gap = gap or Gap(reason, span, "" if files else name)
                elif span.path not in (each.path for each in files):
                    files += (_command_line(span, text),)
            self._resolved[key] = files, gap
        return self._resolved[key]

    def _same_file_elsewhere(self, file: SourceFile, include: Include) -> _Targets:
        """The arms of `#if __has_include(...)` may spell one header for several layouts, of which the tree has one."""
        chain, name = include.group.chain, include.name or ""
        if name.startswith("../") and chain and "__has_include" in chain[0].words:
            for other in file.includes[:_MOST_SPELLINGS]:
                twin = other.group.chain is chain and other.name and _are_one_path(other.name, name)
                if twin and (found := self._targets(file, other.name or "", True))[0]:
                    return found
        return (), None

    def _load(self, paths: Sequence[str]) -> _Targets:
        files, gap = [], None
        for path in paths:
            try:
                files.append(load(path))
            except BinoptError as refusal:
                gap = Gap(refusal.finding.message, refusal.finding.span or Span(path))
                self.unread.append(path)
        return tuple(files), gap


@lru_cache(maxsize=1024)
def _command_line(span: Span, line: str) -> SourceFile:
    """An option as a file of one directive, on the line of its CMake command."""
    return SourceFile(span.path, "\n" * ((span.line or 1) - 1) + line)


def _are_one_path(one: str, other: str) -> bool:
    """Two includes differ only in what staging changes: where they start, and `op_kernel/`."""
    parts = ([part for part in name.split("/")[::-1] if part not in ("..", "op_kernel")] for name in (one, other))
    return all(left == right for left, right in zip(*parts))


def _balanced(code: str) -> bool:
    expected = []
    for bracket in _BRACKET.findall(code):
        if bracket in "({":
            expected.append(")" if bracket == "(" else "}")
        elif not expected or expected.pop() != bracket:
            return False
    return not expected
