"""Instances that a kernel seems not to need. Only its tiling function knows, so this is advice and no proof."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...base.bitset import positions
from ...base.dtypes import DTYPES, find_type
from ...base.findings import BinoptError
from ...base.lazy import attached
from ...model import Column, Param
from ...read.files.cxx import WORD, occurrences, tokens
from . import toolkit
from .expressions import evaluate
from .instances import Compilation
from .keys import TILING_KEY, Keys, Test
from .precompile import Precompile, Site
from .source_file import SourceFile
from .unit import Unit

_TYPE_ARGUMENT = re.compile(r"(?<!_cast)(?<!sizeof)[<(,]\s*(?:AscendC\s*::\s*)?(\w+)\s*(?=[>),])")
_COMPARED = re.compile(r"\w+\s*==\s*(?:static_cast\s*<[\w\s]+>\s*\(\s*|\(\s*)?(\w+)")
_TEMPLATE_HEAD = re.compile(r"template\s*<([^<>;{}]*)>[^;{}]*\Z")
_END_OF_HEAD = re.compile(r"[;{}]")
_BRACE = re.compile(r"[{}]")
_DTYPE_DECL = "ASCENDC_TPL_DTYPE_DECL"
_LONGEST_HEAD = 5000  # characters
_OFFSET_TYPES = {"int32", "int64", "uint32", "uint64"}  # kernels choose between these by size, whatever the tensors are


class TypeChoice(NamedTuple):
    """A parameter whose values stand for the types of a tensor."""

    parameter: str | None  # of the template; None for the plain tiling key
    row: int
    site: Site  # the first test of it
    left: Sequence[int]  # per column, the instances that are for its own type


class Unused(NamedTuple):
    """A template argument that the kernel never names."""

    site: Site
    left: Sequence[int]  # per column, the instances without it


class _Arm(NamedTuple):
    """The code for one value of a parameter."""

    types: frozenset[str]  # those that it passes to a template or a macro
    site: Site


class _Entry(NamedTuple):
    """The kernel's function template."""

    file: SourceFile
    parameters: Mapping[str, Site]  # by their names in the selection
    body: range


def unused_arguments(compiled: Sequence[Compilation], columns: Sequence[Column]) -> Iterator[Unused]:
    """Those that the entry function of no column names."""
    unused = [_unused(*each) for each in dict.fromkeys(compiled)]
    for name in (name for name in unused[0] if all(name in each for each in unused)):
        left = []
        for (_, keys), column in zip(compiled, columns):
            at = keys.names.index(name)
            left.append(len({key[:at] + key[at + 1 :] for key in keys.of(column)}))
        yield Unused(unused[0][name], left)


def type_choices(
    compiled: Sequence[Compilation], params: Sequence[Param], columns: Sequence[Column]
) -> list[TypeChoice]:
    """Of tensors that always have one type, the first stands for all."""
    unit, distinct = compiled[0].run.unit, dict.fromkeys(compiled)
    found: list[TypeChoice] = []
    alike = positions(zip(*(column.types for column in columns)))
    rows = [
        group[0]
        for types, group in alike.items()
        if len(set(types) - {None}) > 1 and not any(_has_type_from_the_driver(unit, params[row]) for row in group)
    ]
    for name in dict.fromkeys(name for _, keys in distinct for name in keys.names) if rows else ():
        if any(_arms(*each, name) and name not in _unused(*each) for each in distinct):
            found += filter(None, (_type_choice(compiled, columns, name, row) for row in rows))
    return found


def _has_type_from_the_driver(unit: Unit, param: Param) -> bool:
    macro = f"DTYPE_{param.name.upper()}"
    return macro in unit.driver_names and (macro in unit.users or any(file.find(macro) for file in unit.edges))


def _type_choice(compiled: Sequence[Compilation], columns: Sequence[Column], name: str, row: int) -> TypeChoice | None:
    types = {column.types[row] for column in columns}
    left, site = [len(keys.of(column)) for (_, keys), column in zip(compiled, columns)], None
    for each, group in positions(compiled).items():
        arms = {value: arm for value, arm in _arms(*each, name).items() if not arm.types.isdisjoint(types)}
        own_types = {value: arm.types & types for value, arm in arms.items()}
        if frozenset[str]().union(*own_types.values()) <= _OFFSET_TYPES:
            continue
        foreign = {own: _for_other_types(own_types, own) for own in types}
        for at in group:
            uses = each.keys.uses(name, columns[at])
            left[at] -= sum(map(uses.__getitem__, foreign[columns[at].types[row]]))
        site = site or next((arm.site for arm in arms.values() if any(foreign.values())), None)
    return site and TypeChoice(None if name == TILING_KEY else name, row, site, left)


def _for_other_types(arms: Mapping[Hashable, frozenset[str]], own: str | None) -> set[Hashable]:
    """A type that no arm names is taken to run as one of its size. With none of those, it may need any arm."""
    named = frozenset[str]().union(*arms.values())
    bits = DTYPES[own].bits if own in DTYPES else None
    needed = {own} & named or {name for name in named if DTYPES[name].bits == bits}
    return {value for value, types in arms.items() if needed and needed.isdisjoint(types)}


