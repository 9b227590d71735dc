"""What a saving is worth in the package that `--objects` names. The package's bytes can be saved only once."""

from __future__ import annotations

import re
from dataclasses import replace

from ..base.bitset import positions
from ..base.findings import Finding
from ..base.paths import shown
from ..base.wording import plain_name, size
from ..evidence.views import ObjectsView
from .results import RunResult, Suggestion

_WORTH = re.compile(r" \(at least [^()]+ here\)")


def shrink_advice(objects: ObjectsView, blocked: int) -> str:
    """For this many binaries that no edit can remove."""
    if objects.shrunk:
        return "this package stores identical kernels once already, so keep running `binopt shrink` after each build"
    twins = (group[1:] for kernel, group in positions(objects.classes or ()).items() if kernel is not None)
    least = sum(sorted(objects.sizes.get(column, 0) for group in twins for column in group)[:blocked])
    worth = f" (at least {size(least)} here)" if least else ""
    return f"`binopt shrink` stores identical kernels once in the built package{worth}"


class Claims:
    """A tree may define an operator twice. The first copy that saves bytes on a SoC keeps them."""

    def __init__(self) -> None:
        self._first: dict[str, list[Suggestion]] = {}

    def settle(self, result: RunResult) -> None:
        """Takes the bytes out of one file's results, where an earlier file has them."""
        for at, each in enumerate(result.suggestions):
            worded = [n for n, finding in enumerate(result.findings) if _states_worth(finding, each)]
            if not (each.bytes_saved or worded):
                continue
            claims = self._first.setdefault(plain_name(each.op), [])
            first = next((claim for claim in claims if None in (claim.soc, each.soc) or claim.soc == each.soc), None)
            if first is None:
                claims.append(each)
                continue
            reason = f"The package has this operator once; its bytes are counted for {shown(first.path or first.op)}."
            result.suggestions[at] = replace(each, bytes_saved=0, reasons=(*each.reasons, reason))
            for n in worded:
                result.findings[n] = replace(result.findings[n], help=_WORTH.sub("", result.findings[n].help or ""))


def _states_worth(finding: Finding, suggestion: Suggestion) -> bool:
    is_about = (finding.code, finding.op, finding.soc) == ("saving-blocked", suggestion.op, suggestion.soc)
    return is_about and bool(_WORTH.search(finding.help or ""))
