"""Compare the types and formats in an error with one SoC's table, and with what is built from it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from ...base.dtypes import PLAIN_FORMATS
from ...base.findings import Finding
from ...base.wording import count, numbered, series
from ...model import Column, label, spell
from ...read.errors.wordings import Failure, Operand
from ...toolchain.build import WIDTH_CLASS
from .names import rows_named
from .plain import ANY_FORMAT
from .subject import Loss, Subject

Reading = dict[int, Operand]  # the operands of a call, by row

_MOST_READINGS = 5_000
_MOST_SHOWN = 4
_ROUTES = {"keyed": "launcher", "named": "generated", "no-file": "generated", "soc": "generated"}  # by the wording
# A tensor that is matched by width has its byte size printed as if it were a type's code.
_PRINTED_WIDTHS = {"float16": "int8", "int8": "int16", "uint8": "int32", "uint32": "int64"}
# The names that hand-written calls take from PyTorch.
_PLACES = {"self": "input 0", "other": "input 1", "out": "output 0"}


class Lookup:
    """One failure against one SoC's table. Only a launcher prints a key."""

    def __init__(self, failure: Failure, subject: Subject) -> None:
        self._failure, self._subject = failure, subject
        self._launcher = failure.kind == "keyed"
        self._tensors = [(param.name, param.io) for param in subject.params]
        self._key_rows = [row for row, param in enumerate(subject.params) if param.param_type != "optional"]
        self._by_width = subject.by_width if self._launcher else frozenset()
        self._formats = [set(row) for row in zip(*(column.formats for column in subject.columns))]

    def lost_columns(self) -> Finding | None:
        lost = [column for column in range(len(self._subject.columns)) if self._loss(column)]
        return self._lost(lost, "")

    def verdict(self) -> Finding:
        columns = self._subject.columns
        if self._failure.kind == "soc" and self._subject.holder == "definition":
            grounds = f"{self._subject.soc} is declared, so the loaded package is another one, or was built without it"
            return self._installation(grounds)
        if not self._failure.operands:
            return self.lost_columns() or self._installation("every declared column has a binary")
        if self._failure.kind in ("graph", "refused"):
            return self._one_tensor(self._failure.operands[0])
        readings = list(itertools.islice(self._readings(), _MOST_READINGS))
        if not readings:
            message = (
                f"the error has {count(len(self._failure.operands), 'tensor')}, which do not fit this "
                f"{self._subject.holder}: unless the paste is cut short, the loaded operator was built from another one"
            )
            return self._subject.finding("lookup-installation", message, self._subject.other_causes)
        fits = [
            (r, found) for r in readings if (found := [c for c, each in enumerate(columns) if not self._gaps(r, each)])
        ]
        if not fits:
            return self._not_declared(readings)
        call = series((self._spell(reading) for reading, _ in fits), _MOST_SHOWN, "or")
        matches = sorted({column for _, found in fits for column in found})
        lost = [column for column in matches if self._loss(column)]
        if (loss := self._lost(lost, f"the call has {call}, and ")) and (lost == matches or len(fits) > 1):
            return loss
        if unsaid := [label(self._subject.params, row) for row in self._key_rows if row not in fits[0][0]]:
            message = f"the call has {call}, as {numbered(matches)} does, but the paste lacks {series(unsaid)}"
            return self._subject.finding("lookup-incomplete", message, "paste the whole error")
        return self._installation(f"the call has {call}, which {numbered(matches)} declares and a binary serves")

    def _one_tensor(self, operand: Operand) -> Finding:
        """The graph engine and a hand-written call stop at the first type or format that they do not know."""
        params, columns, refused = self._subject.params, self._subject.columns, self._failure.kind == "refused"
        side, _, place = _PLACES.get(operand.name, operand.name).partition(" ")
        on_side = [row for row, param in enumerate(params) if param.io == side and place.isdecimal()]
        rows = (rows_named(self._tensors, operand.name) or (on_side and on_side[int(place) :]))[:1]
        name = label(params, rows[0]) if rows else f"this operator (no tensor is called {operand.name})"
        part, value = ("type", operand.type) if operand.type else ("format", operand.format)
        rows = rows or list(range(len(params)))
        declared = dict.fromkeys((c.types if operand.type else c.formats)[row] for row in rows for c in columns)
        allowed = self._failure.detail
        if value not in declared:
            message = f"the {part} {value} is not declared for {name}, which has {series(declared, 16)}"
            advice = f"convert the tensor, or add a column with {value} to the definition and the kernel"
            if refused:
                advice += ", and to the aclnn call's list"
            elif part == "format":
                advice += ANY_FORMAT
            return self._subject.finding("lookup-not-declared", message, advice)
        if refused:
            message = f"{value} is declared for {name}, but the hand-written aclnn call refuses it before any lookup"
            advice = f"cast the tensor; or, if the kernel is right for it, add {value} to the call's list in op_api/"
            return self._subject.finding(
                "lookup-refused", message + (f"; it allows {allowed}" if allowed else ""), advice
            )
        if value in allowed.split(", "):
            layouts = series(dict.fromkeys(c.formats[rows[0]] for c in columns if c.types[rows[0]] == value))
            message = f"{value} is declared and installed for {name}, so look at the format: it must be {layouts}"
            return self._subject.finding(
                "lookup-not-declared", message, "convert the tensor, or declare its format" + ANY_FORMAT
            )
        installed = f", but the installed one has {allowed}" if allowed else ""
        return self._installation(f"{value} is declared for {name}{installed}")

    def _readings(self) -> Iterator[Reading]:
        params, operands = self._subject.params, self._failure.operands
        if not self._launcher:
            reading: Reading = {}
            for place, operand in enumerate(operands):  # a name may stand on both sides, and a list repeats its own
                rows = (
                    rows_named(self._tensors, operand.name)
                    if operand.name
                    else ([place] if place < len(params) else [])
                )
                if operand.type and not rows:
                    return
                if operand.type:
                    reading.setdefault(next((row for row in rows if row not in reading), rows[0]), operand)
            yield reading
            return
        optional = [row for row, param in enumerate(params) if param.param_type == "optional"]
        present = len(operands) - len(self._key_rows)
        for extra in itertools.combinations(optional, present) if present >= 0 else ():
            yield dict(zip(sorted((*self._key_rows, *extra)), operands))

    def _types(self, row: int, operand: Operand) -> Sequence[str | None]:
        """The types that the operand may stand for."""
        if row in self._by_width and operand.type in _PRINTED_WIDTHS:
            return WIDTH_CLASS[_PRINTED_WIDTHS[str(operand.type)]]
        return (operand.type,)

    def _has_types(self, reading: Reading, column: Column) -> bool:
        return all(column.types[row] in self._types(row, operand) for row, operand in reading.items())

    def _gaps(self, reading: Reading, column: Column) -> list[int]:
        """The rows on which the call is not this column."""
        return [
            row
            for row, operand in reading.items()
            if column.types[row] not in self._types(row, operand) or column.formats[row] != self._format(row, operand)
        ]

    def _format(self, row: int, operand: Operand) -> str | None:
        """A plain layout that the tensor does not declare counts as ND. A launcher prints it as ND itself."""
        plain = not self._launcher and operand.format in PLAIN_FORMATS and operand.format not in self._formats[row]
        return "ND" if plain else operand.format

    def _spell(self, reading: Reading) -> str:
        def name(row: int, operand: Operand) -> str:
            types = self._types(row, operand)
            text = str(operand.type) if len(types) == 1 else f"any type as wide as {types[0]}"
            return text if operand.format == "ND" else f"{text}/{operand.format}"

        return ", ".join(f"{label(self._subject.params, row)}={name(row, operand)}" for row, operand in reading.items())

    def _loss(self, column: int) -> Loss | None:
        return self._subject.loss(self._subject.columns[column], _ROUTES.get(self._failure.kind))

    def _lost(self, columns: list[int], opening: str) -> Finding | None:
        loss = self._loss(columns[0]) if columns else None
        if loss is None:
            return None
        types = spell(self._subject.params, self._subject.columns[columns[0]])
        more = f"; likewise {numbered(columns[1:])}" if columns[1:] else ""
        message = f"{opening}column {columns[0] + 1} ({types}) is declared but lost: {loss.cause}{more}"
        return self._subject.finding("lookup-column-lost", message, loss.advice, loss.span, columns)

    def _not_declared(self, readings: list[Reading]) -> Finding:
        table = self._subject
        for reading in readings[:200]:
            gaps_of = {at: self._gaps(reading, c) for at, c in enumerate(table.columns) if self._has_types(reading, c)}
            if gaps_of:
                return self._wrong_format(reading, min(gaps_of, key=lambda at: len(gaps_of[at])))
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
        advice += (
            ". The key has the types after the aclnn call's own casts, which may not be yours" if self._launcher else ""
        )
        return self._subject.finding("lookup-not-declared", message, advice, columns=list(dict.fromkeys(nearest)))

    def _wrong_format(self, reading: Reading, at: int) -> Finding:
        params, column = self._subject.params, self._subject.columns[at]
        rows = self._gaps(reading, column)
        wanted = series(f"{column.formats[row]} for {label(params, row)}" for row in rows)
        message = f"the types are declared, and only a format differs: the call has {self._spell(reading)}, "
        message += f"but column {at + 1} has the format {wanted}, not {series(reading[row].format for row in rows)}"
        advice = (
            "convert the format first, as torch_npu.npu_format_cast does; or add a column with this format" + ANY_FORMAT
        )
        return self._subject.finding("lookup-not-declared", message, advice, columns=[at])

    def _installation(self, grounds: str) -> Finding:
        message = f"nothing is wrong in the {self._subject.holder}: {grounds}"
        if self._launcher and self._failure.detail:
            message += f"; the key also holds the attribute values {self._failure.detail}, which an entry must match"
        return self._subject.finding("lookup-installation", message + self._subject.caveat, self._subject.other_causes)
