"""Run a build script so that its output is kept and none of its processes outlives the call."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence

from ...base.findings import BinoptError, Finding, Span

# The script gets a process group of its own, so that make's whole tree can be stopped. A watcher in that group waits on
# a pipe from this process, and stops the group if this process is killed.
_WATCHED = '{ read -r; kill -TERM 0; } <&0 & exec "$@" </dev/null'
_POLL_SECONDS = 0.2
_GRACE_SECONDS = 3
_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x1f\x7f]")
_COMPLAINT = re.compile(r"\berror:|\[ERROR\]|CMake Error|\b[A-Z]\w+Error:|command not found")


def run_logged(
    command: Sequence[str], folder: str, environment: Mapping[str, str], log: str, on_line: Callable[[str], None]
) -> Finding | None:
    """Append the command's output to `log`, and return its first complaint, if any. Raises that unless it succeeds."""
    with open(log, "ab", buffering=0) as sink, open(log, "rb") as source:
        earlier = sum(1 for _ in source)
        sink.write(os.fsencode(f"$ cd {shlex.quote(folder)} && {shlex.join(command)}\n"))
        source.readline()
        process = subprocess.Popen(
            ["bash", "-c", _WATCHED, "binopt", *command],
            cwd=folder,
            env={**environment, "PWD": folder},
            stdin=subprocess.PIPE,
            stdout=sink,
            stderr=sink,
            start_new_session=True,
        )
        number, pending = earlier + 1, b""
        complaint, last = None, (number, "it printed nothing")
        try:
            running = True
            while running:
                running = not _ends_within(process, _POLL_SECONDS)
                *lines, pending = (pending + source.read() + (b"" if running else b"\n")).split(b"\n")
                for line in lines:
                    number += 1
                    if text := _ESCAPE.sub("", line.decode(errors="replace").expandtabs(1)).strip()[:300]:
                        last = number, text
                        complaint = complaint or (last if _COMPLAINT.search(text) else None)
                        on_line(text)
        finally:
            _stop(process)
    number, text = complaint or last
    verb = f"ended with status {process.returncode}" if process.returncode else "left binaries unbuilt"
    failure = Finding("build-failed", f"the build {verb}: {text}", Span(log, number), f"the copy is left in {folder}")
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
