"""The compile jobs that CANN's generator makes of a table: one run of the operator compiler for each binary.

A job is a `Binary` with the name of its object, and with all the columns that it serves as `listed`.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Sequence

from ...base.dtypes import DTYPES
from ...model import Column, Operator, Param
from ...read.files.layout import snake_case
from ...toolchain.build import Binary
from ...toolchain.buildlist import BuildList
from ...toolchain.queries import evaluate
from ...toolchain.table import Table

# The chip of each family that binaries are compiled for; any other goes by the family's name.
_CHIPS = {
    "ascend310b": "Ascend310B1",
    "ascend310p": "Ascend310P3",
    "ascend350": "Ascend350_354f",
    "ascend610lite": "Ascend610Lite",
    "ascend910": "Ascend910A",
    "ascend910b": "Ascend910B1",
    "ascend910_93": "Ascend910_9391",
    "ascend950": "Ascend950PR_9599",
    "kirinx90": "KirinX90",
    "mc62": "MC62CM12AA",
    "mc32dm11a": "MC32DM11AA",
}
_BLANKS: dict[str, object] = {"str": "", "int": 0, "float": 0.0, "bool": False, "list_list_int": [[]]}


def macros(params: Sequence[Param], column: Column) -> tuple[str, ...]:
    """The options by which a kernel learns its column."""
    present = [each for each in zip(params, column.types, column.formats) if each[1]]
    inputs = {param.name.upper() for param, _, _ in present if param.io == "input"}
    options: list[str] = []
    for param, type_name, format_name in present:
        name, dtype = param.name.upper(), DTYPES[str(type_name)]
        name += "_REF" if param.io == "output" and name in inputs else ""
        options += (
            f"-DDTYPE_{name}={dtype.kernel_type or 'unknown'}",
            f"-DORIG_DTYPE_{name}={dtype.enum}",
            f"-DFORMAT_{name}=FORMAT_{format_name}",
        )
    return tuple(options)


def generated_jobs(table: Table) -> tuple[Binary, ...]:
    outcome = evaluate(table)
    undeclared = set(outcome.undeclared)
    last = {column: index for index, column in enumerate(table.columns)}
    asked = table.asked
    jobs = []
    for binary, members in outcome.jobs.items():
        column = table.columns[binary]
        serves = tuple(table.columns[member] for member in sorted(members, key=lambda member: member in undeclared))
        head = last[column]  # of equal columns, the generator hands the others' queries to the last
        joined = asked and any(asked[member] == column and member != head for member in members)
        shared = joined and (outcome.merged or binary == head)
        text = json.dumps(_parameters(table, column, serves if shared else ()), indent=2)
        name = f"{table.op.name}_{hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()}"
        jobs.append(Binary(column, tuple(dict.fromkeys(serves)), name=name))
    return tuple(jobs)


def listed_jobs(build_list: BuildList) -> tuple[Binary, ...]:
    serves = [[entry.column] for entry in build_list.binaries]
    for column, index in build_list.folds:
        serves[index].append(column)
    return tuple(entry._replace(listed=tuple(served)) for entry, served in zip(build_list.binaries, serves))


def kernel_name(op: Operator, soc: str | None, key: str = "opFile.value") -> str:
    """The name of the kernel's file, or with `opInterface.value` that of its entry point."""
    info = next((dict(config.info) for config in op.configs if config.soc == soc), {})
    return info.get(key) or snake_case(op.name)


def compile_command(compiler: str, table: Table, build_list: BuildList | None, job: Binary) -> tuple[str, ...]:
    """As CANN's scripts run it, without their directories. A library splits its list; this names the whole."""
    op, soc = table.op, str(table.soc)
    parameters = os.path.basename(build_list.path) if build_list else f"{job.name}_param.json"
    return (
        compiler,
        f"{op.name}.py",
        f"--main_func={kernel_name(op, soc, 'opInterface.value')}",
        f"--input_param={parameters}",
        f"--soc_version={_CHIPS.get(soc, soc.capitalize())}",
        f"--output={soc}/{kernel_name(op, soc)}",
        "--impl_mode=high_performance,optional",
        *(["--simplified_key_mode=0"] if not (build_list and build_list.optional_in_key) else []),
        "--op_mode=dynamic",
    )


def _parameters(table: Table, column: Column, serves: Sequence[Column]) -> dict[str, object]:
    """The job's parameter file. Its MD5 names the object, so the order of the keys matters."""
    sides: dict[str, list[object]] = {"input": [], "output": []}
    for row, param in enumerate(table.params):
        tensor: dict[str, object] = {"name": param.name, "index": len(sides[param.io]), "dtype": column.types[row]}
        if serves:
            tensor["dtypeForBinQuery"] = [served.types[row] for served in serves]
        tensor["format"] = column.formats[row]
        if serves:
            tensor["formatForBinQuery"] = [served.formats[row] for served in serves]
        tensor |= {"paramType": param.param_type, "shape": [-2], "format_match_mode": "FormatAgnostic"}
        sides[param.io].append([tensor] if param.param_type == "dynamic" else tensor)
    entry: dict[str, object] = {"bin_filename": "", "inputs": sides["input"], "outputs": sides["output"]}
    kinds = [(each.name, "str" if each.type == "string" else each.type) for each in table.op.attributes]
    if kinds:
        entry["attrs"] = [{"name": name, "dtype": kind, "value": _BLANKS.get(kind, [])} for name, kind in kinds]
    return {"op_type": table.op.name, "op_list": [entry]}
