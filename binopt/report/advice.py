"""The text output of `suggest` and `explain`."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ..base.bitset import positions
from ..base.findings import Finding
from ..base.paths import shown, where
from ..base.wording import count, series, size
from ..pipeline.results import Suggestion
from ..read.files.layout import HOST
from .costs import (
    Table,
    amount,
    cost_table,
    costs,
    experimental_sentence,
    figure,
    minutes,
    soc_table,
    table_sentences,
    total_sentences,
)
from .findings import print_brief_findings, print_findings
from .socs import across_socs, subject
from .terminal import Piece, Terminal
from .text import MOST_COLUMNS, binary_cell, is_few, print_columns
from .totals import by_default_and_apart, by_operator, instances_matter, side_effects, totals

_MOST_RANKED = 15
_MOST_FILES = 12
_CAUSE = re.compile(r", but |proves nothing: ")
_LONG_CAUSE = 40  # characters
_OVERRIDE = "share-overrides-kernel"
MECHANISMS = {"query": "query", "dtype_byte": "DtypeByte", "delete_duplicate": "duplicates", "none": ""}


def print_suggest(
    out: Terminal, suggestions: Sequence[Suggestion], findings: Sequence[Finding], verbose: bool, editing: bool
) -> None:
    if not is_few(suggestions):
        print_brief_findings(out, findings, verbose)
        _print_ranking(out, suggestions, None if verbose else _MOST_RANKED)
        _print_totals(out, suggestions)
    else:
        for group in positions((s.path, s.op) for s in suggestions).values():
            own = [suggestions[at] for at in group]
            _print_operator(out, own, [f for f in findings if f.code == _OVERRIDE and f.op == own[0].op], editing)
        print_findings(out, [finding for finding in findings if finding.code != _OVERRIDE])
    for number, step in enumerate(_next_steps(suggestions, editing)):
        out.line(("      " if number else "Next: ", "bold"), step)


def _next_steps(suggestions: Sequence[Suggestion], editing: bool) -> Iterator[str]:
    if not editing and (files := list(dict.fromkeys(s.edits for s in suggestions if s.edits))):
        target = shown(files[0]) if len(files) == 1 else count(len(files), "file")
        yield f"--diff shows the change to {target}, and --write makes it."
    if any(s.saved and "source" in s.evidence for s in suggestions):
        yield "With CANN at hand, `binopt build --prove` has the compiler confirm each proof from source."
    if is_few(suggestions):  # their findings have the other steps
        return
    if any(s._might_compile for s in suggestions):
        yield "--compile can prove more, for the kernels that use a type and yet only move their data."
    sums = totals(by_default_and_apart(suggestions)[0])
    if sums.wrappable:
        spared = amount(sums.wrappable, sums.instances_wrappable, sums.seconds_wrappable)
        yield f"`binopt wrap -- BUILD_COMMAND` needs no edit. Of what is blocked, it spares the compiler {spared}."
    if left := sums.blocked - sums.wrappable:
        other = "the other" if sums.wrappable else "the"
        yield f"`binopt shrink` on the built package needs no edit, so it can reach {other} {left:,} blocked."
    if sums.instances_now is None and instances_matter(suggestions):
        yield "--verbose counts the instances of every operator, and says where most of them come from."


def print_explain(out: Terminal, suggestions: Sequence[Suggestion], findings: Sequence[Finding]) -> None:
    for best, socs in across_socs(suggestions):
        _print_headline(out, best, socs)
        extra = _mapping_cells(best)
        cells, footnotes = _with_footnotes(best.why_kept)
        extra["why"] = [why or (f"evidence: {basis}" if basis else "") for why, basis in zip(cells, best.evidence)]
        print_columns(out, best, extra, None)
        for footnote in footnotes:
            out.prose(footnote)
        _print_reasons(out, best, quote=True)
        files = [*map(shown, best.read[:_MOST_FILES])]
        if len(best.read) > len(files):
            files.append(f"and {len(best.read) - len(files)} more; --format json lists all")
        for heading, items in (("The proof read:", files), ("It is taken on trust that:", best.trusted)):
            for line in (heading, *(f"  {item}" for item in items)) if items else ():
                out.line((line, "dim"))
        out.line()
    print_findings(out, findings)


def _with_footnotes(reasons: Sequence[str | None]) -> tuple[list[str], list[str]]:
    """A long cause that several columns have is said once, below the table."""
    parts = [_CAUSE.split(reason or "", maxsplit=1) for reason in reasons]
    uses = Counter(cause for _, *causes in parts for cause in causes)
    numbers = {cause: n for n, cause in enumerate((c for c in uses if uses[c] > 1 and len(c) > _LONG_CAUSE), 1)}
    cells = [
        f"{reason.removesuffix(part[-1])}see [{numbers[part[-1]]}]" if reason and part[-1] in numbers else reason or ""
        for reason, part in zip(reasons, parts)
    ]
    return cells, [f"[{number}] {cause}." for cause, number in numbers.items()]


def _print_operator(
    out: Terminal, suggestions: Sequence[Suggestion], overrides: Sequence[Finding], editing: bool
) -> None:
    for best, socs in across_socs(suggestions):
        _print_headline(out, best, socs)
        if best.saved:
            print_columns(out, best, _mapping_cells(best), MOST_COLUMNS)
        _print_reasons(out, best, quote=False)
        out.line()
    print_findings(out, overrides)
    written = editing and any(s.edits and not s.edits.lower().endswith(".json") for s in suggestions)
    codes = (s.code for s in suggestions if s.code and (s.saved or s.by_hand))
    for code in () if written else dict.fromkeys(codes):
        for line in code.splitlines():
            out.line(line)
        out.line()


def _print_headline(out: Terminal, best: Suggestion, socs: Sequence[str]) -> None:
    if best.saved:
        change: Piece = (f"{best.binaries_now:,} -> {count(best.binaries_after, 'binary')}", "green")
        details = [f"evidence: {best.basis}"]
    else:
        verdict = "nothing to save"
        if best.blocked:
            verdict = f"of which {best.blocked} could go but are blocked"
        elif best.unknown:
            verdict = "no saving is proven"
        elif best.remedies:
            verdict = f"none to save, but {count(best.remedies[0].instances, 'instance')} could go"
        change, details = f"{count(best.binaries_now, 'binary')}, {verdict}", []
    if best.status == "feasible":
        details.append(f"not proven the fewest: at least {best.lower_bound} are needed")
    elif best.saved:
        details.insert(0, "the fewest possible")
    if best.bytes_saved:
        details.append(f"{size(best.bytes_saved)} less")
    out.line((subject(best.op, socs), "bold"), ": ", change, f" ({'; '.join(details)})" if details else "")
    for sentence in table_sentences(best):
        out.line(sentence)


def _mapping_cells(best: Suggestion) -> dict[str, list[Piece]]:
    cells = {"binary now": [binary_cell(*pair) for pair in enumerate(best.served_now)]}
    if best.saved:
        cells["after"] = [binary_cell(*pair) for pair in enumerate(best.served_by)]
    return cells


def _print_reasons(out: Terminal, best: Suggestion, quote: bool) -> None:
    for reason in best.reasons:
        sentence, _, command = reason.partition(": `binopt ")
        if command.endswith("`"):  # on a line of its own, so that it can be copied
            out.prose(f"{sentence}:")
            out.line((f"    binopt {command[:-1]}", "bold"))
        else:
            out.prose(reason)
    for sentence in best.side_effects if best.saved else ():
        out.prose(sentence)
    for obstacle in best.obstacles:
        out.line(f"Kept apart by {obstacle.tensor}: the kernel {obstacle.how} at {where(obstacle.span)}")
        if quote and obstacle.text:
            out.line(("    " + " ".join(obstacle.text.split()), "dim"))


def _print_ranking(out: Terminal, suggestions: Sequence[Suggestion], most: int | None) -> None:
    """A line for each operator, over all of its SoCs."""
    gaining = [group for group in by_operator(suggestions) if any(s.saved or s.blocked for s in group)]
    if not gaining:
        return
    sums, savings = [totals(group) for group in gaining[:most]], [[s for s in g if s.saved] for g in gaining[:most]]
    numbers = {}
    if instances_matter(suggestions):
        numbers["instances saved"] = [figure(each.instances_saved) for each in sums]
        numbers["instances blocked"] = [figure(each.instances_blocked) for each in sums]
    if any(each.seconds_saved for each in sums):
        numbers["minutes saved"] = [minutes(each.seconds_saved) for each in sums]
    numbers["binaries"] = [figure(each.now) for each in sums]
    numbers["saved"] = [figure(each.saved) for each in sums]
    numbers["blocked"] = [figure(each.blocked) for each in sums]
    if any(s.bytes_saved is not None for s in suggestions):
        numbers["bytes"] = [size(each.bytes_saved) if each.bytes_saved else "" for each in sums]
    columns = {
        "operator": [group[0].op for group in gaining[:most]],
        **numbers,
        "evidence": [", ".join(dict.fromkeys(str(s.basis) for s in saving)) for saving in savings],
        "edit": [", ".join(dict.fromkeys(MECHANISMS[s.mechanism] for s in saving)) for saving in savings],
        "in": [_folder(group[0].path or "") for group in gaining[:most]],
    }
    out.line()
    _print_table(out, Table(list(columns), [list(row) for row in zip(*columns.values())], range(1, len(numbers) + 1)))
    if len(sums) < len(gaining):
        out.line((f"... and {count(len(gaining) - len(sums), 'more operator')}; --verbose lists all", "dim"))
    out.line()


def _folder(path: str) -> str:
    return os.path.dirname(path).removesuffix(HOST).rstrip("/\\") or path


def _print_table(out: Terminal, table: Table) -> None:
    """On a narrow screen, a whole column of words goes before a name is broken."""
    headings = [
        heading.replace(" ", "\n") if at in table.numbers else heading for at, heading in enumerate(table.headings)
    ]
    widths = [max(map(len, (*heading.split("\n"), *cells))) for heading, *cells in zip(headings, *table.rows)]
    while len(headings) > table.numbers.stop and sum(widths[: len(headings)]) + 2 * len(headings) > out.console.width:
        headings.pop()
    styles = ["green" if heading.endswith("saved") else "dim" if heading == "in" else "" for heading in headings]
    out.table(headings, [list(zip(row, styles)) for row in table.rows], right=table.numbers)


def _print_totals(out: Terminal, suggestions: Sequence[Suggestion]) -> None:
    ordinary, apart = by_default_and_apart(suggestions)
    for table in (cost_table(costs(ordinary), _MOST_RANKED), soc_table(ordinary)):
        if table.rows:
            _print_table(out, table)
            out.line()
    sums = totals(ordinary)
    saved = f"{sums.saved:,} saved"
    if sums.saved:
        less = f", {size(sums.bytes_saved)}" if sums.bytes_saved else ""
        saved += f" ({sums.saved / sums.now:.1%}{less})"
    figures = series((saved, f"{sums.blocked:,} blocked", f"{sums.unknown:,} unknown"))
    out.line((f"{count(len(by_operator(ordinary)), 'operator')}, {count(sums.now, 'binary')}: {figures}.", "bold"))
    for sentence in total_sentences(sums):
        out.prose(sentence)
    if apart:
        out.prose(experimental_sentence(apart))
    for kind, cases in side_effects(suggestions).items():
        details = {case.details for case in cases}
        ending = f": {details.pop()}" if len(details) == 1 and all(details) else "."
        out.prose(f"Side effect in {count(len({case[:2] for case in cases}), 'operator')}. {kind}{ending}")
    out.line(("--format markdown gives each proof and side effect; `binopt explain PATH`, each column.", "dim"))
