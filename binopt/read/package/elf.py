"""Digests that are equal when two ELF objects are the same kernel under different names.

Decoding symbols and relocations costs far more than the rest, so it is a second step: `fingerprint` settles nearly
every pair, and `linkage` is needed only where the contents are equal and the raw tables are not.
"""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError

from ...base.findings import Span, error
from .elf_tables import ALLOCATED, RELOCATIONS, STRINGS, SYMBOLS, ElfObject, Symbol

_TABLES = (STRINGS, *SYMBOLS, *RELOCATIONS)
_MASK = b"\1"


class Fingerprint(NamedTuple):
    contents: bytes  # the header, code, data and launch records: different contents are different kernels
    tables: bytes  # the symbol, string and relocation tables as stored: equal tables mean equal linkage


class Repeats(NamedTuple):
    """The entry functions of one object that have the same code as an earlier one."""

    functions: int = 0
    bytes: int = 0


def fingerprint(data: bytes, kernel_name: str, span: Span) -> Fingerprint:
    """Raises BinoptError if the object is damaged."""
    with _explained(span):
        elf = _Masked(data, kernel_name)
        return Fingerprint(_digest(elf.contents()), _digest(elf.tables()))


def linkage(data: bytes, kernel_name: str, span: Span) -> bytes:
    """The symbols and relocations, whatever their order in the tables. Raises BinoptError."""
    with _explained(span):
        return _digest(_Masked(data, kernel_name).linkage())


def repeats(data: bytes, span: Span) -> Repeats:
    """Equal bytes, with equal relocations. A figure for the report, on which no fold rests. Raises BinoptError."""
    with _explained(span):
        sizes: dict[object, list[int]] = {}
        for code, patches in ElfObject(data).functions():
            sizes.setdefault((hashlib.sha256(code).digest(), patches), []).append(len(code))
        later = [size for group in sizes.values() for size in group[1:]]
        return Repeats(len(later), sum(later))


@contextmanager
def _explained(span: Span) -> Iterator[None]:
    try:
        yield
    except (ELFError, ConstructError, struct.error, OverflowError, ValueError) as cause:
        raise error("unreadable-input", f"not a valid ELF object: {cause}", span) from None


def _digest(parts: Iterable[object]) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes | memoryview) else repr(part).encode()
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.digest()


class _Masked(ElfObject):
    """An object with its kernel's name taken out of all names."""

    def __init__(self, data: bytes, kernel_name: str) -> None:
        super().__init__(data)
        self._kernel_name = kernel_name.encode()
        self._names = [name.replace(self._kernel_name, _MASK) for name in self.section_names()]

    def contents(self) -> Iterator[object]:
        yield self.target
        for name, section in zip(self._names, self.sections):
            if section.flags & ALLOCATED or not (section.type in _TABLES or _is_remark(name)):
                yield name, section.type, section.flags, section.address, section.size, section.alignment
                yield self.body(section)

    def tables(self) -> Iterator[object]:
        yield self._names
        for section in self.sections:
            if section.type in _TABLES:
                yield section.type, section.link, section.info
                body = bytes(self.body(section))
                is_text = section.type == STRINGS
                yield body.replace(self._kernel_name, _MASK * len(self._kernel_name)) if is_text else body

    def linkage(self) -> Iterator[object]:
        symbols = {
            number: [self._described(symbol, section.link) for symbol in self.symbols(section)]
            for number, section in enumerate(self.sections)
            if section.type in SYMBOLS
        }
        yield from sorted(symbol for table in symbols.values() for symbol in table)
        for section in self.sections:
            if section.type not in RELOCATIONS or _is_remark(target := self._section_name(section.info)):
                continue
            table = symbols.get(section.link, [])
            yield target
            for offset, kind, addend, symbol in self.relocations(section):
                if symbol >= len(table):
                    raise ELFError("a relocation names a symbol that does not exist")
                yield offset, kind, addend, table[symbol]

    def _described(self, symbol: Symbol, strings: int) -> bytes:
        name = self.string(strings, symbol.name).replace(self._kernel_name, _MASK)
        return _digest((name, symbol.info, symbol.other, self._section_name(symbol.section), symbol.value, symbol.size))

    def _section_name(self, index: int) -> bytes:
        """Reserved indexes, such as that of an undefined symbol, stand for themselves."""
        return self._names[index] if 0 < index < len(self._names) else b"#%d" % index


def _is_remark(section_name: bytes) -> bool:
    return section_name == b".comment" or section_name.startswith(b".debug")
