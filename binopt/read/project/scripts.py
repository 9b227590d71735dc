"""What a project's scripts may do to an operator besides running CMake. They are searched, not run."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from fnmatch import fnmatchcase

from ...base.findings import Span
from ...base.paths import is_within
from ...base.wording import plain_name
from ...model import Operator
from ...toolchain.chips import compute_unit
from ..files.cache import SourceTree
from ..files.layout import project_of
from .launchers import find_callers
from .search import Search, first, found, found_near

_SOC = Search(re.compile(rb"""(?i)\b(?:ascend|kirin)x?(?:\d\w+|\$|\{|%s|["']\s*\+)"""))
_EDITS_HOST = Search(re.compile(rb"op_host|AddConfig"), line=re.compile(rb"\b(?:sed|perl|awk|patch|replace|sub)\b"))


def other_socs_possible(tree: SourceTree, op: Operator) -> Span | None:
    """Where the project may build the definition for a SoC that it does not name."""
    own = {config.soc for config in op.configs}
    others = (span for text, span in found(tree, op, _SOC).items() if compute_unit(text).lower() not in own)
    return next(others, None) or first(tree, op, _EDITS_HOST)


_LENDS = Search(
    re.compile(rb"\b\w+(?=/op_kernel\b)"), line=re.compile(rb"(?i)\b(?:cp|ln|rsync|copy\w*)\b"), hints=(b"/op_kernel",)
)
# `cmake/programs.py` takes such a copy for no unknown write, and relies on this search to find it.
_LENDS_ANY = Search(
    re.compile(rb"""\$\{?\w+\}?"?/op_kernel\b"""),
    line=re.compile(rb"""\bcp(?: -\w+)* "?$"""),
    hints=(b"/op_kernel",),
    in_cmake=False,
)
_COPIES_FOLDERS = Search(re.compile(rb"\bcopytree\b|\bcp -\w*[raR]|\brsync\b"), hints=(b"copytree", b"cp -", b"rsync"))
_MOVES_SOURCES = Search(
    re.compile(rb"\.(?:cpp|asc)\b| -i\b"),
    line=re.compile(rb"(?i)\b(?:cp|ln|mv|cat|sed|rsync|install|copy\w*|move)\b"),
    in_cmake=False,
)


def sources_moved(tree: SourceTree, home: str) -> bool:
    """Whether a script copies or moves a source, or edits any file. Another kernel may then become the entry."""
    return bool(found_near(tree, home, _MOVES_SOURCES))


def folders_copied_from_above(tree: SourceTree, home: str) -> bool:
    """Whether a script outside the operator's folder `home` copies whole folders."""
    return any(not is_within(span.path, home) for span in found_near(tree, home, _COPIES_FOLDERS).values())


def may_lend_kernels(tree: SourceTree, lender: str, home: str) -> bool:
    """Whether a script may copy the kernel files of the operator at `lender` for the one at `home`."""
    return os.path.basename(lender) in found_near(tree, home, _LENDS) or bool(found_near(tree, home, _LENDS_ANY))


_NO_ACLNN = Search(re.compile(rb"OPS_ACLNN_GEN\W{1,6}(?!1\b)[\w$]"), in_cmake=False)
_RUNS_GENERATOR = Search(re.compile(rb"\bop_build\b"), hints=(b"op_build",), in_cmake=False)
_CALLS_GENERATOR = Search(
    re.compile(rb"(?:opbuild|npu_op_code_gen)\s*\("), line=re.compile(rb"^\s*$"), hints=(b"opbuild", b"npu_op_code_gen")
)
_ASKS_FOR_A_CALL = Search(re.compile(rb"(?<=OPTYPE )\w+(?=[^)]*ACLNNTYPE\s+aclnn(?:_inner)?\b)"), hints=(b"ACLNNTYPE",))


def generated_call_switched_off(tree: SourceTree, op: Operator) -> Span | None:
    return first(tree, op, _NO_ACLNN)


def call_generated_elsewhere(tree: SourceTree, op: Operator) -> Span | None:
    """Where a library may generate the operator's aclnn call outside its usual build, or after a patch."""
    calling = (span for span in found(tree, op, _CALLS_GENERATOR).values() if span.path.endswith("CMakeLists.txt"))
    asking = (
        span
        for name, span in found(tree, op, _ASKS_FOR_A_CALL).items()
        if plain_name(name) == plain_name(op.name) and not _is_beside(span, op)
    )
    return next(calling, None) or next(asking, None) or first(tree, op, _RUNS_GENERATOR)


def _is_beside(span: Span, op: Operator) -> bool:
    """The CMake files on the way to the definition are evaluated."""
    is_above = op.span is not None and is_within(op.span.path, os.path.dirname(span.path))
    return is_above and span.path.endswith("CMakeLists.txt")


# Not one that names its file, which is followed; nor one that changes a SoC, which is allowed for, or line ends.
_SED = rb"""\bsed\b(?!(?:\\\n|.)*[\s/"'][\w-]+\.\w+["']?\s*$)(?!.*\bs\W(?:ascend\w+|\\r\$?)\W).*(?: -i|>)"""
_OTHER_EDITORS = rb"""\bperl\b.* -\w*i|\bunifdef\b|\bcog -r|\bawk\b.*>|\.write_text\(|\bopen\(.*['"][wa]b?['"]"""
_REWRITES = Search(
    re.compile(_SED + b"|" + _OTHER_EDITORS, re.M),
    nearby=re.compile(rb"""(?:\*\w*|\}|%s|\$\w+|['"])\.(?:cpp|h|asc)\b|-name ['"]?CMakeLists|op_(?:kernel|host)/\*"""),
    hints=(b"sed ", b"perl ", b"unifdef", b"cog ", b"awk ", b".write_text(", b"open("),
    in_cmake=False,
)
_REWRITES_IN_CMAKE = Search(
    re.compile(rb"file\s*\(\s*READ\b"), nearby=re.compile(rb"op_(?:kernel|host)/\*"), hints=(b"READ",)
)
_REPO_MANIFEST = Search(re.compile(rb"<(?:copy|link)file\b[^>]*op_(?:kernel|host)"), hints=(b"<manifest",))
_REWRITES_JSON = Search(re.compile(rb"[\w.-]+\.json\b"), line=re.compile(rb"\b(?:jq|sed)\b"), hints=(b".json",))


def sources_rewritten(tree: SourceTree, op: Operator) -> Span | None:
    """Where a script may change the text of sources that it does not name, or make another op.json from this one."""
    own_name = os.path.basename(op.span.path) if op.span else ""
    if op.language == "json" and (place := found(tree, op, _REWRITES_JSON).get(own_name)):
        return place
    return first(tree, op, _REWRITES, _REWRITES_IN_CMAKE, _REPO_MANIFEST)


_JOB_WORDS = (b"op_list", b"supportInfo", b"_param.json", b"--input_param", b"compile_op", b"__inputs__")
_ENTRIES = rb"""(?<=["' .])op_list(?=["'][\])]|\[| \d)"""  # read from a job, and not as a key in a build list
_READS_JOBS = Search(
    re.compile(_ENTRIES + rb"|supportInfo|_param\.json|--input_param|\bcompile_op\(|__inputs__"),
    file=re.compile(rb"""(?m)^[^#\n]*(?:["']| \d )dtype\b"""),
    hints=_JOB_WORDS,
)
_READS_ONE_TYPE = Search(
    re.compile(rb"\[\d\]\W{1,6}dtype\b"), hints=(b"__inputs__", b'"op_list"', b"'op_list'"), in_stock=True
)
_NAMES_A_JOB = Search(re.compile(rb"ascendc_bin_\w+_\d\d?\b"), hints=(b"ascendc_bin_",))


def jobs_told_apart(tree: SourceTree, op: Operator) -> Span | None:
    """Where a script reads the types of compile jobs or of their outputs. CANN's own never single out one tensor."""
    return first(tree, op, _READS_JOBS, _READS_ONE_TYPE, _NAMES_A_JOB)


_COPIES_LISTS = Search(
    re.compile(rb"config/(?:ascend|kirin)"),
    line=re.compile(rb"(?i)\bcp\b|\bln\b|copy|rename|configure_file|link"),
    hints=(b"config/",),
)
_WORKS_ON_LISTS = Search(
    re.compile(rb"""_binary\.json|op_host\W{1,6}config\b|config/(?:ascend|kirin)|(?<=["'.])op_list\b"""),
    line=re.compile(rb"""[\w=(\[]["']?[\s=(]"""),  # a path that stands alone on its line is an item of a configuration
    file=re.compile(rb"(?m)^[^#\n]*\b(?:cp|ln|mv|jq|sed|rsync|copy\w*|symlink\w*|dumps?|Copy-Item)[ (]"),
    hints=(b"_binary.json", b"op_host", b"config/", b"op_list"),
    in_cmake=False,
)
_CHOOSES_LISTS = Search(
    re.compile(rb"(?:set\s*\(\s*|REPLACE\s+\S+\s+\S+\s+)(\w+)\s(?=[\s\S]*op_host/config/\$\{\1\})"),
    hints=(b"op_host/config/${",),
)
_SETS_KEY_MODE = Search(re.compile(rb"simplified_key_mode=[12]"), hints=(b"simplified_key_mode=",), in_stock=True)
# As in `${file/ascend910b/ascend950}` or a table of aliases; and as in `if [ $soc = ascend950 ]; then soc=ascend910b`.
_MAPS_SOC = Search(re.compile(rb"""ascend\d\w+(?:/(?=\w+[}/])|["']\s*:\s*["'])ascend\d\w+"""))
_SWAPS_SOC = Search(re.compile(rb"""ascend\d\w+\W+then\s+\w+=["']?ascend\d\w+"""), in_stock=True)


def build_lists_reused(tree: SourceTree, op: Operator) -> Span | None:
    """Where a list may be filtered, built in another key mode, or given to another SoC or operator."""
    own = {config.soc for config in op.configs}
    for text, span in (found(tree, op, _MAPS_SOC) | found(tree, op, _SWAPS_SOC)).items():
        if len(own.intersection(re.findall(r"ascend\w+", text))) > 1:
            return span
    return first(tree, op, _COPIES_LISTS, _WORKS_ON_LISTS, _CHOOSES_LISTS, _SETS_KEY_MODE)


_BINARY_NAME = Search(re.compile(rb"[A-Z](?<!\w.)(?:[A-Z]*[a-z]\w*_\w+|\w*_[0-9a-f]{32})"))
_WILDCARD = Search(re.compile(rb"\*\w{3,}[\w.*]*"), hints=(b"*",), in_cmake=False)


def binary_named(tree: SourceTree, op: Operator, gone: Collection[str], kept: Collection[str]) -> Span | None:
    """Where a script names a binary that is to go, or picks it by a wildcard; or where the project loads one itself."""
    for word, span in found(tree, op, _BINARY_NAME).items():
        if word.startswith(op.name) and any(f"{word}_".startswith(f"{name}_") for name in gone):  # a mode may follow
            return span
    for pattern, span in found(tree, op, _WILDCARD).items():
        if any(_picks(pattern, name) for name in gone) and not all(_picks(pattern, name) for name in kept):
            return span
    return find_callers(tree, project_of(tree, op.span.path).top).loaded.get(op.name) if op.span else None


def _picks(pattern: str, binary: str) -> bool:
    return fnmatchcase(f"{binary}.o", pattern)
