"""Read a project's build scripts for the paths outside the copy that the guard cannot see while they run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...base.findings import Finding, Span
from ...base.paths import is_within
from ...read.text import Text, read_text
from .project import Project

_CODE = re.compile(r"^[ \t]*[^#\s].*", re.M)  # a line that is no comment
_MESSAGE = re.compile(r"\b(?:echo|printf|log\w*|die|error|warn\w*)\s(?:\"[^\"\n]*\"|'[^'\n]*'|[^;&|\n])*")
_SCRIPT_NAME = re.compile(r"(?<![\w$.{-])[\w.-]+(?:/[\w.-]+)*\.(?:sh|bash)\b")
_RUNS_INSTALLER = re.compile(r"(?:^|[;&|]|(?<!=)\(|\b(?:bash|sh|then|do|sudo)\s)\s*(?!\w+\+?=)[^\s(]*/[^\s/]*\.run\b")
_INSTALL_PATH = re.compile(r"--install-path(?:=|\s+)(?=[\"']?[/$~`])")
_PLAIN_PART = r"\$\((?:[^()]|\([^()]*\))*\)|\$\{[^}]*\}|`[^`]*`|\\.|[^\s;&|()<>\"'`\\]"
_WORD = re.compile(rf"(?:{_PLAIN_PART}|\"(?:\$\([^()]*\)|[^\"])*\"|'[^']*')+")
_WORD_IN_QUOTES = re.compile(rf"(?:{_PLAIN_PART})+")
_OUTSIDE = r"~/|\$\{?HOME\b|\$\{?ASCEND_\w+\}?\"?/opp/|/(?:etc|home|opt|root|usr)/|/\S*/opp/"
_REDIRECTION = re.compile(rf"\"[^\"]*\"|'[^']*'|\s#.*|(?P<sign>>>?\s*)(?=\"?(?:{_OUTSIDE}))")  # outside quotes
_CMAKE_FILES = ("CMakeLists.txt", "cmake/config.cmake", "op_host/CMakeLists.txt", "op_kernel/CMakeLists.txt")
_CMAKE_DESTINATION = re.compile(
    r"^[^#\n]*\b(?:set\s*\(\s*CMAKE_INSTALL_PREFIX|INSTALL_PATH|DESTINATION)\s+\"?(?:[/~]|\$ENV\{(?!ASCEND_\w*OPP_PATH)"
    r"|\$\{ASCEND_CANN_PACKAGE_PATH\})",
    re.M,
)


class Scripts(NamedTuple):
    installs: tuple[Span, ...] = ()  # the lines that run an installer
    edits: tuple[tuple[str, bytes], ...] = ()  # the copy's scripts, by the real path of the user's
    refusals: tuple[Finding, ...] = ()


def read_scripts(project: Project) -> Scripts:
    installs: list[Span] = []
    edits, refusals = [], []
    for script in _shell_scripts(project.root) if project.kind in ("template", "library") else ():
        lines = _CODE.finditer(script.text)
        installs += (script.span(line.start()) for line in lines if _RUNS_INSTALLER.search(line[0]))
        if (text := _CODE.sub(lambda line: _redirected(line[0]), script.text)) != script.text:
            edits.append((os.path.realpath(script.path), script.encode(text)))
    for name in _CMAKE_FILES if project.kind in ("template", "cmake") else ():
        if os.path.isfile(path := os.path.join(project.root, name)):
            source = read_text(path)
            for match in _CMAKE_DESTINATION.finditer(source.text):
                message = "the project is not built, since this line installs outside the output directory"
                advice = "use a path below ${CMAKE_BINARY_DIR}; or run `binopt suggest --write`, and build by hand"
                refusals.append(Finding("build-not-contained", message, source.span(match.end()), advice))
    return Scripts(tuple(installs), tuple(edits), tuple(refusals))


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
    """Pass each value of --install-path, and each file outside that a `>` names, to a function of environment.sh."""
    places = [(match.end(), "binopt_place") for match in _INSTALL_PATH.finditer(line)]
    places += ((match.end(), "binopt_discard") for match in _REDIRECTION.finditer(line) if match["sign"])
    for start, function in sorted(places, reverse=True):
        if value := (_WORD_IN_QUOTES if line.count('"', 0, start) % 2 else _WORD).match(line, start):
            line = f"{line[:start]}$({function} {value[0]}){line[value.end() :]}"
    return line
