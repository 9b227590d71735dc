"""Results as Markdown, for the description of a pull request or a comment on one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..base.findings import Finding
from ..base.paths import where
from ..base.wording import count, printable, series, size
from ..pipeline.results import CheckedTable, Suggestion
from .advice import MECHANISMS
from .costs import Table, amount, cost_table, costs, experimental_sentence, soc_table, total_sentences
from .findings import is_pressing, tally
from .socs import Fault, faults
from .totals import (
    CHANGE_HEADINGS,
    Effect,
    Totals,
    by_default_and_apart,
    by_operator,
    change_rows,
    growth,
    side_effects,
    totals,
)

# GitHub takes 65,536 characters in a comment. Each part is cut to its share of that.
_TABLE_CHARACTERS, _LIST_CHARACTERS, _FIGURES_CHARACTERS = 34_000, 12_000, 2_000
_MOST_COSTS = 10
_LINE_NUMBER = re.compile(r":\d+\b")
_ACTIVE = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


def render_markdown(
    operators: Sequence[object], findings: Sequence[Finding], changes: Sequence[Mapping[str, Any]] | None
) -> str:
    suggestions = [each for each in operators if isinstance(each, Suggestion)]
    tables = [each for each in operators if isinstance(each, CheckedTable)]
    head = _savings(suggestions) if suggestions else _checked(tables, findings, changes)
    return "\n\n".join(filter(None, (*head, *_findings(findings)))) + "\n"


class Section(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def render_sections(title: str, lines: Iterable[str], sections: Sequence[Section], findings: Sequence[Finding]) -> str:
    """A paragraph for each line, then each table that has rows. The tables share the room of one."""
    parts = [f"## {title}", *map(_text, lines)]
    filled = [section for section in sections if section.rows]
    for name, headings, rows in filled:
        head = f"| {' | '.join(headings)} |", "|---" * len(headings) + "|"
        parts += [f"### {name}", _table(*head, rows, _TABLE_CHARACTERS // len(filled))]
    return "\n\n".join((*parts, *_findings(findings))) + "\n"


def _text(text: str) -> str:
    """Users' text stays text: no markup, link, mention or reference to an issue."""
    escaped = _ACTIVE.sub(r"\\\g<0>", printable(text))
    return re.sub(r"@|#(?=\d)|:(?=//)|(?<=www)\.", r"\g<0>&#8203;", escaped)


def _prose(text: str) -> str:
    """binopt's own sentences have commands in backticks."""
    parts = re.split(r"`(binopt [\w .-]+)`", text)
    return "".join(f"`{part}`" if at % 2 else _text(part) for at, part in enumerate(parts))


def _within(lines: Sequence[str], most: int) -> str:
    kept: list[str] = []
    used = 0
    for line in lines:
        if (used := used + len(line) + 1) > most:
            return "\n".join((*kept, "", f"And {len(lines) - len(kept):,} more; `--format json` has all."))
        kept.append(line)
    return "\n".join(kept)


def _table(headings: str, alignment: str, rows: Iterable[Sequence[str]], most: int = _TABLE_CHARACTERS) -> str:
    lines = [f"| {' | '.join(map(_text, row))} |" for row in rows]
    return _within([headings, alignment, *lines], most) if lines else ""


def _figures(table: Table, most: int = _FIGURES_CHARACTERS) -> str:
    alignment = "".join("|--:" if at in table.numbers else "|---" for at in range(len(table.headings)))
    return _table(f"| {' | '.join(table.headings)} |", f"{alignment}|", table.rows, most)


