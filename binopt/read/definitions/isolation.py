"""Who else a query in a definition would reach. Whatever may share its code, and is not understood, counts."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from ...base.findings import BinoptError, Span
from ...base.paths import is_within, shown, where
from ...model import Operator
from ..cmake import operator_build
from ..cmake.surroundings import absent_submodules, files_by_name
from ..files.cache import SourceTree, remembered, searched
from ..files.index import Sources, host_of, included_names, is_source, search_root, searchable, sources_in
from ..files.layout import operator_directory
from ..files.text import read_text
from ..project.borrowers import OWN_CHAINS, Obstacle, borrowers, damaged_neighbours, unread_registrations
from ..project.hostoptions import host_options
from ..project.links import file_id, home_of, linked_operator, neighbours, other_names
from .cpp import Outcome, evaluate_definition, evaluate_neighbour, evaluate_strictly
from .cpp.opdef.builds import advice
from .cpp.opdef.operators import Built
from .cpp.preprocess.headers import is_of_the_project
from .cpp.preprocess.unit import Gap, Unit
from .options import ReadOptions

_BY_HAND = re.compile(r"\b(?:OpDefCreate|OpDefRegister\w*|RegisterOpAICoreConfig)\b")
_GENERATES = rb"(?:configure_file|file\s*\(\s*(?:WRITE|APPEND|GENERATE|CONFIGURE)|\bOUTPUT\b|\bopen\(|>)[^\n)]*?\b"
_WEAK = re.compile(r"(?:__attribute__\s*\(\s*\(|gnu\s*::)\s*_*weak_*\b[^;{}]*\bOp(?:Def|ParamDef|AICore)")
_SEES_BUILDER = re.compile(r"\bOp(?:Def|ParamDef|AICoreDef|AICoreConfig)\b")
_TAKES_BUILDER = re.compile(
    r"\b(\w+)\s*(?:\)\s*)?\([^();{}]*\bOp(?:Def|ParamDef)\b|\bOp(?:Param)?Def\b[^;(){}]*\)\s*>\s*(\w+)"
)


def unseen_reach(op: Operator, options: ReadOptions) -> Obstacle | None:
    """Why a query in the definition may reach more than the tables that binopt has read."""
    if op.language != "cpp" or op.span is None or not os.path.isfile(op.span.path):
        return None
    try:
        return next(_Search(op, op.span.path, options).obstacles(), None)
    except BinoptError as failure:
        return _unread(failure.finding.span or op.span, failure.finding.message)


class _Search:
    def __init__(self, op: Operator, path: str, options: ReadOptions) -> None:
        self._op, self._path, self._options, self._tree = op, path, options, options.tree
        self._id, self._home = file_id(self._tree, path), home_of(self._tree, path)
        self._root = search_root(self._tree, path)
        self._project = sources_in(self._tree, self._root)
        self._own = evaluate_definition(read_text(path), options)
        self._names = {op.name, *self._own.called}
        self._names |= _passing_on(self._own.unit.main.code, self._names)

    def obstacles(self) -> Iterator[Obstacle]:
        if question := self._own.unanswered:
            yield "the build's macros combine in too many ways to find every SoC", advice([question])
        for failure in self._project.failures:
            if failure.code != "limit-exceeded" or host_of(failure.path or ""):  # huge files elsewhere hold data
                yield _unread(failure.span or Span(self._root), failure.message)
        if twin := linked_operator(self._tree, self._path, self._path):
            cause = f"{shown(twin)} is the same file, so a query would also reach that operator's kernel"
            yield cause, "replace the link with a copy"
        yield from damaged_neighbours(self._project, self._path)
        yield from self._guesses()
        yield from borrowers(self._tree, self._project, self._op.name, self._path)
        yield from self._variables()
        yield from unread_registrations(self._tree, self._project, self._op.name, self._path)
        names = {os.path.basename(path) for path in (self._path, *other_names(self._tree, self._path, self._path))}
        for path in dict.fromkeys((self._path, *self._suspects(names), *self._suspects_nearby(names))):
            try:
                if not self._stands_alone(path, names):
                    yield from self._reached(path, evaluate_neighbour(path, self._options), names)
            except BinoptError as failure:
                yield _unread(failure.finding.span or Span(path), failure.finding.message)

    def _is_own(self, path: str) -> bool:
        return file_id(self._tree, path) == self._id

    def _stands_alone(self, path: str, file_names: Collection[str]) -> bool:
        """A namesake that was read whole, has all of these names for itself, and does not read this file."""
        whole = _read_whole(self._tree, path, self._options)
        if whole is None:
            return False
        files, missing, defined = whole
        return self._id not in files and missing.isdisjoint(file_names) and self._names <= defined

    def _guesses(self) -> Iterator[Obstacle]:
        """What is good enough to report on, but not to edit by."""
        for finding in evaluate_strictly(read_text(self._path), self._options).findings:
            if finding.op in (None, self._op.name):
                yield f"the definition is read with a guess ({finding.message})", finding.help
        for unit in self._own.units:
            if weak := _WEAK.search(unit.text):
                yield f"another file may replace the weak symbol at {where(unit.span(weak.start()))}", "remove `weak`"
            for macro in host_options(self._tree, self._path).macros:
                if macro.name not in self._options.undefines and _words([macro.name]).search(unit.text):
                    cause = f"{where(macro.span)} makes {macro.name} a macro, and the definition uses that name"
                    yield cause, f"give it with -D {macro.name}=VALUE, if that is how the definition is built"
        build = operator_build(self._tree, operator_directory(self._tree, self._path))
        for path in sorted({path for unit in self._own.units for path in unit.files}):
            meant = (
                os.path.abspath(path),
                *[os.path.basename(path)] * (not self._is_own(path)),
            )  # a script gives no directory
            for written in (each for each in build.versions(os.path.basename(path)) if each.path in meant):
                yield f"{where(written.span)} writes {shown(path)} anew", "remove the generated file from the sources"
        for unit in evaluate_neighbour(self._path, self._options).units:
            for gap in (gap for gap in unit.missing if is_of_the_project(gap.name) and self._may_hold_code(unit, gap)):
                cause = f"{gap.name} at {where(gap.span)} was not found, and may add a config or an operator"
                yield cause, "name its directory with --include-path"

    def _may_hold_code(self, unit: Unit, gap: Gap) -> bool:
        """A missing header before the class is taken for one of the toolkit's, unless the project generates it."""
        name = os.path.basename(gap.name)
        is_late = gap.span.path == unit.main.path and "OpDef" in unit.text[: gap.offset]
        if is_late or not name.endswith((".h", ".hpp", ".hh", ".hxx")):
            return True
        path = os.path.normpath(os.path.join(os.path.abspath(gap.span.path), "..", gap.name))
        if any(is_within(path, module) for module in absent_submodules(self._tree, self._root)):
            return True
        generates = re.compile(_GENERATES + re.escape(os.fsencode(name)) + rb"\b")
        templates = files_by_name(self._tree, self._root).get(f"{name}.in", ())
        scripts = (data for data in self._project.scripts.values() if os.fsencode(name) in data)
        return any(path in self._project.code for path in templates) or any(map(generates.search, scripts))

    def _suspects(self, file_names: Collection[str]) -> list[str]:
        """The sources that may include this file, name its operator or its functions, or register any config."""
        project, word = self._project, _words(self._names)
        names = [name.encode() for name in self._names]
        host = _host_code(self._tree, project)
        naming = [
            path
            for path, data in project.code.items()
            if (path in host or not is_source(path)) and any(name in data for name in names)
            if word.search(data.decode("latin-1"))
        ]
        computed = [path for path in project.includers.get(b"", ()) if host_of(path) or path in project.building]
        including = [path for name in file_names for path in project.includers.get(os.fsencode(name), ())]
        found = (*filter(host.__contains__, project.users(naming)), *project.users((*computed, *including)))
        own = os.path.abspath(self._path)
        return [_shown(self._tree, path) for path in (*found, *project.registering) if path != own]

    def _suspects_nearby(self, file_names: Collection[str]) -> Iterator[str]:
        """In the projects beside this one, an operator's name means nothing. A path to our files, or a helper, does."""
        names = {*file_names, *(os.path.basename(path) for unit in self._own.units for path in unit.files)}
        endings, helper = tuple(b"/" + os.fsencode(name) for name in names), _words(self._names - {self._op.name})
        for path in neighbours(self._tree, self._path):
            with suppress(BinoptError):  # a file of another project that cannot be opened is not ours to report
                data = searchable(path)
                includes = any(name.endswith(endings) for name in included_names(data))
                if includes or (len(self._names) > 1 and b"OpDef" in data and helper.search(data.decode("latin-1"))):
                    yield shown(path)

    def _operators(self, path: str, other: Outcome) -> Iterator[Obstacle]:
        """What a file that was read makes of this definition's chains, or adds to its operator."""
        op, is_home = self._op, home_of(self._tree, path) == self._home
        reached = {name: built for name, built in other.built.items() if self._passes_through(built)}
        for name, built in reached.items():
            known = self._own.built.get(name) if is_home else None
            if known is None:
                yield f"a query would also reach {name} of {path}, which is made from the same chains", OWN_CHAINS
            elif (built.operator.inputs, built.operator.outputs) != (known.operator.inputs, known.operator.outputs):
                yield f"{path} makes other tables from the same chains", OWN_CHAINS
        for macro in host_options(self._tree, self._path).macros if other.registered else ():
            if macro.name in other.registered and macro.value in (op.name, None):
                yield (
                    f"{path} registers a config for {macro.name}, which {where(macro.span)} defines",
                    "name the operator",
                )
        for built in filter(None, (reached.get(op.name), other.registered.get(op.name))):
            for config in (config for config in built.operator.configs if config not in op.configs):
                place = where(config.span or Span(path))
                cause = f"a query would also reach {config.soc}, whose config at {place} is not read"
                yield cause, "move that config into the definition, or into a file of its op_host directory"

    def _reached(self, path: str, other: Outcome, file_names: Collection[str]) -> Iterator[Obstacle]:
        op, is_own = self._op, self._is_own(path)
        yield from self._operators(path, other)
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
        can_call = not is_own and any(_SEES_BUILDER.search(unit.text) for unit in other.units)
        if can_call and (call := _words(shared, r"(?:\s+\w+)?\s*[({]").search(other.unit.main.code)):
            yield f"{where(other.unit.main.span(call.start()))} may call {call[1]}, which holds its chains", OWN_CHAINS

    def _passes_through(self, built: Built) -> bool:
        """Whether a call on one of the operator's tensors stands in this file."""
        paths = {chain.unit.span(call.opening).path for chain in built.chains.values() for call in chain.calls}
        return any(self._is_own(path) for path in paths)

    def _variables(self) -> Iterator[Obstacle]:
        """A variable that a table is made from, and that another file may change before the constructor runs."""
        if self._own.variables:
            declared = re.compile(r"\bextern\b[^;(){}]*" + _words(self._own.variables).pattern)
            for path, data in self._project.code.items():
                if b"extern" in data and (match := declared.search(data.decode("latin-1"))):
                    cause = f"{shown(path)} lets other files change {match[1]}, which the definition uses"
                    yield cause, "make it const"


