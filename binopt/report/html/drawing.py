"""Columns flowing into binaries, as SVG. The columns of one binary stand together, so no lines cross."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ...base.bitset import positions
from ...base.wording import count
from ...model import ServedBy
from .markup import Html, tag
from .outline import Flow, Tone

_MOST_ROWS = 32
_MOST_IN_GROUP = 6  # rows for one binary, in a table that does not fit
_MOST_CHARACTERS = 56  # of the types on one row
_LONGEST_CELL = 36

# In pixels. A character is as wide as in the widest of the usual monospace fonts, at the size in page.css.
_CHARACTER, _ROW, _GAP, _HEAD = 7.3, 24, 8, 34
_BOX_WIDTH, _BOX_HEIGHT, _LINK = 84, 18, 64


class _Box(NamedTuple):
    text: str
    css: str


class _Row(NamedTuple):
    column: int | None  # None stands for `hidden` columns
    hidden: int
    boxes: tuple[_Box, ...]  # per stage; neighbours in a group share an equal box
    tones: tuple[Tone, ...]  # of the line into each box


def drawing(flow: Flow) -> Html:
    groups = _groups(flow)
    starts, labels_end = _label_places(flow)
    if any(row.hidden for group in groups for row in group):
        labels_end = max(labels_end, 190)
    lefts = [labels_end + _LINK + stage * (_BOX_WIDTH + _LINK) for stage in range(len(flow.stages))]
    paths: dict[Tone, list[str]] = defaultdict(list)
    shapes = [_headings(flow, starts, lefts)]
    top = _HEAD
    for group in groups:
        ys = [top + _ROW // 2 + at * _ROW for at in range(len(group))]
        shapes.append(tag("rect", "band", x=0, y=top, width=labels_end, height=len(group) * _ROW, rx=4))
        shapes += (_label(flow, row, y, starts) for row, y in zip(group, ys))
        for stage, left in enumerate(lefts):
            centres = []
            for box, run in groupby(zip(group, ys), key=lambda pair: pair[0].boxes[stage]):
                sources = [(row.tones[stage], y) for row, y in run]
                centre = (sources[0][1] + sources[-1][1]) // 2
                centres += [centre] * len(sources)
                shapes.append(_box(box, left, centre))
                for tone, y in dict.fromkeys(sources):
                    paths[tone].append(_curve(left - _LINK, y, centre - y))
            ys = centres
        top += len(group) * _ROW + _GAP
    width = lefts[-1] + _BOX_WIDTH + 8
    stages = "; ".join(f"{stage.title}: {stage.binaries:,}" for stage in flow.stages)
    return tag(
        "svg",
        "flow",
        (tag("path", tone, d="".join(curves)) for tone, curves in paths.items()),
        shapes,
        width=width,
        height=top,
        viewBox=f"0 0 {width} {top}",
        role="img",
        aria_label=f"{count(len(flow.final), 'column')} and their binaries. {stages}",
    )


def _groups(flow: Flow) -> list[list[_Row]]:
    """The rows of each binary, those that matter most first. What does not fit is summed up in a row of its own."""
    first, kept = flow.stages[0].served_by, set(flow.final)

    def rank(columns: list[int]) -> tuple[bool, bool, bool]:
        is_served = isinstance(flow.final[columns[0]], int)
        return is_served, all(first[c] == flow.final[c] for c in columns), len(columns) == 1

    def order(column: int) -> tuple[bool, int, bool]:
        now, binary = first[column], flow.final[column]
        return now != binary, now if isinstance(now, int) else -1, column != now

    families = sorted(positions(flow.final).values(), key=rank)
    fits = len(flow.final) <= _MOST_ROWS
    most = _MOST_ROWS if fits else max(_MOST_IN_GROUP, _MOST_ROWS // len(families))
    groups: list[list[_Row]] = []
    for at, family in enumerate(families):
        if sum(map(len, groups)) + min(len(family), most) > _MOST_ROWS:
            rest = [column for other in families[at:] for column in other]
            return [*groups, [_summary(flow, rest, ())]]
        columns = sorted(family, key=order)
        named = columns if len(columns) <= most else columns[: most - 1]
        rows = [_row(flow, column, kept, len(family)) for column in named]
        if len(named) < len(columns):
            rows.append(_summary(flow, columns[len(named) :], rows[0].boxes[-1:]))
        groups.append(rows)
    return groups


def _row(flow: Flow, column: int, kept: set[ServedBy], family: int) -> _Row:
    boxes = []
    for stage in flow.stages:
        binary = stage.served_by[column]
        if not isinstance(binary, int):
            boxes.append(_Box("several" if binary else "no binary", "bad"))
        elif stage is flow.stages[-1]:
            boxes.append(_Box(f"#{binary + 1}", "shared" if family > 1 else ""))
        else:
            boxes.append(_Box(f"#{binary + 1}", "" if binary in kept else "gone"))
    return _Row(column, 0, tuple(boxes), tuple(flow.tone(column, at) for at in range(len(boxes))))


def _summary(flow: Flow, columns: Sequence[int], last: tuple[_Box, ...]) -> _Row:
    """One row for many columns. `last` is the box in which they all end, if there is one."""
    boxes, tones = [], []
    by_weight: tuple[Tone, ...] = ("bad", "doubt", "good", "plain")
    for at, stage in enumerate(flow.stages):
        binaries = {binary for column in columns if isinstance(binary := stage.served_by[column], int)}
        boxes.append(_Box(f"… {len(binaries):,}", "more"))
        tones.append(min((flow.tone(column, at) for column in columns), key=by_weight.index))
    return _Row(None, len(columns), (*boxes[: len(boxes) - len(last)], *last), tuple(tones))


def _label_places(flow: Flow) -> tuple[dict[int, int], int]:
    """Where each heading that fits starts, and where the labels end. Those that a fold crosses come first."""
    grid, columns = flow.grid, range(len(flow.final))
    headings = range(len(grid.headings))
    widths, room = {}, _MOST_CHARACTERS
    for heading in sorted(headings, key=lambda at: not any(flow.differs(column, at) for column in columns)):
        cell = max(len(cells[heading]) for cells in grid.cells)
        width = min(max(cell, min(len(grid.headings[heading]), 16)), _LONGEST_CELL)
        if width <= room:
            widths[heading], room = width, room - width - 2
    starts, x = {}, 10 + (len(str(len(columns))) + 2) * _CHARACTER
    for heading in sorted(widths):
        starts[heading] = round(x)
        x += (widths[heading] + 2) * _CHARACTER
    return starts, round(x)


def _headings(flow: Flow, starts: dict[int, int], lefts: Sequence[int]) -> Html:
    def texts() -> Iterator[Html]:
        ends = [*list(starts.values())[1:], lefts[0] - _LINK]
        for (heading, x), end in zip(starts.items(), ends):
            name = flow.grid.headings[heading]
            short = _cut(name, round((end - x) / _CHARACTER) - 2)
            yield tag("text", "", short, tag("title", "", name) if short != name else None, x=x, y=26)
        if missing := [name for at, name in enumerate(flow.grid.headings) if at not in starts]:
            tip = tag("title", "", f"Only in the table: {'; '.join(missing)}")
            yield tag("text", "", f"+{len(missing)}", tip, x=ends[-1], y=26)
        for stage, left in zip(flow.stages, lefts):
            yield tag("text", "mid", stage.title, x=left + _BOX_WIDTH // 2, y=11)
            yield tag("text", "mid sum", count(stage.binaries, "binary"), x=left + _BOX_WIDTH // 2, y=26)

    return tag("g", "head", texts())


def _label(flow: Flow, row: _Row, y: int, starts: dict[int, int]) -> Html:
    if row.column is None:
        return tag("text", "dim", f"… {count(row.hidden, 'more column')}", x=10, y=y + 4)
    cells = (
        tag(
            "tspan",
            flow.tone(row.column) if flow.differs(row.column, heading) else "",
            _cut(flow.grid.cells[row.column][heading], _LONGEST_CELL),
            x=x,
        )
        for heading, x in starts.items()
    )
    return tag("text", "", tag("tspan", "dim", str(row.column + 1)), cells, x=10, y=y + 4)


def _box(box: _Box, left: int, centre: int) -> Html:
    return tag(
        "g",
        f"box {box.css}".strip(),
        tag("rect", x=left, y=centre - _BOX_HEIGHT // 2, width=_BOX_WIDTH, height=_BOX_HEIGHT, rx=4),
        tag("text", "", box.text, x=left + _BOX_WIDTH // 2, y=centre + 4),
    )


def _curve(x: int, y: int, rise: int) -> str:
    return f"M{x} {y}c{_LINK // 2} 0 {_LINK // 2} {rise} {_LINK} {rise}" if rise else f"M{x} {y}h{_LINK}"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
