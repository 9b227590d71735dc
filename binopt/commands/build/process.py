"""Run a build script so that its output is kept and none of its processes outlives the call."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence

from ...base.findings import BinoptError, Finding, Span
from .complaint import find_complaint, plain

# The script gets a process group of its own, so that make's whole tree can be stopped. A watcher in that group waits on
# a pipe from this process, and stops the group if this process is killed.
_WATCHED = '{ read -r; kill -TERM 0; } <&0 & exec "$@" </dev/null'
_POLL_SECONDS = 0.2
_GRACE_SECONDS = 3
_LONGEST = 300


def run_logged(
    command: Sequence[str], folder: str, environment: Mapping[str, str], log: str, on_line: Callable[[str], None]
) -> Finding | None:
    """Append the command's output to `log`, and return its error line, if any. Raises that unless it succeeds."""
    with open(log, "ab", buffering=0) as sink, open(log, "rb") as source:
        earlier = sum(1 for _ in source)
        sink.write(os.fsencode(f"$ cd {shlex.quote(folder)} && {shlex.join(command)}\n"))
        source.readline()
        folder = os.path.realpath(folder)  # the guard compares real paths
        process = subprocess.Popen(
            ["bash", "-c", _WATCHED, "binopt", *command],
            cwd=folder,
            env={**environment, "PWD": folder},
            stdin=subprocess.PIPE,
            stdout=sink,
            stderr=sink,
            start_new_session=True,
        )
        lines: list[str] = []
        pending = b""
        try:
            running = True
            while running:
                running = not _ends_within(process, _POLL_SECONDS)
                *whole, pending = (pending + source.read() + (b"" if running else b"\n")).split(b"\n")
                for text in map(plain, whole):
                    lines.append(text)
                    if text:
                        on_line(text.strip()[:_LONGEST])
        finally:
            _stop(process)
    complaint = find_complaint(lines)
    printed = ((at, text.strip()[:_LONGEST]) for at, text in reversed(list(enumerate(lines))) if text)
    at, text = complaint or next(printed, (-1, "it printed nothing"))
    number = earlier + 2 + at
    verb = f"ended with status {process.returncode}" if process.returncode else "left binaries unbuilt"
    advice = f"correct this in your own files, and build again; the copy is left in {folder}"
    failure = Finding("build-failed", f"the build {verb}: {text}", Span(log, number), advice)
    if process.returncode:
        raise BinoptError(failure)
    return failure if complaint else None


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _stop(process: subprocess.Popen[bytes]) -> None:
    def tell(number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)

    with process:  # closes the pipe, and waits
        try:
            tell(signal.SIGTERM)
            _ends_within(process, _GRACE_SECONDS)
        finally:
            tell(signal.SIGKILL)
