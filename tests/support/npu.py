"""A stand-in toolkit and project template, whose programs are those of cann_standin.py."""

from __future__ import annotations

import json
import shlex
import sys
from pathlib import Path

from binopt.report.build import build_lines, dry_lines

from . import ROOT
from .package import write_directory

NEW_TEMPLATE = "tools/new_op_project_template/custom_op"


def script(role: str) -> bytes:
    command = [sys.executable, "-SB", str(ROOT / "tests/cann_standin.py"), role]
    return f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'.encode()


def template_files(socs: str = "__ASCEND_COMPUTE_UNIT__") -> dict[str, bytes]:
    values = {"ASCEND_COMPUTE_UNIT": socs, "ASCEND_CANN_PACKAGE_PATH": "/elsewhere", "ENABLE_BINARY_PACKAGE": "False"}
    preset = {"name": "default", "cacheVariables": {name: {"value": value} for name, value in values.items()}}
    files = {f"{folder}CMakeLists.txt": b"" for folder in ("", "op_host/", "op_kernel/")}
    return files | {
        "build.sh": script("template"),
        "CMakePresets.json": json.dumps({"configurePresets": [preset]}).encode(),
    }


def install(root: Path, template: str = NEW_TEMPLATE, set_env: str = "set_env.sh") -> Path:
    programs = {"asc_opc": script("compiler"), "cmake": script("cmake"), "make": b"", "python3": b""}
    write_directory(root / "bin", programs)
    for name in programs:
        (root / "bin" / name).chmod(0o550)
    write_directory(root / template, template_files())
    write_directory(
        root / "opp", {"built-in/op_impl/config.json": b"{}", "version.info": b"", "vendors/acme/mine": b"mine"}
    )
    variables = f"PATH={shlex.quote(str(root / 'bin'))}:$PATH ASCEND_OPP_PATH={shlex.quote(str(root / 'opp'))}"
    (root / set_env).write_text(f"echo welcome\nexport {variables}\n")
    return root


def snapshot(folder: Path) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def replace_in(path: Path, old: str, new: str) -> None:
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def problems(result) -> list[str]:
    return [finding.code for finding in result.findings if finding.severity != "note"]


def counts(result) -> dict[tuple[str, str], tuple[int, int]]:
    """Binaries without the suggestion, and objects built."""
    return {(e["op"], e["soc"]): (e["binaries_now"], len(e["built"]["objects"])) for e in rows(result)}


def rows(result) -> list[dict]:
    return json.loads(result.to_json())["operators"]


def text_of(result) -> str:
    return "\n".join(build_lines(result) if result.log else dry_lines(result))
