"""What an operator's CMake files say about its kernel: the entry file, and -D, -I and -include."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...caches import for_this_run
from ...findings import Span, error
from ...read.cmake import Command, read_commands
from ...read.layout import project_root

_KEYWORDS = (
    "KERNEL_SRC", "KERNEL_FILE", "KERNEL_DIR", "OP_TYPE", "OP_NAME", "COMPUTE_UNIT", "COMPUTE_UNITS",
    "SIMPLIFIED_KEY", "AUTO_SYNC", "IMPL_MODE", "OPTIONS",
)  # fmt: skip
_OPTION_COMMAND = re.compile(r"add_kernel_sources|add_ops_compile_options\w*|npu_op_kernel_options")
_OPTION = re.compile(r"(-D|-U|-I|-isystem|-iquote|-idirafter|--?include=?|-imacros)(.*)", re.S)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_MOST_EXPANSIONS = 1000


class Options(NamedTuple):
    """Every option that the build may pass, whichever way its conditions go."""

    directories: tuple[str, ...] = ()
    lines: tuple[tuple[Span, str], ...] = ()  # -D, -U and -include as directives, with the command that gives each


class Named(NamedTuple):
    """A kernel file that a CMake command names."""

    directory: str
    file: str | None  # None: the operator's usual file name
    certain: bool


def named_kernels(folder: str, op_type: str, soc: str | None) -> list[Named]:
    """The files that the commands of the operator's directory choose for this SoC. Raises BinoptError."""
    kernels = os.path.join(folder, "op_kernel")
    found = []
    for command in _commands([folder, kernels]):
        if command.name == "add_kernel_sources":
            base, files = kernels, command.values("KERNEL_SRC", _KEYWORDS)
        elif command.name == "npu_op_kernel_sources" and command.values("OP_TYPE", _KEYWORDS) in ([], [op_type]):
            base = os.path.join(os.path.dirname(command.span.path), *command.values("KERNEL_DIR", _KEYWORDS)[:1])
            files = command.values("KERNEL_FILE", _KEYWORDS)
        else:
            continue
        units = [*command.values("COMPUTE_UNITS", _KEYWORDS), *command.values("COMPUTE_UNIT", _KEYWORDS)]
        open_ended = bool(units) and (soc is None or any("${" in unit for unit in units))
        if units and not open_ended and not any(_same_soc(unit, soc or "") for unit in units):
            continue
        if "${" in base + "".join(files):
            raise error("kernel-unknown", "a CMake variable of unknown value names the kernel file", command.span)
        if files or os.path.normpath(base) != kernels:
            found.append(Named(base, files[0] if files else None, not (command.conditional or open_ended)))
    return found


def compile_options(folder: str, op_type: str) -> Options:
    """The options for this operator in its directory and those above, on any SoC. Raises BinoptError."""
    root = project_root(folder)
    folders = [os.path.join(folder, "op_kernel"), os.path.join(folder, "op_host"), folder]
    while len(folders[-1]) > len(root):
        folders.append(os.path.dirname(folders[-1]))
    directories: list[str] = []
    lines: list[tuple[Span, str]] = []
    for path in folders:
        for target, options in _file_options(os.path.join(path, "CMakeLists.txt"), root):
            if target in (op_type, "ALL") or "${" in target:
                directories += options.directories
                lines += options.lines
    return Options(tuple(directories), tuple(lines))


def _commands(folders: Sequence[str]) -> Iterator[Command]:
    for folder in folders:
        yield from read_commands(os.path.join(folder, "CMakeLists.txt"))


def _same_soc(unit: str, soc: str) -> bool:
    """A unit may be a chip's full name: Ascend910B1 is an ascend910b, but not an ascend910."""
    rest = unit.lower().removeprefix(soc.lower())
    return not rest or (rest != unit.lower() and re.fullmatch(r"\d[\w-]*|(?:pr|dt)_\w+", rest) is not None)


@for_this_run
def _file_options(path: str, root: str) -> list[tuple[str, Options]]:
    """Per command, the operator type that it is for and its options."""
    commands = read_commands(path)
    wanted = [command for command in commands if _OPTION_COMMAND.fullmatch(command.name)]
    if not wanted:
        return []
    variables = _possible_values((*read_commands(os.path.join(root, "CMakeLists.txt")), *commands), root)
    found = []
    for command in wanted:
        head = command.arguments[: command.arguments.index("OPTIONS")] if "OPTIONS" in command.arguments else ()
        skipped = 1 if command.name == "npu_op_kernel_options" else 0
        target = command.values("OP_NAME", _KEYWORDS) or [word for word in head[skipped:][:1] if word not in _KEYWORDS]
        words = [word for value in command.values("OPTIONS", _KEYWORDS) for word in _expand(value, variables, command)]
        found.append((target[0] if target else "ALL", _parse(words, command.span)))
    return found


def _possible_values(commands: Sequence[Command], root: str) -> dict[str, list[str]]:
    values = {name: [root] for name in ("CMAKE_SOURCE_DIR", "PROJECT_SOURCE_DIR")}
    for name, arguments, _, _ in commands:
        if name == "list" and arguments[:1] in (("APPEND",), ("PREPEND",)):
            name, arguments = "set", arguments[1:]
        elif name == "get_filename_component" and arguments[2:3] in (("ABSOLUTE",), ("REALPATH",)):
            name, arguments = "set", arguments[:2]
        if name == "set" and arguments:
            values.setdefault(arguments[0], []).extend(arguments[1:])
    return values


def _expand(word: str, variables: dict[str, list[str]], command: Command) -> Iterator[str]:
    """The word with each value that its variables may have. A variable that is set nowhere in sight stays."""
    pending = [(word, frozenset[str]())]
    for _ in range(_MOST_EXPANSIONS):
        if not pending:
            return
        word, expanding = pending.pop()
        use = next((use for use in _VARIABLE.finditer(word) if use[1] in variables.keys() - expanding), None)
        if use is None:
            yield from re.split(r"\s+(?=-)", word.strip())
        else:
            before, after = word[: use.start()], word[use.end() :]
            pending += [(before + value + after, expanding | {use[1]}) for value in reversed(variables[use[1]])]
    raise error("kernel-unknown", "the CMake variables in these options have too many values", command.span)


def _parse(words: Sequence[str], span: Span) -> Options:
    directories, lines = [], []
    rest = iter(words)
    for word in rest:
        if not (option := _OPTION.fullmatch(word)):
            continue
        flag, value = option[1], (option[2].strip() or next(rest, "")).replace("\\", "")
        if flag == "-D":
            name, equals, body = value.partition("=")
            lines.append(f"#define {name} {body if equals else 1}")
        elif flag == "-U":
            lines.append(f"#undef {value}")
        elif "include" in flag or flag == "-imacros":
            lines.append(f'#include "{value}"')
        else:
            directories.append(os.path.join(os.path.dirname(span.path), value.strip('"')))
    return Options(tuple(directories), tuple((span, line) for line in lines))
