"""Add, change and remove `DataTypeForBinQuery` calls in a C++ definition, and touch nothing else."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..base.findings import BinoptError, Finding, Span
from ..model import Query, place, with_queries
from ..read.definitions.cpp import Outcome, evaluate_definition
from ..read.definitions.cpp.evaluate.builders import Call
from ..read.definitions.cpp.opdef.operators import Chain, TensorKey
from ..read.definitions.cpp.preprocess.unit import Unit
from ..read.definitions.options import ReadOptions
from ..read.files.text import Text
from .cpp_layout import QUERY, Layout, Stretch
from .splices import Splice, spliced

Targets = dict[tuple[str, TensorKey], tuple[str, ...]]  # a query for each tensor, by operator


def edit_cpp(source: Text, wanted: Mapping[str, Sequence[Query]], options: ReadOptions | None = None) -> str:
    """The text with these queries, which are listed by the operator's name.

    The result has been read back. Raises BinoptError: `no-safe-edit`, or the reason why an operator cannot be read.
    """
    options = options or ReadOptions()
    before = evaluate_definition(source, options)
    targets = _targets(before, wanted)
    edits = sorted(set(_edits(source, before, targets)))
    if not edits:
        return source.text
    text = spliced(source.text, edits)
    _verify(before, evaluate_definition(source._replace(text=text), options), targets, wanted)
    return text


def _refusal(op: str | None, span: Span | None, reason: str) -> BinoptError:
    advice = "write the queries by hand, from the code that `binopt suggest` prints"
    return BinoptError(Finding("no-safe-edit", reason, span, advice, op))


def _targets(before: Outcome, wanted: Mapping[str, Sequence[Query]]) -> Targets:
    """The query that each tensor in the file is to end up with."""
    targets = {(op, key): chain.tensor.type_query for op, key, chain in _chains(before)}
    names = {built.operator.name for built in before.built.values()}
    for op, queries in wanted.items():
        if op not in names:
            unread = next((finding for finding in before.findings if finding.op in (op, None)), None)
            raise (
                BinoptError(unread)
                if unread
                else _refusal(op, Span(before.unit.main.path), f"{op} is not defined here")
            )
        for query in queries:
            key = op, (query.soc, query.io, query.name)
            if key not in targets:
                where = f" in its config for {query.soc}" if query.soc else ""
                raise _refusal(op, Span(before.unit.main.path), f"{op} has no {query.io} {query.name}{where}")
            targets[key] = query.types
    return {key: tuple(types) for key, types in targets.items()}


def _chains(outcome: Outcome) -> Iterator[tuple[str, TensorKey, Chain]]:
    for built in outcome.built.values():
        for key, chain in built.chains.items():
            yield built.operator.name, key, chain


def _edits(source: Text, before: Outcome, targets: Targets) -> Iterator[Splice]:
    layout = Layout(source.text, before.unit.main.code)
    sharing: dict[object, list[tuple[str, TensorKey]]] = {}
    for op, key, chain in _chains(before):
        sharing.setdefault(chain.tensor.origin.site, []).append((op, key))
    for op, key, chain in _chains(before):
        types, old = targets[op, key], chain.tensor.type_query
        if types == old:
            continue
        call, unit = chain.query or chain.anchor, chain.unit
        span = unit.span(call.opening)
        if unit.main.path != source.path:
            raise _refusal(op, span, f"the chain of {key[2]} is written in another file, which registers its config")
        stretch = _stretch(unit, op, key, call)
        if rival := next((other for other in sharing[chain.tensor.origin.site] if targets[other] != types), None):
            reason = f"one chain serves {_named(op, key)} and {_named(*rival)}, which need different queries"
            raise _refusal(op, span, reason)
        if before.findings:
            unread = before.findings[0].op or "another operator"
            raise _refusal(op, span, f"this chain may also serve {unread}, which cannot be read")
        if not types:
            for query in (one for one in chain.calls if one.name == QUERY):
                edit = layout.remove(_stretch(unit, op, key, query))
                if edit is None:
                    raise _refusal(op, unit.span(query.opening), "without the query, its statement would do nothing")
                yield edit
        elif chain.query:
            if layout.has_directive(stretch):
                raise _refusal(op, span, f"the query of {key[2]} has preprocessor lines inside it")
            yield from layout.change(stretch, types)
        else:
            yield layout.insert(stretch, types)


def _named(op: str, key: TensorKey) -> str:
    soc, _, name = key
    return f"{name} of {op}" + (f" on {soc}" if soc else "")


def _stretch(unit: Unit, op: str, key: TensorKey, call: Call) -> Stretch:
    """Where a call stands in the file that is being edited."""
    offsets = call.start, call.opening, call.end - 1
    for offset in offsets:
        if not unit.is_own_text(offset):
            place = "a macro" if unit.from_macro(offset) else "a header, which other files may include"
            raise _refusal(op, unit.span(offset), f"the chain of {key[2]} is written in {place}")
    start, opening, closing = (unit.site(offset).offset for offset in offsets)
    return Stretch(start, opening, closing + 1)


def _verify(before: Outcome, after: Outcome, targets: Targets, wanted: Mapping[str, Sequence[Query]]) -> None:
    tensors = {(op, key): chain.tensor for op, key, chain in _chains(after)}
    for op, key, chain in _chains(before):
        intended = replace(chain.tensor, type_query=targets[op, key])
        if tensors.get((op, key), intended) != intended:
            reason = f"the edit would also change {_named(op, key)}, which goes through the same calls"
            raise _refusal(op, place(chain.tensor, "types"), reason)
    for name, built in before.built.items():
        old, new = built.operator, after.built.get(name)
        if new is None or new.operator != with_queries(old, wanted.get(old.name, ())):
            raise _refusal(old.name, old.span, f"with the edit, {old.name} would not read back as intended")
        if len(new.operator.remarks) > len(old.remarks):
            raise _refusal(old.name, old.span, f"with the edit, {new.operator.remarks[-1].message}")
