"""Say why a call found no binary: a pasted lookup error, held against the definitions."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from ..base.findings import Finding, Span, error
from ..base.wording import count, hint, numbered, series
from ..model import Column, Operator, label, spell
from ..read.lookup_errors import Failure, Operand, find_failures, mentioned_operators
from ..read.project.builds import find_builds
from ..read.project.tree import SourceTree
from ..toolchain.build import WIDTH_CLASS
from ..toolchain.project import Builds, SocBuild
from ..toolchain.table import socs
from ..validate.mapping import query_span

Reading = dict[int, Operand]  # the operands of a call, by row

_MOST_READINGS = 5_000
_MOST_SHOWN = 4
_PLAIN_FORMATS = ("NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN", "NC", "NCL")
_REINSTALL = "rebuild and reinstall the operator package; check that ASCEND_CUSTOM_OPP_PATH names it, and no older one"
# A tensor that is matched by width has its byte size printed as if it were a type's code.
_PRINTED_WIDTHS = {"float16": "int8", "int8": "int16", "uint8": "int32", "uint32": "int64"}


def diagnose(text: str, operators: Sequence[Operator], soc: str | None) -> list[Finding]:
    """Raises BinoptError if the text holds no lookup error, or none about these operators."""
    failures = find_failures(text)
    if not failures:
        advice = 'paste the lines with "Cannot find", "prototype OpDef", "AddConfig" or "binary_info_config.json"'
        raise error("bad-setting", "the text holds no lookup error that binopt knows", help=advice)
    named = {failure.op for failure in failures if failure.op} | mentioned_operators(text)
    findings: list[Finding] = []
    for failure in failures:
        if failure.kind == "package":
            findings.append(
                Finding("lookup-installation", f"not about types: {failure.detail}", None, _REINSTALL, failure.op)
            )
        elif failure.kind == "no-types":
            advice = "paste the whole error and the lines above it; or compare the types with `binopt explain PATH`"
            findings.append(Finding("lookup-incomplete", failure.detail, None, advice, failure.op))
        else:
            for op in _subjects(failure, operators, named):
                findings += _diagnose(failure, op, _short_soc(failure.detail) if failure.kind == "soc" else None, soc)
    return list(dict.fromkeys(findings))


def _subjects(failure: Failure, operators: Sequence[Operator], named: set[str]) -> list[Operator]:
    if failure.op:
        if found := [op for op in operators if op.name == failure.op]:
            return found
        advice = hint(failure.op, (op.name for op in operators))
        raise error("not-an-operator", f"the error is about {failure.op}, which is not defined here", help=advice)
    names = {operand.name for operand in failure.operands if operand.name}
    fitting = [op for op in operators if names <= {tensor.name for tensor in (*op.inputs, *op.outputs)}]
    found = [op for op in fitting if op.name in named] or fitting
    if not found:
        raise error("not-an-operator", f"no operator here has the tensors {series(sorted(names))}")
    if len({op.name for op in found}) > 1:
        message = f"the error does not name its operator, and several fit: {series(op.name for op in found)}"
        raise error("bad-setting", message, help="pick one with --op")
    return found


def _short_soc(version: str) -> str | None:
    """A chip's name as AddConfig has it: Ascend910B1 is ascend910b."""
    match = re.match(r"ascend(910_9[35]|950|\d{3}[bp](?=\d|$)|\d{3}(?!_))", version.lower())
    return match[0] if match else version.lower() or None


def _diagnose(failure: Failure, op: Operator, pasted_soc: str | None, chosen_soc: str | None) -> list[Finding]:
    soc = pasted_soc or (chosen_soc and chosen_soc.lower())
    declared = [name.lower() for name in socs(op) if name]
    if (soc and declared and soc not in declared) or (failure.kind == "soc" and not (soc and declared)):
        has = f"it is declared for {series(declared)} only" if declared else "this file names no SoC"
        message = f"{op.name} is not declared for {soc or 'the SoC that it ran on'}: {has}"
        advice = f'add this->AICore().AddConfig("{soc or "<soc>"}") to the definition, and build for that SoC'
        return [Finding("lookup-soc-unsupported", message, op.span, advice, op.name)]

    def wanted(name: str | None) -> bool:
        return not soc or name is None or name.lower() == soc

    builds = find_builds(SourceTree(), op)
    tables = [build for build in builds.tables if wanted(build.table.soc)]
    rejected = [finding for finding in builds.failures if wanted(finding.soc)]
    return [*rejected, *(_Lookup(failure, builds, build).verdict() for build in tables)]


