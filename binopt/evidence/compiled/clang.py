"""Find clang, and run it within limits of time and memory, and no longer than binopt runs."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...base.findings import BinoptError, Span, error

VARIABLE = "BINOPT_CLANG"
OLDEST = 14
SECONDS = 300  # of CPU, for one run
WAITING = 1200.0  # seconds on the clock
_MEMORY_KIB = 6 * 2**20
_NAMES = ("clang++", "clang", *(f"{name}-{n}" for n in range(30, OLDEST - 1, -1) for name in ("clang++", "clang")))
_HOW_TO_GET = f"install clang {OLDEST} or newer (`apt install clang`), or name one with --clang or ${VARIABLE}"
_LANGUAGE = ("-std=c++17", "-w", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-stack-protector")
_MESSAGES = ("-fno-spell-checking", "-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-crash-diagnostics")
# Each of these is an error in a newer clang only; CANN's compiler is based on clang 15.
_LENIENT = ("c++11-narrowing", "enum-constexpr-conversion", "missing-template-arg-list-after-template-kw")
EMIT_IR = (
    *("-S", "-emit-llvm", "-O0", "-gline-tables-only", "-gno-column-info", "-fdebug-compilation-dir=."),
    *("-fdiscard-value-names", "-ferror-limit=1", "-Xclang", "-disable-llvm-passes"),
)
_OUTSIDE_OPTIONS = ("CPATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS")
_MESSAGE = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?(error|note): (.*)", re.M)
_CRASH = re.compile(r"^(?:PLEASE submit|Stack dump|LLVM ERROR|\S+: error: .*command failed)", re.M)
_SEARCH_LIST = re.compile(r"^Target: \w+(\S+)$.*^#include <\.\.\.> search starts here:$(.*)^End of search", re.M | re.S)
# A watcher ends the whole process group once the standard input is closed, as it is when binopt ends in any way.
_WATCHED = """exec 3<&0 </dev/null
{ read -r line <&3; kill -KILL 0; } >/dev/null 2>&1 &
watcher=$!
"$@"
status=$?
{ kill -KILL $watcher; wait $watcher; } 2>/dev/null
exit $status"""
# A new session would also escape from `nice`.
_OWN_GROUP: dict[str, Any] = {"process_group": 0} if sys.version_info >= (3, 11) else {"start_new_session": True}


def tool_failure(
    message: str, advice: str = "run the command again, or name another clang with --clang"
) -> BinoptError:
    """It says nothing about a kernel, so no answer may rest on it."""
    return error("compiler-failed", message, help=advice)


class Message(NamedTuple):
    span: Span
    column: int
    kind: str  # error or note
    text: str


class Rejection(Exception):
    """clang ran to its end, and found an error in the code."""

    def __init__(self, messages: list[Message]) -> None:
        super().__init__(messages[0].text)
        self.messages = messages


class Clang(NamedTuple):
    path: str
    version: str
    identity: str  # changes when the program does
    options: tuple[str, ...] = ()  # that make it give the same IR on every host


class Runner:
    """Runs clang, in any number of threads. `stop`, or the end of the `with` block, ends each run at once."""

    def __init__(self, clang: Clang) -> None:
        self.clang = clang

    def __enter__(self) -> Runner:
        reading, writing = os.pipe()
        self._watched, self._lifeline = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._watched.close()

    def stop(self) -> None:
        self._lifeline.close()

    def compile(self, arguments: Sequence[str], folder: str | None = None) -> str:
        """What clang prints. Raises Rejection, or BinoptError if it gave no verdict on the code."""
        options = (*self.clang.options, *_LANGUAGE, *_MESSAGES, *(f"-Wno-{name}" for name in _LENIENT))
        status, output, errors = self.run([*options, *arguments], folder)
        if not status:
            return output
        messages = [Message(Span(m[1], int(m[2])), int(m[3]), m[4], m[5]) for m in _MESSAGE.finditer(errors)]
        if status == 1 and messages and not _CRASH.search(errors):
            raise Rejection(messages)
        if 0 < status < 128:
            cause = errors.strip().partition("\n")[0][:300] or "it printed nothing"
            raise tool_failure(f"{self.clang.path} failed with status {status}: {cause}")
        limits = f"{SECONDS} s of CPU time and {_MEMORY_KIB // 2**20} GB"
        raise tool_failure(f"{self.clang.path} crashed, or was killed; binopt allows it {limits} for one file")

    def run(self, arguments: Sequence[str], folder: str | None = None) -> tuple[int, str, str]:
        """The exit status, the output and the errors. Raises BinoptError."""
        script = f"ulimit -c 0; ulimit -t {SECONDS} 2>/dev/null; ulimit -v {_MEMORY_KIB} 2>/dev/null\n{_WATCHED}"
        try:
            done = subprocess.run(
                ["/bin/sh", "-c", script, "binopt", self.clang.path, *arguments],
                cwd=folder,
                env={name: value for name, value in os.environ.items() if name not in _OUTSIDE_OPTIONS},
                stdin=self._watched,
                capture_output=True,
                timeout=WAITING,
                **_OWN_GROUP,
            )
        except subprocess.TimeoutExpired:
            raise tool_failure(f"{self.clang.path} did not finish in {WAITING:g} s") from None
        return done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")


def find_clang(named: str | None) -> Clang:
    """The one that is named and no other; else the first on PATH that is new enough. Raises BinoptError."""
    named = named or os.environ.get(VARIABLE)
    for path in filter(None, map(shutil.which, [named] if named else _NAMES)):
        if clang := _probe(os.path.abspath(path)):
            return clang
    message = f"{named} is not clang {OLDEST} or newer" if named else f"there is no clang {OLDEST} or newer on PATH"
    raise error("compiler-missing", f"--compile needs clang, but {message}", help=_HOW_TO_GET)


def _probe(path: str) -> Clang | None:
    with Runner(Clang(path, "", "")) as runner:
        _, said, _ = runner.run(["--version"])
        version = re.search(r"clang version ((\d+)[\d.]*)", said)
        if not version or int(version[2]) < OLDEST:
            return None
        status, _, errors = runner.run(["-v", "-fsyntax-only", "-xc++", os.devnull])
    found = _SEARCH_LIST.search(errors)
    if status or not found:
        raise tool_failure(f"{path} does not compile an empty file; it ends with status {status}")
    # Each processor has its own way to pass a struct, which shows in the IR. The code is never run, so it is always
    # made for x86-64, with the host's own headers. A configuration file has had its say on those.
    options = [f"--target=x86_64{found[1]}", "-nostdinc"]
    options += (f"-isystem{line.strip()}" for line in found[2].split("\n") if os.path.isdir(line.strip()))
    if int(version[2]) >= 16:
        options.append("--no-default-config")
    return Clang(path, version[1], f"{said} {options} {os.stat(path).st_mtime_ns}", tuple(options))