def _savings(suggestions: Sequence[Suggestion]) -> Iterator[str]:
    ordinary, apart = by_default_and_apart(suggestions)
    sums = totals(ordinary)
    groups = [saving for group in by_operator(suggestions) if (saving := [s for s in group if s.saved])]
    if sums.saved:
        less = f", {size(sums.bytes_saved)}" if sums.bytes_saved else ""
        yield f"## Build {sums.saved:,} fewer of {count(sums.now, 'kernel binary')} ({sums.saved / sums.now:.1%}{less})"
    elif groups:
        yield f"## Build {count(totals(apart).saved, 'kernel binary')} fewer in experimental/"
    else:
        yield f"## No saving is proven in {count(sums.now, 'kernel binary')}"
    yield " ".join((*total_sentences(sums), *([experimental_sentence(apart)] if apart else [])))
    if groups:
        files = {best.edits for group in groups for best in group if best.edits}
        yield (
            f"In {count(len(groups), 'operator')}, columns that can run on the same code share one binary. The change "
            f"edits {count(len(files), 'file')}. Every declared call finds a binary as before, by binopt's reading of "
            "CANN's lookup; binopt has run nothing on an NPU."
        )
        headings = ["operator", "SoCs", "instances", "binaries", "edit", "why it is safe"]
        yield _figures(Table(headings, [*map(_row, groups)], range(2, 4)), _TABLE_CHARACTERS)
        if by_soc := _figures(soc_table(ordinary)):
            yield from ("### For each SoC", by_soc)
    if effects := side_effects(suggestions):
        yield "### Side effects"
        yield _within([line for kind, cases in effects.items() for line in _effect(kind, cases)], _LIST_CHARACTERS)
    if left := "\n".join(_not_in_the_change(sums)):
        yield from ("### Not in this change", left)
    if by_cost := _figures(cost_table(costs(ordinary), _MOST_COSTS)):
        yield from ("### Where the instances are", by_cost)


def _not_in_the_change(sums: Totals) -> Iterator[str]:
    if sums.wrappable:
        spared = amount(sums.wrappable, sums.instances_wrappable, sums.seconds_wrappable)
        yield f"- What no edit reaches, `binopt wrap` can leave out of the build: {spared}."
    if left := sums.blocked - sums.wrappable:
        yield f"- {left:,} are safe to fold, but no edit reaches them; `binopt shrink` can, in the built package."
    if sums.unknown:
        yield f"- {sums.unknown:,} belong to kernels that binopt could not follow."


def _row(group: Sequence[Suggestion]) -> list[str]:
    sums = totals(group)
    instances = "not counted"
    if sums.instances_now and not sums.uncounted:
        instances = f"{sums.instances_now:,} → {sums.instances_now - sums.instances_saved:,}"
    edits = dict.fromkeys(MECHANISMS[s.mechanism] for s in group)
    proofs: dict[str, str] = {}
    for proof in (proof for s in group for proof in s.proofs):
        proofs.setdefault(_LINE_NUMBER.sub("", proof), proof)  # each SoC may have its own branch of one file
    socs = ", ".join(filter(None, (s.soc for s in group)))
    binaries = f"{sums.now:,} → {sums.now - sums.saved:,}"
    return [group[0].op, socs, instances, binaries, ", ".join(edits), " ".join(proofs.values())]


def _effect(kind: str, cases: Sequence[Effect]) -> Iterator[str]:
    by_details: dict[str, list[str]] = {}
    for _, op, details, socs in cases:
        by_details.setdefault(details, []).append(f"{op} ({', '.join(socs)})" if socs else op)
    yield f"- {_prose(kind)}:"
    for details, ops in by_details.items():
        yield f"  - {_text(series(ops, 40))}" + (f": {_prose(details)}" if details else "")


def _checked(
    tables: Sequence[CheckedTable], findings: Sequence[Finding], changes: Sequence[Mapping[str, Any]] | None
) -> Iterator[str]:
    yield f"## binopt: {tally(findings)[0].rstrip('.')}"
    if tables:
        operators = count(len({(table.path, table.op) for table in tables}), "operator")
        yield f"Checked {operators}, {count(sum(table.built for table in tables), 'binary')}."
    if changes is not None:
        yield f"**{growth(changes)}**"
        yield _figures(Table([*CHANGE_HEADINGS], change_rows(changes), range(2, 6)), _TABLE_CHARACTERS)


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    found = faults(findings)
    if pressing := [fault for fault in found if is_pressing(fault.first)]:
        yield "### Findings"
        yield _within([*map(_item, pressing)], _LIST_CHARACTERS)
    if notes := Counter(fault.first.code for fault in found if not is_pressing(fault.first)):
        yield f"Notes: {', '.join(f'{number} `{code}`' for code, number in notes.most_common())}."


def _item(fault: Fault) -> str:
    finding = fault.first
    place = ", ".join(filter(None, (fault.about, finding.span and where(finding.span))))
    lines = [
        f"- **{finding.severity} `{finding.code}`**{f' ({_text(place)})' if place else ''}: {_prose(finding.message)}"
    ]
    lines += [f"  - {_text(where(label.span))}: {_text(label.text)}" for label in fault.labels[:3]]
    if finding.help:
        lines.append(f"  - Help: {_prose(finding.help)}")
    return "\n".join(lines)
