"""Declarations for the names that the vendor's headers expect from CANN's compiler, derived from their text."""

from __future__ import annotations

import re
from collections.abc import Collection

# These copy, select or rearrange elements, and the result depends on nothing but the element's size.
MOVES = re.compile(
    r"copy_(?:gm_to_ubuf|ubuf_to_gm)(?:_align(?:_b\d+|_v2)?)?|copy_ubuf_to_ubuf|nddma_out_to_ub_b\d+"
    r"|vld|vlds|vldas|vldus|vst|vsts|vstas|vstus|vstur|vstar|vsldb|vsstb|vsel|vsqz|vscatter|vintlv|vdintlv|vmov"
)
# These fill their first argument with their second.
SPREADS = re.compile(r"vector_dup|vdup|vbr")

# Their members get numbers in the order of first use. The numbers are only passed on.
_ENUMS = (
    "QuantMode_t QuantMode_post Order_t pad_t cache_line_t dcci_dst_t atomic_type_t atomic_op_t mem_dsb_t mem_t "
    "addr_cal_mode_t bm_t csize_t ub_addr8_t ConvRelu_t ConvReluFix_t ReluMode_t Relu_t Pool_t"
)
_SCOPED_ENUMS = (
    "Bin Dist DistVST HiloPart Order Part Part_T Pat Pos Post RoundingSaturation Spr StoreMode L1CacheType "
    "LD_L2CacheType ST_L2CacheType"
)
_NAMESPACES = ("__cce_scalar", "bisheng::cce")
_KEYWORDS = re.compile(
    r"if|for|while|switch|return|sizeof|align(?:of|as)|decltype|constexpr|noexcept|operator|static_assert|template|asm"
    r"|volatile|void|bool|char|short|int|long|float|double|unsigned|throw|new|delete|typeid|deprecated|section|aligned"
    r"|\w+_cast|__builtin\w+|__\w+__|__(?:is|has)_\w+|__asm|__typeof"
)
_LITERAL = re.compile(r'"(?:\\.|[^"\\\n])*"|^#.*', re.M)
_DECLARED = re.compile(r"(?<!\w)(?!(?:return|else|case|do)\b)\w+(?:[>*&.]*\s+|\s[*&]+)(?=(\w+))")
_ENUM_BODY = re.compile(r"\benum\b[^{};()]*\{([^}]*)\}")
_CALLED = re.compile(r"(?<![\w.>:~])([a-z_]\w*)(?:<[\w\s,:]+>)?\(")
_CONSTANT = re.compile(r"(?<![\w.>:])([A-Z][A-Z\d_]+)\s*[,);]")


def declarations(ours: str, theirs: str, missed: Collection[str]) -> tuple[str, list[str]]:
    """C++ to stand between binopt's prelude and the headers, and the intrinsics in it. clang reported `missed`."""
    theirs = _LITERAL.sub("", theirs)
    text = ours + theirs
    declared = {*_DECLARED.findall(text), *re.findall(r"\w+", " ".join(_ENUM_BODY.findall(text)))}
    lines = []
    for kind, names in (("enum", _ENUMS), ("enum class", _SCOPED_ENUMS)):
        for name in names.split():
            members = dict.fromkeys(re.findall(rf"{name}::(?<!\w{name}::)(\w+)", theirs))
            members |= {each: None for each in re.findall(rf"{name} \w+ = ([A-Z_]+);", theirs) if each not in declared}
            if name in theirs and not re.search(rf"\n(?:enum|struct) (?:class )?{name}\b", ours):
                lines.append(f"{kind} {name} : int {{ {', '.join(members)} }};")
                declared |= {name, *(members if kind == "enum" else ())}
    qualified = {space: set(re.findall(rf"{space}::(\w+)", theirs)) for space in _NAMESPACES}
    called = {name for name in set(_CALLED.findall(theirs)) - declared if not _KEYWORDS.fullmatch(name)}
    intrinsics = sorted(called.union(missed, *qualified.values()))
    for name in intrinsics:
        kind = "MOVES" if MOVES.fullmatch(name) else "SPREADS" if SPREADS.fullmatch(name) else "INTRINSIC"
        lines.append(f"BINOPT_{kind}({name})")
    lines += (f"namespace {space} {{ using ::{name}; }}" for space in qualified for name in sorted(qualified[space]))
    constants = sorted(set(_CONSTANT.findall(theirs)) - declared)
    lines += (f"constexpr binopt::Tag<{number}> {name};" for number, name in enumerate(constants, 2))
    return "\n".join(lines) + "\n", intrinsics
