"""Which operators a project gives to one of the toolkit's calls, such as a launch: directly, or through its macros.

Text is searched, not preprocessed. A call in a comment or under any `#if` counts, and a name that is not known may be
any that fits.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase

from ...base.findings import Span
from ...base.wording import plain_name
from ..files.cxx import blanked
from ..files.index import Index
from ..files.kinds import CXX_SUFFIXES, kind_of
from ..files.layout import host_of, split_at_kernels
from ..files.text import content, span_of

_REACH = 600  # bytes around a call in which its arguments, or the start of its macro, are looked for
_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)(?:\(([^)]*)\))?")
_ALIAS = re.compile(rb"#\s*define\s+(\w+)(?:\(\))?[ \t]+\W{0,2}(\w+)")
_STRING = re.compile(rb'"([A-Z]\w*)"')
_PLACEHOLDER = re.compile(r"@\w+@|\$?\{+[\w. ]*\}+|\$\w+|%s")
_PLAIN_ARGUMENT = re.compile(r'[\s\\]*\([\w\s\\#:.]*|\s*\(\s*"\d*"\s*')
_PARAMETER = re.compile(r"\bchar\s*\*\s*\w*\s*$")
_PIECES = re.compile(r"[\w*]+(?:\s*##\s*\w+)*")


class Named:
    """`macros` take the operator's type as a word, and `functions` as a string. `files` are those that may call one."""

    def __init__(self, index: Index, files: Sequence[str], macros: Sequence[str], functions: Sequence[str]) -> None:
        self._index, self._functions = index, functions
        self._places: dict[str, list[Span]] = {}  # by name, with * for a part that is not known
        self._passed_on: Span | None = None  # a function that is given the type in a variable
        own = re.compile(rf"#\s*define\s+(?:{'|'.join(macros)})\b".encode())  # in a copy of the toolkit's header
        texts = {path: data for path in files if not own.search(data := content(path))}
        pending = [(name, texts) for name in (*macros, *functions)]
        for name, where in pending:
            for path, data in where.items():
                for wrapper in self._calls(name, path, data, is_wrapper=name not in (*macros, *functions)):
                    if all(wrapper != known for known, _ in pending):
                        pending.append((wrapper, {each: content(each) for each in index.mentioning(wrapper)}))
        self._resolve_aliases([path for _, where in pending for path in where])
        if self._passed_on:
            self._take_strings(texts)
        self._patterns = [text for text in self._places if "*" in text]

    def find(self, op_type: str, but: Collection[str] = ()) -> Span | None:
        """The first place that may name the operator, outside the files in `but`."""
        fitting = (text for text in self._patterns if fnmatchcase(op_type, text))
        places = (span for text in (op_type, *fitting) for span in self._places.get(text, ()))
        return next((span for span in places if span.path not in but), None)

    def _calls(self, name: str, path: str, data: bytes, is_wrapper: bool) -> Iterator[str]:
        """Note the operators in each call of `name`, and give the macros that pass it on."""
        for call in re.finditer(rf"{name}\b(?<!\w{name})".encode(), data):
            before = data[max(0, call.start() - _REACH) : call.start()].decode("latin-1")
            after = blanked(data[call.end() : call.end() + _REACH].decode("latin-1")).code
            macro = _DEFINE.match(re.sub(r"\\\r?\n", " ", before).rpartition("\n")[2])
            parameters = {*re.findall(r"\w+", macro[2] or ""), "__VA_ARGS__"} if macro else set()
            is_call = after.lstrip().startswith("(")
            if macro and (is_call or not after.partition("\n")[0].strip()):
                yield macro[1]
            # The operator is the call's first argument, but may be any of a wrapper's.
            argument = re.split(r";|\)\s*\n" if is_wrapper else r"[,;)]", after)[0] if is_call else ""
            if _PARAMETER.search(argument) and not is_wrapper:  # the function's own declaration
                continue
            if is_call and name in self._functions and not re.match(r'\s*\(\s*["#]', argument):
                self._passed_on = self._passed_on or span_of(path, call)
            is_filled_in = is_call and not (_PLAIN_ARGUMENT.fullmatch(argument) or _PLACEHOLDER.search(argument))
            if is_filled_in and not is_wrapper and _is_template(path):  # in a way that is not known
                self._places.setdefault("*", []).append(span_of(path, call))
            for word in _PIECES.findall(_PLACEHOLDER.sub("*", argument.replace("*", " "))):
                pieces = ["*" if piece in parameters else piece for piece in re.split(r"\s*##\s*", word)]
                if word not in parameters:
                    self._places.setdefault("".join(pieces), []).append(span_of(path, call))

    def _resolve_aliases(self, files: Sequence[str]) -> None:
        """A name that is no folder's may be a macro of a header, or of the build."""
        folders = {plain_name(os.path.basename(each)) for each in set(map(os.path.dirname, self._index.files))}
        names = [name for name in self._places if name.isidentifier() and plain_name(name) not in folders]
        capitals = [name for name in names if name.isupper()]
        headers = self._index.includers.included_by(files) if names else []
        headers += (path for name in capitals if "_" in name for path in self._index.mentioning(name))
        aliases = [pair for path in headers for pair in _ALIAS.findall(content(path))]
        if capitals:
            given = re.compile(rf"""({"|".join(capitals)})=[\\"']*(\w+|\$)""".encode())
            aliases += (pair for path in self._index.having("script") for pair in given.findall(content(path)))
        for name in names:
            for value in (value.decode() for macro, value in aliases if macro == name.encode()):
                if value not in self._places:
                    names.append(value)
                self._places.setdefault(value.replace("$", "*"), []).extend(self._places[name])

    def _take_strings(self, calling: Collection[str]) -> None:
        """Any string may be passed to such a function, but for those of definitions, tiling code and kernels."""
        for path in self._index.files:
            is_elsewhere = not host_of(path) and not split_at_kernels(path)[0]
            if kind_of(path) in ("source", "fragment") and (is_elsewhere or path in calling):
                for string in _STRING.finditer(content(path)):
                    self._places.setdefault(string[1].decode(), []).append(span_of(path, string))


def _is_template(path: str) -> bool:
    return not path.lower().endswith(CXX_SUFFIXES)
