"""What a package holds, whichever kind it is."""

from __future__ import annotations

import os
import posixpath
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Literal, NamedTuple

from ...base.findings import Finding, Span, error
from .makeself import Installer
from .streams import explained

MEMBER_BYTES = 128 * 2**20  # one file that is read whole


class Member(NamedTuple):
    size: int
    chunks: Callable[[], Iterator[bytes]]
    stored: int | None = None  # in a zip archive: the bytes that it takes there, with its headers
    crc: int | None = None  # in a zip archive
    packed: Callable[[], Iterator[bytes]] | None = None  # in a zip archive: the method's number, then the stored bytes
    inode: tuple[int, int] | None = None  # in a directory, for a file with several names: its device and number


@dataclass
class Container:
    """Members are named with forward slashes. In a directory the names are absolute, so they show the levels above."""

    path: str
    kind: Literal["directory", "zip", "tar"]
    root: str = ""  # the start of every name
    installer: Installer | None = None  # the header, if the tar archives are those of a `.run` file
    files: dict[str, Member] = field(default_factory=dict)  # all, in the order in which they are fastest to read
    members: dict[str, Member] = field(default_factory=dict)  # those that were asked for, to be read in any order
    links: dict[str, str] = field(default_factory=dict)  # each link's target; a link to a file is in `files` too
    findings: list[Finding] = field(default_factory=list)  # directories that could not be listed
    unsafe: list[Finding] = field(default_factory=list)  # names with which no new package should be written

    @property
    def sizes(self) -> dict[str, int]:
        """Of the files that are no links, unpacked. One with several names counts under the first."""
        first: dict[object, str] = {}
        for name, member in self.files.items():
            if name not in self.links:
                first.setdefault(member.inode or name, name)
        return {name: self.files[name].size for name in first.values()}

    @property
    def size(self) -> int:
        """Of the archive, or of all files in the directory."""
        return sum(self.sizes.values()) if self.kind == "directory" else os.path.getsize(self.path)

    def relative(self, name: str) -> str:
        return name[len(self.root) :].lstrip("/")

    def span(self, name: str) -> Span:
        inside = self.relative(name)
        return Span(os.path.join(self.path, inside) if inside else self.path)

    def read(self, name: str, limit: int = MEMBER_BYTES) -> bytes:
        """Raises BinoptError."""
        if (size := self.files[name].size) > limit:
            raise error("limit-exceeded", f"the file has {size:,} bytes; the limit is {limit:,}", self.span(name))
        return b"".join(self.stream(name))

    def stream(self, name: str) -> Iterator[bytes]:
        """Raises BinoptError."""
        with explained("cannot read the file", self.span(name)):
            yield from self.files[name].chunks()

    def checksum(self, name: str) -> tuple[int, int]:
        """The file's size and CRC-32. Raises BinoptError."""
        member = self.files[name]
        return self._unpacked_checksum(name) if member.crc is None else (member.size, member.crc)

    def _unpacked_checksum(self, name: str) -> tuple[int, int]:
        size = crc = 0
        for chunk in self.stream(name):
            size, crc = size + len(chunk), zlib.crc32(chunk, crc)
        return size, crc

    def same_file(self, name: str, verified: Container) -> bool:
        """Reads this one's file to its end. Equal compressed bytes need no unpacking. Raises BinoptError."""
        new, old = self.files[name], verified.files[name]
        if new.packed and old.packed and (new.size, new.crc) == (old.size, old.crc):
            with explained("cannot read the file", self.span(name)):
                if all(one == other for one, other in zip_longest(new.packed(), old.packed())):
                    return True
        return self._unpacked_checksum(name) == verified.checksum(name)

    def following(self, links: Iterable[str]) -> Container:
        """A view in which the members below a directory also lie below each of these links to it."""
        members = dict(self.members)
        for link in links:
            target = self.links[link]
            if self.kind == "directory":  # a tar archive's targets are whole names already
                target = posixpath.normpath(posixpath.join(posixpath.dirname(link), target))
            below = [name for name in members if name.startswith(f"{target}/")]
            members |= {link + name.removeprefix(target): members[name] for name in below}
        return replace(self, members=members, files=self.files | members)

    def add(self, name: str, member: Member, wanted: bool) -> None:
        if name in self.members:
            self.refuse(name, "the archive holds two files of this name", "pack it again with one of them")
        self.files[name] = member
        if wanted:
            self.members[name] = member

    def refuse(self, name: str, message: str, advice: str) -> None:
        self.unsafe.append(Finding("unreadable-input", message, self.span(name), advice))
