"""Time `binopt audit` on a wheel against unzipping that wheel. Exit status 1 if it takes over 3 times as long."""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile

from measure import BINOPT, measure

MOST = 3.0


def unzip_seconds(wheel: str) -> float:
    with tempfile.TemporaryDirectory() as target:
        if shutil.which("unzip"):
            return measure(["unzip", "-q", wheel, "-d", target]).cpu
        return measure([sys.executable, "-m", "zipfile", "-e", wheel, target]).cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel")
    parser.add_argument("--rounds", type=int, default=5, help="the two alternate, and the best of each counts")
    args = parser.parse_args()
    command = [*BINOPT, "audit", args.wheel]
    rounds = [(unzip_seconds(args.wheel), measure(command).cpu) for _ in range(max(args.rounds, 1))]
    unzip, audit = map(min, zip(*rounds))
    print(f"unzip {unzip:.2f} s, audit {audit:.2f} s of CPU time: {audit / unzip:.2f} times (at most {MOST:g})")
    return int(audit > MOST * unzip)


if __name__ == "__main__":
    sys.exit(main())