@attached
def _arms(run: Precompile, keys: Keys, name: str) -> dict[Hashable, _Arm]:
    if keys.site is None or name in keys.types or name not in keys.names:
        return {}
    values = keys.values(name)
    if values <= DTYPES.keys():
        return {value: _Arm(frozenset({str(value)}), keys.site) for value in values}
    found: dict[Hashable, _Arm] = {}
    for test, code in _tested_by_key(run, keys) if name == TILING_KEY else _tested_by_argument(run, keys, name):
        words = toolkit.KERNEL_TYPES.intersection(_TYPE_ARGUMENT.findall(code))
        types, site = found.get(test.value, (frozenset(), test.site))
        found[test.value] = _Arm(types.union(filter(None, map(find_type, words))), site)
    typed = {value: arm for value, arm in found.items() if arm.types}
    return typed or dict(_named_for_types(run, keys.site.file, name))


def _named_for_types(run: Precompile, file: SourceFile, name: str) -> Iterator[tuple[Hashable, _Arm]]:
    """The values of an `ASCENDC_TPL_DTYPE_DECL` whose names end in a type, as `TPL_FP16` does."""
    for offset in file.find(_DTYPE_DECL):
        words = WORD.findall(file.code, offset, file.code.find(")", offset))
        site = Site(file, offset, _DTYPE_DECL)
        for word in words[2:] if words[1:2] == [name] else ():
            if dtype := find_type(word.rpartition("_")[2]):
                yield _number(run, word, site), _Arm(frozenset({dtype}), site)


def _tested_by_key(run: Precompile, keys: Keys) -> Iterator[tuple[Test, str]]:
    """A kernel either branches on `TILING_KEY_IS`, or lists its keys so and then has an `#if` for each."""
    for test in keys.tests:
        is_whole = "{" in test.rest or ";" in test.rest  # the macro has the branch too
        yield test, " ".join(test.rest) if is_whole else _branch_after(test.site)
    for file in dict.fromkeys(test.site.file for test in keys.tests):
        for group in (group for chain in file.chains for group in chain if "TILING_KEY_VAR" in group.words):
            site = Site(file, group.start, "TILING_KEY_VAR")
            for word in _COMPARED.findall(group.condition):
                yield Test(_number(run, word, site), site), file.code[group.body : group.end]


def _tested_by_argument(run: Precompile, keys: Keys, name: str) -> Iterator[tuple[Test, str]]:
    entry = _entry(run, keys)
    if entry is None or name not in entry.parameters:
        return
    word = entry.parameters[name].word
    for offset in entry.file.find(word):
        if offset in entry.body and (compared := _COMPARED.match(entry.file.code, offset)):
            site = Site(entry.file, offset, word)
            yield Test(_number(run, compared[1], site), site), _branch_after(site)


def _number(run: Precompile, word: str, site: Site) -> Hashable:
    try:
        return evaluate(tuple(run.expand([word], site.file, site.offset)))
    except (BinoptError, RecursionError):
        return None


def _branch_after(site: Site) -> str:
    """The block or the statement that the condition at this place guards."""
    code = site.file.code
    end = _END_OF_HEAD.search(code, site.offset)
    if end and end[0] == "{":
        return code[end.start() : _end_of_block(code, end.start())]
    return code[site.offset : end.end()] if end else ""


def _end_of_block(code: str, opening: int) -> int:
    """If the arms of an `#if` leave it open, the block is taken to reach to the end of the file."""
    depth = 0
    for brace in _BRACE.finditer(code, opening):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return len(code)


@attached
def _unused(run: Precompile, keys: Keys) -> dict[str, Site]:
    entry = _entry(run, keys)
    if entry is None:
        return {}
    words = set(WORD.findall(entry.file.code, entry.body.start, entry.body.stop))
    return {name: site for name, site in entry.parameters.items() if words.isdisjoint(run.unit.dependents([site.word]))}


@attached
def _entry(run: Precompile, keys: Keys) -> _Entry | None:
    """None unless there is one, and it is plainly written."""
    names = [name for name in keys.names if not name.startswith("<")]
    try:
        sites = list(run.sites(["__global__"])) if names else []
    except RecursionError:
        return None
    if len(sites) != 1:
        return None
    file, offset, _ = sites[0][0]
    head = _TEMPLATE_HEAD.search(file.code, max(0, offset - _LONGEST_HEAD), offset)
    opening = _END_OF_HEAD.search(file.code, offset)
    if not head or not opening or opening[0] != "{":
        return None
    body = range(opening.start(), _end_of_block(file.code, opening.start()))
    own = [words[-1] for part in head[1].split(",") if len(words := tokens(part.partition("=")[0])) > 1]
    pairs = zip(names, own) if len(own) == len(names) else ((word, word) for word in own if word in names)
    parameters = {name: Site(file, head.start(1) + occurrences(head[1], word)[0], word) for name, word in pairs}
    return _Entry(file, parameters, body)
