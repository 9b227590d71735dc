"""A list's attributes against the definition's. A launcher and a graph pair them by position."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache

from ...base.bitset import positions
from ...base.findings import Finding
from ...base.wording import series
from ...model import Attribute
from ...toolchain.buildlist import BuildList


def attribute_findings(listing: BuildList) -> Iterator[Finding]:
    declared = listing.table.op.attributes
    if not declared and not any(entry.attributes for entry in listing.binaries):
        return
    wanted = tuple(attribute.name for attribute in declared)
    groups = positions(tuple([each.name for each in entry.attributes]) for entry in listing.binaries)
    for names, group in [(names, group) for names, group in groups.items() if names != wanted][:3]:
        subject = "every entry" if len(groups) == 1 else f"entry {group[0] + 1}"
        subject += f" (and {len(group) - 1} more)" if group[1:] and len(groups) > 1 else ""
        missing = [attribute for attribute in declared if attribute.name not in names]
        unknown = [name for name in names if name not in wanted]
        advice = f"list the attributes as {series(wanted, 24)}" if wanted else 'remove "attrs"'
        if unknown:
            fault = f"has {series(unknown)}, which the definition does not"
            renamed = [(old, new) for old, new in zip(names, wanted) if old != new]
            if len(names) == len(wanted) and len(renamed) == len(unknown):
                advice = "rename " + series(f"{old} to {new}" for old, new in renamed)
            fault += f", and lacks {series(each.name for each in missing)}" if missing else ""
        elif missing:
            fault = f"lacks the attribute{'s' if len(missing) > 1 else ''} {series(each.name for each in missing)}"
            if names == wanted[: len(names)]:
                advice = f'add {_written(missing)} at the end of "attrs"'
        elif len(names) > len(wanted):
            fault = f"has the attribute {max(names, key=names.count)} more than once"
        else:
            at = next(at for at, (one, other) in enumerate(zip(names, wanted)) if one != other)
            fault = f"has the attribute {names[at]} where the definition has {wanted[at]}"
        yield Finding("list-attributes", f"{subject} {fault}", listing.span(group[0], "attrs"), advice, raised=True)
    for attributes, group in positions(entry.attributes for entry in listing.binaries).items():
        for at, (each, attribute) in enumerate(zip(attributes, declared)):
            if each.name == attribute.name and _kind(each.dtype) not in (None, _kind(attribute.type)):
                message = f"the attribute {each.name} is {each.dtype} here, but {attribute.type} in the definition"
                advice, span = f'write "dtype": "{attribute.type}"', listing.span(group[0], "attrs", at, "dtype")
                unread = listing.ignores_attributes and not listing.graph_fault
                yield Finding("list-attributes", message, span, advice, raised=not unread, quiet=unread)
                return


@cache
def _kind(dtype: str | None) -> str | None:
    """Lists spell one type in several ways, such as `int64` and `listInt`. None for one that is not known."""
    kind = re.fullmatch(r"((?:list)*)u?(int|float|bool|str)(?:ing|\d*)", (dtype or "").lower().replace("_", ""))
    return kind[1] + kind[2] if kind else None


def _written(attributes: Sequence[Attribute]) -> str:
    return ", ".join(json.dumps({"name": each.name, "dtype": each.type, "value": None}) for each in attributes)
