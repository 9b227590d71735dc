"""The sections, symbols and relocations of an ELF object, with every offset and size checked.

pyelftools reads the file header. The tables are unpacked with `struct`: a package has hundreds of thousands of
records, and pyelftools takes longer over them than all the rest of an audit.
"""

from __future__ import annotations

import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.enums import ENUM_SH_TYPE_BASE as _TYPES
from elftools.elf.structs import ELFStructs

SECTIONS = 20_000  # of one object

ALLOCATED = SH_FLAGS.SHF_ALLOC
STRINGS = _TYPES["SHT_STRTAB"]
SYMBOLS = (_TYPES["SHT_SYMTAB"], _TYPES["SHT_DYNSYM"])
RELOCATIONS = (_TYPES["SHT_RELA"], _TYPES["SHT_REL"])

_NOT_STORED = (_TYPES["SHT_NOBITS"], _TYPES["SHT_NULL"])
_EXECUTABLE = SH_FLAGS.SHF_EXECINSTR
_GLOBAL_FUNCTION = 0x12


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class Symbol(NamedTuple):
    name: int
    info: int  # binding and type
    other: int  # visibility
    section: int
    value: int
    size: int


Relocation = tuple[int, int, int | None, int]  # offset, type, addend, and the number of the symbol


@cache
def _header_layout(little_endian: bool, bits: int) -> Any:
    structs = ELFStructs(little_endian, bits)
    structs.create_basic_structs()
    return structs.Elf_Ehdr


class ElfObject:
    """Raises ELFError, or an error of the unpacking, if the object is damaged."""

    def __init__(self, data: bytes) -> None:
        if data[:4] != b"\x7fELF" or data[4:5] not in (b"\1", b"\2") or data[5:6] not in (b"\1", b"\2"):
            raise ELFError("it does not start like one")
        self._data, self._bits, self._order = data, 32 * data[4], "<" if data[5] == 1 else ">"
        self._name_bytes_left = 16 * len(data)  # names may overlap, but not without end
        self._header = header = _header_layout(data[5] == 1, self._bits).parse(data[:64])
        self.target = [header[key] for key in ("e_type", "e_machine", "e_flags", "e_entry")], data[4:6]
        if not 0 < (count := header.e_shnum) <= SECTIONS:
            raise ELFError(f"it has {count:,} sections; the limit is {SECTIONS:,}" if count else "it has no sections")
        layout = self._layout("IIQQQQIIQQ")
        if header.e_shentsize != layout.size:
            raise ELFError("its section headers have the wrong size")
        self.sections = list(map(Section._make, layout.iter_unpack(self._bytes(header.e_shoff, count * layout.size))))
        if sum(len(self.body(section)) for section in self.sections) > 2 * len(data):
            raise ELFError("its sections overlap")

    def section_names(self) -> list[bytes]:
        return [self.string(self._header.e_shstrndx, section.name) for section in self.sections]

    def body(self, section: Section) -> memoryview:
        return memoryview(b"") if section.type in _NOT_STORED else self._bytes(section.offset, section.size)

    def string(self, table: int, offset: int) -> bytes:
        if table >= len(self.sections) or (strings := self.sections[table]).type != STRINGS:
            raise ELFError(f"section {table} should be a string table")
        start = strings.offset + offset
        end = self._data.find(b"\0", start, strings.offset + strings.size)
        self._name_bytes_left -= end - start
        if end < 0 or self._name_bytes_left < 0:
            raise ELFError("a string table is damaged")
        return self._data[start:end]

    def symbols(self, section: Section) -> Iterator[Symbol]:
        if self._bits == 64:
            return map(Symbol._make, self._layout("IBBHQQ").iter_unpack(self.body(section)))
        records = self._layout("IIIBBH").iter_unpack(self.body(section))
        return (Symbol(name, info, other, at, value, size) for name, value, size, info, other, at in records)

    def relocations(self, section: Section) -> Iterator[Relocation]:
        layout = self._layout("QQq" if section.type == _TYPES["SHT_RELA"] else "QQ")
        types = 2**32 if self._bits == 64 else 2**8
        for offset, info, *addend in layout.iter_unpack(self.body(section)):
            yield offset, info % types, addend[0] if addend else None, info // types

    def functions(self) -> Iterator[tuple[memoryview, tuple[Relocation, ...]]]:
        """The code of each global function, and its relocations, with offsets from its own start.

        Nothing if any code lies outside of them, as on ascend950: it may belong to any of the functions.
        """
        patches: dict[int, list[Relocation]] = defaultdict(list)
        for section in self.sections:
            if section.type in RELOCATIONS:
                patches[section.info] += sorted(self.relocations(section), key=lambda each: each[0])
        extents = self._function_extents()
        code_size = sum(section.size for section in self.sections if section.flags & _EXECUTABLE)
        if sum(size for _, _, size in extents) != code_size:
            return
        for number, start, size in extents:
            section = self.sections[number]
            first, last = (bisect_left(patches[number], at, key=lambda each: each[0]) for at in (start, start + size))
            own = tuple((at - start, kind, addend, symbol) for at, kind, addend, symbol in patches[number][first:last])
            yield self.body(section)[start - section.address :][:size], own

    def _function_extents(self) -> list[tuple[int, int, int]]:
        """The section, start and size of each global function that does not start inside another."""
        tables = (section for section in self.sections if section.type in SYMBOLS)
        found = {each[3:] for table in tables for each in self.symbols(table) if each.info == _GLOBAL_FUNCTION}
        extents, reached = [], (0, 0)
        for number, start, size in sorted(found):
            if size and 0 < number < len(self.sections) and (number, start) >= reached:
                extents.append((number, start, size))
                reached = number, start + size
        return extents

    def _layout(self, fields: str) -> struct.Struct:
        """`fields` are those of a 64-bit object."""
        return struct.Struct(self._order + (fields if self._bits == 64 else fields.replace("Q", "I").replace("q", "i")))

    def _bytes(self, start: int, size: int) -> memoryview:
        if start + size > len(self._data):
            raise ELFError(f"it ends after {len(self._data):,} bytes, but its headers reach to {start + size:,}")
        return memoryview(self._data)[start : start + size]
