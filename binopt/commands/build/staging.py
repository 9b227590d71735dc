"""Make the copy that is built: the user's project, or the toolkit's template filled with a bare operator."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from ...base.findings import Span, error
from ...emit import emit_definition
from ...read.files.kinds import HEADER_SUFFIXES, SOURCE_SUFFIXES
from ...read.files.layout import snake_case
from ...read.files.text import searchable
from ...read.project.toolkit import Toolkit
from .copier import Copier
from .jobs import kernel_name
from .plan import Target
from .project import PRESETS, Project, preset_variables, read_presets

_TOOLKIT_SETTING = re.compile(rb'(set\s*\(\s*ASCEND_CANN_PACKAGE_PATH\s+)(?:"/[^"]*"|/[^\s)]*)')


def stage(project: Project, targets: Sequence[Target], copier: Copier, toolkit: Toolkit, copy: str) -> None:
    if project.kind == "bare":
        copier.tree(toolkit.template(), copy)
        shutil.rmtree(os.path.join(copy, "framework"), ignore_errors=True)  # for plugins, of which there are none
        _fill_kernels(targets, copier, os.path.join(copy, "op_kernel"))
        _fill_host(project, targets, copier, os.path.join(copy, "op_host"))
    else:
        copier.tree(project.root, copy)
    if project.kind != "library" and os.path.isfile(os.path.join(copy, PRESETS)):
        _set_presets(copy, toolkit, list(dict.fromkeys(target.soc for target in targets)))
    elif project.kind != "library" and (config := Path(copy, "cmake/config.cmake")).is_file():  # msopgen -f aclnn
        config.write_bytes(_TOOLKIT_SETTING.sub(lambda m: m[1] + os.fsencode(f'"{toolkit.root}"'), config.read_bytes()))


def include_paths(project: Project, targets: Sequence[Target]) -> list[str]:
    """For the compilers. A bare operator's own directories are among them, so that `../` still leads where it did."""
    paths = [path for target in targets for path in target.include_paths]
    if project.kind == "bare":
        paths += (os.path.dirname(path) for target in targets for path in (target.kernel, target.path) if path)
    return list(dict.fromkeys(map(os.path.abspath, paths)))


def kernel_files(targets: Sequence[Target]) -> dict[str, str]:
    """The kernels of one bare project, by the names under which the template looks for them."""
    files: dict[str, str] = {}
    for target in targets:
        name = f"{kernel_name(target.op, target.soc)}.cpp"
        advice = f"name it with --kernel, or put it in op_kernel/{name}"
        if os.path.basename(name) != name:
            message, advice = f"the kernel's name, {name}, is a path", "build it in its own project"
        elif target.kernel is None:
            message = f"{target.op.name} has no kernel to compile for {target.soc}"
        elif files.setdefault(name, os.path.abspath(target.kernel)) != os.path.abspath(target.kernel):
            message, advice = f"two kernels would have to be op_kernel/{name}", "build one SoC at a time, with --soc"
        else:
            continue
        raise error("build-failed", message, Span(target.path), advice)
    return files


def _fill_kernels(targets: Sequence[Target], copier: Copier, folder: str) -> None:
    files = kernel_files(targets)
    for source in dict.fromkeys(map(os.path.dirname, files.values())):
        _copy_sources(copier, source, folder, SOURCE_SUFFIXES + HEADER_SUFFIXES)
    for name, source in files.items():
        copier.file(source, os.path.join(folder, name))


def _fill_host(project: Project, targets: Sequence[Target], copier: Copier, folder: str) -> None:
    """The template compiles every source file in its op_host/, and none below."""
    own = os.path.join(project.root, "op_host")
    definitions = [os.path.abspath(target.path) for target in targets if target.op.language == "cpp"]
    if os.path.isdir(own):
        _copy_sources(copier, own, folder, HEADER_SUFFIXES + (SOURCE_SUFFIXES if definitions else ()))
    else:  # other sources beside a definition may be anything, the kernel included
        _copy_sources(copier, project.root, folder, HEADER_SUFFIXES)
    for path in definitions:
        copier.file(path, os.path.join(folder, os.path.basename(path)))
    includes = "" if definitions else _tiling_includes(folder)
    for op in (target.op for target in targets if target.op.language != "cpp"):
        Path(folder, f"{snake_case(op.name)}.cpp").write_text(includes + emit_definition(op), "utf-8")
        includes = ""  # a structure may be registered only once


def _copy_sources(copier: Copier, source: str, target: str, suffixes: tuple[str, ...]) -> None:
    """Any directory but op_host/ and op_kernel/ may be someone's home, so its subdirectories stay where they are."""
    deep = os.path.basename(source) in ("op_host", "op_kernel")
    copier.tree(source, target, lambda path: deep if os.path.isdir(path) else path.lower().endswith(suffixes))


def _tiling_includes(host: str) -> str:
    """A kernel's GET_TILING_DATA may need the structure that a host header registers."""
    names = sorted(name for name in os.listdir(host) if name.endswith(HEADER_SUFFIXES) and name.isprintable())
    registers = (name for name in names if b"REGISTER_TILING_DATA_CLASS" in searchable(os.path.join(host, name)))
    return "".join(f'#include "{name}"\n' for name in registers if '"' not in name)


def _set_presets(copy: str, toolkit: Toolkit, socs: Sequence[str]) -> None:
    presets = read_presets(copy)
    for variables in preset_variables(presets):
        variables["ASCEND_CANN_PACKAGE_PATH"] = {"type": "PATH", "value": toolkit.root}
        variables["ASCEND_COMPUTE_UNIT"] = {"type": "STRING", "value": ";".join(socs)}
        variables["ENABLE_BINARY_PACKAGE"] = {"type": "BOOL", "value": "True"}
        variables["CMAKE_INSTALL_PREFIX"] = {"type": "PATH", "value": "${sourceDir}/build_out"}
    for preset in presets["configurePresets"]:
        preset["binaryDir"] = "${sourceDir}/build_out"
    Path(copy, PRESETS).write_text(json.dumps(presets, indent=4), "utf-8")
