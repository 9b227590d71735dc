"""What an operator's CMake files say about its kernel: the entry file, and -D, -I and -include."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...base.findings import Label, Span, error
from ...read.project.cmake import Command
from ...read.project.scripts import ancestry, commands_of, possible_paths
from ...read.project.tree import SourceTree, remembered
from ...read.text import read_text

_KEYWORDS = (
    "KERNEL_SRC", "KERNEL_FILE", "KERNEL_DIR", "OP_TYPE", "OP_NAME", "COMPUTE_UNIT", "COMPUTE_UNITS",
    "SIMPLIFIED_KEY", "AUTO_SYNC", "IMPL_MODE", "OPTIONS",
)  # fmt: skip
_OPTION_COMMAND = re.compile(r"add_kernel_sources|add_ops_compile_options\w*|npu_op_kernel_options")
_OPTION = re.compile(r"(-D|-U|-I|-isystem|-iquote|-idirafter|--?include=?|-imacros)(.*)", re.S)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_GENERATOR_EXPRESSION = re.compile(r"\$<(?:\$<.*?>|\w+):(.*)>", re.S)
_MENTION = re.compile(r"(-D|\b)((?:(?:ORIG_)?DTYPE_|ASCENDC_TPL_(?:IN|OUT)PUT)\w*)(\$?)")
_JSON_SETTINGS = ("CMakePresets.json", "scripts/kernel/binary_config/ascendc_config.json")
_MOST_EXPANSIONS = 1000


class Options(NamedTuple):
    """Every option that the build may pass, whichever way its conditions go."""

    directories: tuple[str, ...] = ()
    lines: tuple[tuple[Span, str], ...] = ()  # -D, -U and -include as directives, with the command that gives each
    read: tuple[str, ...] = ()  # the build files behind them
    trusted: tuple[Label, ...] = ()  # what was passed over, each with its reason


class Named(NamedTuple):
    """A kernel file that a CMake command names."""

    directory: str
    file: str | None  # None: the operator's usual file name
    certain: bool


def named_kernels(tree: SourceTree, folder: str, op_type: str, soc: str | None) -> list[Named]:
    """The files that CMake commands choose for this operator on this SoC. Raises BinoptError."""
    kernels = os.path.join(folder, "op_kernel")
    found, by_default = [], False
    for directory, command in _source_commands(tree, folder, op_type):
        if command.name == "add_kernel_sources":
            base, files = kernels, command.values("KERNEL_SRC", _KEYWORDS)
        else:
            base = os.path.join(directory, *command.values("KERNEL_DIR", _KEYWORDS)[:1])
            files = command.values("KERNEL_FILE", _KEYWORDS)
        units = [*command.values("COMPUTE_UNITS", _KEYWORDS), *command.values("COMPUTE_UNIT", _KEYWORDS)]
        open_ended = bool(units) and (soc is None or any("${" in unit for unit in units))
        if units and not open_ended and not any(_same_soc(unit, soc or "") for unit in units):
            continue
        if "${" in base + "".join(files):
            raise error("kernel-unknown", "a CMake variable of unknown value names the kernel file", command.span)
        certain = not (command.conditional or open_ended or "${" in "".join(command.values("OP_TYPE", _KEYWORDS)))
        if files or os.path.normpath(base) != kernels:
            found += [Named(base, file, certain) for file in files] or [Named(base, None, certain)]
        by_default |= command.name == "add_kernel_sources" and not files
    default = os.path.basename(folder) + ".cpp"  # some libraries then take this file, whatever opFile.value says
    if by_default and not any(each.certain for each in found) and os.path.lexists(os.path.join(kernels, default)):
        found = [*(found or [Named(kernels, None, False)]), Named(kernels, default, False)]
    return found


def compile_options(tree: SourceTree, folders: Sequence[str], op_type: str) -> Options:
    """The options for this operator in these directories and those above, on any SoC. Raises BinoptError."""
    inner = (os.path.join(folder, name) for folder in folders for name in ("op_kernel", "op_host"))
    directories: list[str] = []
    lines: list[tuple[Span, str]] = []
    for path in dict.fromkeys((*inner, *(above for folder in folders for above in ancestry(tree, folder)))):
        for target, options in _directory_options(tree, path):
            if target in (op_type, "ALL") or "${" in target:
                directories += options.directories
                lines += options.lines
    return Options(tuple(directories), tuple(lines), tuple(dict.fromkeys(span.path for span, _ in lines)))


def _source_commands(tree: SourceTree, folder: str, op_type: str) -> Iterator[tuple[str, Command]]:
    """Each with the directory that it runs in. Shared CMake text counts only where it names the operator's type."""
    own = (os.path.join(folder, "op_kernel"), folder)
    for directory in (own[0], *ancestry(tree, folder)):
        for command in _naming_sources(tree, directory):
            types = command.values("OP_TYPE", _KEYWORDS)
            shared = directory not in own or (
                command.span.path.endswith(".cmake") and "${" in "".join(command.arguments)
            )
            if op_type in types or (not shared and (not types or "${" in types[0])):
                yield directory, command


@remembered
def _naming_sources(tree: SourceTree, folder: str) -> list[Command]:
    return [each for each in commands_of(tree, folder) if each.name in ("add_kernel_sources", "npu_op_kernel_sources")]


