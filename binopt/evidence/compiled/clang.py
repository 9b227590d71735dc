"""Find clang, and run it within limits of time and memory."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...base.findings import Span, error

VARIABLE = "BINOPT_CLANG"
OLDEST = 14
SECONDS = 300  # of CPU, for one run
_MEMORY_KIB = 6 * 2**20
_NAMES = ("clang++", "clang", *(f"{name}-{n}" for n in range(30, OLDEST - 1, -1) for name in ("clang++", "clang")))
_HOW_TO_GET = f"install clang {OLDEST} or newer (`apt install clang`), or name one with --clang or ${VARIABLE}"
_LANGUAGE = ("-std=c++17", "-w", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-stack-protector")
_MESSAGES = ("-fno-spell-checking", "-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-crash-diagnostics")
# Each of these is an error in a newer clang only; CANN's compiler is based on clang 15.
_LENIENT = ("c++11-narrowing", "enum-constexpr-conversion", "missing-template-arg-list-after-template-kw")
_OUTSIDE_OPTIONS = ("CPATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS")
_MESSAGE = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?(error|note): (.*)", re.M)


class Message(NamedTuple):
    span: Span
    column: int
    kind: str  # error or note
    text: str


class Failure(Exception):
    """clang gave no result."""

    def __init__(self, output: str) -> None:
        self.messages = [Message(Span(m[1], int(m[2])), int(m[3]), m[4], m[5]) for m in _MESSAGE.finditer(output)]
        super().__init__(self.messages[0].text if self.messages else output.strip().partition("\n")[0][:300])


class Clang(NamedTuple):
    path: str
    version: str
    identity: str  # changes when the program does

    def run(self, arguments: Sequence[str], folder: str) -> str:
        """What it prints. Raises Failure."""
        limited = f'ulimit -t {SECONDS}; ulimit -v {_MEMORY_KIB} 2>/dev/null; exec "$@"'
        options = (*_LANGUAGE, *_MESSAGES, *(f"-Wno-{name}" for name in _LENIENT))
        command = ["/bin/sh", "-c", limited, "binopt", self.path, *options, *arguments]
        variables = {name: value for name, value in os.environ.items() if name not in _OUTSIDE_OPTIONS}
        try:
            done = subprocess.run(
                command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=4 * SECONDS
            )
        except subprocess.TimeoutExpired:
            raise Failure(f"clang did not finish in {4 * SECONDS} s") from None
        if done.returncode < 0:
            raise Failure(f"clang was stopped; it may use {SECONDS} s and {_MEMORY_KIB // 2**20} GB for one file")
        if done.returncode:
            raise Failure(done.stderr.decode(errors="replace"))
        return done.stdout.decode(errors="replace")


def find_clang(named: str | None) -> Clang:
    """The one that is named and no other; else the first on PATH that is new enough. Raises BinoptError."""
    named = named or os.environ.get(VARIABLE)
    for path in filter(None, map(shutil.which, [named] if named else _NAMES)):
        if clang := _probe(os.path.abspath(path)):
            return clang
    message = f"{named} is not clang {OLDEST} or newer" if named else f"there is no clang {OLDEST} or newer on PATH"
    raise error("compiler-missing", f"--compile needs clang, but {message}", help=_HOW_TO_GET)


@lru_cache(maxsize=8)
def _probe(path: str) -> Clang | None:
    try:
        said = subprocess.run([path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(rb"clang version ((\d+)[\d.]*)", said)
    if not found or int(found[2]) < OLDEST:
        return None
    return Clang(path, found[1].decode(), f"{said!r} {os.stat(path).st_mtime_ns}")
