"""Compile columns that could be equal, and sort them into classes."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import re
import tempfile
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import combinations, islice, product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ...base.bitset import positions
from ...base.findings import Span
from ...base.parallel import cores
from ..source.loading import quote
from . import cache
from .clang import EMIT_IR, Rejection, Runner
from .irtypes import NotUnderstood
from .keys import Part, Plan, read_plan
from .module import Module
from .sources import Sources
from .targets import Core
from .vendor import Vendor, precompile
from .view import REJECTED, Compiler, Difference, Unknown

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.2
_MOST_DIFFERENCES = 60  # that are looked for among the classes of one group


class Outcome(NamedTuple):
    """For the columns of one group, by their positions in it."""

    classes: list[list[int]]  # of two or more columns each
    differences: list[tuple[list[int], list[int], Difference]]  # between each column of one list and each of the other
    failures: list[tuple[int, Difference]]


def compare(compiler: Compiler, kinds: Sequence[Core], sources: Sources, columns: Sequence[str], name: str) -> Outcome:
    """`columns` has the macros of each. The result is kept under a digest of all that it depends on."""
    tools = (cache.own_digest(), compiler.clang.identity, compiler.headers.digest, kinds)
    key = cache.digest(tools, sources.digests, sources.build_digest, sources.settable, sources.entry_name, columns)
    classes, differences, failures = cache.stored(
        cache.directory("results") / key, lambda: _Comparison(compiler, sources, columns, name).run(kinds)
    )
    return Outcome(
        classes, [(a, b, _restored(*found)) for a, b, found in differences], [(a, _restored(*b)) for a, b in failures]
    )


def _restored(span: Any, how: str, _: str) -> Difference:
    return Difference(Span(*span), how, quote(Span(*span))) if span else Difference(None, how)


class _Comparison:
    """Each step splits the classes further, and only columns that still have a partner go on to the next."""

    def __init__(self, compiler: Compiler, sources: Sources, columns: Sequence[str], name: str) -> None:
        self._compiler, self._sources, self._columns, self._name = compiler, sources, columns, name
        self._outcome = Outcome([list(range(len(columns)))], [], [])
        self._writing: set[int] = set()  # the columns in which code that writes a result was seen

    def run(self, kinds: Sequence[Core]) -> Outcome:
        """Raises Unknown for a cause that has nothing to do with a column, and BinoptError."""
        # A worker process has others beside it, which use the other cores.
        threads = min(self._compiler.jobs or cores(), 2 if multiprocessing.parent_process() else len(self._columns))
        with contextlib.ExitStack() as stack:
            self._folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="binopt-"))
            self._runner = stack.enter_context(Runner(self._compiler.clang))
            self._pool = ThreadPoolExecutor(threads)
            stack.callback(self._pool.shutdown, cancel_futures=True)
            stack.callback(self._runner.stop)
            stack.callback(self._say, "")
            needs_cube = self._sources.tests_the_core
            for core in kinds:
                if self._outcome.classes and (core is kinds[0] or needs_cube):
                    needs_cube |= not self._on_core(core) and self._sources.may_use_the_cube
        for members in list(self._outcome.classes):
            if self._writing.isdisjoint(members):
                self._outcome.classes.remove(members)
                empty = Difference(None, "no code that writes a result was compiled")
                self._outcome.failures.extend((column, empty) for column in members)
        return self._outcome

    def _on_core(self, core: Core) -> bool:
        """Whether every column says that it runs on vector cores only."""
        if core not in self._compiler.precompiled:
            self._say(f"headers for the {core.name} core")
            self._compiler.precompiled[core] = precompile(self._runner, self._compiler.headers, core)
        vendor: Vendor | str = self._compiler.precompiled[core]
        if isinstance(vendor, str):
            rejected = Difference(None, f"{REJECTED}the vendor's headers are not for this SoC: {vendor}")
            self._outcome.failures.extend((column, rejected) for column in self._alive())
            self._outcome.classes.clear()
            return True
        only_vector = True
        switches = self._sources.switches(vendor.fixed, vendor.defined)
        for lines in product(*self._sources.choices(Path(self._folder), switches)):
            kernel = "".join(lines)
            plans = self._each(self._alive(), self._plan, vendor, kernel)
            self._split(
                plans,
                lambda plan: repr(plan),
                lambda *_: Difference(None, "has other tiling keys or settings for each type"),
            )
            only_vector &= all(plan.only_vector for plan in plans.values())
            for step in range(max((len(plan.parts) for plan in plans.values()), default=0)):
                parts = {column: plans[column].parts[step:] for column in self._alive()}
                wanted = [column for column in parts if parts[column]]
                modules = self._each(wanted, self._module, vendor, kernel, parts)
                self._split(modules, lambda module: module.digest, lambda a, b: a.difference(b, self._sources.texts))
        return only_vector

    def _alive(self) -> list[int]:
        return [column for members in self._outcome.classes for column in members]

    def _each(self, columns: list[int], work: Callable[..., _Result], *arguments: object) -> dict[int, _Result]:
        """The result for each column. One that fails leaves its class."""

        def attempt(column: int) -> _Result | Difference:
            try:
                return work(column, *arguments)
            except Rejection as rejection:
                places = [message.span for message in rejection.messages if message.span.path in self._sources.texts]
                return Difference(places[0] if places else None, f"{REJECTED}{rejection}"[:200])
            except Unknown as unknown:
                return Difference(unknown.span, unknown.reason)
            except NotUnderstood as cause:
                return Difference(None, f"binopt does not understand {cause} in its IR")

        results = {}
        futures = {column: self._pool.submit(attempt, column) for column in columns}
        for done, (column, future) in enumerate(futures.items(), 1):
            while not wait([future], _POLL_SECONDS).done:  # an endless wait can miss a Ctrl-C
                pass
            result = future.result()
            self._say(f"{done} of {len(columns)} columns")
            if isinstance(result, Difference):
                self._outcome.failures.append((column, result))
                next(members for members in self._outcome.classes if column in members).remove(column)
            else:
                results[column] = result
        return results

    def _split(
        self,
        results: dict[int, _Result],
        key: Callable[[_Result], Hashable],
        explain: Callable[[_Result, _Result], Difference],
    ) -> None:
        classes = []
        for members in self._outcome.classes:
            places = positions([key(results[column]) if column in results else None for column in members])
            parts = [[members[at] for at in part] for part in places.values()]
            classes += [part for part in parts if len(part) > 1]
            for one, other in islice(combinations(parts, 2), _MOST_DIFFERENCES):
                self._outcome.differences.append((one[:], other[:], explain(results[one[0]], results[other[0]])))
        self._outcome.classes[:] = classes

    def _plan(self, column: int, vendor: Vendor, kernel: str) -> Plan:
        macros = ("-imacros", os.path.join(vendor.folder, "macros.h"), "-imacros", str(cache.HERE / "prelude/scan.h"))
        text = self._clang(column, f"@start\n{kernel}", (*vendor.options, *macros, "-E", "-P", "-dD"))
        return read_plan(text.partition("@start")[2], self._sources, vendor.tested)

    def _module(self, column: int, vendor: Vendor, kernel: str, parts: dict[int, Sequence[Part]]) -> Module:
        before, after = parts[column][0]
        options = (*vendor.options, "-include-pch", os.path.join(vendor.folder, "vendor.pch"), *EMIT_IR)
        module = Module(self._clang(column, before + kernel + after, options), vendor.merged)
        self._require_no_rival(module, vendor)
        if column not in self._writing and module.writes_out(self._sources.texts):
            self._writing.add(column)
        return module

    def _require_no_rival(self, module: Module, vendor: Vendor) -> None:
        """binopt's declaration of an intrinsic takes any arguments, so it could hide a function of the project."""
        for name in self._sources.words.intersection(vendor.intrinsics):
            defined = re.compile(rf"[\w*&>]\s+{name}\s*\([^;{{}}]*\)\s*\{{")
            if module.reaches(name) and any(map(defined.search, self._sources.texts.values())):
                raise Unknown(f"it defines {name}, which is also the name of an intrinsic")

    def _clang(self, column: int, text: str, options: Sequence[str]) -> str:
        Path(self._folder, f"column{column}.cpp").write_text(self._columns[column] + text, "utf-8")
        return self._runner.compile([*options, f"column{column}.cpp", "-o-"], self._folder)

    def _say(self, what: str) -> None:
        if self._compiler.report:
            self._compiler.report(what and f"compiling {self._name}: {what}")
