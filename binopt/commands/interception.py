"""Put a stand-in before some programs of a build, in all of its processes."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path


def intercept(
    folder: Path, programs: Sequence[str], stand_in: str, environment: Mapping[str, str], setup: str = ""
) -> dict[str, str]:
    """The environment in which a call of one of `programs`, by its name, runs the script `stand_in`.

    The script runs as `folder/bin/NAME`. `setup` is further code for every bash, which may add to `binopt_hooks`.
    """
    path = environment.get("PATH", os.defpath)
    _write(folder / "stand-in", stand_in)
    (folder / "stand-in").chmod(0o755)
    (folder / "bin").mkdir()
    for name in programs:
        if shutil.which(name, path=path):
            (folder / "bin" / name).symlink_to("../stand-in")

    lines = []
    if users := environment.get("BASH_ENV"):
        file = shlex.quote(os.path.expanduser(os.path.expandvars(users)))  # as bash reads the variable
        lines.append(f"if [[ -f {file} ]]; then source {file}; fi")
    lines.append(f"binopt_links+=({shlex.join(str(folder / 'bin' / name) for name in programs)})")
    lines += (setup, Path(__file__).with_suffix(".sh").read_text("utf-8"))
    _write(folder / "environment.sh", "\n".join(lines))
    return {**environment, "BASH_ENV": str(folder / "environment.sh"), "PATH": f"{folder / 'bin'}{os.pathsep}{path}"}


def _write(path: Path, text: str) -> None:
    path.write_bytes(os.fsencode(text))
