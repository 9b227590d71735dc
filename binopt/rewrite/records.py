"""Edit the `[[accepted]]` tables of a settings file. Every other byte of the file stays as it is."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import tomlkit

from ..base.bitset import positions
from ..base.findings import BinoptError, Span, error
from ..read.files.text import Text
from ..read.project.config import Accepted
from ..read.project.settings_file import members, parse_toml, records_in, sections, spelled

# tomlkit moves the tables of an array together, and takes a comment to belong to the table above it. So the text is
# cut at each header, and only single tables go through it.
_HEADER = re.compile(r"^(?=[ \t]*\[)", re.M)
_RECORD = re.compile(r"[ \t]*\[\[[ \t]*(?:tool\.binopt\.)?accepted[ \t]*\]\].*\n?", re.I)
_INTRODUCTION = "# Folds and warnings that `binopt check` accepts. `binopt check --record` updates them.\n"


def with_records(source: Text, wanted: Counter[Accepted], renewed: Mapping[Accepted, Accepted]) -> str:
    """The text with just these records. Raises BinoptError if it does not read back like that.

    A record that is `renewed` as another is changed where it stands, so it keeps its comments.
    """
    is_crlf = source.text.count("\r\n") == source.text.count("\n") > 0
    missing, pieces = wanted.copy(), _HEADER.split(source.text.replace("\r\n", "\n") if is_crlf else source.text)
    had_records = any(map(_RECORD.match, pieces))
    try:
        held = {renewed.get(record, record) for record in _split(source)[1]}
        fresh = _grouped(Counter(record for record in wanted if record not in held))
        text = "".join(_updated(piece, source.path, renewed, fresh, missing) for piece in pieces)
        prefix = "tool.binopt." if os.path.basename(source.path) == "pyproject.toml" else ""
        if tables := [f"[[{prefix}accepted]]\n{_body(g, source.path)}" for g in _grouped(+missing).values()]:
            gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
            text += gap + (_INTRODUCTION if not had_records and _INTRODUCTION not in text else "") + "\n".join(tables)
        if _split(source._replace(text=text)) == (_split(source)[0], wanted):
            return text.replace("\n", "\r\n") if is_crlf else text
    except (BinoptError, ValueError, KeyError):
        pass
    advice = "give each record an [[accepted]] table of its own, or delete the records and run the command again"
    raise error("write-failed", "the records cannot be edited in this layout", Span(source.path), advice)


def _updated(
    piece: str,
    path: str,
    renewed: Mapping[Accepted, Accepted],
    fresh: dict[Accepted, list[Accepted]],
    missing: Counter[Accepted],
) -> str:
    """One table. It takes its own records out of `missing`, and the `fresh` ones that belong with them."""
    if not (header := _RECORD.match(piece)):
        return piece
    table = tomlkit.parse(piece[header.end() :])
    old = records_in(table.unwrap(), path)
    own = [renewed.get(record, record) for record in old]
    heads = [_head(record) for record in sorted(own, key=lambda record: record not in missing)]
    belonging = [record for head in heads[:1] for record in (*own, *fresh.get(head, ())) if _head(record) == head]
    new = [record for record in belonging for _ in range(missing.pop(record, 0))]
    if not new:  # the user's comments stay
        return "".join(re.findall(r"^[ \t]*#.*\n?", piece, re.M))
    if Counter(old) == Counter(new):
        return piece
    before, after = _fields(old, path), _fields(new, path)
    for name in (name for name in {**before, **after} if before.get(name) != after.get(name)):
        key = next((key for key in table if spelled(key) == name), name)
        if name not in after:
            table.pop(key, None)
        elif key in table and isinstance(after[name], list):
            _update_list(table[key], after[name])
        else:
            table[key] = after[name]
    return header[0] + table.as_string()


def _update_list(array: Any, wanted: Iterable[str]) -> None:
    """A file whose digest has changed keeps its line, and the comment on it."""
    missing = {_subject(item): item for item in wanted}
    for at in reversed(range(len(array))):
        item = missing.pop(_subject(array[at]), None)
        if item is None:
            del array[at]
        elif item != array[at]:
            array[at] = item
    array.extend(missing.values())


def _subject(item: str) -> str:
    return re.sub(r": [0-9a-f]+$", "", item)


def _head(record: Accepted) -> Accepted:
    """What the records of one table have in common."""
    return record._replace(fold=record.fold and "*", column=record.column and "*")


def _grouped(records: Counter[Accepted]) -> dict[Accepted, list[Accepted]]:
    listed = sorted(records.elements(), key=lambda record: [str(each or "") for each in _head(record)])
    return {head: [listed[at] for at in group] for head, group in positions(map(_head, listed)).items()}


def _fields(records: list[Accepted], settings_file: str) -> dict[str, Any]:
    first = records[0]
    path = os.path.relpath(first.path, os.path.dirname(settings_file)).replace(os.sep, "/")
    fields: dict[str, Any] = {
        "path": path,
        "op": first.op,
        "soc": first.soc,
        "code": first.code,
        "tensor": first.tensor,
    }
    if first.fold or first.column:
        names = tomlkit.item([record.fold or record.column for record in records])
        fields["folds" if first.fold else "columns"] = names.multiline(True)
    elif len(records) > 1:
        fields["count"] = len(records)
    if first.kernel is not None:
        fields["kernel"] = tomlkit.array().multiline(True)
        fields["kernel"].extend(f"{name}: {digest}" for name, digest in first.kernel)
    return {key: value for key, value in fields.items() if value is not None}


def _body(records: list[Accepted], settings_file: str) -> str:
    return tomlkit.dumps(_fields(records, settings_file))


def _split(source: Text) -> tuple[dict[str, Any], Counter[Accepted]]:
    """A file's other settings, and its records."""
    document = parse_toml(source)
    records: Counter[Accepted] = Counter()
    for section in sections(document, source.path):
        for table in (table for tables in members(section, "accepted") for table in tables):
            records.update(records_in(table, source.path))
        for key in [key for key in section if spelled(key) == "accepted"]:
            del section[key]
    return _pruned(document), records


def _pruned(table: dict[str, Any]) -> dict[str, Any]:
    """Without empty tables, such as the `tool.binopt` that only records made."""
    inner = {key: _pruned(value) if isinstance(value, dict) else value for key, value in table.items()}
    return {key: value for key, value in inner.items() if value != {}}
