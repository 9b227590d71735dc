"""binopt's speed, as ratios to baselines timed in the same run. Exit status 1 if a target is missed."""

from __future__ import annotations

import argparse
import itertools
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from measure import BINOPT, best, best_in_turns, measure

SAMPLES = Path(__file__).resolve().parents[1] / "kernels"
BITS = {"int8": 8, "uint8": 8, "int16": 16, "float16": 16, "bfloat16": 16, "int32": 32, "float32": 32, "int64": 64}
BARE_PARSE = """
from pathlib import Path
import tree_sitter as ts, tree_sitter_cpp as cpp
parse = ts.Parser(ts.Language(cpp.language())).parse
for file in Path().rglob("*_def.cpp"): parse(file.read_bytes())
"""


class Row(NamedTuple):
    what: str
    value: float
    baseline: float
    most: float | None
    unit: str = "s"


def one_definition(solver_import: float, rounds: int) -> Iterator[Row]:
    wall = best([*BINOPT, "check", "row_reverse/op_host/row_reverse.cpp"], SAMPLES, rounds).wall
    yield Row("check, one definition / importing CP-SAT", wall, solver_import, 0.5)


def wide_tables(solver_import: float, scratch: Path, rounds: int) -> Iterator[Row]:
    """Three tensors fold by width and one freely, so the optimum is the number of triples of widths."""
    for columns, most in ((256, 1), (2560, 1.5)):
        table = list(itertools.islice(itertools.product(BITS, repeat=4), columns))
        tensors = [
            {"name": f"t{row}", "type": types, "format": "ND", "share": "any" if row == 3 else "width"}
            for row, types in enumerate(zip(*table))
        ]
        (scratch / "op.json").write_text(json.dumps({"op": "Wide", "input_desc": tensors}))
        run = best([*BINOPT, "suggest", "op.json", "--format", "json"], scratch, rounds)
        (entry,) = json.loads(run.output)["operators"]
        optimum = len({tuple(BITS[name] for name in column[:3]) for column in table})
        if (entry["status"], entry["binaries_after"]) != ("optimal", optimum):
            raise SystemExit(f"{columns} columns: the optimum of {optimum} was not proven")
        yield Row(f"suggest, {columns:,} columns / importing CP-SAT", run.wall, solver_import, most)
    yield Row(f"suggest, {columns:,} columns: memory / 1 GB", run.megabytes, 1000, 1, "MB")


def scaling(scratch: Path, rounds: int) -> Iterator[Row]:
    """Trees of copies of the samples, on one process so that the number of cores plays no part."""
    runs = []
    for copies in (20, 200):
        for number in range(copies):
            shutil.copytree(SAMPLES, scratch / f"tree{copies}" / str(number))
        runs.append(([*BINOPT, "suggest", ".", "--jobs", "1"], scratch / f"tree{copies}"))
    few, many = best_in_turns(runs, rounds)
    yield Row("suggest, 1,000 operators / 100 operators", many.wall, few.wall, 12)
    yield Row("suggest, 1,000 operators / 100 operators: memory", many.megabytes, few.megabytes, 2, "MB")


def library(root: Path, rounds: int) -> Iterator[Row]:
    kernel = str(min(root.glob("*/*/op_kernel/*.cpp")).relative_to(root))
    runs = (["check"], ["check", kernel], ["suggest", "."], ["suggest", ".", "--jobs", "1"])
    commands = [[sys.executable, "-c", BARE_PARSE], *([*BINOPT, *arguments] for arguments in runs)]
    parse, check, check_kernel, every, one = best_in_turns([(command, root) for command in commands], rounds)
    yield Row(f"check, {root.name} / a bare parse", check.wall, parse.wall, 4)
    yield Row(f"check, one kernel file of {root.name} / a bare parse", check_kernel.wall, parse.wall, 1)
    in_full = (measure([*BINOPT, "suggest", ".", "-v", *jobs], root).output for jobs in ([], ["--jobs", "1"]))
    if every.output != one.output or len(set(in_full)) > 1:
        raise SystemExit("the output depends on the number of processes")
    yield Row(f"suggest, {root.name} / a bare parse", every.wall, parse.wall, 7)
    yield Row(f"suggest, {root.name}: every core / one", every.wall, one.wall, None)


def project(root: Path, solver_import: float, rounds: int) -> Iterator[Row]:
    wall = best([*BINOPT, "suggest", "."], root, rounds).wall
    yield Row(f"suggest, {root.name} / importing CP-SAT", wall, solver_import, 2.5)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", type=Path, help="a checkout of an operator library, such as ops-nn")
    parser.add_argument("project", nargs="?", type=Path, help="a smaller one, such as sgl-kernel-npu")
    parser.add_argument("--rounds", type=int, default=3, help="the best wall time of so many runs counts")
    args = parser.parse_args()
    solver_import = best([sys.executable, "-c", "import ortools.sat.python.cp_model"], None, args.rounds).wall
    missed = False
    print("| measured / baseline | measured | baseline | ratio | at most |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for what, value, baseline, most, unit in itertools.chain(
            one_definition(solver_import, args.rounds),
            library(args.library.resolve(), args.rounds) if args.library else (),
            project(args.project.resolve(), solver_import, args.rounds) if args.project else (),
            wide_tables(solver_import, Path(scratch), args.rounds),
            scaling(Path(scratch), args.rounds),
        ):
            figures = (f"{number:.{2 if unit == 's' else 0}f} {unit}" for number in (value, baseline))
            print(f"| {what} | {' | '.join(figures)} | {value / baseline:.2f} | {most or ''} |", flush=True)
            missed |= most is not None and value > most * baseline
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
