"""What the edit of a build list does, and why it goes no further, in sentences."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...base.bitset import positions
from ...base.wording import count, numbered, series
from ...model import Mechanism, label
from ...solver.list_search import ListPlan
from ...solver.lists import varying_attributes
from ...toolchain.build import PICKED_BY_COMPILED_TYPE, WIDTH_CLASS
from ...toolchain.buildlist import BuildList
from ...toolchain.index import missing_key
from ...toolchain.project import Routes
from ..gate.refusal import Refusal, blocked


@dataclass(frozen=True)
class ListReasons:
    listing: BuildList
    plan: ListPlan
    routes: Routes
    usable: Mechanism
    restricted: bool  # --mechanism leaves out one that could be used
    attribute_doubt: str | None  # how attribute values might reach the compiled code

    def is_variant(self, entry: int, other: int) -> bool:
        """Whether two entries differ in attribute values, and in nothing else that is compiled."""
        one, two = self.listing.binaries[entry], self.listing.binaries[other]
        return one.attributes != two.attributes and one.without_values().identity == two.without_values().identity

    @cached_property
    def removed_variants(self) -> int:
        return sum(map(self._spare, self._variants)) - sum(map(self._spare, self._staying))

    def edit(self) -> list[str]:
        listing, plan, entries = self.listing, self.plan, self.listing.binaries
        gone, name = count(len(entries) - plan.binaries, "entry"), os.path.basename(listing.path)
        tensors = series(label(listing.table.params, row) for row in sorted(plan.flags))
        edits = {
            "query": f"Edit: {name} loses {gone}; the entries that stay list their types in dtypeForBinQuery.",
            "delete_duplicate": f"Edit: {name} loses {gone} whose lookup key another entry has too.",
            "dtype_byte": f"Edit: {name} matches {tensors} by width (DtypeByte), and loses {gone}.",
        }
        return [edits[plan.mechanism]] if plan.mechanism != "none" else []

    def proofs(self) -> list[str]:
        """Why entries can go for others that differ from them in attribute values."""
        plan, entries, sentences = self.plan, self.listing.binaries, []
        if any(entries[at].attributes != entries[target].attributes for at, target in enumerate(plan.targets)):
            share = f"{self.removed_variants} of them only in that" if self.removed_variants else "and in types"
            lookup = f"those of {self._nulled} become null" if plan.nulls else "key mode 0 ignores them"
            sentences.append(
                f"Entries that go differ in attribute values, {share}. With open shapes the values do not reach the "
                f"compilation of an Ascend C kernel, and {lookup}."
            )
        return sentences

    def side_effects(self) -> list[str]:
        listing, plan = self.listing, self.plan
        effects = []
        if plan.mechanism == "query":
            effects.append("The build needs a toolkit that reads dtypeForBinQuery: CANN 8.1 and later do.")
        undeclared: dict[str, list[str]] = {}
        for row in sorted(plan.flags):
            matched = {name for entry in listing.binaries for name in WIDTH_CLASS.get(entry.column.types[row], ())}
            if names := sorted(matched - {column.types[row] for column in listing.table.columns}):
                undeclared.setdefault(series(names, len(names)), []).append(label(listing.table.params, row))
        if undeclared:
            details = "; ".join(f"{names} for {series(tensors)}" for names, tensors in undeclared.items())
            effects.append(f"Undeclared types start to match: {details}.")
        if plan.nulls:
            effects.append(f"Attribute values with no entry start to match: {self._nulled}.")
        return effects

    def held(self, entry: int, other: int) -> str:
        """Why an entry stays, although there is evidence for its types on another."""
        one, two = self.listing.binaries[entry], self.listing.binaries[other]
        if (one.tensors, one.details) != (two.tensors, two.details):
            return "the two entries differ in a shape, a match mode or a key that binopt does not know"
        if one.attributes != two.attributes:
            return f"their attributes differ, and {self._why_values_stay().cause}"
        return self.obstacle().cause

    def remaining_variants(self) -> Refusal | None:
        if not self._staying:
            return None
        _, cause, _, help_line, *_ = self._why_values_stay()
        first, extra = self._staying[0], count(sum(map(self._spare, self._staying)), "binary")
        message = f"{numbered(first, 'entry')} differ only in attributes; {extra} of that kind must stay: {cause}"
        return blocked(
            message,
            help_line or "if the kernel cannot see the values, edit the list by hand",
            self.listing.span(first[0]),
        )

    def obstacle(self) -> Refusal:
        """Why no edit makes a saving that is safe."""
        listing, routes = self.listing, self.routes
        if listing.mismatch:
            return blocked("the build list does not fit the definition")
        if listing.mode_doubt:
            return blocked(
                f"the key mode is unknown: {listing.mode_doubt}", "write the mode out as 0 or 1", listing.mode_span
            )
        if listing.custom_key:
            return blocked("the operator makes its own lookup key, which no edit of the build list changes")
        if listing.op in PICKED_BY_COMPILED_TYPE:
            return blocked("CANN's overflow check picks this operator's binary by the type that it was compiled for")
        if self.usable == "none":
            cause = "DtypeByte is on only some of a tensor's entries, or queries overlap"
            return blocked(f"the lookup keys are not certain: {cause}", "correct the entries that `binopt check` shows")
        if self.restricted:
            return blocked("--mechanism leaves out the edit that it needs", "run without --mechanism")
        if fault := self.plan.refusal:
            return blocked(fault.cause, f"{fault.help}, and run again", listing.span(fault.at))
        if self.usable == "query":
            return blocked("some entries share a lookup key and are no duplicates, so a move could change which runs")
        if self.usable == "dtype_byte":
            cause = "a launcher reads only DtypeByte, which folds all types of one width and never two widths"
        elif len(routes.names) > 1:
            cause = "a query loses types on a launcher, and DtypeByte on the generated call"
        else:
            cause = "the file already uses a mechanism that the one for its route would override"
        presumed = set(routes.names) - set(routes.seen)
        help_line = "if you know how the operator is called, set its `routes` in binopt.toml" if presumed else None
        return blocked(f"{cause} ({routes.why})", help_line)

    def _why_values_stay(self) -> Refusal:
        listing = self.listing
        if self.attribute_doubt:
            return blocked(self.attribute_doubt)
        if any(entry.static for entry in listing.binaries):
            cause = "with static shapes, tiling runs at compile time and sees the values"
            return blocked(cause, 'use "shape": [-2], if the kernel allows it')
        if self.usable == "none" or self.restricted or self.plan.refusal or listing.ignores_attributes:
            return self.obstacle()
        if listing.key_mode == "0" and (fault := missing_key(listing)):
            return blocked(f"{fault.cause}, and without keys every route compares the values", fault.help)
        cause = "null could give different entries one lookup key, or change how a tensor list is passed"
        if any(listing.binaries[0].attributes[at].in_key for at in varying_attributes(listing)):
            cause = "outside key mode 0 a graph matches a bool or a string by its value, and never with null"
        return blocked(cause, f"the key mode is {listing.key_mode}; if 0 suits the operator, set that and run again")

    @cached_property
    def _variants(self) -> list[list[int]]:
        """The groups of entries that differ only in the values of their attributes."""
        if not varying_attributes(self.listing):
            return []
        groups = positions(entry.without_values().identity for entry in self.listing.binaries).values()
        return list(filter(self._spare, groups))

    @cached_property
    def _staying(self) -> list[list[int]]:
        kept = ([at for at in group if self.plan.targets[at] == at] for group in self._variants)
        return list(filter(self._spare, kept))

    def _spare(self, group: Sequence[int]) -> int:
        return max(0, len({self.listing.binaries[at].attributes for at in group}) - 1)

    @property
    def _nulled(self) -> str:
        return series(self.listing.binaries[0].attributes[at].name for at in sorted(self.plan.nulls))
