"""The structs that CANN generates for a kernel from `BEGIN_TILING_DATA_DEF` in host code."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
_STRUCT = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\)(.*?)\bEND_TILING_DATA_DEF", re.S)
_FIELD = re.compile(r"\bTILING_DATA_FIELD_DEF(?:_ARR|_STRUCT)?\s*\(([^,]+),(?:([^,;\n]+),)?\s*(\w+)\s*\)")
_REGISTERED = re.compile(r"\bREGISTER_TILING_DATA_CLASS\s*\(\s*(\w+)\s*,\s*(\w+)\s*\)")
_CONSTANT = re.compile(r"\bconst(?:expr)?\s[\w\s:]*?\b(\w+)\s*=\s*([^;{}]+);|#\s*define\s+(\w+)[ \t]+(.+)")


@dataclass
class HostStructs:
    bodies: dict[str, set[str]] = field(default_factory=dict)  # more than one if files disagree
    registered: dict[str, set[str]] = field(default_factory=dict)  # per `Op` or `Op_KEY`

    @property
    def names(self) -> list[str]:
        return list(self.bodies)

    def code(self, names: Iterable[str]) -> str:
        """These structs, each after those that it holds. One with two definitions stays incomplete."""
        done: dict[str, str] = {}

        def add(name: str, within: tuple[str, ...]) -> None:
            if name in self.bodies and name not in done and name not in within:
                body, *others = self.bodies[name]
                for word in re.findall(r"\w+", body):
                    add(word, (*within, name))
                done[name] = f"struct {name};\n" if others else f"struct {name} {{ {body} }};\n"

        for name in names:
            add(name, ())
        return "".join(done.values())


def host_structs(texts: Iterable[str], included: Iterable[str] = ()) -> HostStructs:
    """`included` may give the size of an array."""
    found, texts = HostStructs(), [_COMMENT.sub(" ", text) for text in texts]
    every = [*texts, *(_COMMENT.sub(" ", text) for text in included)]
    constants = {m[1] or m[3]: m[2] or m[4] for text in reversed(every) for m in _CONSTANT.finditer(text)}
    for text in texts:
        own = constants | {m[1] or m[3]: m[2] or m[4] for m in _CONSTANT.finditer(text)}
        for name, body in _STRUCT.findall(text):
            fields = (
                f"{kind.strip()} {member}{f'[{_spelled_out(size, own)}]' if size else ''}{{}};"
                for kind, size, member in _FIELD.findall(body)
            )
            # A directive may choose among the fields, which counts as a second definition.
            found.bodies.setdefault(name, set()).update([" ".join(fields), *([""] if "#" in body else [])])
        for key, name in _REGISTERED.findall(text):
            found.registered.setdefault(key, set()).add(name)
    return found


def _spelled_out(size: str, constants: dict[str, str]) -> str:
    for _ in range(4):
        size = re.sub(r"(?:\w+::)*(\w+)", lambda m: f"({constants[m[1]]})" if m[1] in constants else m[0], size)
    return " ".join(size.split())
