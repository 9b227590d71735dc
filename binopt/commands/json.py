"""Results as JSON. Keys may be added, never removed or changed in meaning."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from ..base.findings import Finding
from ..base.paths import shown
from ..pipeline.results import CheckedTable, Suggestion, TableResult

Json = dict[str, object]


def render_json(
    operators: Sequence[Json], findings: Sequence[Finding], extra: Mapping[str, object] | None = None
) -> str:
    """One line for each operator and finding, so that the output can be read and compared."""

    def array(items: Sequence[Json]) -> str:
        return "[" + ",".join(f"\n  {json.dumps(item)}" for item in items) + "]"

    members = {"operators": array(operators), "findings": array([_finding(finding) for finding in findings])}
    members |= {key: json.dumps(value) for key, value in (extra or {}).items()}
    return "{" + ",\n ".join(f'"{key}": {text}' for key, text in members.items()) + "}\n"


def checked_json(table: CheckedTable) -> Json:
    listed = table.build_list
    return {
        **_table(table),
        "columns": len(table.columns),
        "binaries_before": table.binaries_before,
        "binaries": table.binaries,
        "compiled": table.compiled,
        "served_by": table.served_by,
        "basis": table.basis,
        "built": table.built,
        **({"build_list": {"path": shown(listed.path), "binaries": listed.binaries}} if listed else {}),
    }


def suggestion_json(best: Suggestion) -> Json:
    return {
        **_table(best),
        "binaries_now": best.binaries_now,
        "binaries_after": best.binaries_after,
        "lower_bound": best.lower_bound,
        "status": best.status,
        "basis": best.basis,
        "mechanism": best.mechanism,
        "routes": best.routes,
        "edits": best.edits and shown(best.edits),
        "blocked": best.blocked,
        "instances_now": best.instances_now,
        "instances_after": best.instances_after,
        "instances_blocked": best.instances_blocked,
        "wrappable": best.wrappable,
        "instances_wrappable": best.instances_wrappable,
        "repeats": best.repeats,
        "remedies": [remedy._asdict() for remedy in best.remedies],
        "seconds_now": best.seconds_now,
        "jobs_timed": best.jobs_timed,
        "seconds_saved": best.seconds_saved,
        "seconds_wrappable": best.seconds_wrappable,
        "experimental": best.experimental,
        "attribute_variants_removed": best.attribute_variants_removed,
        "queries": [{"name": query.name, "io": query.io, "type_for_bin_query": query.types} for query in best.queries],
        "folds": [fold._asdict() for fold in best.folds],
        "code": best.code,
        "served_by": best.served_by,
        "fewest_edits": best.fewest_edits,
        "unknown": best.unknown,
        "bytes_saved": best.bytes_saved,
        "reasons": best.reasons,
        "side_effects": best.side_effects,
        "interchangeable": best.interchangeable,
        "obstacles": [
            {"tensor": o.tensor, "path": shown(o.span.path), "line": o.span.line, "how": o.how, "text": o.text}
            for o in best.obstacles
        ],
    }


def explained_json(best: Suggestion) -> Json:
    proof = {"read": [*map(shown, best.read)], "trusted": best.trusted}
    return {**suggestion_json(best), "served_now": best.served_now, "why_kept": best.why_kept, **proof}


def _table(table: TableResult) -> Json:
    params = [
        {
            "name": param.name,
            "io": param.io,
            "param_type": param.param_type,
            "type": [column.types[row] for column in table.columns],
            "format": [column.formats[row] for column in table.columns],
        }
        for row, param in enumerate(table.params)
    ]
    return {"path": table.path, "op": table.op, "soc": table.soc, "params": params}


def _finding(finding: Finding) -> Json:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "path": finding.path and shown(finding.path),
        "line": finding.line,
        "column": finding.span and finding.span.column,
        "op": finding.op,
        "soc": finding.soc,
        "message": finding.message,
        "help": finding.help,
        "tensor": finding.tensor,
        "columns": finding.columns,
        "labels": [{"path": shown(span.path), "line": span.line, "text": text} for span, text in finding.labels],
    }
