"""Uses of a definition that no C++ file of the project shows: by scripts, templates and lost links."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

from ...base.findings import BinoptError
from ...base.paths import is_within, shown
from ..files.cache import SourceTree, searched
from ..files.index import OPERATOR_MACRO, REGISTERS_CONFIG, Sources, host_of, is_source, searchable
from ..files.layout import OPERATOR_PARTS, snake_case
from .links import home_of
from .scaffolds import renames

Obstacle = tuple[str, str | None]  # the cause, and what the user can do about it

OWN_CHAINS = "give each operator chains of its own"

_DERIVES = re.compile(rb"configure_file|create_(?:sym|hard)link|CREATE_LINK|file\s*\(\s*READ|\bln\s|\bsed\s.*\s>")
_COMMENT = re.compile(rb"(?m)^\s*#.*")
_TEXT_BYTES = bytes((*b"\t\n\v\f\r", *range(0x20, 0x100)))
_PLACEHOLDER = re.compile(rb"[@$%{]")
_MOST_STRAY_BYTES = 8  # control characters in a comment do not stop a compiler
_INTO_THE_DEFINITION = "move that config into the definition"


def borrowers(tree: SourceTree, project: Sources, op_type: str, definition: str) -> Iterator[Obstacle]:
    """A build that compiles this file for another operator, or makes another source from it."""
    own, real = home_of(tree, definition), os.path.realpath(definition)
    name = os.fsencode(os.path.basename(definition))
    folder = os.fsencode(os.path.relpath(os.path.dirname(real), os.path.dirname(own)))
    named = re.compile(rb"(?<![\w-])%b(?!\w)" % re.escape(name))
    whole = rb"%b/\*|(?:aux_source_directory|add_subdirectory)\s*\([^)]*%b" % ((re.escape(folder),) * 2)
    for path, data in project.scripts.items():
        if name in data or folder in data:
            code = _COMMENT.sub(b"", data)
            derives = any(named.search(line) and _DERIVES.search(line) for line in code.splitlines())
            if derives or (named.search(code) and renames(code.decode("latin-1"), op_type)):
                yield f"{shown(path)} makes another file from this one", OWN_CHAINS
            home = home_of(tree, path)
            is_operator = any(os.path.isdir(os.path.join(home, part)) for part in OPERATOR_PARTS)
            has_its_own = os.path.isfile(os.path.join(home, os.path.relpath(real, own)))
            borrows = re.search(whole, code) or (named.search(code) and (folder in code or not has_its_own))
            if is_operator and not is_within(own, home) and borrows:
                yield f"{shown(path)} compiles this file for another operator", OWN_CHAINS
    for path in _pointing_here(own, op_type):
        yield f"{shown(path)} may use this definition for another kernel", OWN_CHAINS


def _pointing_here(own: str, op_type: str) -> Iterator[str]:
    """The files of a neighbour that has a kernel for this operator and no definition, and that name our directory."""
    path_to_us = re.compile(rb"\.\./%b\b" % re.escape(os.fsencode(os.path.basename(own))))
    for kernel in sorted(glob(f"{escape(os.path.dirname(own))}/*/op_kernel/{escape(snake_case(op_type))}.cpp")):
        if (home := os.path.dirname(os.path.dirname(kernel))) != own:
            with suppress(BinoptError):  # a file of another project that cannot be opened is not ours to report
                paths = (*glob(f"{escape(home)}/CMakeLists.txt"), *glob(f"{escape(home)}/op*host/*.*"))
                files = {path: searchable(path) for path in sorted(paths) if os.path.isfile(path)}
                if not any(b"OP_ADD" in data for data in files.values()):
                    yield from (path for path, data in files.items() if path_to_us.search(data))


def damaged_neighbours(project: Sources, definition: str) -> Iterator[Obstacle]:
    """A source beside the definition whose text is not there. It may register a config, or derive an operator."""
    host = host_of(definition)
    for path in filter(is_source, sorted(glob(escape(host) + "/*"))) if host else ():
        data = project.code.get(path, b"")
        is_garbled = len(data.translate(None, _TEXT_BYTES)) > _MOST_STRAY_BYTES
        if is_garbled or data.startswith(b"version https://git-lfs") or not os.path.exists(path):
            yield f"{shown(path)} is not C++ source, and may add a config or an operator", "restore its source"


def unread_registrations(tree: SourceTree, project: Sources, op_type: str, definition: str) -> Iterator[Obstacle]:
    """A config that a template or a script may register, or a macro whose header is not there."""
    for path, data in _registering_texts(tree, project).items():
        names = re.findall(rb"_AICORE_CONFIG\s*\(\s*([^,\s]*)", data)
        if any(name == op_type.encode() or _PLACEHOLDER.search(name) for name in names):
            yield f"{shown(path)} may register a config for this operator", _INTO_THE_DEFINITION
    call = re.compile(rf"(?m)^{OPERATOR_MACRO}\s*{re.escape(op_type)}\s*[,)]".encode())
    host = os.path.join(host_of(definition) or os.path.abspath(definition), "")
    for path in (path for path in project.code if path.startswith(host) and path not in project.building):
        for macro in call.findall(project.code[path]):
            defined = re.compile(rb"#\s*define\s+%b\b" % macro)
            if not any(macro in data and defined.search(data) for data in project.code.values()):
                cause = f"{shown(path)} passes the operator to {macro.decode()}, whose definition was not found"
                yield cause, "name the directory of its header with --include-path"


@searched
def _registering_texts(tree: SourceTree, project: Sources) -> dict[str, bytes]:
    """Those that are not read as C++: scripts, templates of sources, and included files with other suffixes."""
    texts = {path: data for path, data in project.scripts.items() if not path.endswith(".in") or is_source(path[:-3])}
    for path in project.paths:
        if (
            host_of(path)
            if path not in project.code and os.fsencode(os.path.basename(path)) in project.includers
            else None
        ):
            texts[path] = searchable(path)
    return {path: data for path, data in texts.items() if REGISTERS_CONFIG.search(data)}
