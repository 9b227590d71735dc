"""Precompile the vendor's headers for one kind of core.

They are preprocessed into one text in the cache. The names that it uses and never declares are the compiler's, and get
declarations here. What clang still rejects is made opaque, so that it can only keep columns apart.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ...base.findings import error
from . import cache
from .clang import Message, Rejection, Runner
from .headers import Headers
from .intrinsics import declarations
from .targets import COMMONEST, Core
from .tiling import host_structs

_PRECOMPILED = (
    "kernel_tiling/kernel_tiling.h",
    "kernel_operator.h",
    "kernel_operator_list_tensor_intf.h",
    "tiling/template_argument.h",
    "utils/debug/asc_assert.h",
)
_SIMT = tuple(f"simt_api/asc_{name}.h" for name in ("simt", "fp16", "bf16", "fp8"))
# Many kernels include this header and use nothing of it. A stock clang rejects the real one.
_NO_MATMUL = "namespace matmul {}\n#define MatmulType binopt_does_not_compile_Matmul\n"
_LIBC = ("cmath", "math.h", "cstdlib", "stdlib.h")
_START = "int binopt_vendor_starts_here;"
_PRECOMPILE = (
    *("-fdelayed-template-parsing", "-fpch-instantiate-templates", "-ferror-limit=0", "-ftemplate-backtrace-limit=0"),
    *("-Xclang", "-fno-pch-timestamp"),  # a cache that is restored has new dates
)
_MOST_ROUNDS = 12
_NEARBY = 10_000  # characters
_DIRECTIVE = re.compile(r"^#(?:define|undef) .*\n", re.M)
_DEFINED = re.compile(r"^#define (\w+)", re.M)
_ANY_TEMPLATE = re.compile(rb"template <typename, int\.\.\.>(?= typename (\w+)>\s+struct \w+<\1<\w+>>)")
_CLASH = re.compile(r"redefinition of|cannot be redeclared|differ only in their return|redefinition of default")
_BRACE = re.compile(r"""[{};]|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
_FUNCTION_HEAD = re.compile(r"\)[\s\w&]*\Z")


class Vendor(NamedTuple):
    folder: str  # has vendor.pch, and macros.h for the preprocessor alone
    options: tuple[str, ...]  # that every compile with it needs
    merged: frozenset[str]  # functions whose overloads differ only in address spaces, so that one stands for all
    intrinsics: frozenset[str]
    tested: frozenset[str]  # macros that the headers test, and a kernel could define
    defined: frozenset[str]  # macros: the headers', and also clang's own
    fixed: frozenset[str]  # macros that are the same in every build with these headers


def precompile(runner: Runner, headers: Headers, core: Core) -> Vendor | str:
    """Or why the headers do not compile for this core. Raises BinoptError if they do not for the commonest either."""
    folder = cache.directory("headers") / cache.digest(cache.own_digest(), runner.clang.identity, headers, core)
    numbers = zip(("MAJOR", "MINOR", "PATCH"), headers.version)
    macros = (*core.macros, *(f"ASC_DEVKIT_{part}={number}" for part, number in numbers))
    paths = (str(folder / "first"), *headers.directories, str(folder / "include"))
    options = (*(f"-D{macro}" for macro in macros), *(f"-I{path}" for path in paths))

    def build() -> dict[str, object]:
        try:
            return _build(runner, headers, folder, options)
        except Rejection as rejection:
            return {"error": str(rejection)}

    found = cache.stored_folder(folder, build)
    if "error" not in found:
        return Vendor(
            str(folder), (*options, *found["remaps"]), *(frozenset(found[name]) for name in Vendor._fields[2:])
        )
    if core == COMMONEST:
        message = f"clang {runner.clang.version} rejects the vendor's headers: {found['error']}"
        advice = "pass --headers with a whole CANN installation or checkout, or name another clang with --clang"
        raise error("headers-missing", message, help=advice)
    precompile(runner, headers, COMMONEST)
    return str(found["error"])


