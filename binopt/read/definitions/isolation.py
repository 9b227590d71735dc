"""Whether a query in a definition reaches only the tables that binopt has read.

A definition is edited only if it is read with no guess, and nothing else in the project names its class, its helpers
or its file. A mention that is not known to be harmless counts.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...base.findings import BinoptError, Span
from ...base.paths import is_within, shown, where
from ...model import Operator
from ..cmake import operator_build
from ..files.cache import SourceTree, searched
from ..files.cxx import WORD
from ..files.folders import absent_submodules
from ..files.index import code_of, index_below
from ..files.kinds import HEADER_SUFFIXES, is_cmake, is_source
from ..files.layout import (
    HOST,
    host_of,
    is_of_another_operator,
    kernel_home,
    operator_around,
    operator_directory,
    project_of,
    snake_case,
)
from ..files.marks import OPERATOR_MACRO
from ..files.text import Lines, content, read_text, searchable, span_of
from ..project.hostoptions import host_options
from ..project.named import Named
from .cpp import evaluate_definition, evaluate_neighbour, evaluate_strictly
from .cpp.opdef.builds import advice
from .cpp.preprocess.headers import is_of_the_project
from .cpp.preprocess.unit import Gap, Unit
from .options import ReadOptions

_OWN_CHAINS = "give each operator chains of its own"
_INTO_THE_DEFINITION = "move that config into the definition, or into a file of its op_host directory"
_OWN_SETTINGS = re.compile(r"(?m)^\[+tool\.binopt\b.*\n(?:(?!\[).*\n)*")
_WEAK = re.compile(r"(?:__attribute__\s*\(\s*\(|gnu\s*::)\s*_*weak_*\b[^;{}]*\bOp(?:Def|ParamDef|AICore)")
_TAKES_BUILDER = re.compile(
    r"\b(\w+)\s*(?:\)\s*)?\([^();{}]*\bOp(?:Def|ParamDef)\b|\bOp(?:Param)?Def\b[^;(){}]*\)\s*>\s*(\w+)"
)
_TAKES_A_NAME = re.compile(r"\b(?:REGISTER_TILING_DATA_CLASS|IMPL_OP\w*)\s*\(\s*\w+")  # and no class
_GIVES_A_VALUE = re.compile(r"#\s*define\s+(\w+)|\b(?:const|constexpr|static)\b[^;(){}=]*?(\w+)(?:\[\w*\])?\s*[={(]")
_CLASS = re.compile(r"\b(?:class|struct)\s+(\w+)[\w\s]*:")
_MAKES_FILES = re.compile(
    r"(?i)\b(?:configure_file|execute_process|add_custom_\w+|file(?=\s*\(\s*(?!GLOB|\s)))\s*\([^)]*\Z"
)
_NOT_TEXT = re.compile(rb"\Aversion https://git-lfs|\A[\w./-]+\.cpp\s*\Z|(?:[\0-\x08\x0e-\x1f][^\0-\x08\x0e-\x1f]*){9}")


class Sharing(NamedTuple):
    """Why a query may reach further."""

    cause: str
    span: Span | None
    help: str | None


class _ScriptLine(NamedTuple):
    path: str
    number: int
    text: str
    before: str  # all of the file before the name that was looked for


def find_sharing(op: Operator, options: ReadOptions) -> Sharing | None:
    if op.language != "cpp" or op.span is None or not os.path.isfile(op.span.path):
        return None
    try:
        return next(_Search(op, op.span.path, options).run(), None)
    except BinoptError as failure:
        return _unread(failure.finding.span or op.span, failure.finding.message)


class _Search:
    def __init__(self, op: Operator, path: str, options: ReadOptions) -> None:
        self._op, self._shown, self._options, self._tree = op, path, options, options.tree
        self._path, self._home = os.path.abspath(path), operator_directory(self._tree, path)
        self._top = project_of(self._tree, path).top
        self._index = index_below(self._tree, self._top)
        self._own = evaluate_definition(read_text(path), options)
        self._parts = {os.path.abspath(file) for unit in self._own.units for file in unit.files}
        configs = {os.path.abspath(config.span.path) for config in op.configs if config.span}
        self._read = {*self._parts, *self._index.includers.included_by(configs - self._parts)}

    def run(self) -> Iterator[Sharing]:
        for failure in self._index.failures:
            yield _unread(failure.span or Span(self._top), failure.message)
        yield from self._guesses()
        yield from self._values_that_the_build_contradicts()
        yield from self._other_versions_of_headers()
        yield from self._other_code()
        yield from self._other_configs()
        yield from self._other_uses_of_the_file()
        yield from self._other_kernels()

    def _guesses(self) -> Iterator[Sharing]:
        """What is good enough to report on, but not to edit by."""
        if question := self._own.unanswered:
            yield Sharing(
                "the build's macros combine in too many ways to find every SoC", question.span, advice([question])
            )
        for finding in evaluate_strictly(read_text(self._shown), self._options).findings:
            if finding.op in (None, self._op.name):
                yield Sharing(f"the definition is read with a guess ({finding.message})", finding.span, finding.help)
        for unit in self._own.units:
            if weak := _WEAK.search(unit.text):
                yield Sharing(
                    "another file may replace a weak symbol that it uses", unit.span(weak.start()), "remove `weak`"
                )
            for macro in host_options(self._tree, self._shown).macros:
                if macro.name not in self._options.undefines and _words([macro.name]).search(unit.text):
                    advised = f"give it with -D {macro.name}=VALUE, if that is how the definition is built"
                    yield Sharing(
                        f"the build makes {macro.name} a macro, and the definition uses that name", macro.span, advised
                    )
        build = operator_build(self._tree, self._home)
        for path in sorted(self._parts):
            for written in build.versions(name := os.path.basename(path)):
                if written.path == path or (written.path == name and path != self._path):  # a script gives no directory
                    yield Sharing(
                        f"the build writes {shown(path)} anew", written.span, "remove that file from the sources"
                    )
        for unit in evaluate_neighbour(self._shown, self._options).units:
            for gap in (gap for gap in unit.missing if is_of_the_project(gap.name) and self._may_hold_code(unit, gap)):
                cause = f"{gap.name} was not found, and may add a config or an operator"
                yield Sharing(cause, gap.span, "name its directory with --include-path")

    def _may_hold_code(self, unit: Unit, gap: Gap) -> bool:
        """A missing header before the class is taken for one of the toolkit's, unless the project may supply it."""
        name = os.path.basename(gap.name)
        is_late = gap.span.path == unit.main.path and "OpDef" in unit.text[: gap.offset]
        path = os.path.normpath(os.path.join(os.path.abspath(gap.span.path), "..", gap.name))
        is_absent = any(is_within(path, module) for module in absent_submodules(self._tree, self._home))
        is_generated = self._index.named(f"{name}.in") or any(
            _MAKES_FILES.search(each.before) or not is_cmake(each.path) for each in self._scripts_naming(name)
        )
        return is_late or is_absent or bool(is_generated) or not name.endswith(HEADER_SUFFIXES[:4])

    def _values_that_the_build_contradicts(self) -> Iterator[Sharing]:
        given = {
            name: value if equals else "1" for name, equals, value in (d.partition("=") for d in self._options.defines)
        }
        for name, value, span in host_options(self._tree, self._shown).macros if given else ():
            differs = name in given and value not in (None, given[name])
            if differs and any(_words([name]).search(code_of(path)) for path in self._parts):
                cause = f"binopt is given {name}={given[name]}, but the build may give it the value {value}"
                yield Sharing(cause, span, "correct -D, or `defines` in binopt.toml")

    def _other_versions_of_headers(self) -> Iterator[Sharing]:
        """A file that nothing includes may be put in the place of a header of its name, and give other values."""
        main = self._own.unit.main.code
        used = set(WORD.findall(main, max(0, main.find("OpDef"))))
        for header in sorted(self._parts - {self._path}):
            for other in self._index.named(os.path.basename(header)):
                if other in self._parts or is_of_another_operator(self._tree, other, self._home):
                    continue
                code = code_of(other)
                names = {macro or value for macro, value in _GIVES_A_VALUE.findall(code)}
                matters = "OpDef" in code or not names.isdisjoint(used)
                if matters and code != code_of(header) and not any(self._index.includers.of(other)):
                    cause = f"the build may put {shown(other)} in the place of a header that the definition includes"
                    yield Sharing(cause, Span(other), "delete that file if it is dead, or give it another name")

    def _other_code(self) -> Iterator[Sharing]:
        """Code that can hold a builder, and names the class or a helper without having one of its own."""
        text = self._own.unit.text
        names = {self._op.name, *self._own.called}
        if len(names) > 1:
            names.update(match[1] or match[2] for match in _TAKES_BUILDER.finditer(self._own.unit.main.code))
        if "OP_ADD" not in self._own.unit.main.code or len(_CLASS.findall(text)) > len(self._own.built):
            names.update(_CLASS.findall(self._own.unit.main.code))
        declaring = [
            path for path in self._parts if path != self._path and _words([self._op.name]).search(code_of(path))
        ]
        for path in self._index.includers.leading_to(declaring):
            if path not in self._read and path in _builders(self._tree, self._top):
                yield Sharing(f"{shown(path)} includes the class of {self._op.name}", Span(path), _OWN_CHAINS)
        for name in sorted(names):
            for path in _builders_naming(self._tree, self._top).get(name, ()):
                if path not in self._read and not self._has_its_own(path, name) and self._uses(path, name):
                    yield Sharing(
                        f"{shown(path)} names {name}, and may share its chains", _place(path, name), _OWN_CHAINS
                    )
        for name in sorted(self._own.variables):
            for path in self._index.mentioning(name):
                if re.search(rf"\bextern\b[^;(){{}}]*\b{name}\b", code_of(path)):
                    yield Sharing(
                        f"other files may change {name}, which the definition uses", _place(path, name), "make it const"
                    )

    def _has_its_own(self, path: str, name: str) -> bool:
        """Whether the file, with its headers, gives the name a body that is not the definition's."""
        body = re.compile(rf"\b(?:class|struct)\s+{name}\b[^;{{}}]*\{{|\w[\s&*]+{name}\s*\([^;{{}}]*\)[\w\s]*\{{")
        files = (each for each in self._index.includers.included_by([path]) if each != self._path)
        return any(body.search(code_of(each)) for each in files)

    def _uses(self, path: str, name: str) -> bool:
        """A file may only hand the name to a macro that pastes it into another."""
        if not is_source(path):
            return _words([name]).search(_TAKES_A_NAME.sub("", code_of(path))) is not None
        other = evaluate_neighbour(shown(path), self._options)
        return bool(other.findings) or any(_words([name]).search(unit.text) for unit in other.units)

    def _other_configs(self) -> Iterator[Sharing]:
        """A SoC that is registered where binopt does not read it, or by a file that is not there as text."""
        place = _registered(self._tree, self._top).find(self._op.name, but=self._read)
        if place:
            yield Sharing(
                f"{where(place)} may register a config for this operator, or copy it", place, _INTO_THE_DEFINITION
            )
        host = host_of(self._path)
        call = re.compile(rf"(?m)^{OPERATOR_MACRO}\s*{re.escape(self._op.name)}\s*[,)]")
        for path in index_below(self._tree, host).files if host else ():
            if is_source(path) and _NOT_TEXT.search(searchable(path)):
                yield Sharing(
                    f"{shown(path)} is not C++ source, and may add a config", Span(path), "restore its source"
                )
            for macro in call.findall(code_of(path)) if is_source(path) and path not in self._read else ():
                headers = self._index.includers.included_by([path])
                if not any(re.search(rf"#\s*define\s+{macro}\b", code_of(each)) for each in headers):
                    cause = f"{shown(path)} passes the operator to {macro}, whose definition was not found"
                    yield Sharing(cause, _place(path, macro), "name the directory of its header with --include-path")

    def _other_uses_of_the_file(self) -> Iterator[Sharing]:
        includers, name = self._index.includers, os.path.basename(self._path)
        computing = (path for path in includers.computing if host_of(path) or path in _builders(self._tree, self._top))
        for path in (*includers.of(self._path), *computing):
            if path not in self._parts and not self._only_gathers(path):
                yield Sharing(f"{shown(path)} may include this file", Span(path), _OWN_CHAINS)
        for path, number, line, before in self._scripts_naming(name):
            is_foreign = is_of_another_operator(self._tree, path, self._home)
            if self._means_the_definition(path, line, is_foreign):
                only_lists_it = is_cmake(path) and not is_foreign and not _MAKES_FILES.search(before)
                if not only_lists_it:
                    yield Sharing(
                        f"{shown(path)} may change this file, or use it for another operator",
                        Span(path, number),
                        _OWN_CHAINS,
                    )

    def _only_gathers(self, path: str) -> bool:
        """Whether it is a unity build in the same `op_host/`: a file of plain includes and nothing else."""
        return host_of(path) == host_of(self._path) and not re.sub(r'#\s*include\s*"[^"]*"', "", code_of(path)).strip()

    def _other_kernels(self) -> Iterator[Sharing]:
        """Another folder with a kernel for this operator may get the definition in any way that names our folder."""
        ours = os.path.basename(self._home)
        for kernel in self._index.named(f"{snake_case(self._op.name)}.cpp"):
            if (home := kernel_home(kernel)) in (kernel, self._home):
                continue
            theirs = index_below(self._tree, home)
            if not theirs.having("defines") and any(os.fsencode(f"/{ours}") in content(each) for each in theirs.files):
                cause = f"{shown(kernel)} has no definition of its own, and may be built with this one"
                yield Sharing(cause, Span(kernel), _OWN_CHAINS)
            for script, number, line, _ in self._scripts_naming(f"{ours}/{HOST}"):
                names_both = _words([f"{os.path.basename(home)}/"]).search(line.replace(f"{ours}/{HOST}", ""))
                if is_within(script, home) or names_both:
                    cause = f"{shown(script)} may build this definition with {shown(kernel)}"
                    yield Sharing(cause, Span(script, number), _OWN_CHAINS)

    def _means_the_definition(self, script: str, line: str, is_foreign: bool) -> bool:
        """A kernel often has its definition's name, and so may the definition of another operator."""
        name = os.path.basename(self._path)
        for folders in re.findall(rf"((?:[\w.-]+/)*)(?<![\w-]){re.escape(name)}\b", line):
            tail = "/".join(part for part in f"{folders}{name}".split("/") if part not in (".", ".."))
            owner = operator_around(self._tree, os.path.dirname(script)) if is_foreign and ".." not in folders else None
            has_its_own = owner and any(is_within(each, owner) for each in self._index.ending_like(tail))
            others = self._index.ending_like(tail)
            is_a_kernel = kernel_home(f"/_/{tail}") != f"/_/{tail}"
            if not has_its_own and not is_a_kernel and (self._path in others or not others):
                return True
        return False

    def _scripts_naming(self, name: str) -> Iterator[_ScriptLine]:
        for path in self._index.mentioning(max(re.findall(r"\w+", name), key=len, default=""), "script"):
            text = re.sub(r"(?m)^[ \t]*#.*", "", code_of(path))
            if path.endswith("pyproject.toml"):
                text = _OWN_SETTINGS.sub(lambda table: "\n" * table[0].count("\n"), text)
            for match in re.finditer(rf"(?m)^(.*?)(?<![\w-]){re.escape(name)}\b.*", text):
                yield _ScriptLine(path, Lines(text).number(match.start()), match[0], text[: match.end(1)])


@searched
def _builders(tree: SourceTree, top: str) -> set[str]:
    """The code that can hold a builder. Code that never sees `OpDef` or its parts cannot call on a chain."""
    index = index_below(tree, top)
    return set(index.includers.leading_to(index.having("builder")))


@searched
def _builders_naming(tree: SourceTree, top: str) -> dict[str, list[str]]:
    """By word, among the builders and the headers that those include."""
    return index_below(tree, top).by_word(index_below(tree, top).includers.included_by(sorted(_builders(tree, top))))


@searched
def _registered(tree: SourceTree, top: str) -> Named:
    index = index_below(tree, top)
    files = dict.fromkeys((*index.having("registers"), *index.mentioning("OpDefCreate", "builder")))
    return Named(index, list(files), ["REGISTER_OP_AICORE_CONFIG"], ["RegisterOpAICoreConfig", "OpDefCreate"])


def _unread(span: Span, message: str) -> Sharing:
    return Sharing(
        f"{where(span)} may share this definition's code, and is not understood ({message})", span, "correct that first"
    )


def _words(names: Collection[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b")


def _place(path: str, word: str) -> Span:
    match = re.search(rf"\b{word}\b".encode(), content(path))
    return span_of(path, match) if match else Span(path)
