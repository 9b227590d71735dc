"""For `check --since`: the calls that found a binary in the older tree, and find none now."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from ...base.findings import Finding, Span
from ...base.wording import count
from ...model import spell
from ...pipeline.results import CheckedTable
from ...toolchain.build import Build
from ...validate.calls import lost_calls

_CALLERS = {"generated": "the generated aclnn call", "launcher": "a launcher", "graph": "graph mode"}


def calls_lost(before: Sequence[CheckedTable], after: Sequence[CheckedTable]) -> Iterator[Finding]:
    """For the tables of one operator."""
    old = {table.soc: table for table in before}
    for table in after:
        earlier = old.get(table.soc)
        if not (earlier and earlier._calls and table._calls) or _tensors(earlier) != _tensors(table):
            continue
        was, now = earlier._calls.build, table._calls.build
        if _lookup(was) == _lookup(now) or not (lost := lost_calls(was, now, table._calls.routes)):
            continue
        others = len({call.column for call in lost}) - 1
        more = f" (nor {'does' if others == 1 else 'do'} {count(others, 'more call')})" if others else ""
        message = (
            f"a call with {spell(table.params, lost[0].column)} found a binary through {_CALLERS[lost[0].route]} "
            f"before this change, and no longer does{more}"
        )
        path = table.build_list.path if table.build_list else table.path
        advice = "keep a binary for it; if nothing makes that call, pass --ignore calls-lost for this change"
        yield Finding("calls-lost", message, Span(path) if path else None, advice, table.op, table.soc)


def _tensors(table: CheckedTable) -> list[tuple[str, str]]:
    return [(param.io, param.name) for param in table.params]


def _lookup(build: Build) -> Hashable:
    """Most builds have not changed, and this shows it at little cost."""
    return build.binaries, build.declared, build.optional_in_key, build.graph_keyed
