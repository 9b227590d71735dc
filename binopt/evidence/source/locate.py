"""Find the entry file of an operator's kernel for one SoC."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...base.findings import Span, error
from ...base.paths import shown
from ...model import Operator
from ...read.cmake import Build, cann, operator_build
from ...read.cmake.values import MARK, absolute, may_equal
from ...read.files.cache import SourceTree
from ...read.files.folders import entries
from ...read.files.kinds import is_source
from ...read.files.layout import (
    host_directory,
    kernel_directory,
    operator_directory,
    project_around,
    snake_case,
)
from ...read.files.text import searchable, span_of
from ...read.project.kernelcalls import Arguments, arguments_of, own_kernel_calls, require_known

_WHAT = "the kernel file"


class _Choice(NamedTuple):
    """A file that the build may compile."""

    path: str
    certain: bool = False  # the usual file is not compiled
    required: bool = False  # the build names it, so it has to be there


def has_kernel_sources(tree: SourceTree, op: Operator) -> bool:
    if op.span is None:
        return False
    folder = operator_directory(tree, op.span.path)
    if (kernels := kernel_directory(folder)) == folder:
        return any(map(is_source, entries(tree, folder)))
    if os.path.lexists(kernels) or _stray_kernel(folder, op):
        return True
    if op.language == "json" or project_around(tree, folder).is_library:
        return False
    build = operator_build(tree, folder)
    return any(build.is_shared(call.directory) for call in build.calls(["npu_op_kernel_library", "add_kernel_compile"]))


def entry_files(tree: SourceTree, op: Operator, soc: str | None) -> tuple[str, ...]:
    """The file that is compiled, then any other that may be in its place. Raises BinoptError if one is not there."""
    if op.span is None or not has_kernel_sources(tree, op):
        raise error("kernel-unknown", "there is no op_kernel directory beside the definition", op.span)
    folder = operator_directory(tree, op.span.path)
    if op.language == "json":
        _require_plain_definition(tree, op, host_directory(folder))
    build = operator_build(tree, folder)
    choices = [*_chosen_by_library(build, op, soc), *_chosen_by_project(build, op, soc)]
    if source := _setting(op, soc, "kernelSrc.value"):
        choices.append(
            _Choice(_source(kernel_directory(folder), source), project_around(tree, folder).is_library, True)
        )
    if not any(choice.certain for choice in choices):
        usual = _source(kernel_directory(folder), _usual_name(op, soc))
        variants = [] if any(choice.required for choice in choices) else _variants(tree, usual, folder)
        choices += map(_Choice, (*filter(os.path.lexists, [usual[:-4] + ".asc"]), usual, *variants))
    choices += _copies(build, choices)
    if f"{snake_case(op.name)}.py" in entries(tree, kernel_directory(folder)):
        script = Span(os.path.join(kernel_directory(folder), f"{snake_case(op.name)}.py"))
        raise error(
            "kernel-unknown", "a Python script of the operator's name may be compiled in place of the kernel", script
        )
    files = [choice.path for choice in choices if choice.required or os.path.lexists(choice.path)] or [choices[-1].path]
    for path in files:
        if os.path.lexists(path):
            continue
        if stray := _stray_kernel(folder, op):
            message = f"{shown(stray)} may be the kernel, and is not in op_kernel/; if it is, name it with --kernel"
            raise error("kernel-unknown", message, op.span)
        raise error("kernel-unknown", f"the kernel file {os.path.relpath(path, folder)} is not there", op.span)
    own_variant = os.path.basename(os.path.dirname(os.path.abspath(op.span.path)))
    return tuple(sorted(dict.fromkeys(files), key=lambda path: os.path.basename(os.path.dirname(path)) != own_variant))


def _stray_kernel(folder: str, op: Operator) -> str | None:
    """With no `op_kernel/`, a kernel of the operator's name nearby. It rules out a guess from the types' widths."""
    if os.path.lexists(kernel_directory(folder)):
        return None
    places = (".", "kernel", "kernels", "../kernel", "../kernels")
    paths = (_source(os.path.join(folder, place), snake_case(op.name)) for place in places)
    return next((path for path in paths if os.path.isfile(path) and b"__global__" in searchable(path)), None)


def _chosen_by_library(build: Build, op: Operator, soc: str | None) -> Iterator[_Choice]:
    kernels = kernel_directory(build.folder)
    for each in own_kernel_calls(build, soc):
        if names := each.known("KERNEL_SRC", _WHAT):
            yield _Choice(_source(kernels, names[0]), each.certain, True)
        else:  # some libraries then take the file of the directory's name, whatever opFile.value says
            yield from (
                _Choice(_source(kernels, name)) for name in (_usual_name(op, soc), os.path.basename(build.folder))
            )


def _chosen_by_project(build: Build, op: Operator, soc: str | None) -> Iterator[_Choice]:
    """By the commands of an operator project, which may stand in any directory."""
    bases = list(_bases(build, soc))
    named = [_named_file(each, bases, op, soc) for each in _arguments(build, soc, "npu_op_kernel_sources")]
    yield from (choice for choices in named for choice in choices)
    for each in _arguments(build, soc, "add_kernel_compile", "simple_kernel_compile"):
        target, *sources = (*each.given.get("OP_TYPE", ()), *each.given[""], *each.given.get("SRC", ())) or ("",)
        for source in sources[:1] if may_equal(target, op.name) else ():
            require_known(source, _WHAT, each.span)
            yield _Choice(absolute(each.call.directory, source), each.certain and MARK not in target, True)
    if not any(choice.certain for choices in named for choice in choices):
        for each, base in bases:
            certain = each.certain and build.is_own(each.call.directory) and base != kernel_directory(build.folder)
            yield _Choice(_source(base, _usual_name(op, soc)), certain and base != each.call.directory)


def _arguments(build: Build, soc: str | None, *names: str) -> list[Arguments]:
    own = [call for call in build.own_calls if call.name in names]
    others = [call._replace(certain=False) for call in build.calls(names) if not build.is_own(call.directory)]
    return [each for call in (*own, *others) for each in arguments_of(call, soc)]


def _bases(build: Build, soc: str | None) -> Iterator[tuple[Arguments, str]]:
    """The directories that kernels are compiled from."""
    for each in _arguments(build, soc, "npu_op_kernel_library", *sorted(cann.COMPILING_COMMANDS)):
        stated = [*each.given.get("SRC_BASE", ()), *each.given.get("IMPL_DIR", ())]
        if each.call.name == "npu_op_kernel_library":
            each.known("SRC_BASE", _WHAT)
        for word in stated or ["."]:
            require_known(word, _WHAT, each.span)
            yield each, absolute(each.call.directory, word)


def _named_file(each: Arguments, bases: list[tuple[Arguments, str]], op: Operator, soc: str | None) -> list[_Choice]:
    """KERNEL_DIR and KERNEL_FILE are below the SRC_BASE of their target."""
    target = "".join(each.given.get("OP_TYPE", ())[:1])
    if target not in ("", "ALL") and not may_equal(target, op.name):
        return []
    below, files = each.known("KERNEL_DIR", _WHAT)[:1], each.known("KERNEL_FILE", _WHAT)[:1]
    own = [base for library, base in bases if library.given[""][:1] == each.given[""][:1]] or [
        base for _, base in bases
    ]
    paths = [
        _source(os.path.join(base, *below), files[0] if files else _usual_name(op, soc))
        for base in own or [each.call.directory]
    ]
    named = bool(files) and target == op.name
    required = bool(files or below) and target == op.name and len(set(paths)) == 1
    return [_Choice(path, named and each.certain, required) for path in paths]


def _copies(build: Build, choices: list[_Choice]) -> list[_Choice]:
    """The files that the build may put in the place of one of these."""
    found = []
    for name in dict.fromkeys(os.path.basename(choice.path) for choice in choices):
        for version in build.versions(name):
            if version.source is None:
                raise error("kernel-unknown", f"the build may write the kernel file {name}", version.span)
            found.append(_Choice(version.source))
    return found


def _require_plain_definition(tree: SourceTree, op: Operator, host: str) -> None:
    """An op.json cannot say what a definition beside it may: that another file is compiled, or an output is filled."""
    for name in sorted(filter(is_source, entries(tree, host))):
        data = searchable(path := os.path.join(host, name))
        if op.name.encode() in data and (call := re.search(rb"InitValue|(?:opFile|kernelSrc)\.value", data)):
            message = (
                f"the definition has {call[0].decode()}, which an op.json cannot say; run binopt on the definition"
            )
            raise error("kernel-unknown", message, span_of(path, call))


def _usual_name(op: Operator, soc: str | None) -> str:
    return _setting(op, soc, "opFile.value") or snake_case(op.name)


def _setting(op: Operator, soc: str | None, key: str) -> str:
    """Of the SoC's config; empty if it has none."""
    config = next((config for config in op.configs if config.soc == soc), None)
    name = dict(config.info if config else ()).get(key, "")
    if name is None:
        place: Span | None = config.span if config and config.span else op.span
        raise error("kernel-unknown", f"{key}, which names the kernel file, could not be evaluated", place)
    return name


def _source(directory: str, name: str) -> str:
    return os.path.normpath(os.path.join(directory, name if name.endswith((".cpp", ".asc")) else name + ".cpp"))


def _variants(tree: SourceTree, path: str, folder: str) -> list[str]:
    """Files of the same name in `arch*/`. A project with a build of its own may compile those for some SoCs."""
    if project_around(tree, folder).is_library:
        return []
    directory, name = os.path.split(path)
    subs = (sub for sub in sorted(entries(tree, directory)) if re.fullmatch(r"arch\d+", sub))
    return list(filter(os.path.lexists, (os.path.join(directory, sub, name) for sub in subs)))
