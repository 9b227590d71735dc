"""Whether calls still reach a binary: on each of an operator's routes, and through its build list."""

from __future__ import annotations

from .builds import Build
from .describe import spell, varying_rows
from .findings import Finding
from .read.routes import Routes
from .validate import query_span
from .wording import count

_UNREAD = {
    "launcher": "a launcher does not read queries",
    "generated": "the generated aclnn call does not read DtypeByte",
}


def lost_on_route(build: Build, routes: Routes) -> list[Finding]:
    """For a table whose queries fold, or a list that uses a mechanism. A route counts if seen, or the only one."""
    table, _, listing = build
    certain = [route for route in routes.names if route in routes.seen or len(routes.names) == 1]
    if listing is None:
        lost = {"launcher": "the folded types find"} if "launcher" in certain else {}
    elif listing.build_list.custom_key or listing.build_list.mismatch:
        lost = {}
    else:
        serving = [(column, listing.routes_serving(column)) for column in dict.fromkeys(table.columns)]
        used = {"launcher": any(entry.listed for entry in listing.entries), "generated": bool(listing.flags)}
        lost = {}
        for route in filter(used.get, certain):
            if columns := [column for column, found in serving if found and route not in found]:
                more = f" and {count(len(columns) - 1, 'more column')} find" if columns[1:] else " finds"
                lost[route] = spell(table.params, columns[0], varying_rows(table.columns), 3) + more
    span = listing.build_list.root.span if listing else query_span(table)
    advice = "undo the fold, unless the caller converts these types first"
    messages = (f"{_UNREAD[route]}, so {subject} no binary there ({routes.why})" for route, subject in lost.items())
    return [Finding("fold-lost-on-route", message, span, advice, table.op.name, table.soc) for message in messages]


def listing_faults(build: Build) -> list[Finding]:
    """Query lists that drop an entry's own column, or claim one that another entry serves."""
    table, _, listing = build
    if listing is None or listing.build_list.custom_key or listing.build_list.mismatch:
        return []
    faults = []
    for at, entry in enumerate(listing.entries):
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
    span = listing.build_list.span
    return [Finding(code, message, span(at), advice, table.op.name, table.soc) for code, message, at, advice in faults]