def _build(runner: Runner, headers: Headers, folder: Path, options: tuple[str, ...]) -> dict[str, object]:
    _fill_include(folder / "include", headers)
    (folder / "first/lib").mkdir(parents=True)
    (folder / "first/lib/matmul_intf.h").write_text(_NO_MATMUL)
    names = (*_PRECOMPILED, *(_SIMT if "-D__NPU_ARCH__=3510" in options else ()))
    includes = "".join(f'#if __has_include("{name}")\n#include "{name}"\n#endif\n' for name in names)
    dialect, driver = ((cache.HERE / "prelude" / name).read_text() for name in ("dialect.h", "driver.h"))
    (folder / "all.h").write_text(f"{dialect}\n{_START}\n{includes}\n{driver}")
    whole = runner.compile([*options, "-E", "-P", "-dD", "-xc++", "all.h"], str(folder))
    macros = "".join(_DIRECTIVE.findall(whole))
    (folder / "macros.h").write_text(macros)
    ours, _, theirs = _DIRECTIVE.sub("", whole).partition(_START)
    theirs = re.sub(r'"([+=])l"(?=\s*\()', r'"\1r"', theirs)  # a register class of the NPU, in inline assembly
    theirs = re.sub(r"#\s*pragma (?:unroll|nounroll|clang loop).*", "", theirs)  # clang 14 cannot precompile these
    # Inside a SIMT function, CANN's compiler also looks names up in this namespace.
    simt = re.findall(r"\b(asc_\w+)\(", " ".join(re.findall(r"namespace __asc_simt_vf \{([^{}]*)\}", theirs)))
    theirs += "".join(f"using __asc_simt_vf::{name};\n" for name in sorted(set(simt)))
    _shield_from_libc(folder / "include", theirs)
    merged: set[str] = set()
    missed: set[str] = set()
    for _ in range(_MOST_ROUNDS):
        declared, intrinsics = declarations(ours, theirs, missed)
        makers = "".join(re.findall(r"^#define BINOPT_.*\n", macros, re.M))
        head = ours + makers + declared
        (folder / "vendor.h").write_text(head + theirs + macros)
        try:
            runner.compile([*options, *_PRECOMPILE, "-xc++-header", "vendor.h", "-ovendor.pch"], str(folder))
        except Rejection as rejection:
            known = len(missed)
            repaired = _repair(theirs, head.count("\n"), rejection.messages, merged, missed)
            if repaired == theirs and len(missed) == known:
                raise
            theirs, last = repaired, rejection
        else:
            tested = _tested(headers)
            given = [option[2:].partition("=")[0] for option in options if option.startswith("-D")]
            own = set(_DEFINED.findall(dialect + whole.partition(_START)[2])).difference(tested)
            return {
                "remaps": _remaps(folder, headers) if int(runner.clang.version.partition(".")[0]) >= 19 else [],
                "merged": sorted(merged),
                "intrinsics": intrinsics,
                "tested": tested,
                "defined": _DEFINED.findall(macros),
                "fixed": sorted(own.union(given)),
            }
    raise last


def _fill_include(folder: Path, headers: Headers) -> None:
    """What an installation has and a checkout lacks. It comes last on the include path."""
    for name, target in headers.links:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(target)
    files = [path for path in headers.files() if path.name.endswith("tilingdata.h") and "include" in path.parts]
    structs = host_structs([path.read_text(errors="replace") for path in files])
    exports = "".join(f"using AscendC::tiling::{name};\n" for name in structs.names if name.endswith("Tiling"))
    text = f"namespace AscendC::tiling {{\n{structs.code(structs.names)}}}\n{exports}"
    (folder / "kernel_tiling").mkdir(parents=True, exist_ok=True)
    (folder / "kernel_tiling/kernel_tiling.h").write_text(
        f"#ifndef BINOPT_TILING_H\n#define BINOPT_TILING_H\n{text}#endif\n"
    )