class _Lookup:
    """One failure against one SoC's table. Only a launcher prints a key; the rest is the generated call."""

    def __init__(self, failure: Failure, builds: Builds, build: SocBuild) -> None:
        self._failure, self._built = failure, build.built(builds.generator.ignores_queries)
        self._table, _, self._listing = build
        self._launcher = failure.kind == "keyed"
        self._by_width = self._built.flags if self._launcher else frozenset()
        self._formats = [set(row) for row in zip(*(column.formats for column in self._table.columns))]

    def verdict(self) -> Finding:
        columns = self._table.columns
        if self._failure.kind == "soc":
            return self._installation(f"{self._table.soc} is declared")
        if self._failure.kind == "no-file":
            lost = [column for column in range(len(columns)) if self._loss(column)]
            return self._lost(lost, "") if lost else self._installation("every declared column has a binary")
        readings = list(itertools.islice(self._readings(), _MOST_READINGS))
        if not readings:
            message = (
                f"the key has {count(len(self._failure.operands), 'tensor')}, which does not fit this definition: "
                "unless the paste is cut short, the installed operator was built from another one"
            )
            return self._finding("lookup-installation", message, _REINSTALL)
        fits = [
            (r, found) for r in readings if (found := [c for c, each in enumerate(columns) if not self._gaps(r, each)])
        ]
        if not fits:
            return self._not_declared(readings)
        call = series((self._spell(reading) for reading, _ in fits), _MOST_SHOWN, "or")
        matches = sorted({column for _, found in fits for column in found})
        lost = [column for column in matches if self._loss(column)]
        if len(lost) == len(matches) or (lost and len(fits) > 1):
            return self._lost(lost, f"the call has {call}, and ")
        return self._installation(f"the call has {call}, which {numbered(matches)} declares and a binary serves")

    def _readings(self) -> Iterator[Reading]:
        params, operands = self._table.params, self._failure.operands
        if not self._launcher:
            reading: Reading = {}
            for operand in operands:  # a name may stand on both sides, and a tensor list repeats its own
                rows = [row for row, param in enumerate(params) if param.name == operand.name]
                if rows:
                    reading.setdefault(next((row for row in rows if row not in reading), rows[0]), operand)
            yield reading
            return
        optional = [row for row, param in enumerate(params) if param.param_type == "optional"]
        present = len(operands) - len(self._table.key_rows)
        for extra in itertools.combinations(optional, present) if present >= 0 else ():
            yield dict(zip(sorted((*self._table.key_rows, *extra)), operands))

    def _types(self, row: int, operand: Operand) -> Sequence[str]:
        """The types that the operand may stand for."""
        if row in self._by_width and operand.type in _PRINTED_WIDTHS:
            return WIDTH_CLASS[_PRINTED_WIDTHS[operand.type]]
        return (operand.type,)

    def _gaps(self, reading: Reading, column: Column) -> list[int]:
        """The rows on which the call is not this column."""
        return [
            row
            for row, operand in reading.items()
            if column.types[row] not in self._types(row, operand) or column.formats[row] != self._format(row, operand)
        ]

    def _format(self, row: int, operand: Operand) -> str:
        """A plain layout that the tensor does not declare counts as ND. A launcher prints it as ND itself."""
        plain = not self._launcher and operand.format in _PLAIN_FORMATS and operand.format not in self._formats[row]
        return "ND" if plain else operand.format

    def _spell(self, reading: Reading) -> str:
        def name(row: int, operand: Operand) -> str:
            types = self._types(row, operand)
            text = operand.type if len(types) == 1 else f"any type as wide as {types[0]}"
            return text if operand.format == "ND" else f"{text}/{operand.format}"

        return ", ".join(f"{label(self._table.params, row)}={name(row, operand)}" for row, operand in reading.items())

    def _loss(self, column: int) -> str | None:
        """Why a declared column has no binary on this route."""
        routes = self._built.routes_serving(self._table.columns[column])
        if ("launcher" if self._launcher else "generated") in routes:
            return None
        if not routes:
            return "the build list has no entry for it" if self._listing else "the queries leave it with no binary"
        mechanism = "a query, which a launcher" if self._launcher else "DtypeByte, which the generated call"
        return f"it is served only through {mechanism} does not read"

    def _lost(self, columns: list[int], opening: str) -> Finding:
        first = columns[0]
        types = spell(self._table.params, self._table.columns[first])
        more = f"; likewise {numbered(columns[1:])}" if columns[1:] else ""
        message = f"{opening}column {first + 1} ({types}) is declared but lost: {self._loss(first)}{more}"
        span = self._listing.start if self._listing else query_span(self._table)
        advice = (
            "give the column an entry of its own" if self._listing else "set its query entries back to its own types"
        )
        return self._finding("lookup-column-lost", message, f"{advice}, then rebuild", span, columns)

    def _not_declared(self, readings: list[Reading]) -> Finding:
        table = self._table
        scored = [
            sorted((len(gaps := self._gaps(reading, column)), at, gaps) for at, column in enumerate(table.columns))
            for reading in readings[:200]
        ]
        order = sorted(range(len(scored)), key=lambda at: scored[at][0][0])
        texts: list[str] = []
        nearest: list[int] = []
        for at in order[:_MOST_SHOWN]:
            close = [(column, gaps) for distance, column, gaps in scored[at][:3] if distance == scored[at][0][0]]
            nearest += (column for column, _ in close)
            near = series(f"column {c + 1} ({spell(table.params, table.columns[c], gaps)})" for c, gaps in close)
            texts.append(f"{self._spell(readings[at])}; nearest: {near}")
        more = f"; and {len(readings) - len(texts)} more ways" if len(readings) > len(texts) else ""
        if len(texts) > 1:
            texts = ["the key does not say which optional tensors are present. Either " + ". Or ".join(texts) + more]
        message = f"the call's types were never declared: {texts[0]}"
        advice = "cast the tensors to a declared column, or add the column to the definition and the kernel"
        return self._finding("lookup-not-declared", message, advice, columns=list(dict.fromkeys(nearest)))

    def _installation(self, grounds: str) -> Finding:
        message = f"nothing is wrong in the definition: {grounds}"
        if self._launcher and self._failure.detail:
            message += f"; the key also holds the attribute values {self._failure.detail}, which an entry must match"
        return self._finding("lookup-installation", message, f"look at the installation: {_REINSTALL}")

    def _finding(
        self, code: str, message: str, advice: str, span: Span | None = None, columns: Sequence[int] = ()
    ) -> Finding:
        op = self._table.op
        return Finding(code, message, span or op.span, advice, op.name, self._table.soc, None, tuple(columns))
