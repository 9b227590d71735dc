"""Time `binopt audit` on a wheel against unzipping that wheel. Exit status 1 if it takes over 3 times as long."""

from __future__ import annotations

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence

MOST = 3.0


def cpu_seconds(command: Sequence[str]) -> float:
    """Of a whole process, start-up included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def unzip_seconds(wheel: str) -> float:
    with tempfile.TemporaryDirectory() as target:
        if shutil.which("unzip"):
            return cpu_seconds(["unzip", "-q", wheel, "-d", target])
        return cpu_seconds([sys.executable, "-m", "zipfile", "-e", wheel, target])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel")
    parser.add_argument("--rounds", type=int, default=5, help="the two alternate, and the best of each counts")
    args = parser.parse_args()
    command = [sys.executable, "-m", "binopt", "audit", args.wheel]
    rounds = [(unzip_seconds(args.wheel), cpu_seconds(command)) for _ in range(max(args.rounds, 1))]
    unzip, audit = map(min, zip(*rounds))
    print(f"unzip {unzip:.2f} s, audit {audit:.2f} s of CPU time: {audit / unzip:.2f} times (at most {MOST:g})")
    return int(audit > MOST * unzip)


if __name__ == "__main__":
    sys.exit(main())
