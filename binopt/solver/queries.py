"""The queries that give an operator its fewest binaries, over all of its SoCs at once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from ..base.bitset import bits
from ..graph import ColumnGraph
from ..model import Column, Query
from ..toolchain.queries import Outcome
from ..toolchain.table import Table
from .budget import UNTIMED_COLUMNS, Budget
from .factored import solve_factored
from .problem import Answer, QueryVariable, TableProblem, Values, place_of

_MOST_EXACT_TARGETS = 1_000  # up to here, columns that share a key get the exact model, for the fewest edits


@dataclass(frozen=True)
class Solution:
    queries: tuple[Query, ...]  # the calls to add or change; none if nothing can be saved
    binaries: tuple[int, ...]  # per table
    lower_bounds: tuple[int, ...]
    optimal: bool
    fewest_edits: bool = True


def allowed_binaries(now: Outcome, evidence: ColumnGraph) -> list[int]:
    """Per column: a binary that it has, or one that is compiled and a single edge away."""
    compiled, had = bits(now.jobs), now.claims if now.sound else _had_by_right(now, evidence.columns)
    shared: dict[int, int] = {}  # equal sets are stored once
    masks = (evidence.hosts(column) & compiled | bits(own) for column, own in enumerate(had))
    return [shared.setdefault(mask, mask) for mask in masks]


def _had_by_right(now: Outcome, columns: Sequence[Column]) -> list[Sequence[int]]:
    """Of several binaries with its key, a column has the one that was asked to serve it; if two were, neither."""
    asked: dict[Column, set[int]] = defaultdict(set)
    for binary, job in now.jobs.items():
        for member in job:
            asked[Column(columns[member].types, columns[binary].formats)].add(binary)
    own = (list(asked[column]) for column in columns)
    return [() if len(binaries) > 1 else binaries or claims for binaries, claims in zip(own, now.claims)]


def best_queries(cases: Sequence[tuple[Table, Outcome, ColumnGraph]], budget: Budget) -> Solution:
    """`cases` holds every SoC of one operator."""
    if any(len(table.columns) > UNTIMED_COLUMNS for table, _, _ in cases):
        budget.start()
    single = [TableProblem(table, now, allowed_binaries(now, found)) for table, now, found in cases]
    problems = _merge(single)
    search = _Participation(list(dict.fromkeys(problems)), budget)
    answer = search.best()
    saves = any(number < problem.now.binaries for problem, number in answer.binaries.items())
    queries = _queries(single, answer.values) if saves else ()
    bounds = tuple(search.bound(problem, answer) for problem in problems)
    counts = tuple(answer.binaries.get(problem, problem.now.binaries) for problem in problems)
    return Solution(queries, counts, bounds, bounds == counts and not budget.ran_out, answer.fewest_edits)


def _merge(problems: Sequence[TableProblem]) -> list[TableProblem]:
    """Per problem, the one that stands for it and for all with the same table and variables."""
    shapes = [(s.variables, s.table.params, s.table.columns, s.table.asked, s.table.coordinates) for s in problems]
    merged: dict[Hashable, TableProblem] = {}
    for shape, problem in zip(shapes, problems):
        if first := merged.get(shape):
            allowed = [one & other for one, other in zip(first.allowed, problem.allowed)]
            merged[shape] = replace(first, allowed=allowed, weight=first.weight + 1)
        else:
            merged[shape] = problem
    return [merged[shape] for shape in shapes]


class _Participation:
    """Decides which tables take part. One that gains nothing must stay free of queries, or it would draw a warning."""

    def __init__(self, problems: list[TableProblem], budget: Budget) -> None:
        self._problems, self._budget = problems, budget
        self._known: dict[tuple[tuple[TableProblem, ...], frozenset[TableProblem]], Answer | None] = {}
        # One query cannot be parallel to two lists, as when a follower's leader differs from SoC to SoC.
        chains = {
            (param.io, param.name, slot.soc, variable)
            for problem in problems
            for param, slot, variable in zip(problem.table.params, problem.table.slots, problem.variables)
            if slot and variable
        }
        lists = Counter(chain[:3] for chain in chains)
        self._conflicting_places = {chain[3].place for chain in chains if lists[chain[:3]] > 1}

    def best(self) -> Answer:
        answer = None
        if any(problem.can_save for problem in self._problems):
            answer = self._best(tuple(s for s in self._problems if s.can_save or s.table.asked), frozenset())
        return answer or Answer({}, {}, {})

    def bound(self, problem: TableProblem, answer: Answer) -> int:
        """A table that was left out has its count as its bound, unless it is broken or time ran out."""
        if problem in answer.bounds and not (self._budget.ran_out and len(self._problems) > 1):
            return answer.bounds[problem]
        if problem.now.sound and not problem.now.undeclared and not self._budget.ran_out:
            return problem.now.binaries
        return max(1, len({mask for mask in problem.allowed_for_key.values() if mask.bit_count() == 1}))

    def _best(self, active: tuple[TableProblem, ...], must_save: frozenset[TableProblem]) -> Answer | None:
        if (active, must_save) not in self._known:
            self._known[active, must_save] = self._branch(active, must_save)
        return self._known[active, must_save]

    def _branch(self, active: tuple[TableProblem, ...], must_save: frozenset[TableProblem]) -> Answer | None:
        def without(problem: TableProblem) -> Answer | None:
            return self._best(tuple(other for other in active if other is not problem), must_save)

        relaxed = self._solve(active, must_save)
        if relaxed is None:
            options = [without(problem) for problem in active if problem not in must_save]
        else:
            idle = [s for s in active if not s.table.asked and relaxed.binaries[s] >= s.now.binaries]
            if not idle:
                return relaxed
            options = [without(idle[0])]
            if options[0] is None or self._rank(options[0])[0] > self._rank(relaxed)[0]:
                options.append(None if idle[0] in must_save else self._best(active, must_save | {idle[0]}))
        return min(filter(None, options), key=self._rank, default=None)

    def _rank(self, answer: Answer) -> tuple[int, int]:
        return sum(s.weight * answer.binaries.get(s, s.now.binaries) for s in self._problems), answer.edits

    def _solve(self, active: tuple[TableProblem, ...], must_save: frozenset[TableProblem]) -> Answer | None:
        frozen = self._conflicting_places | {place for s in self._problems if s not in active for place in _reach(s)}
        answer = Answer({}, {}, {})
        for cluster in _clusters(active):
            part = self._solve_cluster(cluster, frozen, must_save)
            if part is None:
                return None
            answer.absorb(part)
        return answer

    def _solve_cluster(
        self, cluster: list[TableProblem], frozen: set[Hashable], must_save: frozenset[TableProblem]
    ) -> Answer | None:
        quick = solve_factored(cluster[0], frozen, self._budget) if len(cluster) == 1 else None
        if quick is not None:
            problem = cluster[0]
            shares_keys = len(problem.by_key) < problem.distinct.bit_count()
            targets = sum(
                len(problem.table.columns) * mask.bit_count() // len(problem.by_key) for mask in problem.allowed
            )
            if not (shares_keys and targets <= _MOST_EXACT_TARGETS and quick.binaries[problem] < problem.now.binaries):
                return quick
        from .coupled import solve_coupled

        exact = solve_coupled(cluster, frozen, must_save, self._budget)
        return min(filter(None, (exact, quick)), key=self._rank, default=None)


def _reach(problem: TableProblem) -> set[Hashable]:
    """The places where a query would take effect on this table."""
    places: set[Hashable] = set()
    for param, slot in zip(problem.table.params, problem.table.slots):
        if slot:
            places.add(place_of(slot.tensor, param.io, slot.soc))
            if slot.base and not slot.tensor.type_query:
                places.add(place_of(slot.base, param.io, None))
    return places


def _clusters(problems: Sequence[TableProblem]) -> list[list[TableProblem]]:
    """Tables that share a variable, directly or through others."""
    clusters: list[tuple[set[QueryVariable], list[TableProblem]]] = []
    for problem in problems:
        variables = {variable for variable in problem.variables if variable and variable.varies}
        joined = [cluster for cluster in clusters if cluster[0] & variables]
        clusters = [cluster for cluster in clusters if not cluster[0] & variables]
        clusters.append((variables.union(*(c[0] for c in joined)), [*(s for c in joined for s in c[1]), problem]))
    return [members for _, members in clusters]


def _queries(problems: Sequence[TableProblem], values: Values) -> tuple[Query, ...]:
    """The calls that give the variables their values. A restated tensor may need one just to escape its base's."""
    rows = [
        (param, slot, tuple(values.get(variable, variable.now)), variable.now)
        for problem in problems
        for param, slot, variable in zip(problem.table.params, problem.table.slots, problem.variables)
        if slot and variable
    ]
    base = {(param.io, param.name): new for param, slot, new, now in rows if slot.soc is None and new != now}
    queries = [Query(name, io, new) for (io, name), new in base.items()]
    for param, slot, new, now in rows:
        inherits = slot.base is not None and len(slot.tensor.type_query) != len(slot.types)
        if slot.soc is not None and new != (base.get((param.io, param.name), now) if inherits else now):
            queries.append(Query(param.name, param.io, new, slot.soc))
    return tuple(queries)
