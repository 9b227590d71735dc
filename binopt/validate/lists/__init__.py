"""The mistakes that a build list can have against its definition, whatever the kernel does."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...base.findings import Finding
from ...toolchain.buildlist import BuildList
from ...toolchain.project import Routes
from .attributes import attribute_findings
from .columns import column_findings
from .keys import name_findings, own_key_findings
from .spelling import spelling_findings
from .tensors import tensor_findings

# These spoil the index of lookup keys. A launcher makes its own keys, and a graph then matches the exact types.
_FATAL_IF_GENERATED = ("list-name-prefix", "list-tensor-differs", "list-without-keys")


def list_findings(listing: BuildList, routes: Callable[[], Routes]) -> list[Finding]:
    """At most a few findings of a kind, since one mistake is usually copied into every entry.

    Finding the routes takes a search of the project, so they are asked for only where they decide a severity.
    """
    found = [*name_findings(listing), *spelling_findings(listing)]
    if not listing.mismatch:
        own_keys = list(own_key_findings(listing))
        found += (*own_keys, *tensor_findings(listing, routes), *attribute_findings(listing))
        found += () if own_keys else column_findings(listing)
    found = [
        replace(each, raised=True) if each.code in _FATAL_IF_GENERATED and "generated" in routes().seen else each
        for each in found
    ]
    return [replace(finding, op=listing.op, soc=listing.table.soc) for finding in found]
