"""What CANN's driver reads from a preprocessed kernel: its entry, tiling keys, core types and tiling structs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from ...base.dtypes import DTYPES, FORMATS
from ...base.wording import plain_name
from .sources import Sources
from .view import Unknown

MOST_KEYS = 100  # that are compiled one by one
MOST_INSTANCES = 1000  # of an entry that is a template
_SAMPLES = (1, 8)  # so many instances are compared first
_MARKER = re.compile(r"@(core|setting|read|default|struct|group|declare|select)\b(.*?)@end", re.S)
_ENTRY = re.compile(r"@entry\b[^;{(]*?(?:__attribute__\s*\(\([^;{]*?\)\)[^;{(]*?)*(\w+)\s*\((?!\()")
_KEY = re.compile(r"g_tilingKey\s*==\s*\(\s*([^)]*?)\s*\)")
_SECOND_CORE = re.compile(r"VECTOR_?CORE|^(?:9|11)$")
_NUMBER = re.compile(r"\(*(0|[1-9]\d*)[uUlL]*\)*")
_NAMED = {f"C_{dtype.enum}": dtype.value for dtype in DTYPES.values()}
_NAMED |= {f"C_FORMAT_{name}": value for value, name in enumerate(FORMATS)} | {"true": 1, "false": 0}
_LIST, _MIXED = 1, 2  # ASCENDC_TPL_UI_LIST and _MIX; 0 is ranges alone


class Part(NamedTuple):
    """One compile of a column: the lines before the kernel's own, and after."""

    before: str
    after: str


class Plan(NamedTuple):
    facts: tuple[object, ...]  # columns with other facts get other binaries, whatever their code
    parts: tuple[Part, ...]
    only_vector: bool  # the kernel says that it never runs on a cube core


def read_plan(text: str, sources: Sources, tested: Collection[str]) -> Plan:
    """`text` is preprocessed with scan.h. `tested` are the macros that the vendor's headers test. Raises Unknown."""
    settings = [line for line, name in re.findall(r"^(#(?:define|undef) (\w+).*)", text, re.M) if name in tested]
    text = re.sub(r"^#.*", "", text, flags=re.M)
    markers = [(kind, " ".join(body.split())) for kind, body in _MARKER.findall(text)]
    found: dict[str, list[str]] = {}
    for kind, body in markers:
        found.setdefault(kind, []).append(body)
    entries, keys = list(dict.fromkeys(_ENTRY.findall(text))), list(dict.fromkeys(_KEY.findall(text)))
    if not entries:
        raise Unknown("it has no __global__ function for this SoC")
    if len(_ENTRY.findall(text)) != text.count("@entry"):
        raise Unknown("the head of a __global__ function is not understood")
    entries = [name for name in entries if plain_name(name) == sources.entry_name] or entries  # it may call the others
    groups = _groups(markers)
    chosen = [*found.get("core", ()), *(number for group in groups for number in group.get("core", ()))]
    if sources.soc == "ascend310p" and any(map(_SECOND_CORE.search, chosen)):  # elsewhere the driver ignores that
        raise Unknown("it also runs on the vector core of ascend310p, which binopt does not compile for")
    cores = [body for body in found.get("core", ()) if not body.endswith("= KERNEL_TYPE_AIV_ONLY")]
    by_default = any(body.startswith("default") for body in found.get("core", ()))
    only_vector = not cores and all(
        group.get("core") == ["0"] or (by_default and "core" not in group) for group in groups or [{}]
    )
    parts = tuple(_parts(sources, found, entries, keys, groups))
    return Plan((markers, entries, keys, settings), parts, only_vector)


