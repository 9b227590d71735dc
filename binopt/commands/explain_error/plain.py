"""Answers to the errors that give no types to compare with a table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...base.findings import Finding
from ...base.wording import series
from ...model import spell, varying_rows
from ...read.errors.wordings import Failure
from ...toolchain.project import Builds, SocBuild

OTHER_CAUSES = (
    "run `binopt audit` on the installed package: a build script may have left this operator, SoC or binary out, and "
    "a key mode other than 0 also needs optional tensors and attributes to match. Check that ASCEND_CUSTOM_OPP_PATH "
    "names the package, and no older one. Only then rebuild and reinstall"
)
_MOST_COLUMNS = 12


def needs_definition(failure: Failure) -> bool:
    return bool(failure.operands) or failure.kind == "soc"


def answer_alone(failure: Failure) -> Finding:
    """What can be said with no definition at hand."""
    code, message, advice = "lookup-installation", f"not about types: {failure.detail}", OTHER_CAUSES
    if failure.kind == "package":
        advice = f"a built-in operator needs CANN's kernel package for this very chip. For your own, {OTHER_CAUSES}"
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
    return Finding(code, message, None, advice, failure.op)


def answer_for(failure: Failure, builds: Builds, build: SocBuild) -> Iterator[Finding]:
    """The same, with what one SoC's table adds to it."""
    table, alone = build.table, answer_alone(failure)
    if failure.kind == "lengths":
        yield from (finding for finding in table.findings if finding.code == "unknown-shape-format-length")
        return
    more = ""
    if failure.kind == "no-types":
        columns = list(dict.fromkeys(table.columns))
        rows = varying_rows(columns)
        spelled = (f"({spell(table.params, column, rows)})" for column in columns)
        more = f". The declared columns are {series(spelled, _MOST_COLUMNS)}"
    elif failure.kind == "tiling-key":
        built = build.built(builds.generator.ignores_queries)
        folds = built.flags or any(column != each.column for each in built.binaries for column in each.served)
        more = (
            ". The operator has folds: a binary has only the keys of the types that it was compiled for"
            if folds
            else ""
        )
    yield replace(alone, message=alone.message + more, span=table.op.span, op=table.op.name, soc=table.soc)
