"""The general CP-SAT model: query entries in, the toolchain's jobs and lookup keys out.

`suggest` leaves the entries free and minimises; `check` pins them and asks which are to blame.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..toolchain.queries import Key, lookup_key
from . import cpsat
from .cpsat import Var
from .problem import QueryEntry, TableProblem

Targets = Mapping[tuple[TableProblem, int], Sequence[int]]  # per column, the declared columns that it may ask for


class QueryModel:
    """Its answers are the mappings under which every column has exactly one binary, and an allowed one."""

    def __init__(self, targets: Targets) -> None:
        self.model = cpsat.Model()
        self.asks = {(problem, c): {t: self._flag() for t in options} for (problem, c), options in targets.items()}
        self.values: dict[QueryEntry, dict[str | None, Var]] = defaultdict(dict)
        self.built: dict[TableProblem, dict[int, Var]] = {}
        self._ask_for_declared_columns()
        for problem in dict.fromkeys(problem for problem, _ in targets):
            self._build_the_first_job_of_each_key(problem)
            self._serve_each_key_once(problem)

    def binaries(self) -> cpsat.Expression:
        pairs = [(built, problem.weight) for problem, flags in self.built.items() for built in flags.values()]
        return cpsat.total([built for built, _ in pairs], [weight for _, weight in pairs])

    def kept(self) -> dict[QueryEntry, Var]:
        """Per entry that can keep its present value: that it does."""
        return {
            (variable, at): flags[variable.now[at]]
            for (variable, at), flags in self.values.items()
            if variable.now[at] in flags
        }

    def tie_break(self) -> list[Var]:
        """Earlier binaries win, and then, column by column, earlier targets."""
        built = [flags[target] for flags in self.built.values() for target in sorted(flags)]
        return built + [flag for flags in self.asks.values() for flag in flags.values()]

    def compile_only_what_was_compiled(self) -> None:
        for problem, flags in self.built.items():
            for target, built in flags.items():
                if target not in problem.now.jobs:
                    self.model.add(built == 0)

    def save_something(self, problem: TableProblem) -> None:
        self.model.add(cpsat.total(list(self.built[problem].values())) < problem.now.binaries)

    def _ask_for_declared_columns(self) -> None:
        """A column asks for one target, whose types are the values of its entries."""
        uses: list[tuple[QueryEntry, dict[str | None, list[Var]]]] = []
        for (problem, column), asks in self.asks.items():
            self.model.add_exactly_one(asks.values())
            for row in range(len(problem.variables)):
                if entry := problem.entry(column, row):
                    by_type: dict[str | None, list[Var]] = defaultdict(list)
                    for target, flag in asks.items():
                        by_type[problem.table.columns[target].types[row]].append(flag)
                    uses.append((entry, by_type))
                    for name in sorted(by_type.keys() - self.values[entry].keys(), key=str):
                        self.values[entry][name] = self._flag()
        for entry, by_type in uses:
            for name, value in self.values[entry].items():
                self.model.add(cpsat.total(by_type.get(name, [])) == value)

    def _build_the_first_job_of_each_key(self, problem: TableProblem) -> None:
        askers = defaultdict(list)
        for (owner, _), asks in self.asks.items():
            for target, flag in asks.items() if owner is problem else ():
                askers[target].append(flag)
        last_equal = {name: index for index, name in enumerate(problem.names)}  # the toolchain's order of jobs
        earlier: dict[Key, list[Var]] = defaultdict(list)
        self.built[problem] = {}
        for target in sorted(askers, key=last_equal.__getitem__):
            job, before = self._any(askers[target]), earlier[problem.keys[target]]
            self.built[problem][target] = self._both(job, self._any(before), second=False) if before else job
            before.append(job)

    def _serve_each_key_once(self, problem: TableProblem) -> None:
        table = problem.table
        claims: dict[Key, dict[int, list[Var]]] = {}
        for (owner, column), asks in self.asks.items():
            if owner is problem:
                claims.setdefault(problem.keys[column], {})
                for target, flag in asks.items():
                    key = lookup_key(table, table.columns[column], table.columns[target])
                    if key in problem.by_key:
                        claims.setdefault(key, {}).setdefault(target, []).append(flag)
        for key, by_target in claims.items():
            serving = []
            for target, flags in by_target.items():
                serves = self._any(flags)
                if len(problem.by_key[problem.keys[target]]) > 1:  # else a job that is asked for is built
                    serves = self._both(serves, self.built[problem][target])
                if len(flags) > 1:  # no binary may list a lookup key twice: a graph would drop all keys
                    self.model.add(cpsat.total(flags) <= 1).only_enforce_if(self.built[problem][target])
                if problem.allowed_for_key[key] >> target & 1:
                    serving.append(serves)
                else:
                    self.model.add(serves == 0)
            self.model.add_exactly_one(serving)

    def _flag(self) -> Var:
        return self.model.new_bool_var("")

    def _any(self, flags: Sequence[Var]) -> Var:
        if len(flags) == 1:
            return flags[0]
        some = self._flag()
        self.model.add_bool_or([~some, *flags])
        self.model.add_bool_and([~flag for flag in flags]).only_enforce_if(~some)
        return some

    def _both(self, one: Var, other: Var, second: bool = True) -> Var:
        """That `one` is true, and `other` equals `second`."""
        both = self._flag()
        literal = other if second else ~other
        self.model.add_bool_and([one, literal]).only_enforce_if(both)
        self.model.add_bool_or([both, ~one, ~literal])
        return both
