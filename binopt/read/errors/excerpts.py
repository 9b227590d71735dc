"""The parts of a long log that may hold an error. Cleaning and matching all of it would take ten times as long."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

LONG = 500_000  # characters; a shorter text is read whole

_BEFORE, _AFTER = 4_000, 12_000  # characters around a landmark
_LINE = 400  # of the landmark's line, so many tell one error from another
_MOST_COPIES = 10
_CALL = "call aclnn"  # starts another error
_NO_DIGITS = str.maketrans("", "", "0123456789")


def excerpts(text: str, landmarks: Iterable[str]) -> str:
    """The lines around each landmark, with a break between them that no name is carried across."""
    if len(text) < LONG:
        return text
    spans: list[tuple[int, int]] = []
    for at in _first_copies(text, sorted(at for landmark in landmarks for at in _places(text, landmark))):
        start, end = max(at - _BEFORE, 0), at + _AFTER
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    return f"\n{_CALL}\n".join(_whole_lines(text, start, end) for start, end in spans)


def _places(text: str, landmark: str) -> Iterator[int]:
    at = text.find(landmark)
    while at >= 0:
        yield at
        at = text.find(landmark, at + len(landmark))


def _first_copies(text: str, places: Iterable[int]) -> Iterator[int]:
    """One place in a line. A line that repeats after the same call, at other times, counts only a few times."""
    copies: Counter[tuple[str, str, str]] = Counter()
    line_end = 0
    for at in places:
        if at < line_end:
            continue
        before = text[max(at - 60, 0) : at].rpartition("\n")[2].translate(_NO_DIGITS)
        rest = text[at : at + _LINE].partition("\n")[0]
        call = text.rfind("aclnn", max(at - _LINE, 0), at)
        key = before, rest, text[call : call + 60].split(None, 1)[0] if call >= 0 else ""
        copies[key] += 1
        line_end = at + len(rest)
        if copies[key] <= _MOST_COPIES:
            yield at


def _whole_lines(text: str, start: int, end: int) -> str:
    """Without the first and the last line, if the span cuts them and they are not very long."""
    first = text.find("\n", start, start + _BEFORE // 2) if start else -1
    last = text.rfind("\n", end - _AFTER // 2, end) if end < len(text) else -1
    return text[max(first, start) : last if last >= 0 else end]