def _same_soc(unit: str, soc: str) -> bool:
    """A unit may be a chip's full name: Ascend910B1 is an ascend910b, but not an ascend910."""
    rest = unit.lower().removeprefix(soc.lower())
    return not rest or (rest != unit.lower() and re.fullmatch(r"\d[\w-]*|(?:pr|dt)_\w+", rest) is not None)


@remembered
def _directory_options(tree: SourceTree, folder: str) -> list[tuple[str, Options]]:
    """Per command, the operator type that it is for and its options."""
    found = [("ALL", Options(lines=lines))] if (lines := tuple(_json_mentions(folder))) else []
    for command in commands_of(tree, folder):
        if not _OPTION_COMMAND.fullmatch(command.name):
            if lines := tuple(_mentions(" ".join(command.arguments), command.span)):
                found.append(("ALL", Options(lines=lines)))
            continue
        head = command.arguments[: command.arguments.index("OPTIONS")] if "OPTIONS" in command.arguments else ()
        skipped = 1 if command.name == "npu_op_kernel_options" else 0
        target = command.values("OP_NAME", _KEYWORDS) or [word for word in head[skipped:][:1] if word not in _KEYWORDS]
        values = command.values("OPTIONS", _KEYWORDS)
        words = [word for value in values for word in _expand(value, _possible_values(tree, folder), command)]
        options = _parse(tree, words, command.span, folder)
        unsettled = _mentions(" ".join(value for value in values if "${" in value), command.span)
        found.append((target[0] if target else "ALL", options._replace(lines=(*options.lines, *unsettled))))
    return found


def _mentions(text: str, span: Span) -> Iterator[tuple[Span, str]]:
    """Build text that names a tensor's macro, in a way that is not followed, counts as code that uses it.

    A `-D` of such a name is for a test on the CPU, or else it is no tensor's.
    """
    for flag, name, unfinished in _MENTION.findall(text) if "DTYPE_" in text or "_TPL_" in text else ():
        if unfinished:
            raise error("kernel-unknown", f"a CMake variable completes the macro name {name}", span)
        yield span, f"#ifndef {name}\n#define {name}\n#endif" if flag else name


def _json_mentions(folder: str) -> Iterator[tuple[Span, str]]:
    for path in filter(os.path.isfile, (os.path.join(folder, name) for name in _JSON_SETTINGS)):
        for number, line in enumerate(read_text(path).text.split("\n"), 1):
            if "_" in line:
                yield from _mentions(line, Span(path, number))


@remembered
def _possible_values(tree: SourceTree, folder: str) -> dict[str, list[str]]:
    """Every value that a variable is given in this directory or above it."""
    above = ancestry(tree, folder)[1:2]
    values = dict(_possible_values(tree, above[0])) if above else {"CMAKE_SOURCE_DIR": [], "PROJECT_SOURCE_DIR": []}
    if not above or any(command.name == "project" for command in commands_of(tree, folder)):
        values["CMAKE_SOURCE_DIR"] = values["PROJECT_SOURCE_DIR"] = [folder]
    for name, arguments, _, _ in commands_of(tree, folder):
        if name in ("list", "string") and arguments[:1] in (("APPEND",), ("PREPEND",)):
            name, arguments = "set", arguments[1:]
        elif name == "get_filename_component" and arguments[2:3] in (("ABSOLUTE",), ("REALPATH",)):
            name, arguments = "set", arguments[:2]
        if name == "set" and arguments:
            values[arguments[0]] = list(dict.fromkeys((*values.get(arguments[0], ()), *arguments[1:])))
    return values


def _expand(word: str, variables: dict[str, list[str]], command: Command) -> Iterator[str]:
    """The word with each value that its variables may have. A variable that is set nowhere in type_use stays."""
    pending = [(word, frozenset[str]())]
    for _ in range(_MOST_EXPANSIONS):
        if not pending:
            return
        word, expanding = pending.pop()
        use = next((use for use in _VARIABLE.finditer(word) if use[1] in variables and use[1] not in expanding), None)
        if use is None:
            chosen = _GENERATOR_EXPRESSION.fullmatch(word)
            yield from re.split(r"\s+(?=-)", (chosen[1] if chosen else word).strip())
        else:
            before, after = word[: use.start()], word[use.end() :]
            pending += [(before + value + after, expanding | {use[1]}) for value in reversed(variables[use[1]])]
    raise error("kernel-unknown", "the CMake variables in these options have too many values", command.span)


def _parse(tree: SourceTree, words: Sequence[str], span: Span, folder: str) -> Options:
    directories: list[str] = []
    lines: list[tuple[Span, str]] = []
    rest = iter(words)
    for word in rest:
        if not (option := _OPTION.fullmatch(word)):
            lines += _mentions(word, span)
            continue
        flag, value = option[1], (option[2].strip() or next(rest, "")).replace("\\", "")
        if flag == "-D":
            name, equals, body = value.partition("=")
            lines.append((span, f"#define {name} {body if equals else 1}"))
        elif flag == "-U":
            lines.append((span, f"#undef {value}"))
        elif "include" in flag or flag == "-imacros":
            lines.append((span, f'#include "{value}"'))
        else:  # in an included file, the current directory may be either that file's or the includer's
            path = value.strip('"')
            moved = path.replace(os.path.dirname(span.path), folder, 1)
            directories += (*possible_paths(tree, path, folder), *possible_paths(tree, moved, folder))
    return Options(tuple(directories), tuple(lines))
