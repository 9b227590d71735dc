"""Small pieces of English that messages share."""

from __future__ import annotations

from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    """'1 binary', '2 binaries'."""
    if number != 1:
        noun = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number:,} {noun}"


def series(items: Iterable[object], most: int = 6, joint: str = "and") -> str:
    """'a, b and c', cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return f" {joint} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def numbered(indexes: Iterable[int], noun: str = "column") -> str:
    """Indexes from 0 as people count them: 'column 1', 'columns 2 and 4'."""
    numbers = [index + 1 for index in indexes]
    return f"{count(len(numbers), noun).split(' ', 1)[1]} {series(numbers)}"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that `word` was probably meant to be."""
    import difflib

    by_lower = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word.lower()[:200], by_lower, n=1, cutoff=cutoff)
    return by_lower[matches[0]] if matches else None


def hint(word: str, known: Iterable[str]) -> str:
    """A help line for an unknown word: the nearest known one, or else all of them."""
    names = list(dict.fromkeys(known))
    match = nearest(word, names)
    return f"did you mean {match!r}?" if match else f"known: {series(names, 12) or 'none'}"


def size(number: int) -> str:
    """A number of bytes: '14.5 MB'."""
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if number >= scale:
            return f"{number / scale:.1f} {unit}"
    return f"{number} B"


def printable(text: str) -> str:
    """Text from a user's file, with nothing in it that could steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def plain_name(name: str) -> str:
    """What an operator's type and its directory's name have in common."""
    return name.replace("_", "").lower()
