"""Issue a wheel's compile jobs again, with and without `binopt wrap`. The compiler only hands out the published files.

Exit status 1 if a file is not as published, or if a job that is passed on costs over 0.3 s of extra CPU time.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from measure import BINOPT, measure

MOST_SECONDS = 0.3
CHIPS = {
    "ascend310p": "Ascend310P3",
    "ascend910": "Ascend910A",
    "ascend910b": "Ascend910B1",
    "ascend910_93": "Ascend910_9391",
    "ascend950": "Ascend950PR_9599",
}
# The files of a job lie beside its parameter file.
COMPILER = (
    '#!/bin/sh\njob=${2#*=} output=${3#*=}\nmkdir -p "$output" && cp "${job%.in}.o" "${job%.in}.json" "$output"\n'
)


def calls(root: Path, replacements: list[tuple[str, str]]) -> Iterator[str]:
    """One for each object whose compile script is in the wheel. Its sidecar says what the job was."""
    for code in sorted(root.glob("wheel/**/tbe/kernel/ascend*/*/*.o")):
        soc, folder = code.parts[-3:-1]
        script = next(code.parents[3].glob(f"*_impl/dynamic/{folder}.py"), None)
        if script is None:
            continue
        text = script.read_text()
        for old, new in replacements:
            text = text.replace(old, new)
        script.write_text(text)
        ((op, function),) = re.findall(r'register_operator\("(\w+)"[^\n]*\n(?:@.*\n)*def (\w+)', text)

        sidecar = json.loads(code.with_suffix(".json").read_text())
        sidecar.pop("filePath", None)  # not the compiler's
        code.with_suffix(".json").write_text(json.dumps(sidecar, indent=4))
        entry = {key: value for key, value in sidecar["supportInfo"].items() if key in ("inputs", "outputs", "attrs")}
        parameters = code.with_suffix(".in")
        parameters.write_text(json.dumps({"op_type": op, "op_list": [{"bin_filename": code.stem, **entry}]}))
        words = ["opc", str(script), f"--input_param={parameters}", f"--output=out/{soc}", f"--main_func={function}"]
        words += (f"--soc_version={CHIPS[soc]}", "--impl_mode=high_performance,optional", "--simplified_key_mode=0")
        if code.stem.endswith("_relocatable"):
            words.append("--op_relocatable_kernel_binary=true")
        yield shlex.join(words)


def built(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel")
    parser.add_argument("--across-socs", action="store_true")
    parser.add_argument(
        "--replace", nargs=2, action="append", default=[], metavar=("OLD", "NEW"), help="a path of the wheel's builder"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(args.wheel) as wheel:
        root = Path(scratch)
        wheel.extractall(root / "wheel", [name for name in wheel.namelist() if "/tbe/" in name])
        (root / "build.sh").write_text("\n".join(calls(root, args.replace)))
        (root / "opc").write_text(COMPILER)
        (root / "opc").chmod(0o755)
        os.environ["PATH"] = f"{root}{os.pathsep}{os.environ['PATH']}"

        plain = measure(["bash", "build.sh"], root)
        published = built((root / "out").rename(root / "published"))
        flags = ["--across-socs"] if args.across_socs else []
        wrapped = measure([*BINOPT, "wrap", *flags, "--", "bash", "build.sh"], root)
        same = built(root / "out") == published
        jobs = json.loads((root / "binopt-timings.json").read_text())["jobs"]

    compiled = sum(job["outcome"] == "compiled" for job in jobs)
    extra = (wrapped.cpu - plain.cpu) / compiled  # the work on the copies counts too
    print(f"{compiled} of {len(jobs)} jobs compiled; the files are {'as published' if same else 'NOT AS PUBLISHED'}")
    print(f"extra CPU time for each compiled job {extra:.2f} s (at most {MOST_SECONDS}); {wrapped.megabytes:.0f} MB")
    return int(not same or extra > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
