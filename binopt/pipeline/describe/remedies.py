"""The ways to compile fewer instances of one kernel. Those that change the kernel are advised, and never written."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from ...base.findings import Finding, Span
from ...base.paths import where
from ...base.wording import count
from ..results import Remedy, Suggestion

if TYPE_CHECKING:
    from ...evidence.source.costs import KernelCost
    from ...evidence.source.waste import TypeChoice, Unused

_LEAST_SHARE = 0.25  # of the instances. A type guard that would save less rests on too few lines to be advised
_CAUTION = "A key that is cut wrongly builds without complaint, so check each against the tiling function"


class Remedies:
    """Each is measured against the binaries that are built `now`, which have `total` instances.

    The fold saves `folded` of them, and `binopt wrap` with no edit `wrapped`. `breaks_a_fold` judges a guard, by the
    name of its tensor and the file that it goes into.
    """

    def __init__(
        self,
        best: Suggestion,
        cost: KernelCost,
        now: Collection[int],
        total: int,
        folded: int,
        wrapped: int,
        breaks_a_fold: Callable[[str, str], bool],
    ) -> None:
        self._best, self._now, self._total, self._folded, self._wrapped = best, now, total, folded, wrapped
        self._found = [Remedy("fold", folded), Remedy("wrap", wrapped)]
        self.notes: list[Finding] = []
        self.proofs: list[str] = []
        self.side_effects: list[str] = []
        if choices := cost.type_choices():
            self._show_how_a_folded_type_is_chosen(choices)
            if not any(breaks_a_fold(best.params[each.row].name, each.site.span.path) for each in choices):
                self._advise_a_guard(max(choices, key=lambda choice: self._saving(choice.left)))
        for unused in cost.unused_arguments():
            self._advise_removing(unused)
        if cost.relocatable:
            self._advise_against_twins(cost.relocatable)

    def ranked(self) -> tuple[Remedy, ...]:
        """Of two that save the same, the one that leaves the kernel alone comes first."""
        return tuple(sorted((each for each in self._found if each.instances > 0), key=lambda each: -each.instances))

    def _saving(self, left: Sequence[int]) -> int:
        return self._total - sum(left[column] for column in self._now)

    def _note(self, code: str, message: str, span: Span, advice: str) -> None:
        self.notes.append(Finding(code, message, span, advice, self._best.op, self._best.soc))

    def _is_folded(self, row: int) -> bool:
        """Whether the edit sends a column to a binary with another type in this row."""
        columns, moves = self._best.columns, enumerate(zip(self._best.served_now, self._best.served_by))
        return any(
            isinstance(host, int) and host != before and columns[guest].types[row] != columns[host].types[row]
            for guest, (before, host) in moves
        )

    def _show_how_a_folded_type_is_chosen(self, choices: Sequence[TypeChoice]) -> None:
        """A reviewer will not believe that a kernel which computes never sees its types."""
        folded = next((choice for choice in choices if self._is_folded(choice.row)), None)
        if folded and self._best.basis == "source":
            self.proofs.append(
                f"The tiling key chooses the type of {self._best.params[folded.row].name} at run time, as at "
                f"{where(folded.site.file.span(folded.site.offset))}, and the binaries that stay have all the keys."
            )

    def _advise_a_guard(self, choice: TypeChoice) -> None:
        saved = self._saving(choice.left)
        if saved < _LEAST_SHARE * self._total:
            return
        tensor, left = self._best.params[choice.row].name, self._total - saved
        macro = f"DTYPE_{tensor.upper()}"
        if choice.parameter:
            cause = f"the template argument {choice.parameter} repeats the type of {tensor}, and is not tied to it"
            step = f"use {macro} in its place, or select its values under `#if ORIG_{macro} == DT_...`"
        else:
            cause = f"the tiling key chooses the type of {tensor}"
            step = f"put `#if ORIG_{macro} == DT_...` around each branch"
        if self._is_folded(choice.row):
            step = f"do without the fold and {step}"
        message = (
            f"{cause}, so each of {count(len(self._now), 'binary')} compiles the code for other types too: "
            f"{count(self._total, 'instance')} in all"
        )
        advice = self._compared(f"{step}, which leaves about {left:,}", saved)
        self._note("type-chosen-by-key", message, choice.site.span, f"{advice}. {_CAUTION}")
        self._found.append(Remedy("type-guard", saved, tensor))
        if self._folded < saved and self._is_folded(choice.row):
            self.side_effects.append(
                f"The fold rules out a type guard in the kernel, which would save more: about {left:,} instances "
                f"would be left for one SoC, not {self._total - self._folded:,}."
            )

    def _compared(self, guard: str, saved: int) -> str:
        """The guard among the other remedies, with the best one first."""
        others = [
            (self._folded, f"make the fold, which leaves {self._total - self._folded:,}"),
            (self._wrapped, f"build with `binopt wrap`, which leaves {self._total - self._wrapped:,}"),
        ]
        steps = sorted((*others, (saved, guard)), key=lambda pair: -pair[0])
        return "; or else ".join(step for saving, step in steps if saving)

    def _advise_removing(self, unused: Unused) -> None:
        if saved := self._saving(unused.left):
            message = (
                f"the kernel never names its template argument {unused.site.word}, "
                f"so {saved:,} of its {self._total:,} instances repeat another"
            )
            advice = "remove it from the template, from its declaration and selection, and from the tiling function"
            self._note("template-argument-unused", message, unused.site.span, advice)
            self._found.append(Remedy("unused-argument", saved, unused.site.word))

    def _advise_against_twins(self, option: Span) -> None:
        message = f"each binary is compiled again as a relocatable object: {count(self._total, 'more instance')}"
        advice = "only a super kernel uses those, so remove the option if no graph links this operator into one"
        self._note("relocatable-objects", message, option, advice)
        self._found.append(Remedy("relocatable", self._total))
