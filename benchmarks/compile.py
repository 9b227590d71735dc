"""Time `binopt suggest --compile` with an empty cache against the compiles that it starts, and then a second run.

Exit status 1 if the first run takes over 1.5 times its bare compiles, or the second over a tenth of the first.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
import tempfile
from pathlib import Path

from measure import BINOPT, measure

from binopt.evidence.compiled.clang import find_clang

FIRST, SECOND = 1.5, 0.1


def timed_clang(folder: Path) -> tuple[Path, Path]:
    """A program that runs clang, and the file to which it adds the CPU time of each run."""
    program, log = folder / "clang", folder / "times"
    program.write_text(
        "#!/usr/bin/env bash\nTIMEFORMAT='%U %S'\n"
        f'{{ time {shlex.quote(find_clang(None).path)} "$@" 2>&3; }} 3>&2 2>>{shlex.quote(str(log))}\n'
    )
    program.chmod(0o755)
    return program, log


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", help="operators, or a library")
    parser.add_argument("--headers", action="append", default=[], metavar="DIR", help="as for binopt")
    args = parser.parse_args()
    plain = [*BINOPT, "suggest", *args.paths, "--format", "json"]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"BINOPT_CACHE": scratch, "LC_NUMERIC": "C"}
        clang, log = timed_clang(Path(scratch))
        command = [*plain, "--compile", "--clang", str(clang), *(f"--headers={each}" for each in args.headers)]
        first = measure(command)
        times = log.read_text().splitlines()
        bare = sum(float(seconds) for line in times for seconds in line.split())
        second = measure(command)
    if first.output != second.output:
        raise SystemExit("the second run gave another answer")
    before, after = (
        sum(row["binaries_after"] for row in json.loads(run.output)["operators"]) for run in (measure(plain), first)
    )
    print(f"{before} binaries without --compile, {after} with it; {len(times)} runs of clang took {bare:.1f} s of CPU")
    print(f"first run {first.cpu:.1f} s: {first.cpu / bare:.2f} times that (at most {FIRST:g})")
    print(f"second run {second.cpu:.1f} s: {second.cpu / first.cpu:.3f} of the first (at most {SECOND:g})")
    return int(first.cpu > FIRST * bare or second.cpu > SECOND * first.cpu)


if __name__ == "__main__":
    sys.exit(main())
