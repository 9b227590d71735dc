"""Whether calls still reach a binary: on each of an operator's routes, and through its build list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..base.findings import Finding
from ..base.wording import count
from ..model import Column, spell, varying_rows
from ..toolchain.build import GraphFault
from ..toolchain.buildlist import BuildList
from ..toolchain.project import Builds, Routes, SocBuild
from ..toolchain.queries import lookup_key
from ..toolchain.table import Table
from .lists import list_findings
from .mapping import query_span

_UNREAD = {
    "launcher": "a launcher does not read queries",
    "generated": "the generated aclnn call does not read DtypeByte",
}


def lost_on_route(build: SocBuild, routes: Routes) -> list[Finding]:
    """For a table whose queries fold, or a list that uses a mechanism. A route counts if seen, or the only one."""
    table, _, listing = build
    certain = [route for route in routes.names if route in routes.seen or len(routes.names) == 1]
    built, lost = build.built(), {}
    if listing and (listing.custom_key or listing.mismatch):
        return []
    used = {"launcher": any(binary.listed for binary in built.binaries), "generated": bool(built.flags)}
    for route in filter(used.get, certain):
        serving = ((column, built.routes_serving(column)) for column in dict.fromkeys(table.columns))
        if columns := [column for column, found in serving if found and route not in found]:
            lost[route] = _subject(table, columns)
    span = listing.start if listing else query_span(table)
    advice = "undo the fold, unless the caller converts these types first"
    messages = (f"{_UNREAD[route]}, so {subject} no binary there ({routes.why})" for route, subject in lost.items())
    return [Finding("fold-lost-on-route", message, span, advice, table.op.name, table.soc) for message in messages]


def lost_in_graphs(build: SocBuild, has_kernel: bool = True) -> list[Finding]:
    """The folded columns for which a graph is certain to find no binary. With no kernel, nothing is built yet."""
    table, _, listing = build
    built = build.built()
    if listing and (listing.custom_key or listing.mismatch):
        return []
    folded = dict.fromkeys(column for column, _ in listing.folds) if listing else dict.fromkeys(table.columns)
    fault = built.graph_fault
    if fault is None and listing and listing.graph_flags != listing.flags:
        cause = "the tensor lists of one side get the match mode of the first, and only some have DtypeByte"
        fault = GraphFault(cause, "put DtypeByte on all of those lists, if the kernel allows that", 0)
    if fault is None or not fault.certain:
        return []
    own_keys = set() if listing else {lookup_key(table, binary.column) for binary in built.binaries}
    lost = [
        column
        for column in folded
        if lookup_key(table, column) not in own_keys
        and built.routes_serving(column)
        and not built.serving(column, "graph", built.any_format)
    ]
    if not lost:
        return []
    message = f"{_subject(table, lost)} no binary in graph mode: {fault.cause}"
    span = listing.span(fault.at) if listing else query_span(table)
    advice = f"{fault.help}; or undo the fold"
    return [Finding("fold-lost-in-graph", message, span, advice, table.op.name, table.soc, raised=has_kernel)]


def _subject(table: Table, columns: Sequence[Column]) -> str:
    more = f" and {count(len(columns) - 1, 'more column')} find" if columns[1:] else " finds"
    return spell(table.params, columns[0], varying_rows(table.columns), 3) + more


def listing_faults(build: SocBuild, routes: Callable[[], Routes]) -> list[Finding]:
    """All that is wrong with a SoC's build list, whatever the kernel does."""
    return [*_query_faults(build.listing), *list_findings(build.listing, routes)] if build.listing else []


def fold_faults(build: SocBuild, routes: Routes) -> set[str]:
    """The codes that `check` gives to the folds of a list, whatever the kernel does."""
    found = (*_query_faults(build.listing), *lost_in_graphs(build)) if build.listing else ()
    return {finding.code for finding in (*found, *lost_on_route(build, routes))}


def _query_faults(listing: BuildList) -> list[Finding]:
    """Query lists that drop an entry's own column, or claim one that another entry serves."""
    table = listing.table
    if listing.custom_key or listing.mismatch:
        return []
    faults = []
    for at, entry in enumerate(listing.binaries):
        if (
            entry.listed
            and entry.column not in entry.listed
            and "generated" not in listing.routes_serving(entry.column)
        ):
            message = f"{spell(table.params, entry.column)} is compiled, but no dtypeForBinQuery lists it"
            faults.append(("column-without-binary", message, at, "add the entry's own types to its lists"))
    for column, first, second in listing.overlaps:
        message = f"{spell(table.params, column)} is served by both entry {first + 1} and entry {second + 1}"
        faults.append(("column-with-two-binaries", message, second, "take it out of one of them"))
    span = listing.span
    return [Finding(code, message, span(at), advice, table.op.name, table.soc) for code, message, at, advice in faults]


def build_notes(builds: Builds, build: SocBuild) -> list[Finding]:
    """Where this project's build parts from the definition."""
    table, _, listing = build
    notes = []
    if builds.generator.ignores_queries and table.asked:
        source = "its build list" if listing else "a generator that does not read them"
        message = f"the queries have no effect: this project builds from {source}"
        notes.append(Finding("query-ignored", message, query_span(table), "`binopt suggest` shows what would work"))
    if listing and (cause := listing.mismatch):
        message = f"the build list does not fit the definition, so its entries are counted but not judged: {cause}"
        advice = "bring the file in line with the definition"
        notes.append(Finding("build-list-mismatch", message, listing.start, advice, prominent=True))
    return [replace(note, op=table.op.name, soc=table.soc) for note in notes]
