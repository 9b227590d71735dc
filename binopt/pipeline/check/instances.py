"""The kernel instances of a checked table."""

from __future__ import annotations

import os
from dataclasses import replace

from ...base.findings import BinoptError, Finding
from ...toolchain.project import SocBuild
from ..context import OperatorContext
from ..results import CheckedTable


def with_instances(context: OperatorContext, build: SocBuild, checked: CheckedTable) -> CheckedTable:
    """They are counted only if the settings ask for this file."""
    if not context.settings.counted or os.path.abspath(checked.path or "") not in context.settings.counted:
        return checked
    from ...evidence.source.locate import has_kernel_sources

    columns = [binary.column for binary in build.built(context.builds.generator.ignores_queries).binaries]
    try:
        return replace(checked, instances=sum(context.count(checked.soc, checked.params, columns).instances))
    except BinoptError as failure:
        has_kernel = context.settings.kernel or context.config.kernel or has_kernel_sources(context.tree, context.op)
        if not has_kernel or context.settings.max_instance_growth is None:
            return checked
        advice = "--max-instance-growth cannot judge this operator; correct that place, or review its keys yourself"
        warning = replace(uncounted(failure, checked.op, checked.soc), help=advice, raised=True)
        return replace(checked, _uncounted=warning)


def uncounted(failure: BinoptError, op: str, soc: str | None) -> Finding:
    message = f"the kernel's instances are not counted: {failure.finding.message}"
    return Finding("instances-unknown", message, failure.finding.span, op=op, soc=soc)
