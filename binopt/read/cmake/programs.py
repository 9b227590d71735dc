"""The scripts that start a build, or that it runs. They are searched, not run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from glob import escape, glob

from ...base.findings import Span
from ..files.kinds import HEADER_SUFFIXES, SOURCE_SUFFIXES
from ..files.layout import ancestry, kernel_home
from ..files.text import read_text, searchable
from .cann import OPTIONS_FILE, SETTINGS, STOCK_SCRIPT
from .record import Call, Record, Written
from .values import unknown

CODE_SUFFIXES = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".asc", ".cce", ".cmake", ".ipp", ".tpp", ".def")
PATCHES = (".patch", ".diff")

_STARTERS = ("setup.py", "Makefile", "makefile", "scripts/*.sh", "tools/*.sh", "ci/*.sh")
_CALLED = re.compile(r"[\w./-]{1,200}\.(?:sh|patch|diff)\b|(?<=-C )[\w./${}\"-]{1,200}\.cmake\b")
_DEFINITION = re.compile(r"""-D ?([A-Za-z_]\w*)(?::[A-Z]+)?=("[^"\n]*"|'[^'\n]*'|[^\s"']*)""")
_CACHE_ENTRY = re.compile(r"""(?i)\bset\s*\(\s*(\w+)\s+("[^"\n]*"|[^\s"]*)""")
_ENVIRONMENT = re.compile(r"""(?m)^[ \t]*(?:export[ \t]+)?(CPATH|CPLUS_INCLUDE_PATH|OPS_ACLNN_GEN)=["']?([^\s"']*)""")
_WRITING_LINE = re.compile(r"\b(?:unzip|tar|cp|mv|ln|patch|rsync|tee|wget|curl|sed[^|\n]{0,80} -i)\b|(?<![0-9&])>")
_PLAIN_COPY = re.compile(r"cp(?: -\w+)* ([\w./*-]+) [\w./${}\"-]+")
_COPY_BELOW_A_VARIABLE = re.compile(r"""cp(?: -\w+)* "?\$\{?\w+\}?/+(\w[\w/-]*\.\w+)"? \S+/op_kernel/?"?""")
_INTO_KERNELS = re.compile(
    r"(?:\b(?:cp|mv|rsync|unzip)\b|\bsed\b.* -i|\btar\b.* -C).*[\s/\"']op_kernel\b(?:/?|/\*\.\w+)[\"']?$"
)
_FROM_KERNELS = re.compile(r"""cp(?: -\w+)* "?\$\{?\w+\}?"?/op_kernel"?(?:/"?(?:\*(?:\.\w+)?|\.)?"?)? \S+""")
_FILE_NAME = re.compile(r"[\w.+-]{1,200}")


def starting_scripts(root: str) -> list[str]:
    """The shell scripts at the root, others nearby that run CMake, and the scripts and patches that those name."""
    found = sorted(glob(escape(root) + "/*.sh"))
    nearby = (path for pattern in _STARTERS for path in sorted(glob(f"{escape(root)}/{pattern}")))
    found += (path for path in nearby if os.path.isfile(path) and re.search(rb"""cmake["' ]""", searchable(path)))
    for path in found:
        for name in () if path.endswith(PATCHES) else dict.fromkeys(_CALLED.findall(read_text(path).text)):
            below = name.rpartition("}")[2].strip('"')
            tails = (below, below.partition("/")[2])  # a variable may stand for the first directory
            paths = (os.path.normpath(f"{base}/{tail}") for base in (root, os.path.dirname(path)) for tail in tails)
            fresh = (each for each in dict.fromkeys(paths) if each not in found and not STOCK_SCRIPT.search(each))
            found += filter(os.path.isfile, list(fresh))
    return found


