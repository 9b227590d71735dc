"""A small project of operators with kernels, and git."""

import subprocess
from pathlib import Path

from .operators import copy_cpp, kernel, run_json, write

USES_TYPE = "DTYPE_X value = 1;"


def add_operator(folder, types="FLOAT16 BF16 INT16", asks=None, body="", includes=(), **keys):
    """The operator is named after its directory, which is one lower-case word."""
    folder = Path(folder)
    definition = write(
        folder / f"op_host/{folder.name}_def.cpp", copy_cpp(types, asks, name=folder.name.title(), **keys)
    )
    head = "".join(f'#include "{name}"\n' for name in includes)
    write(folder / f"op_kernel/{folder.name}.cpp", head + kernel(body, folder.name))
    return definition


def git(*arguments, cwd="."):
    settings = (
        "user.name=test",
        "user.email=test@example.com",
        "protocol.file.allow=always",
        "commit.gpgsign=false",
        "core.fsync=none",
    )
    command = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def commit(cwd="."):
    git("init", "-q", "--template=", cwd=cwd)
    git("add", "--all", cwd=cwd)
    git("commit", "-qm", "state", cwd=cwd)


def problems(capsys, *arguments):
    """The exit status of `check`, and the code and operator of each finding that is not a note."""
    status, report = run_json(capsys, "check", *arguments)
    return status, [(f["code"], f["op"]) for f in report["findings"] if f["severity"] != "note"]
