"""The switches of a kernel: the project's own names that decide whether a type that the kernel names is used.

A proof that rests on a switch holds only while the build leaves it alone. So it is searched for like a tensor's macro.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...read.files.cxx import WORD
from .arms import layout_of
from .constants import declarations
from .source_file import SourceFile
from .unit import Unit


def switches_of(unit: Unit) -> set[str]:
    carriers = unit.dependents(unit.driver_names)
    found = carriers - unit.driver_names
    for file in unit.edges if carriers else ():
        names_a_type = any(name in file.text for name in carriers)
        if names_a_type:
            found.update(_deciding_constants(file, carriers))
        if names_a_type or file.includes:
            found.update(_deciding_macros(file))
    return found


def _deciding_constants(file: SourceFile, carriers: Collection[str]) -> Iterator[str]:
    """Those behind an `if constexpr` or a `std::conditional`. One that follows from a type is no switch itself."""
    declared = declarations(file)
    names = [word for choice in layout_of(file).choices for word in WORD.findall(file.code, *choice.condition)]
    for name in names:
        for declaration in declared.get(name, ()):
            words = WORD.findall(declaration[3])
            names += (word for word in words if word not in names)
            if not any(word in carriers or word == "sizeof" for word in words):
                yield name


def _deciding_macros(file: SourceFile) -> Iterator[str]:
    """Those that an `#if` tests after their definition. Any other macro leaves both branches open."""
    for group in (group for chain in file.chains for group in chain):
        for macro in file.macros:
            if macro.name in group.words and macro.offset < group.start and macro.group.encloses(group):
                yield macro.name
