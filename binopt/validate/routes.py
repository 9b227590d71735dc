"""Whether calls still reach a binary: on each of an operator's routes, and through its build list."""

from __future__ import annotations

from dataclasses import replace

from ..base.findings import Finding
from ..base.wording import count
from ..model import spell, varying_rows
from ..toolchain.project import Builds, Routes, SocBuild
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
    serving = [(column, built.routes_serving(column)) for column in dict.fromkeys(table.columns)]
    used = {"launcher": any(binary.listed for binary in built.binaries), "generated": bool(built.flags)}
    for route in filter(used.get, certain):
        if columns := [column for column, found in serving if found and route not in found]:
            more = f" and {count(len(columns) - 1, 'more column')} find" if columns[1:] else " finds"
            lost[route] = spell(table.params, columns[0], varying_rows(table.columns), 3) + more
    span = listing.start if listing else query_span(table)
    advice = "undo the fold, unless the caller converts these types first"
    messages = (f"{_UNREAD[route]}, so {subject} no binary there ({routes.why})" for route, subject in lost.items())
    return [Finding("fold-lost-on-route", message, span, advice, table.op.name, table.soc) for message in messages]


def listing_faults(build: SocBuild) -> list[Finding]:
    """Query lists that drop an entry's own column, or claim one that another entry serves."""
    table, _, listing = build
    if listing is None or listing.custom_key or listing.mismatch:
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
        notes.append(Finding("build-list-mismatch", message, listing.start, advice))
    return [replace(note, op=table.op.name, soc=table.soc) for note in notes]
