"""The page of `suggest` and `explain`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...base.bitset import positions
from ...base.paths import where
from ...base.wording import count, size
from ...model import Mechanism
from ...pipeline.results import Obstacle, Suggestion, worth
from ..costs import Table, amount, costs, experimental_sentence, minutes, remedies, soc_table, table_sentences
from ..grid import grid
from ..socs import across_socs, subject
from ..totals import Totals, by_default_and_apart, instances_matter, rank, totals
from .chart import Bar, anchor, bars
from .markup import Html, join, lines, prose, tag
from .outline import Badge, Flow, PageItem, Report, Stage, Tile, Tone, basis_tone, change, draws_all, soc_names
from .section import Fact, basis_fact, file_list, scrolling, section

_LEGEND: dict[Tone, str] = {"good": "saved", "held": "blocked", "plain": "stay"}
_COST_LEGEND: dict[Tone, str] = {"held": "the best remedy saves", "plain": "stay"}
_MOST_COSTS = 15
_MECHANISMS: dict[Mechanism, str] = {
    "query": "A query sends the folded columns to the binaries that stay",
    "dtype_byte": "DtypeByte matches the folded columns by the width of their types",
    "delete_duplicate": "Entries with another entry's lookup key are deleted",
}


def advice_report(suggestions: Sequence[Suggestion]) -> Report:
    groups = [[suggestions[at] for at in group] for group in positions((s.path, s.op) for s in suggestions).values()]
    groups.sort(key=rank, reverse=True)
    in_instances = instances_matter(suggestions)
    entries = [_entry(group, in_instances, draws_all(len(groups))) for group in groups]
    ordinary, apart = by_default_and_apart(suggestions)
    total = totals(ordinary)
    return Report(
        _headline(total),
        list(_tiles(total, len({(s.path, s.op) for s in ordinary}))),
        f"Savings, in {'kernel instances' if in_instances else 'binaries'}",
        _LEGEND,
        entries,
        remark=experimental_sentence(apart) if apart else None,
        breakdown=join(_cost_chart(ordinary, groups), _by_soc(soc_table(ordinary))),
    )


def _cost_chart(suggestions: Sequence[Suggestion], groups: Sequence[Sequence[Suggestion]]) -> Html | None:
    places = {(group[0].path, group[0].op): at for at, group in enumerate(groups)}
    ranked, rows = costs(suggestions), []
    for best, instances, avoidable in ranked[:_MOST_COSTS]:
        name = subject(best.op, soc_names([best.soc]))
        link = tag("a", "", name, href=f"#{anchor(places[best.path, best.op])}", title=name)
        words = ": ".join((f"{instances:,}", *remedies(best)[:1]))
        rows.append(Bar(link, {"held": min(avoidable, instances), "plain": instances - avoidable}, words))
    share = sum(cost.instances for cost in ranked[:_MOST_COSTS]) / max(sum(cost.instances for cost in ranked), 1)
    footnote = f"These hold {share:.0%} of all instances." if ranked[_MOST_COSTS:] else None
    return bars("Where the instances are", _COST_LEGEND, rows, footnote)


def _by_soc(table: Table) -> Html | None:
    if not table.rows:
        return None
    head = tag("thead", "", tag("tr", "", (tag("th", "", heading) for heading in table.headings)))
    rows = (tag("tr", "", tag("th", "", soc), (tag("td", "", cell) for cell in cells)) for soc, *cells in table.rows)
    figures = scrolling("For each SoC", tag("table", "", head, tag("tbody", "", rows)))
    return tag("section", "card chart", tag("header", "", tag("h2", "", "For each SoC")), figures)


def _headline(total: Totals) -> str:
    if total.saved:
        return f"{total.saved:,} of {count(total.now, 'binary')} can go"
    return "No saving is proven" if total.unknown or total.blocked else "Nothing to save"


def _tiles(total: Totals, operators: int) -> Iterator[Tile]:
    yield Tile(f"{total.now:,}", "binaries now", f"in {count(operators, 'operator')}")
    yield Tile(f"{total.saved:,}", "saved", f"{total.saved / max(total.now, 1):.1%}, proven or declared", "good")
    if total.bytes_saved is not None:
        yield Tile(size(total.bytes_saved), "less", "measured on the built objects", "good")
    if total.instances_now and total.instances_now != total.now - total.uncounted:
        note = f"of {total.instances_now:,}; each is a run of the compiler"
        yield Tile(f"{total.instances_saved:,}", "instances saved", note, "good")
    if total.seconds_now:
        note = f"an estimate, of {minutes(total.seconds_now)} by the timings"
        yield Tile(minutes(total.seconds_saved) or "0", "minutes saved", note, "good")
    note = "safe, but no edit reaches them"
    if total.wrappable:
        note = f"binopt wrap spares {amount(total.wrappable, total.instances_wrappable, total.seconds_wrappable)}"
    yield Tile(f"{total.blocked:,}", "blocked", note, "held")
    yield Tile(f"{total.unknown:,}", "unknown", "no proof either way")


def _entry(group: Sequence[Suggestion], in_instances: bool, always_draw: bool) -> PageItem:
    sums = totals(group)
    whole, saved, blocked = sums.now, sums.saved, sums.blocked
    if in_instances:
        saved, _, blocked, _ = worth(group)
        whole = sum(s.instances_now or s.binaries_now for s in group)
    gains = {"saved": saved, "blocked": blocked}
    bases = dict.fromkeys(basis for s in group if s.saved for basis in s.evidence if basis)
    badges = [Badge(basis, "good", "With a saving") for basis in bases if basis_tone(basis) == "good"]
    if any(s.basis == "unproven" for s in group):
        badges.append(Badge("unproven fold", "doubt", "Unproven"))
    if sums.blocked:
        badges.append(Badge(f"{sums.blocked:,} blocked", "held", "Blocked"))
    if sums.unknown:
        badges.append(Badge("unknown", "plain", "Unknown"))
    return PageItem(
        name=group[0].op,
        path=group[0].path,
        socs=soc_names(s.soc for s in group),
        figure=change(sums.now, sums.now - sums.saved),
        bar={"good": saved, "held": blocked, "plain": whole - saved - blocked},
        gain=", ".join(f"{number:,} {word}" for word, number in gains.items() if number),
        badges=badges,
        body=join(
            _sections(group, always_draw),
            map(_code, dict.fromkeys(s.code for s in group if s.code and (s.saved or s.by_hand))),
        ),
    )


def _sections(group: Sequence[Suggestion], always_draw: bool) -> Iterator[Html]:
    """SoCs that get the same change share a section, even if each gets it in a file of its own."""
    edits = {s.soc: s.edits for s in group}
    for best, socs in across_socs([replace(s, edits=s.edits and "a file", queries=()) for s in group]):
        stages = [Stage("now", best.binaries_now, best.served_now)]
        if best.served_by != best.served_now:
            stages.append(Stage("after", best.binaries_after, best.served_by))
        flow = Flow(grid(best.params, best.columns), stages, best.evidence)
        facts = _facts(best, [path for soc in (best.soc, *socs) if (path := edits[soc])])
        extra = {"why it stays": [why or "" for why in best.why_kept]}
        yield section(socs, _verdict(best), flow, facts, extra, always_draw=always_draw, unfold=any(best.why_kept))


def _verdict(best: Suggestion) -> str:
    parts = [change(best.binaries_now, best.binaries_after)]
    if best.blocked:
        parts.append(f"{best.blocked:,} blocked")
    if best.status == "feasible":
        parts.append(f"not proven the fewest: at least {best.lower_bound:,} are needed")
    elif len(parts) == 1:
        parts.append("the fewest possible" if best.saved else "no saving proven" if best.unknown else "nothing to save")
    if best.bytes_saved:
        parts.append(f"{size(best.bytes_saved)} less")
    return ", ".join(parts)


def _facts(best: Suggestion, edits: Sequence[str]) -> Iterator[Fact]:
    if best.basis:
        yield basis_fact(best.basis, best.evidence)
    cost = list(table_sentences(best))
    if best.remedies and instances_matter([best]):
        cost.append(f"Of the instances, {'; '.join(remedies(best))}.")
    if cost:
        yield "Cost", [tag("p", "", sentence.replace("->", "→")) for sentence in cost]
    if best.reasons:
        yield "Reasons", [tag("p", "", prose(text)) for text in best.reasons]
    if best.side_effects and best.saved:
        yield "Side effects", [tag("p", "", prose(text)) for text in best.side_effects]
    if best.obstacles:
        places = positions((obstacle.span, obstacle.text) for obstacle in best.obstacles).values()
        yield "What keeps binaries apart", [_obstacles([best.obstacles[at] for at in place]) for place in places]
    if best.saved and best.mechanism in _MECHANISMS:
        writing = "--write changes:" if edits else "--write does not make this change."
        yield "Change", [prose(f"{_MECHANISMS[best.mechanism]}. {writing}"), file_list(edits)]


def _obstacles(obstacles: Sequence[Obstacle]) -> Html:
    """Those of one kernel line."""
    first = obstacles[0]
    return join(
        (tag("p", "", tag("b", "", each.tensor), f": the kernel {each.how}") for each in obstacles),
        tag("pre", "quote", tag("cite", "", where(first.span)), " ".join(first.text.split())),
    )


def _code(code: str) -> Html:
    """The queries are marked, each with the lines over which its list runs."""
    marked, in_query = [], False
    for line in code.splitlines():
        if (call := line.lstrip()).startswith((".", "this")):
            in_query = "ForBinQuery" in call
        marked.append(tag("mark", "", line) if in_query else line)
        in_query &= not line.endswith(";")
    listing = scrolling("Builder code", tag("pre", "", lines(marked)))
    return tag("section", "", tag("details", "", tag("summary", "", "Builder code"), listing, open=True))
