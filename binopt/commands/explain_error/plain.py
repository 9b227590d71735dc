"""Answers to the errors that give no types to compare with a table."""

from __future__ import annotations

from ...base.findings import Finding
from ...base.wording import series
from ...model import spell, varying_rows
from ...read.errors.wordings import Failure
from .subject import Subject

OTHER_CAUSES = (
    "run `binopt audit` on the installed package: a build script may have left this operator, SoC or binary out, and "
    "a key mode other than 0 also needs optional tensors and attributes to match. Check that ASCEND_CUSTOM_OPP_PATH "
    "names the package, and no older one. Only then rebuild and reinstall"
)
ANY_FORMAT = (
    '; or, if the kernel ignores the layout, build it for ND, with "format_match_mode": "FormatAgnostic" on that '
    "tensor in the build list"
)
_MOST_COLUMNS = 12


def answer_alone(failure: Failure, elsewhere: str = "") -> Finding:
    """What can be said without the operator. `elsewhere` says where to look for one that was not found."""
    code, message, advice = "lookup-installation", f"not about types: {failure.detail}", OTHER_CAUSES
    if failure.kind == "package":
        advice = f"CANN's own operators need its kernel package for this very chip. For others, {OTHER_CAUSES}"
    elif failure.kind == "soc":
        name = failure.op or next(iter(failure.nearby), "the operator")
        message = f"no package that was loaded has {name} for {failure.detail or 'the chip'}, and it is not here"
        advice = f"{elsewhere}. CANN's own operators need its kernel package for this very chip"
    elif failure.kind == "no-file":
        message = "the call's types are declared, but the installed package has no binary for them"
        advice = f"run this in the operator's project, since a query or a build list may lose them. Else {OTHER_CAUSES}"
    elif failure.kind == "tiling-key":
        key = f"the tiling key {failure.detail}" if failure.detail else "the call's tiling key"
        code, message = "lookup-tiling-key", f"a binary was found for the call's types, but it has no entry for {key}"
        advice = "compare the key that the tiling function sets with the kernel's TILING_KEY_IS or template arguments"
    elif failure.kind == "hccl":
        code, message = "lookup-soc-unsupported", "the definition gives no HcclServerType for the SoC that it ran on"
        advice = "add this->MC2().HcclServerType(TYPE, SOC) for that SoC to the definition, and rebuild"
    elif failure.kind == "lengths":
        code = "lookup-incomplete"
        message = "an operator has lists of unequal length, but no definition here has that fault"
        advice = "run `binopt check` on the sources that were built, and build again in an empty build directory"
    elif failure.kind == "no-types":
        code, message = "lookup-incomplete", failure.detail
        advice = (
            "paste the whole error and the lines above it; or print the dtype and format of each tensor at the call"
        )
        if "format" in failure.detail:
            advice += f". If only a format differs, convert the tensor{ANY_FORMAT}"
    return Finding(code, message, None, advice, failure.op)


def answer_for(failure: Failure, subject: Subject, more: str = "") -> Finding:
    """The same, with what one SoC's table adds to it."""
    alone = answer_alone(failure)
    if failure.kind == "no-types":
        columns = list(dict.fromkeys(subject.columns))
        rows = varying_rows(columns)
        spelled = (f"({spell(subject.params, column, rows)})" for column in columns)
        more = f". The declared columns are {series(spelled, _MOST_COLUMNS)}"
    return subject.finding(alone.code, alone.message + more, alone.help)
