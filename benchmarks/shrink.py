"""Time `binopt shrink` on a wheel against unzipping that wheel, and take its peak memory.

Exit status 1 if it takes over 3 times as long, or over 300 MB.
"""

from __future__ import annotations

import sys
import tempfile

from audit import MOST, against_unzip, arguments
from measure import BINOPT

MOST_MEGABYTES = 300


def main() -> int:
    args = arguments(__doc__)
    with tempfile.TemporaryDirectory() as target:
        ratio, megabytes = against_unzip([*BINOPT, "shrink", args.wheel, "--output", target], args)
    print(f"peak memory {megabytes:.0f} MB (at most {MOST_MEGABYTES})")
    return int(ratio > MOST or megabytes > MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
