"""Redirect the paths in a project's build scripts that the guard cannot see while they run."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...base.findings import Span
from ...base.paths import is_within
from ...read.files.text import Text, read_text
from .project import Project

_CODE = re.compile(r"^[ \t]*[^#\s].*", re.M)  # a line that is no comment
_MESSAGE = re.compile(r"\b(?:echo|printf|log\w*|die|error|warn\w*)\s(?:\"[^\"\n]*\"|'[^'\n]*'|[^;&|\n])*")
_SCRIPT_NAME = re.compile(r"(?<![\w$.{-])[\w.-]+(?:/[\w.-]+)*\.(?:sh|bash)\b")
_RUNS_INSTALLER = re.compile(
    r"(?:^|[;&|]|(?<!=)\(|\b(?:bash|sh|then|do|sudo)\s)\s*(?:\w+=\S*\s+)*[^\s(=]*\.run\b|--install-path=[\"']?[/$~]"
)
_INSTALL_PATH = re.compile(r"(?:--install-path(?:=|\s+)|\bASCEND_\w*OPP_PATH=(?=.*\.run\b))(?=[\"']?(?:[/$~`]|\.\.))")
_OUTSIDE = r"~/|\$\{?(?:HOME\b|ASCEND_)|/(?!dev/)"
_REDIRECTION = re.compile(
    rf"\"[^\"]*\"|'[^']*'|\s#.*|<\w+>|(?P<sign>(?<![-=])>>?\s*)(?=\"?(?:{_OUTSIDE}))"
)  # outside quotes
_PLAIN_PART = r"\$\((?:[^()]|\([^()]*\))*\)|\$\{[^}]*\}|`[^`]*`|\\.|[^\s;&|()<>\"'`\\]"
_WORD = re.compile(rf"(?:{_PLAIN_PART}|\"(?:\$\([^()]*\)|[^\"])*\"|'[^']*')+")
_WORD_IN_QUOTES = re.compile(rf"(?:{_PLAIN_PART})+")

_CMAKE_FILES = ("CMakeLists.txt", "*/CMakeLists.txt", "cmake/*.cmake")
_CMAKE_OUTSIDE = r"(?:[/~]|\$ENV\{(?!ASCEND_\w*OPP_PATH)|\$\{ASCEND_CANN_PACKAGE_PATH\})"
_CMAKE_DESTINATION = re.compile(
    r"^([^#\n]*?\b(?:(?i:set)\s*\(\s*CMAKE_INSTALL_PREFIX|INSTALL_PATH|DESTINATION)\s+)"
    rf"(?:\"{_CMAKE_OUTSIDE}[^\"]*\"|{_CMAKE_OUTSIDE}[^\s)]*)",
    re.M,
)


class Scripts(NamedTuple):
    installs: tuple[Span, ...]  # the lines that install
    edits: dict[str, bytes]  # what the copy's scripts hold, by the real path of the user's


def read_scripts(project: Project) -> Scripts:
    installs: list[Span] = []
    changed: list[tuple[Text, str]] = []
    for script in _shell_scripts(project.root) if project.kind in ("template", "library") else ():
        lines = _CODE.finditer(script.text)
        installs += (script.span(line.start()) for line in lines if _RUNS_INSTALLER.search(_MESSAGE.sub("", line[0])))
        changed.append((script, _CODE.sub(lambda line: _redirected(line[0]), script.text)))
    for pattern in _CMAKE_FILES if project.kind != "bare" else ():
        for source in map(read_text, filter(os.path.isfile, glob.glob(f"{glob.escape(project.root)}/{pattern}"))):
            installs += (source.span(match.end()) for match in _CMAKE_DESTINATION.finditer(source.text))
            changed.append((source, _CMAKE_DESTINATION.sub(r"\1${CMAKE_BINARY_DIR}", source.text)))
    edits = {os.path.realpath(source.path): source.encode(text) for source, text in changed if text != source.text}
    return Scripts(tuple(installs), edits)


def _shell_scripts(root: str) -> Iterator[Text]:
    """build.sh, and the project's scripts that it names outside a message, directly or through others."""
    pending = [os.path.join(root, "build.sh")]
    for path in pending:
        yield (script := read_text(path))
        for name in _SCRIPT_NAME.findall(_MESSAGE.sub("", "\n".join(_CODE.findall(script.text)))):
            for found in (os.path.normpath(os.path.join(base, name)) for base in (root, os.path.dirname(path))):
                if found not in pending and is_within(found, root) and os.path.isfile(found):
                    pending.append(found)


def _redirected(line: str) -> str:
    """Pass each path to install into, and each file after a `>` that may be outside, through command.sh."""
    places = [(match.end(), "binopt_place") for match in _INSTALL_PATH.finditer(line)]
    places += ((match.end(), "binopt_file") for match in _REDIRECTION.finditer(line) if match["sign"])
    for start, function in sorted(places, reverse=True):
        quoted = line.count('"', 0, start) % 2
        if value := (_WORD_IN_QUOTES if quoted else _WORD).match(line, start):
            quote = "" if quoted else '"'
            line = f"{line[:start]}{quote}$({function} {value[0]}){quote}{line[value.end() :]}"
    return line