def _shield_from_libc(folder: Path, text: str) -> None:
    """CANN's compiler tells the NPU's `sqrtf` from the host's. Here the host's are renamed, if they are included."""
    names = sorted(set(re.findall(r"\binline [\w ]+ ([a-z][a-z\d]*f|l?labs)\(", text)) - {"printf", "isinf"})
    # Here glibc has a macro for each function's name; and for aarch64, vector types that x86-64 lacks.
    stubs = "".join(f"#define __DECL_SIMD_host_{name}\n" for name in names)
    (folder / "bits").mkdir()
    (folder / "bits/math-vector.h").write_text(f"#include <bits/libm-simd-decl-stubs.h>\n{stubs}")
    for header in _LIBC:
        lines = [*(f"#define {name} host_{name}" for name in names), f"#include_next <{header}>"]
        (folder / header).write_text("\n".join((*lines, *(f"#undef {name}" for name in names), "")))


def _remaps(folder: Path, headers: Headers) -> list[str]:
    """Options to read copies in which `X<T<U>>` takes any template of one argument, in a way that clang 19 can rank.

    opbase spells that `template <typename, int...>`, which has since been ambiguous beside `X<CopyOut<U>>`.
    """
    options = []
    for at, path in enumerate(filter(Path.exists, headers.files())):
        text, changes = _ANY_TEMPLATE.subn(b"template <typename>", path.read_bytes())
        if changes:
            (folder / f"{at}.h").write_bytes(text)
            options += ["-Xclang", "-remap-file", "-Xclang", f"{path};{folder / f'{at}.h'}"]
    return options


def _tested(headers: Headers) -> list[str]:
    conditions = (re.findall(rb"#\s*(?:el)?if\w*(.*)", path.read_bytes()) for path in headers.files() if path.exists())
    return sorted({word.decode() for lines in conditions for word in re.findall(rb"\w+", b" ".join(lines))})


def _repair(text: str, skipped: int, messages: list[Message], merged: set[str], missed: set[str]) -> str:
    """One round: rename overloads that clash, note the calls that are undeclared, and empty other faulty functions."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    bodies, tried = list(_bodies(text)), set(missed)
    edits: dict[int, tuple[int, str]] = {}
    for first, blamed in _errors(messages):
        line = (blamed.span.line or 0) - skipped - 1
        if not 0 <= line < len(lines):
            continue
        at = starts[line] + len(lines[line].encode()[: blamed.column - 1].decode(errors="ignore"))
        start, end = bodies[bisect_right(bodies, (at, len(text))) - 1] if bodies else (0, 0)
        undeclared = re.fullmatch(r"use of undeclared identifier '([a-z_]\w*)'", first.text)
        if _CLASH.search(first.text) and first is blamed and (name := re.compile(r"\w+(?=\s*[(<])").match(text, at)):
            merged.add(name[0])
            head = re.compile(re.escape(text[at : text.find("{", at)].rstrip()) + r"\s*\{")
            for twin in head.finditer(text, at, at + _NEARBY):  # clang may report only the first of several
                edits[twin.start()] = twin.start() + len(name[0]), f"{name[0]}_binopt_{twin.start()}"
        elif undeclared and undeclared[1] not in tried and f"{undeclared[1]}(" in text:
            missed.add(undeclared[1])
        elif start < at < end:
            edits[start] = end, "{ binopt::opaque(__PRETTY_FUNCTION__); }"
    pieces: list[str] = []
    done = 0
    for start, (end, new) in sorted(edits.items()):
        if start >= done:
            pieces += text[done:start], new
            done = end
    return "".join((*pieces, text[done:]))


def _errors(messages: list[Message]) -> Iterator[tuple[Message, Message]]:
    """Each error, with the place outside all templates that led to it."""
    starts = [at for at, message in enumerate(messages) if message.kind == "error"]
    for start, end in zip(starts, [*starts[1:], len(messages)]):
        requests = [note for note in messages[start:end] if note.text.endswith("requested here")]
        yield messages[start], requests[-1] if requests else messages[start]


def _bodies(text: str) -> Iterator[tuple[int, int]]:
    """The extent of each function's body, in order."""
    depth = start = after = 0
    for mark in _BRACE.finditer(text):
        if mark[0] == "{" and (depth or _FUNCTION_HEAD.search(text, max(after, mark.start() - 60), mark.start())):
            start, depth = start if depth else mark.start(), depth + 1
        elif mark[0] == "}" and depth:
            depth -= 1
            if not depth:
                yield start, mark.end()
        after = mark.end()
