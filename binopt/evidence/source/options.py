"""The -D, -U, -I and -include that a build may pass to an operator's kernel."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from ...base.findings import Label, Span, error
from ...base.wording import plain_name
from ...read.cmake import Build, cann, operator_build
from ...read.cmake.flags import parse_flags
from ...read.cmake.record import Call
from ...read.cmake.surroundings import is_toolkit_path
from ...read.cmake.values import MARK, absolute, causes, is_open, may_equal
from ...read.files.cache import SourceTree, remembered
from ...read.files.folders import entries
from ...read.files.layout import kernel_directory, kernel_home, project_around
from ...read.project.kernelcalls import arguments_of, own_kernel_calls, require_known
from ...read.project.opconfig import CONFIG, config_entries

_Item = TypeVar("_Item")

_OPTION_COMMANDS = ("add_ops_compile_options", "npu_op_kernel_options", "simple_kernel_compile", "add_kernel_compile")


class Options(NamedTuple):
    """Every option that the build may pass, whichever way its conditions go."""

    directories: tuple[str, ...] = ()
    lines: tuple[tuple[Span, str], ...] = ()  # -D, -U and -include as directives, with the command that gives each
    read: tuple[str, ...] = ()  # the build files behind them
    trusted: tuple[Label, ...] = ()  # what was passed over, each with its reason
    absent: tuple[Label, ...] = ()  # include directories that only the build fills, each with its option's place
    builds: tuple[Build, ...] = ()
    followed: frozenset[Span] = frozenset()  # the commands whose options are accounted for here, for any operator
    open_directories: tuple[str, ...] = ()  # of -I, with a part that whoever runs the build may set
    open_headers: tuple[str, ...] = ()  # of -include, likewise
    harmless: tuple[Label, ...] = ()  # the options that bring no text into the kernel
    settable: frozenset[str] = frozenset()  # macros that whoever runs the build can give another value


def compile_options(tree: SourceTree, folders: Sequence[str], op_type: str) -> Options:
    """For this operator on any SoC, in the builds around these directories. Raises BinoptError."""
    first, *others = folders
    others = [each for each in others if kernel_home(each) != each or not (each + os.sep).startswith(first + os.sep)]
    return _options(tree, _once(map(kernel_home, (first, *others))), op_type)


@remembered
def _options(tree: SourceTree, homes: tuple[str, ...], op_type: str) -> Options:
    found = _Collected(tree)
    builds = tuple(operator_build(tree, home) for home in homes)
    for build in builds:
        if doubt := build.doubt(op_type, from_afar=True):
            raise error("kernel-unknown", doubt.reason, doubt.span)
        for span, directory, words in _given(tree, build, op_type):
            found.add(build, span, directory, words)
        found.followed.update(call.span for call in (*build.calls(_OPTION_COMMANDS), *build.calls([cann.OWN_KERNEL])))
        config = os.path.join(project_around(tree, build.folder).root, CONFIG)
        found.read += (*build.files, *filter(os.path.isfile, [config]))
        found.trusted += build.trusted
    for name in sorted(found.settable.keys() - found.valued):
        raise error("kernel-unknown", f"the project gives the kernel's macro {name} no value", found.settable[name])
    return Options(
        _once(found.directories),
        _once(found.lines),
        _once(found.read),
        _once(found.trusted),
        _once(found.absent),
        builds,
        frozenset(found.followed),
        _once(found.open_directories),
        _once(found.open_headers),
        _once(found.harmless),
        frozenset(found.settable),
    )


def _once(items: Iterable[_Item]) -> tuple[_Item, ...]:
    return tuple(dict.fromkeys(items))


def _given(tree: SourceTree, build: Build, op_type: str) -> Iterator[tuple[Span, str, Sequence[str]]]:
    """Each list of options, with its place and the directory in which it is given."""
    for each in own_kernel_calls(build, None):
        yield each.span, each.call.directory, [*each.given.get("OPTIONS", ()), *_hidden(each.given)]
    for call in build.calls((*_OPTION_COMMANDS, cann.OPTIONS_FILE, cann.LIST_GENERATOR)):
        for target, words in _targeted(tree, call):
            if plain_name(target) in ("all", plain_name(op_type)) or may_equal(target, op_type):
                yield call.span, call.directory, words
    for call in build.calls(["set"]):
        if cann.KERNEL_VARIABLE.fullmatch(name := call.ways[0][0]):
            raise error("kernel-unknown", f"{name} is set directly, which is not followed", call.span)
    for entry in config_entries(tree, project_around(tree, build.folder).root, op_type):
        yield entry.span, build.root, entry.options()


def _hidden(given: dict[str, list[str]]) -> list[str]:
    """Unknown words that may hold the keyword OPTIONS."""
    return [
        word for key, words in given.items() for word in words if is_open(word) and key not in ("OP_NAME", "OP_TYPE")
    ]


@remembered
def _targeted(tree: SourceTree, call: Call) -> list[tuple[str, Sequence[str]]]:
    """For each value of the arguments, the operator that the options are for, and the options."""
    if call.name == cann.LIST_GENERATOR:
        return [("ALL", way) for way in call.ways]
    if call.name == cann.OPTIONS_FILE:
        return [(way[0], way[1:]) for way in call.ways if way]
    found: list[tuple[str, Sequence[str]]] = []
    for each in arguments_of(call, None):
        given = each.given
        head = given[""][call.name == "npu_op_kernel_options" and len(given[""]) > 1 :]
        targets = [*given.get("OP_NAME", ()), *given.get("OP_TYPE", ()), *head[:1]] or ["ALL"]
        spilled = [word for word in targets if is_open(word) and "OPTIONS" not in given]
        words = [*given.get("OPTIONS", ()), *_hidden(given | {"": head[1:]}), *spilled]
        words += [word for word in (*head, *targets, *each.units) if word.startswith("-")]
        found += [("ALL" if target.startswith("-") else target, words) for target in targets]
    return found


class _Collected:
    def __init__(self, tree: SourceTree) -> None:
        self._tree = tree
        self.directories: list[str] = []
        self.lines: list[tuple[Span, str]] = []
        self.read: list[str] = []
        self.trusted: list[Label] = []
        self.absent: list[Label] = []
        self.followed: set[Span] = set()
        self.open_directories: list[str] = []
        self.open_headers: list[str] = []
        self.harmless: list[Label] = []
        self.settable: dict[str, Span] = {}  # the macros whose value can be given when the build is run
        self.valued: set[str] = set()  # those that the project gives a value

    def add(self, build: Build, span: Span, directory: str, words: Iterable[str]) -> None:
        self.read.append(span.path)
        for kind, value in parse_flags(words):
            if kind in ("directory", "include") and is_toolkit_path(value, build.root):
                self.trusted.append(Label(span, "the toolkit's directories hold no use of a tensor's type"))
            elif MARK in value and (cause := causes(value)[0]).setting:
                self.trusted.append(Label(span, f"{cause.variable} has a value that the project gives it"))
                if kind == "define" and (name := value.partition("=")[0]).isidentifier():
                    self.settable.setdefault(name, span)
                elif kind == "directory":
                    self.open_directories.append(absolute(directory, value))
                elif kind == "include":
                    self.open_headers.append(value)
            elif MARK in value:
                require_known(value, "an option of the kernel", span)
            elif kind == "define":
                name, equals, body = value.partition("=")
                self.valued.update([name] if body else [])
                self.lines.append((span, f"#define {name} {body if equals else 1}"))
                if body[:1] in ("'", '"') and len(body) > 2:  # a shell may take the quotes off
                    self.lines.append((span, f"#define {name} {body[1:].removesuffix(body[0])}"))
            elif kind == "undefine":
                self.lines.append((span, f"#undef {value}"))
            elif kind == "include":
                self.lines.append((span, f'#include "{value}"'))
            elif kind == "directory":
                self._add_directory(
                    build, span, [absolute(base, value) for base in (directory, kernel_directory(build.folder))]
                )
            elif kind == "harmless":
                self.harmless.append(Label(span, value))
            elif kind == "other":
                raise error("kernel-unknown", f"the kernel's option {value[:60]} is not understood", span)

    def _add_directory(self, build: Build, span: Span, meanings: Sequence[str]) -> None:
        self.directories += meanings
        if not any(entries(self._tree, path) for path in meanings):
            self.absent.append(Label(span, os.path.relpath(meanings[0], build.root)))
