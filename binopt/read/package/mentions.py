"""Find the names of kernel objects in other files, such as a library that embeds them."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

_HASH = re.compile(rb"_[0-9a-f]{32}")


class Mentions:
    """An object is known by the hash in its name, or else by its whole name. So a hit may be for a namesake."""

    def __init__(self, objects: Iterable[str]) -> None:
        self._objects: dict[bytes, list[str]] = defaultdict(list)
        for path in objects:
            name = posixpath.basename(path).encode(errors="surrogateescape")
            self._objects[match[0] if (match := _HASH.search(name)) else name].append(path)
        self._unhashed = [word for word in self._objects if not _HASH.fullmatch(word)]
        self._overlap = max(map(len, self._objects), default=0)

    def within(self, chunks: Iterable[bytes]) -> Iterator[str]:
        """Reads all of `chunks`, even if no object is looked for."""
        tail = b""
        for chunk in chunks:
            if self._objects:
                text = tail + chunk
                for word in {*_HASH.findall(text), *(word for word in self._unhashed if word in text)}:
                    yield from self._objects.get(word, ())
                tail = text[-self._overlap :]
