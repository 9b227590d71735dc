"""The kernel instances of a checked table."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from ...base.findings import BinoptError, Finding
from ...read.project.keymode import implementation_modes
from ...toolchain.project import SocBuild
from ...toolchain.table import Table
from ..context import OperatorContext
from ..results import CheckedTable

if TYPE_CHECKING:
    from ...evidence.source.costs import KernelCost


def with_instances(context: OperatorContext, build: SocBuild, checked: CheckedTable) -> CheckedTable:
    """They are counted only if the settings ask for this file."""
    if not context.settings.counted or os.path.abspath(checked.path or "") not in context.settings.counted:
        return checked
    from ...evidence.source.locate import has_kernel_sources

    columns = [binary.column for binary in build.built(context.builds.generator.ignores_queries).binaries]
    try:
        cost = context.count(checked.soc, checked.params, columns)
    except BinoptError as failure:
        has_kernel = context.settings.kernel or context.config.kernel or has_kernel_sources(context.tree, context.op)
        if not has_kernel or context.settings.max_instance_growth is None:
            return checked
        advice = "--max-instance-growth cannot judge this operator; correct that place, or review its keys yourself"
        warning = replace(uncounted(failure, checked.op, checked.soc), help=advice, raised=True)
        return replace(checked, _uncounted=warning)
    return replace(checked, instances=sum(cost.instances), repeats=repeats(context, build.table, cost))


def repeats(context: OperatorContext, table: Table, cost: KernelCost | None) -> int:
    """How often each binary is compiled: for each implementation mode, and again as a relocatable object."""
    modes = len(implementation_modes(context.tree, table.op, table.soc).names) or 1
    return 2 * modes if cost and cost.relocatable else modes


def uncounted(failure: BinoptError, op: str, soc: str | None) -> Finding:
    message = f"the kernel's instances are not counted: {failure.finding.message}"
    return Finding("instances-unknown", message, failure.finding.span, op=op, soc=soc)
