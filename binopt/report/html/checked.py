"""The page of `check`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...bitset import positions
from ...paths import shown
from ...results import CheckedTable
from ...wording import count
from ..grid import grid
from ..socs import across_socs
from .markup import Html, join, tag
from .outline import Badge, Entry, Flow, Report, Stage, Tile, Tone, basis_tone, draws_all, soc_names
from .section import Fact, basis_fact, section

_LEGEND: dict[Tone, str] = {"plain": "built", "good": "saved by queries", "doubt": "saved by unproven queries"}


def check_report(tables: Sequence[CheckedTable]) -> Report:
    groups = [[tables[at] for at in group] for group in positions((t.path, t.op) for t in tables).values()]
    groups.sort(key=lambda group: -_built(group))
    tiles = [
        Tile(f"{_built(tables):,}", "binaries built", f"for {count(sum(len(t.columns) for t in tables), 'column')}"),
        Tile(f"{_saved(tables, 'good'):,}", "saved by queries", "that are in the definitions now", "good"),
    ]
    if unproven := _saved(tables, "doubt"):
        tiles.append(Tile(f"{unproven:,}", "unproven", "saved by queries with no evidence at hand", "doubt"))
    headline = f"{count(len(groups), 'operator')}, {count(_built(tables), 'binary')}"
    entries = [_entry(group, draws_all(len(groups))) for group in groups]
    return Report(headline, tiles, "Binaries by operator", _LEGEND, entries)


def _built(tables: Sequence[CheckedTable]) -> int:
    return sum(table.built for table in tables)


def _saved(tables: Sequence[CheckedTable], tone: Tone) -> int:
    """A query saves nothing where a build list decides."""
    return sum(max(0, t.binaries_before - t.built) for t in tables if not t.build_list and basis_tone(t.basis) == tone)


def _entry(group: Sequence[CheckedTable], always_draw: bool) -> Entry:
    built, proven, unproven = _built(group), _saved(group, "good"), _saved(group, "doubt")
    bases = dict.fromkeys(table.basis for table in group if table.basis)
    return Entry(
        name=group[0].op,
        path=group[0].path,
        socs=soc_names(table.soc for table in group),
        figure=count(built, "binary"),
        bar={"plain": built, "good": proven, "doubt": unproven},
        gain=f"{built:,} built" + (f", {proven + unproven:,} saved" if proven or unproven else ""),
        badges=[Badge(basis, basis_tone(basis), "With folds") for basis in bases],
        body=join(_section(table, socs, always_draw) for table, socs in across_socs(group)),
    )


def _section(table: CheckedTable, socs: Sequence[str], always_draw: bool) -> Html:
    verdict = f"{count(len(table.columns), 'column')}, {count(table.binaries, 'binary')}"
    if table.binaries != table.binaries_before:
        verdict += f" ({table.binaries_before:,} without the queries)"
    flow = Flow(grid(table.params, table.columns), [Stage("now", table.binaries, table.served_by)], table.evidence)
    return section(socs, verdict, flow, _facts(table), {}, always_draw=always_draw)


def _facts(table: CheckedTable) -> Iterator[Fact]:
    if table.basis:
        yield basis_fact(table.basis, table.evidence)
    built = count(table.built, "binary")
    if table.build_list:
        path = tag("code", "", shown(table.build_list.path))
        yield "Build", [path, f" decides the build, with {built}. The table here is the definition's."]
    elif table.built != table.binaries:
        yield "Build", f"This library's build does not read the queries, and makes {built}."
