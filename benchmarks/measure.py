"""Timing whole processes, start-up included."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

BINOPT = (sys.executable, "-m", "binopt")


class Measurement(NamedTuple):
    wall: float  # seconds
    cpu: float
    megabytes: float  # the peak of the largest process
    output: bytes


def measure(command: Sequence[str], folder: Path | None = None) -> Measurement:
    """Exit status 1, for findings, is a result like any other."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode and not (process.returncode == 1 and text):
        raise SystemExit(f"{' '.join(command)} ended with status {process.returncode}")
    return Measurement(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, text)


def best(command: Sequence[str], folder: Path | None, rounds: int) -> Measurement:
    return min(measure(command, folder) for _ in range(rounds))


def best_in_turns(runs: Sequence[tuple[Sequence[str], Path]], rounds: int) -> list[Measurement]:
    """The commands, each in its folder, take turns, so that a slow minute of the machine is shared by all."""
    turns = [[measure(command, folder) for command, folder in runs] for _ in range(rounds)]
    return list(map(min, zip(*turns)))
