"""Run a build with the stand-ins for the operator compiler on its PATH."""

from __future__ import annotations

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...base.findings import error
from ...base.interrupts import interrupts_handled_by
from ..interception import intercept
from .results import WrapResult, require_replaceable, write_record
from .server import serving
from .session import Session

_COMPILERS = ("opc", "asc_opc")


def run_wrap(command: Sequence[str], *, verify: bool, across_socs: bool, timings: str | None) -> WrapResult:
    """Raises BinoptError if the command cannot start. Whatever else goes wrong, the command runs."""
    if not command:
        raise error("bad-setting", "no command is given", help="for example: binopt wrap -- bash build.sh")
    if timings is not None:
        timings = os.path.abspath(timings)
        require_replaceable(timings)
    with contextlib.ExitStack() as stack:
        try:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="binopt-", ignore_cleanup_errors=True))
            session = Session(folder, verify, across_socs)
            stack.enter_context(serving(folder, session))
            environment = intercept(Path(folder), _COMPILERS, _stand_in(), os.environ)
        except OSError as cause:
            remark = f"binopt could not set up its temporary directory: {cause.strerror or cause}"
            return WrapResult(_run(command, os.environ), (), (), None, (remark,))
        status = _run(command, environment)
        findings = tuple(session.findings())
        result = WrapResult(status, tuple(session.times()), findings, None)
        if not result.jobs:
            return replace(result, remarks=(_why_no_job(Path(folder), status),))
    if timings is None:
        return result
    try:
        write_record(timings, result.to_json())
    except OSError as cause:
        return replace(result, remarks=(f"cannot write {timings}: {cause.strerror}",))
    return replace(result, timings=timings)


def _stand_in() -> str:
    users = os.environ.get("BASH_ENV")
    lines = (
        "#!/bin/bash -p",  # -p: BASH_ENV is not read
        f"binopt_python={shlex.quote(sys.executable)}",
        f"binopt_relay={shlex.quote(str(Path(__file__).with_name('relay.py')))}",
        "unset BASH_ENV" if users is None else f"export BASH_ENV={shlex.quote(users)}",
        Path(__file__).with_name("compiler.sh").read_text("utf-8"),
    )
    return "\n".join(lines)


def _run(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """The command gets this process's streams, descriptors and signals."""
    try:
        process = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as cause:
        advice = "give the program and its arguments as separate words, as in: binopt wrap -- bash build.sh"
        raise error("bad-setting", f"cannot run {command[0]}: {cause.strerror}", help=advice) from None
    with interrupts_handled_by(lambda number, _: process.send_signal(number)):
        status = process.wait()
    return status if status >= 0 else 128 - status


def _why_no_job(folder: Path, status: int) -> str:
    if not (folder / "stand-in").exists():
        return "the build deleted binopt's temporary directory"
    if not os.access(folder / "stand-in", os.X_OK):
        return f"programs cannot run in {folder.parent}; set TMPDIR to another directory"
    if status:
        return "the command failed before it called opc or asc_opc"
    if not any((folder / "bin").iterdir()):
        return "neither opc nor asc_opc was on the PATH of the command, or of a bash that it started"
    return "the build had nothing to compile, or it calls the compiler by its full path or with a new environment"
