"""The page of `check`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...base.bitset import positions
from ...base.wording import count
from ...pipeline.results import CheckedTable, ListedBuild
from ..grid import grid
from ..socs import across_socs
from .markup import Html, join
from .outline import Badge, Flow, PageItem, Report, Stage, Tile, Tone, basis_tone, draws_all, soc_names
from .section import Fact, basis_fact, file_list, section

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


def _entry(group: Sequence[CheckedTable], always_draw: bool) -> PageItem:
    built, proven, unproven = _built(group), _saved(group, "good"), _saved(group, "doubt")
    bases = dict.fromkeys(table.basis for table in group if table.basis)
    return PageItem(
        name=group[0].op,
        path=group[0].path,
        socs=soc_names(table.soc for table in group),
        figure=count(built, "binary"),
        bar={"plain": built, "good": proven, "doubt": unproven},
        gain=f"{built:,} built" + (f", {proven + unproven:,} saved" if proven or unproven else ""),
        badges=[Badge(basis, basis_tone(basis), "With folds") for basis in bases],
        body=join(_sections(group, always_draw)),
    )


def _sections(group: Sequence[CheckedTable], always_draw: bool) -> Iterator[Html]:
    """Equal SoCs share a section, even if each has a build list of its own."""
    lists = {table.soc: table.build_list for table in group}
    for table, socs in across_socs([replace(t, build_list=t.build_list and ListedBuild("", t.built)) for t in group]):
        verdict = f"{count(len(table.columns), 'column')}, {count(table.binaries, 'binary')}"
        if table.binaries != table.binaries_before:
            verdict += f" ({table.binaries_before:,} without the queries)"
        flow = Flow(grid(table.params, table.columns), [Stage("now", table.binaries, table.served_by)], table.evidence)
        facts = _facts(table, [listed.path for soc in (table.soc, *socs) if (listed := lists[soc])])
        yield section(socs, verdict, flow, facts, {}, always_draw=always_draw)


def _facts(table: CheckedTable, lists: Sequence[str]) -> Iterator[Fact]:
    if table.basis:
        yield basis_fact(table.basis, table.evidence)
    built = count(table.built, "binary")
    if lists:
        yield "Build", [f"The table here is the definition's. A build list decides, with {built}:", file_list(lists)]
    elif table.built != table.binaries:
        yield "Build", f"This library's build does not read the queries, and makes {built}."
