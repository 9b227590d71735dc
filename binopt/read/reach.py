"""Who else a query in a definition would reach. Whatever may share its code, and is not understood, counts."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from ..base.findings import BinoptError, Span
from ..base.paths import is_within, shown, where
from ..model import Operator
from .cpp import Outcome, evaluate, evaluate_neighbour, evaluate_strictly
from .cpp.builds import advice
from .cpp.operators import Built
from .options import ReadOptions
from .project.hostoptions import host_options
from .project.links import file_id, home_of, linked_operator, neighbours, other_names
from .project.sources import (
    HOST_DIRECTORIES,
    Sources,
    host_of,
    included_names,
    search_root,
    searchable,
    sources_in,
)
from .project.tree import SourceTree, searched
from .text import read_text

Obstacle = tuple[str, str | None]  # the cause, and what the user can do about it

_OWN_CHAINS = "give each operator chains of its own"
_BY_HAND = re.compile(r"\b(?:OpDefCreate|OpDefRegister\w*|RegisterOpAICoreConfig)\b")
_DERIVES = re.compile(rb"configure_file|create_(?:sym|hard)link|CREATE_LINK|file\s*\(\s*READ|\bln\s|\bsed\s.*\s>")
_COMMENT = re.compile(rb"(?m)^\s*#.*")


def unseen_reach(op: Operator, options: ReadOptions) -> Obstacle | None:
    """Why a query in the definition may reach more than the tables that binopt has read."""
    if op._language != "cpp" or op.span is None or not os.path.isfile(op.span.path):
        return None
    try:
        return next(_Search(op, op.span.path, options).obstacles(), None)
    except BinoptError as failure:
        return _unread(failure.finding.span or op.span, failure.finding.message)


class _Search:
    def __init__(self, op: Operator, path: str, options: ReadOptions) -> None:
        self._op, self._path, self._options, self._tree = op, path, options, options.tree
        self._home = home_of(self._tree, path)
        self._root = search_root(self._tree, path)
        self._project = sources_in(self._tree, self._root)
        self._own = evaluate(read_text(path), options)
        self._names = {op.name, *self._own.called}

    def obstacles(self) -> Iterator[Obstacle]:
        if question := self._own.unanswered:
            yield "the build's macros combine in too many ways to find every SoC", advice([question])
        for failure in self._project.failures:
            if failure.code != "limit-exceeded" or host_of(failure.path or ""):  # huge files elsewhere hold data
                yield _unread(failure.span or Span(self._root), failure.message)
        if twin := linked_operator(self._tree, self._path, self._path):
            cause = f"{shown(twin)} is the same file, so a query would also reach that operator's kernel"
            yield cause, "replace the link with a copy"
        yield from self._guesses()
        yield from self._scripts()
        yield from self._variables()
        names = {os.path.basename(path) for path in (self._path, *other_names(self._tree, self._path, self._path))}
        nearby = neighbours(self._tree, self._path)
        for path in dict.fromkeys((self._path, *self._suspects(names), *_including(nearby, names))):
            try:
                yield from self._reached(path, evaluate_neighbour(path, self._options), names)
            except BinoptError as failure:
                yield _unread(failure.finding.span or Span(path), failure.finding.message)

    def _is_own(self, path: str) -> bool:
        return file_id(self._tree, path) == file_id(self._tree, self._path)

    def _guesses(self) -> Iterator[Obstacle]:
        """What is good enough to report on, but not to edit by."""
        for finding in evaluate_strictly(read_text(self._path), self._options).findings:
            if finding.op in (None, self._op.name):
                yield f"the definition is read with a guess ({finding.message})", finding.help
        for macro in host_options(self._tree, self._path).macros:
            if macro.name not in self._options.undefines and any(
                macro.name in unit.text and _words([macro.name]).search(unit.text) for unit in self._own.units
            ):
                cause = f"{where(macro.span)} makes {macro.name} a macro, and the definition uses that name"
                yield cause, f"give it with -D {macro.name}=VALUE, if that is how the definition is built"

    def _suspects(self, file_names: Collection[str]) -> list[str]:
        """The sources that may include this file, name its operator or its functions, or register any config."""
        project, word = self._project, _words(self._names)
        names = [name.encode() for name in self._names]
        naming = [
            path
            for path, data in _host_code(self._tree, project).items()
            if any(name in data for name in names) and word.search(data.decode("latin-1"))
        ]
        computed = [path for path in project.includers.get(b"", ()) if host_of(path) or path in project.building]
        including = [path for name in file_names for path in project.includers.get(os.fsencode(name), ())]
        found = (*project.users((*naming, *computed, *including)), *project.registering)
        return [shown(path) for path in found if os.path.abspath(path) != os.path.abspath(self._path)]

    def _reached(self, path: str, other: Outcome, file_names: Collection[str]) -> Iterator[Obstacle]:
        op, is_own = self._op, self._is_own(path)
        for name, built in (*other.registered.items(), *other.built.items()):
            is_same = name == op.name and home_of(self._tree, path) == self._home
            if is_same or (name == op.name and name in other.registered):
                for config in (one for one in built.operator.configs if one not in op.configs):
                    if name in other.registered or self._passes_through(built):
                        place = where(config.span or Span(path))
                        cause = f"a query would also reach {config.soc}, whose config at {place} is not read"
                        yield cause, "move that config into the definition, or into a file of its op_host directory"
                if self._passes_through(built) and (built.operator.inputs, built.operator.outputs) != (
                    op.inputs,
                    op.outputs,
                ):
                    yield f"{path} makes other tables from the same chains", _OWN_CHAINS
            elif not is_own and self._passes_through(built):
                yield f"a query would also reach {name}, since {path} includes this file", _OWN_CHAINS
        shared = self._names - other.defined
        for unit in other.units:
            if (call := _BY_HAND.search(unit.text)) and _words([op.name]).search(unit.text):
                yield f"{call[0]} at {where(unit.span(call.start()))} may use or extend this definition", None
            for gap in (gap for gap in unit.missing if os.path.basename(gap.name) in file_names and not is_own):
                yield f"{where(gap.span)} may include this file, but its path is not known", "use --include-path"
            includes = not is_own and any(self._is_own(file) for file in unit.files)
            if other.unanswered and (includes or other.registered):
                yield f"the build's macros combine in too many ways in {path}", advice([other.unanswered])
            for finding in other.findings:
                is_namesake = op.name in other.defined and not is_own
                is_about_it = finding.op == op.name and not is_namesake
                if includes or is_about_it or (not is_own and _words(shared).search(unit.text)):
                    yield _unread(finding.span or Span(path), finding.message)
        if not is_own and (call := _words(shared, r"(?:\s+\w+)?\s*[({]").search(other.unit.main.code)):
            yield f"{where(other.unit.main.span(call.start()))} may call {call[1]}, which holds its chains", _OWN_CHAINS

    def _passes_through(self, built: Built) -> bool:
        """Whether a call on one of the operator's tensors stands in this file."""
        paths = {chain.unit.span(call.opening).path for chain in built.chains.values() for call in chain.calls}
        return any(self._is_own(path) for path in paths)

    def _scripts(self) -> Iterator[Obstacle]:
        """A build that compiles this file for another operator, or makes another source from it."""
        name = os.fsencode(os.path.basename(self._path))
        folder = os.fsencode(
            os.path.relpath(os.path.dirname(os.path.realpath(self._path)), os.path.dirname(self._home))
        )
        named = re.compile(rb"(?<![\w-])%b(?!\w)" % re.escape(name))
        borrowed = re.compile(rb"(?<![\w-])%b/(?:%b(?!\w)|\*)" % (re.escape(folder), re.escape(name)))
        for path, data in self._project.scripts.items():
            if name in data or folder in data:
                code = _COMMENT.sub(b"", data)
                if any(named.search(line) and _DERIVES.search(line) for line in code.splitlines()):
                    yield f"{shown(path)} makes another file from this one", _OWN_CHAINS
                home = home_of(self._tree, path)
                is_operator = any(os.path.isdir(os.path.join(home, part)) for part in ("op_kernel", *HOST_DIRECTORIES))
                if is_operator and not is_within(self._home, home) and borrowed.search(code):
                    yield f"{shown(path)} compiles this file for another operator", _OWN_CHAINS

    def _variables(self) -> Iterator[Obstacle]:
        """A variable that a table is made from, and that another file may change before the constructor runs."""
        if self._own.variables:
            declared = re.compile(r"\bextern\b[^;(){}]*" + _words(self._own.variables).pattern)
            for path, data in self._project.code.items():
                if b"extern" in data and (match := declared.search(data.decode("latin-1"))):
                    yield (
                        f"{shown(path)} lets other files change {match[1]}, which the definition uses",
                        "make it const",
                    )


def _unread(span: Span, message: str) -> Obstacle:
    return f"{where(span)} may share this definition's code, and is not understood ({message})", "correct that first"


def _words(names: Collection[str], following: str = "") -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(map(re.escape, sorted(names))) or '(?!)'})\b{following}")


@searched
def _host_code(tree: SourceTree, project: Sources) -> dict[str, bytes]:
    """The files that can hold a builder. Code that never sees `OpDef` or its parts cannot call on a chain."""
    return {
        path: project.code[path] for path in (*project.building, *project.users(project.building), *project.macro_made)
    }


def _including(paths: Collection[str], file_names: Collection[str]) -> Iterator[str]:
    """Those that include a file of one of these names from another directory."""
    endings = tuple(b"/" + os.fsencode(name) for name in file_names)
    for path in paths:
        with suppress(BinoptError):  # a file of another project that cannot be opened is not ours to report
            if any(name.endswith(endings) for name in included_names(searchable(path))):
                yield shown(path)
