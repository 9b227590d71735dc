"""All that a proof reads of the project: the kernel's files, its build options, and the host's tiling structs."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from math import prod
from pathlib import Path

from ...base.dtypes import DTYPES
from ...base.wording import plain_name, series
from ...model import Column, Operator, Param
from ...read.files.text import read_text
from ..source.bindings import bindings
from ..source.edges import Edge
from ..source.source_file import Macro, SourceFile
from ..source.unit import Unit
from .cache import digest
from .switches import Switches, reached
from .tiling import HostStructs, host_structs
from .view import Unknown

_CONSTANT_KEY = re.compile(r"\bconstexpr\b[^;{]*\bTILING_KEY_(?:VAR|IS)\b")
_INCLUDE = re.compile(r'#\s*include\s*(?:"[^"\n]*"|<[^>\n]*>)')
_HAS_INCLUDE = re.compile(r'__has_include\s*\(\s*["<]([^">\n]*)[">]\s*\)')
# On a cube core the vendor's calls work on L1 and L0 only. A kernel that names none of those buffers or calls, and
# never asks which core it is on, has no code there that the vector core lacks.
_CUBE_WORD = re.compile(
    r"ASCEND_IS_\w+|g_coreType|[ABC][12]|CO[12]|TSCM|SPM|C2PIPE2GM|L1|L0[ABC]|BIAS|FIXBUF|__(?:c[abc]|[cf]buf|biasbuf)__"
    r"|\w*(?i:cube|cbuf|matmul|mmad|gemm|conv[23]d|conv_?backprop|load_?data|fixpipe|kfc|hccl|mix_aic|aic_only)\w*|mad"
)
_MOST_WAYS = 16
_MOST_HOST_FILES = 2000


class Sources:
    """Raises BinoptError for a file that cannot be read."""

    def __init__(self, unit: Unit, op: Operator, soc: str | None) -> None:
        self._unit, self._op, self.soc = unit, op, soc
        self._options = [file for file in unit.roots if file not in unit.entries]
        self._files = [file for file in unit.edges if file not in self._options]
        self.texts = {file.path: _text(file.path) for file in self._files}
        self.words = frozenset[str]().union(*(file.words for file in unit.edges))

    @cached_property
    def digests(self) -> dict[str, str]:
        """Per file. A line's end and the file's encoding make no difference."""
        return {path: digest(text) for path, text in self.texts.items()}

    @cached_property
    def build_digest(self) -> str:
        """Of what is not in the kernel's files: the options, what each include means, and the tiling structs."""
        number = {file: at for at, file in enumerate(self._unit.edges)}
        includes = [[[number[file] for file in edge.files] for edge in edges] for edges in self._unit.edges.values()]
        options = [(file.text.strip(), file.literals) for file in self._options]
        return digest(len(self._unit.entries), options, includes, self.generated, self.registered)

    @property
    def entry_name(self) -> str:
        """Of the function that the driver calls, as `plain_name` gives it."""
        info = next((dict(config.info) for config in self._op.configs if config.soc == self.soc), {})
        return plain_name(info.get("opInterface.value") or self._op.name)

    @property
    def settable(self) -> list[str]:
        """The kernel's macros that whoever runs the build can set."""
        return sorted(self._unit.options.settable & self.words)

    @cached_property
    def generated(self) -> str:
        """The host's structs that the driver would generate, and that the kernel does not define itself."""
        wanted = {name for _, name in self.registered} | self.words.intersection(self._host.names)
        own = {name for file in self._files for name in re.findall(r"\b(?:struct|class)\s+(\w+)\s*[{:]", file.text)}
        return self._host.code(sorted(wanted - own))

    @cached_property
    def registered(self) -> list[tuple[str, str]]:
        """Each tiling key that the host gives a struct, and that struct. The key "" is for all others."""
        own = (
            (re.fullmatch(rf"{re.escape(self._op.name)}(?:_(\d+))?", key), names)
            for key, names in self._host.registered.items()
        )
        return sorted((key[1] or "", name) for key, names in own if key for name in names)

    @cached_property
    def needs_constant_key(self) -> bool:
        tested = {"TILING_KEY_VAR", "TILING_KEY_IS", "TILING_KEY_LIST"} & self._tested
        return bool(tested) or any(_CONSTANT_KEY.search(file.text) for file in self._files)

    @property
    def tests_the_core(self) -> bool:
        return any(re.search("CUBE|_VEC", word) for word in self._tested)

    @property
    def may_use_the_cube(self) -> bool:
        return any(map(_CUBE_WORD.fullmatch, self.words))

    def macros(self, params: Sequence[Param], columns: Sequence[Column]) -> list[str]:
        """Per column, the directives that the driver passes as options."""
        bound = bindings(self._op, params, [column.types for column in columns])
        for name in bound.keys() & self.words:
            if len(bound[name].rows) != 1 or (not bound[name].certain and name in self._tested):
                raise Unknown(f"it is not certain which tensor {name} stands for")
        rows = {name[6:]: each.rows[0] for name, each in bound.items() if not each.numeric and len(each.rows) == 1}
        return ["".join(_column_macros(rows, column)) for column in columns]

    def switches(self, fixed: Collection[str], present: Collection[str] = ()) -> Switches:
        return Switches(self._unit, self._files, fixed, present)

    def choices(self, folder: Path, switches: Switches) -> list[list[str]]:
        """Copy the files into `folder`. Returns the lines that a build may start with: one of each list, in order.

        Raises Unknown.
        """
        self._require_type_numbers()
        copies = {file: folder / f"{at}.h" for at, file in enumerate(self._unit.edges)}
        for file in self._files:
            copies[file].write_text(self._copy(file, copies), "utf-8", errors="replace")
        ways = {name: ["", *switches.ways(name)] for name in switches.names}
        used = frozenset[str]().union(*(file.words for file in self._files))
        used |= {word for file in self._options for macro in file.macros for word in macro.words}
        for file in self._options:  # each may be passed or not
            for macro in file.macros:
                if macro.name in used or "DTYPE_" in (macro.body or ""):
                    ways.setdefault(macro.name, [""]).append(_as_directive(macro))
            for edge in self._unit.edges[file]:
                ways[f"-include {edge.include.name}"] = ["", f"{self._include(edge, copies)}\n"]
        choices = [list(dict.fromkeys(lines)) for lines in ways.values()]
        if prod(map(len, choices)) > _MOST_WAYS:
            raise Unknown(f"it can be built in more than {_MOST_WAYS} ways, by {series(ways)}")
        return [*choices, [f'#include "{copies[file].name}"\n' for file in self._unit.entries]]

    def _require_type_numbers(self) -> None:
        # The precompiled headers come first. A real build reads DT_* as 0 until it has included them.
        by_type = self._unit.dependents(word for word in self.words if word.startswith(("DT_", "ORIG_DTYPE_")))
        for file, end in self._unit.before_type_numbers.items():
            for group in (group for chain in file.chains for group in chain if group.start < end):
                if by_type & group.words and not re.fullmatch(r"\s*!?\s*defined\W*\w+\W*", group.condition):
                    raise Unknown("it tests a type before kernel_operator.h is included", file.span(group.start))

    @cached_property
    def _tested(self) -> set[str]:
        """The words that an `#if` may read."""
        groups = (group for file in self._files for chain in file.chains for group in chain)
        return reached(self._unit, {word for group in groups for word in group.words})

    def _copy(self, file: SourceFile, copies: dict[SourceFile, Path]) -> str:
        """The file with each include pointed at a copy, so that clang can read no other file of the project."""
        lines = self.texts[file.path].split("\n")
        for edge in self._unit.edges[file]:
            if edge.files or edge.gap:
                span = file.span(edge.include.offset)
                at, new = (span.line or 1) - 1, self._include(edge, copies)
                lines[at], done = _INCLUDE.subn(new.replace("\\", "/"), lines[at], 1)
                if not done:
                    raise Unknown("an #include is not understood", span)
        edges = {edge.include.name: edge for edge in self._unit.edges[file]}

        def exists(test: re.Match[str]) -> str:
            if test[1] not in edges:
                return "binopt_cannot_tell_if_a_file_exists()"
            return "1" if edges[test[1]].files or edges[test[1]].gap else test[0]

        text = _HAS_INCLUDE.sub(exists, "\n".join(lines))
        name = file.path.replace("\\", "\\\\").replace('"', '\\"')
        return f'#line 1 "{name}"\n{text}\n'

    def _include(self, edge: Edge, copies: dict[SourceFile, Path]) -> str:
        if edge.gap:
            return f"#error {edge.gap.reason}"
        if len({self.texts[file.path] for file in edge.files}) > 1:
            return f"#error the include {edge.include.name} may mean any of {len(edge.files)} files"
        return f'#include "{copies[edge.files[0]].name if edge.files else edge.include.name}"'

    @cached_property
    def _host(self) -> HostStructs:
        """From the operator's own op_host/, from that of each operator whose kernel files it includes, and from the
        headers that those include."""
        homes = [path.rpartition(f"{os.sep}op_kernel{os.sep}")[0] for path in self.texts]
        paths = [
            path for home in dict.fromkeys(filter(None, homes)) for path in sorted(Path(home, "op_host").rglob("*"))
        ]
        own = {
            str(p): _text(str(p))
            for p in paths[:_MOST_HOST_FILES]
            if p.suffix in (".h", ".hpp", ".cpp") and p.is_file()
        }
        # A library keeps the host code of ascend950 apart, under the name of its architecture.
        is_arch35 = self.soc in ("ascend950", "ascend910_95")
        preferred = {path: text for path, text in own.items() if ("arch35" in path) == is_arch35}
        found = HostStructs()
        for texts in (own, preferred):
            borrowed = _host_headers(texts)
            for structs in (host_structs(borrowed.values()), host_structs(texts.values(), borrowed.values())):
                found.bodies |= structs.bodies
                found.registered |= structs.registered
        return found


