"""A kernel's object as the linker would have written it for a kernel of another name."""

from __future__ import annotations

import re
import struct
from bisect import bisect_right

from elftools.common.exceptions import ELFError

from ...read.package.elf_tables import ALLOCATED, STRINGS, SYMBOLS, ElfObject, Section
from .reasons import Doubt

_LITTLE_ELF64 = b"\x7fELF\2\1"
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL_BYTES = 24
_TABLE_OFFSET_AT, _NAMES_INDEX_AT = 0x28, 0x3E  # e_shoff and e_shstrndx in the file's header


def renamed(data: bytes, old: str, new: str) -> bytes:
    """Raises Doubt."""
    try:
        elf = ElfObject(data)
        _check(elf, data, old.encode())
        if len(old) == len(new):
            return data.replace(old.encode(), new.encode())
        if not data.startswith(_LITTLE_ELF64) or _laid_out(elf, data, old.encode(), old.encode()) != data:
            raise Doubt("name-length", "it is not laid out as lld does it")
        return _laid_out(elf, data, old.encode(), new.encode())
    except (ELFError, struct.error, IndexError) as cause:
        raise Doubt("files", f"the object is not valid ELF: {cause}") from None


def _check(elf: ElfObject, data: bytes, name: bytes) -> None:
    """The name has to be the start of each symbol that has it, or of what follows a dot in a section's name."""
    if b".debug_info" in elf.section_names():
        raise Doubt("debug", "the object has debug information")
    at_start = re.compile(rb"(?<=[\0.])%b(?=[\0_$])" % re.escape(name))
    found = sum(len(at_start.findall(elf.body(section))) for section in elf.sections if section.type == STRINGS)
    if not found or found != data.count(name):
        raise Doubt("files", "the object has the kernel's name in other places than its entry points, or in none")


def _laid_out(elf: ElfObject, data: bytes, old: bytes, new: bytes) -> bytes:
    """lld ends a file with its string tables, each string written in full, and then the section headers."""
    tables = {number: section for number, section in enumerate(elf.sections) if section.type == STRINGS}
    start = min(section.offset for section in tables.values())
    others = [section for section in elf.sections if section.type != STRINGS]
    if any(section.offset + len(elf.body(section)) > start for section in others):
        raise Doubt("name-length", "it does not end with its string tables")
    if any(section.flags & ALLOCATED for section in tables.values()):
        raise Doubt("name-length", "a string table is loaded with the code")
    bodies = {number: bytes(elf.body(section)) for number, section in tables.items()}
    places = {number: [found.start() for found in re.finditer(re.escape(old), body)] for number, body in bodies.items()}

    def moved(table: int, offset: int) -> int:
        if offset and bodies[table][offset - 1]:
            raise Doubt("name-length", "its strings overlap")
        return offset + (len(new) - len(old)) * bisect_right(places[table], offset - 1)

    result = bytearray(data[:start])
    for section in others:
        if section.type in SYMBOLS and section.link in tables:
            for index, symbol in enumerate(elf.symbols(section)):
                struct.pack_into("<I", result, section.offset + index * _SYMBOL_BYTES, moved(section.link, symbol.name))
        elif section.link in tables:
            raise Doubt("name-length", "an unknown section refers to its strings")

    headers: list[Section] = list(elf.sections)
    for number in sorted(tables, key=lambda number: tables[number].offset):
        body = bodies[number].replace(old, new)
        headers[number] = headers[number]._replace(offset=len(result), size=len(body))
        result += body
    result += bytes(-len(result) % 8)
    struct.pack_into("<Q", result, _TABLE_OFFSET_AT, len(result))
    (names,) = struct.unpack_from("<H", data, _NAMES_INDEX_AT)
    for header in headers:
        result += _SECTION.pack(*header._replace(name=moved(names, header.name)))
    return bytes(result)