def passed_variables(path: str) -> Iterator[tuple[str, str]]:
    """Each -DNAME=VALUE of a script, or each entry of a file for `cmake -C`."""
    source = read_text(path)
    for match in (_CACHE_ENTRY if path.endswith(".cmake") else _DEFINITION).finditer(source.text):
        name, value = match[1], match[2].strip("\"'")
        is_computed = path.endswith(".py") and (not value or "{" in value or "%" in value)
        if "$" not in value and "`" not in value and "\0" not in value and not is_computed:
            yield name, value
        elif name not in SETTINGS or "-" in value.replace(":-}", "") or _assigns_option(source.text, value):
            yield name, unknown(source.span(match.start()), f"a script's variable gives {name} its value", False, name)


def _assigns_option(script: str, value: str) -> bool:
    """Whether the script itself puts an option into a variable of this value, and does not just pass on the user's."""
    option = r"\+?=[^\n]{0,500}?(?<![\w-])-(?:[DIU]|include|imacros)"
    return any(re.search(rf"{name}(?<!\w{name}){option}", script) for name in re.findall(r"\$\{?(\w+)", value))


def record_script(record: Record, path: str, directory: str) -> None:
    """What the script may write, and the environment that it may set. Raises BinoptError."""
    record.read(directory, path)
    source, is_shell = read_text(path), path.endswith((".sh", "akefile"))
    for match in _ENVIRONMENT.finditer(source.text):
        if match[1] == "OPS_ACLNN_GEN":
            command, words = "set", ("ENV{OPS_ACLNN_GEN}", match[2])
        else:
            tails = (re.sub(r"^\$\W?\w+\W?/", "", part) for part in match[2].split(":") if part)
            folders = filter(os.path.isdir, (os.path.join(directory, tail) for tail in tails))
            command, words = OPTIONS_FILE, ("ALL", " ".join(f"-I{folder}" for folder in folders))
        record.calls[Call(command, (words,), source.span(match.end()), directory, False)] = None
    for number, line in enumerate(map(str.strip, source.text.split("\n")), 1):
        if path.endswith(PATCHES):
            writes = line.startswith("+++")
        else:
            writes = not line.startswith("#") and (not is_shell or _WRITING_LINE.search(line) is not None)
        if writes and OPTIONS_FILE in line:
            words = ("ALL", unknown(Span(path, number), f"a script writes {OPTIONS_FILE}"))
            record.calls[Call(OPTIONS_FILE, (words,), Span(path, number), directory, False)] = None
        elif writes:
            record.written |= dict.fromkeys(_written(line, Span(path, number), directory))


def _written(line: str, span: Span, directory: str) -> Iterator[Written]:
    copy = _PLAIN_COPY.fullmatch(line)
    source = os.path.normpath(os.path.join(span.path, "..", copy[1].partition("*")[0])) if copy else ""
    if one_file := _COPY_BELOW_A_VARIABLE.fullmatch(line):
        source = _only_file_above(os.path.dirname(span.path), one_file[1])
    names = [name for name in _FILE_NAME.findall(line) if name.endswith(CODE_SUFFIXES)] if "." in line else []
    for name in names:
        yield Written(name, span, directory, source=source if os.path.isfile(source) else None)
    if "op_kernel" in line and _INTO_KERNELS.search(line) and not os.path.isfile(source):
        if _FROM_KERNELS.fullmatch(line):  # each file that it may copy is searched as a rival of the kernel's own
            return
        is_own = os.path.isdir(kernel_home(directory) + "/op_kernel")  # else it may be any operator's
        copied = source if os.path.isdir(source) else None
        yield any_kernel_file(directory, span)._replace(source=copied, installed=is_own)


def _only_file_above(folder: str, tail: str) -> str:
    """A variable in front of a path usually holds a folder around the script. Other files of the name are rivals."""
    found = list(filter(os.path.isfile, (os.path.join(above, tail) for above in ancestry(folder, os.sep))))
    return os.path.normpath(found[0]) if len(found) == 1 else ""


def any_kernel_file(folder: str, span: Span) -> Written:
    """A program may write any file of the operator that has this directory."""
    return Written(unknown(span, "a program writes it"), span, kernel_home(folder), installed=True)