def _parts(
    sources: Sources,
    found: dict[str, list[str]],
    entries: list[str],
    keys: list[str],
    groups: list[dict[str, list[str]]],
) -> Iterator[Part]:
    """A kernel is compiled once with a key that is a variable, if that shows the code of every key."""
    generated, structs = _structs(sources, found)
    default = structs.pop("", "")
    order = [body.partition(",")[0] for body in found.get("declare", ())]
    if sources.needs_constant_key and (groups or not keys or not all(map(_NUMBER.fullmatch, keys))):
        raise Unknown("it tests TILING_KEY_VAR at compile time, and its keys are not listed by TILING_KEY_IS(number)")
    if sources.needs_constant_key and len(keys) > MOST_KEYS:
        raise Unknown(f"it has {len(keys)} tiling keys to compile one by one; the limit is {MOST_KEYS}")
    if sum(prod(len(group.get(name, ())) for name in order) for group in groups) > MOST_INSTANCES:
        raise Unknown(f"its entry has more than {MOST_INSTANCES:,} instances")
    instances: dict[str, list[str]] = {} if groups else {default: entries}
    for group in groups:
        if not order or not all(group.get(name) for name in order):
            raise Unknown("an ASCENDC_TPL_ARGS_SEL does not give every argument")
        struct = ", ".join(group.get("struct", [default])) if "read" in found else default
        choices = product(entries, product(*(group[name] for name in order)))
        instances.setdefault(struct, []).extend(f"{entry}<{', '.join(values)}>" for entry, values in choices)
    for struct, names in instances.items():
        if sources.needs_constant_key:
            for condition, other in structs.items():
                struct = f"std::conditional_t<({condition}), {other}, {struct or 'void'}>"
            lines = [
                f"#undef TILING_KEY_VAR\n#define TILING_KEY_VAR {_number(key)}UL\n#define BINOPT_TILING {struct}\n"
                for key in keys
            ]
        else:
            lines = [f"#define BINOPT_TILING {name}\n" for name in dict.fromkeys((struct, *structs.values()))]
        # A kernel that computes shows that in nearly any instance, and all of them may take far longer.
        for size in _SAMPLES:
            if len(names) >= 3 * size:
                step = len(names) // size
                yield Part(generated + lines[0], _instantiated(names[step // 2 :: step][:size]))
        yield from (Part(generated + line, _instantiated(names)) for line in lines)


def _instantiated(names: list[str]) -> str:
    return "".join(f"auto* binopt_entry_{at:04} = &{name};\n" for at, name in enumerate(names))


def _structs(sources: Sources, found: dict[str, list[str]]) -> tuple[str, dict[str, str]]:
    """The structs that the driver generates; and per condition on the key, the one that GET_TILING_DATA reads."""
    if "default" in found or "struct" in found:
        generated = ""
        chosen = [body[1:].partition('" ')[::2] for body in found.get("struct", ())]
        chosen += (("", name) for name in found.get("default", ()))
    else:
        generated = sources.generated
        chosen = [(key and f"TILING_KEY_VAR == {key}UL", name) for key, name in sources.registered]
    if "read" not in found:
        return generated, {}
    if len(dict(chosen)) < len(set(chosen)):
        raise Unknown("more than one tiling struct is registered for one tiling key")
    return generated, dict(chosen)


def _groups(markers: list[tuple[str, str]]) -> list[dict[str, list[str]]]:
    """Per ASCENDC_TPL_ARGS_SEL, the values of each template argument."""
    groups: list[dict[str, list[str]]] = []
    for marker, body in markers:
        if marker == "group":
            groups.append({})
        elif marker == "select" and groups:
            kind, *words = (word.strip() for word in body.split(",") if word.strip())
            if kind in ("core", "struct"):
                groups[-1][kind] = words
                continue
            values = [_number(word) for word in words[1:]]
            values = _ranges(values) if kind == "range" else values
            groups[-1][words[0]] = [f"TypeFromId<{value}>::type" if kind == "type" else str(value) for value in values]
    return groups


def _ranges(values: list[int]) -> list[int]:
    if values[:1] == [_LIST]:
        return values[1:]
    bounds = values[2 : 2 + 2 * sum(values[1:2])]
    if not bounds or len(bounds) != 2 * values[1] or max(bounds) - min(bounds) > 100 * MOST_INSTANCES:
        raise Unknown("a range in ASCENDC_TPL_UINT_SEL is not understood")
    spanned = [value for low, high in zip(bounds[::2], bounds[1::2]) for value in range(low, high + 1)]
    return spanned + (values[2 + len(bounds) :] if values[0] == _MIXED else [])


def _number(word: str) -> int:
    if number := _NUMBER.fullmatch(word):
        return int(number[1])
    if (name := word.rpartition("::")[2]) in _NAMED:
        return _NAMED[name]
    raise Unknown(f"the tiling key's value {word} is not a plain number")