def _passing_on(code: str, names: Collection[str]) -> set[str]:
    """The file's other functions, function pointers and classes, through which another file may get at its chains."""
    found = {match[1] or match[2] for match in _TAKES_BUILDER.finditer(code)} if len(names) > 1 else set()
    derived = re.findall(rf"\b(?:class|struct)\s+(\w+)[\w\s]*:[^;{{}}]*{_words(names).pattern}", code)
    return found | {name for name, _ in derived}


def _unread(span: Span, message: str) -> Obstacle:
    return f"{where(span)} may share this definition's code, and is not understood ({message})", "correct that first"


def _words(names: Collection[str], following: str = "") -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(map(re.escape, sorted(names))) or '(?!)'})\b{following}")


@remembered
def _shown(tree: SourceTree, path: str) -> str:
    return shown(path)


@remembered
def _read_whole(tree: SourceTree, path: str, options: ReadOptions) -> tuple[set[object], set[str], set[str]] | None:
    """The files that a source reads, the names of those it misses, and what it defines. None if it may do more."""
    other = evaluate_neighbour(path, options)
    if other.findings or other.registered or any(_BY_HAND.search(unit.text) for unit in other.units):
        return None
    files = {file_id(tree, file) for unit in other.units for file in (path, unit.main.path, *unit.files)}
    return files, {os.path.basename(gap.name) for unit in other.units for gap in unit.missing}, set(other.defined)


@searched
def _host_code(tree: SourceTree, project: Sources) -> set[str]:
    """The sources that can hold a builder. Code that never sees `OpDef` or its parts cannot call on a chain."""
    return {*project.users(project.building), *project.macro_made}
