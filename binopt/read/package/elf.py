"""Digests that are equal when two ELF objects are the same kernel under different names.

Decoding symbols and relocations costs far more than the rest, so it is a second step: `fingerprint` settles nearly
every pair, and `linkage` is needed only where the contents are equal and the raw tables are not.
"""

from __future__ import annotations

import hashlib
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from ...base.findings import Span, error

SECTIONS = 20_000  # of one object

_SYMBOLS = ("SHT_SYMTAB", "SHT_DYNSYM")
_RELOCATIONS = ("SHT_RELA", "SHT_REL")
_TABLES = ("SHT_STRTAB", *_SYMBOLS, *_RELOCATIONS)
_MASK = b"\1"


class Fingerprint(NamedTuple):
    contents: bytes  # the header, code, data and launch records: different contents are different kernels
    tables: bytes  # the symbol, string and relocation tables as stored: equal tables mean equal linkage


def fingerprint(data: bytes, kernel_name: str, span: Span) -> Fingerprint:
    """Raises BinoptError if the object is damaged."""
    with _explained(span):
        elf = _Object(data, kernel_name)
        return Fingerprint(_digest(elf.contents()), _digest(elf.tables()))


def linkage(data: bytes, kernel_name: str, span: Span) -> bytes:
    """The symbols and relocations, whatever their order in the tables. Raises BinoptError."""
    with _explained(span):
        return _digest(_Object(data, kernel_name).linkage())


@contextmanager
def _explained(span: Span) -> Iterator[None]:
    try:
        yield
    except (ELFError, ConstructError, OverflowError, ValueError) as cause:
        raise error("unreadable-input", f"not a valid ELF object: {cause}", span) from None


def _digest(parts: Iterable[object]) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes | memoryview) else repr(part).encode()
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.digest()


class _Object:
    """Records are decoded with pyelftools' structures; its section classes would trust every offset and size."""

    def __init__(self, data: bytes, kernel_name: str) -> None:
        self._data, self._kernel_name = data, kernel_name.encode()
        self._name_bytes_left = 16 * len(data)  # names may overlap, but not without end
        self._elf = elf = ELFFile(io.BytesIO(data))
        if not 0 < (count := elf.num_sections()) <= SECTIONS:
            raise ELFError(f"it has {count:,} sections; the limit is {SECTIONS:,}" if count else "it has no sections")
        layout = elf.structs.Elf_Shdr
        if elf["e_shentsize"] != layout.sizeof():
            raise ELFError("its section headers have the wrong size")
        self._sections = list(_records(layout, self._bytes(elf["e_shoff"], count * layout.sizeof())))
        if sum(len(self._body(section)) for section in self._sections) > 2 * len(data):
            raise ELFError("its sections overlap")
        names = self._linked(elf.get_shstrndx(), "SHT_STRTAB")
        self._names = [self._string(names, section.sh_name) for section in self._sections]

    def contents(self) -> Iterator[object]:
        yield [self._elf[key] for key in ("e_type", "e_machine", "e_flags", "e_entry")], self._elf.elfclass
        for name, section in zip(self._names, self._sections):
            if section.sh_flags & SH_FLAGS.SHF_ALLOC or not (section.sh_type in _TABLES or _is_remark(name)):
                yield name, section.sh_type, section.sh_flags, section.sh_addr, section.sh_size, section.sh_addralign
                yield self._body(section)

    def tables(self) -> Iterator[object]:
        yield self._names
        for section in self._sections:
            if section.sh_type in _TABLES:
                yield section.sh_type, section.sh_link, section.sh_info
                body = bytes(self._body(section))
                is_text = section.sh_type == "SHT_STRTAB"
                yield body.replace(self._kernel_name, _MASK * len(self._kernel_name)) if is_text else body

    def linkage(self) -> Iterator[object]:
        symbols = {n: self._symbols(each) for n, each in enumerate(self._sections) if each.sh_type in _SYMBOLS}
        yield from sorted(symbol for table in symbols.values() for symbol in table)
        for section in self._sections:
            if section.sh_type not in _RELOCATIONS or _is_remark(target := self._section_name(section.sh_info)):
                continue
            table = symbols.get(section.sh_link, [])
            structs = self._elf.structs
            layout = structs.Elf_Rela if section.sh_type == "SHT_RELA" else structs.Elf_Rel
            yield target
            for entry in _records(layout, self._body(section)):
                if entry.r_info_sym >= len(table):
                    raise ELFError("a relocation names a symbol that does not exist")
                yield entry.r_offset, entry.r_info_type, entry.get("r_addend"), table[entry.r_info_sym]

    def _symbols(self, section: Any) -> list[bytes]:
        names = self._linked(section.sh_link, "SHT_STRTAB")
        described = []
        for symbol in _records(self._elf.structs.Elf_Sym, self._body(section)):
            kind = symbol.st_info.bind, symbol.st_info.type, symbol.st_other.visibility
            place = self._section_name(symbol.st_shndx), symbol.st_value, symbol.st_size
            described.append(_digest((self._string(names, symbol.st_name), kind, place)))
        return described

    def _section_name(self, index: int | str) -> bytes:
        """Reserved indexes, such as that of an undefined symbol, stand for themselves."""
        return self._names[index] if isinstance(index, int) and index < len(self._names) else str(index).encode()

    def _linked(self, index: int, kind: str) -> Any:
        if index >= len(self._sections) or self._sections[index].sh_type != kind:
            raise ELFError(f"section {index} should be of type {kind}")
        return self._sections[index]

    def _bytes(self, start: int, size: int) -> memoryview:
        if start + size > len(self._data):
            raise ELFError(f"it ends after {len(self._data):,} bytes, but its headers reach to {start + size:,}")
        return memoryview(self._data)[start : start + size]

    def _body(self, section: Any) -> memoryview:
        stored = section.sh_type not in ("SHT_NOBITS", "SHT_NULL")
        return self._bytes(section.sh_offset, section.sh_size) if stored else memoryview(b"")

    def _string(self, table: Any, offset: int) -> bytes:
        start = table.sh_offset + offset
        end = self._data.find(b"\0", start, table.sh_offset + table.sh_size)
        self._name_bytes_left -= end - start
        if end < 0 or self._name_bytes_left < 0:
            raise ELFError("a string table is damaged")
        return self._data[start:end].replace(self._kernel_name, _MASK)


def _records(layout: Any, table: memoryview) -> Iterator[Any]:
    stream = io.BytesIO(table)
    while stream.tell() < len(table):
        yield layout.parse_stream(stream)


def _is_remark(section_name: bytes) -> bool:
    return section_name == b".comment" or section_name.startswith(b".debug")