def _host_headers(texts: dict[str, str]) -> dict[str, str]:
    """The further headers in any op_host/ that these files include, by a path from their directory or one above."""
    found: dict[str, str] = {}
    queue = list(texts.items())
    for path, text in queue:
        for name in re.findall(r'#\s*include\s*"([^"\n]+)"', text):
            meanings = (os.path.normpath(folder / name) for folder in Path(path).parents)
            header = next(filter(os.path.isfile, meanings), "")
            if f"{os.sep}op_host{os.sep}" in header and header not in texts and header not in found:
                found[header] = _text(header)
                queue.append((header, found[header]))
    return found


def _text(path: str) -> str:
    return read_text(path).text.replace("\r\n", "\n").replace("\r", "\n")


def _as_directive(macro: Macro) -> str:
    if macro.body is None:
        return f"#undef {macro.name}\n"
    body = re.sub(r'"(\d+)"', lambda literal: macro.file.literals[int(literal[1])], macro.body)
    parameters = "" if macro.parameters is None else f"({', '.join(macro.parameters[:-1])})"
    return f"#undef {macro.name}\n#define {macro.name}{parameters} {body}\n"


def _column_macros(rows: dict[str, int], column: Column) -> Iterator[str]:
    for name, row in sorted(rows.items()):
        if (kind := column.types[row]) is not None and name.isidentifier():
            dtype = DTYPES.get(kind)
            yield f"#define DTYPE_{name} {(dtype and dtype.kernel_type) or f'no_kernel_type_for_{kind}'}\n"
            yield f"#define ORIG_DTYPE_{name} {dtype.enum if dtype else '@'}\n"
            yield f"#define FORMAT_{name} FORMAT_{column.formats[row]}\n"
