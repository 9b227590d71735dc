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


def arguments(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("wheel")
    parser.add_argument("--rounds", type=int, default=5, help="the two alternate, and the best of each counts")
    return parser.parse_args()


def against_unzip(command: list[str], args: argparse.Namespace) -> tuple[float, float]:
    """Prints the times. Returns their ratio, and the command's peak memory in MB."""
    rounds = [(unzip_seconds(args.wheel), measure(command)) for _ in range(max(args.rounds, 1))]
    unzip, own = min(seconds for seconds, _ in rounds), min(run.cpu for _, run in rounds)
    print(f"unzip {unzip:.2f} s, binopt {own:.2f} s of CPU time: {own / unzip:.2f} times (at most {MOST:g})")
    return own / unzip, max(run.megabytes for _, run in rounds)


def main() -> int:
    args = arguments(__doc__)
    return int(against_unzip([*BINOPT, "audit", args.wheel], args)[0] > MOST)


if __name__ == "__main__":
    sys.exit(main())
