"""Time `binopt explain --error` on a log of 50 MB against its one error alone. Exit status 1 past 3 times as long."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from measure import BINOPT, measure

MOST = 3.0
KERNELS = Path(__file__).parents[1] / "kernels"
ERROR = "Cannot find bin of op GatherRows, integral key 0/1/|bf16/ND/int16/ND/bf16/ND/."
LINE = "[INFO] RUNTIME(41,python):2026-01-05-10:00:00.{0} [api.cc:88] launch aclnnAdd, kernel name: Add_{0:x}\n"


def seconds(error: str) -> float:
    return min(measure([*BINOPT, "explain", str(KERNELS), "--error", error]).cpu for _ in range(3))


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "run.log")
        log.write_text("".join(map(LINE.format, range(470_000))) + ERROR)
        alone, whole = seconds(ERROR), seconds(str(log))
    print(f"the error {alone:.2f} s, the log {whole:.2f} s of CPU time: {whole / alone:.1f} times (at most {MOST:g})")
    return int(whole / alone > MOST)


if __name__ == "__main__":
    sys.exit(main())
