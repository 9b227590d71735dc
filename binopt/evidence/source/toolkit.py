"""What is taken as known about CANN's compiler driver and headers, which are not in an operator's tree."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ...base.dtypes import DTYPES

# Headers of the toolkit, of opbase and of the language. None of them names a tensor's macro.
_HEADER = re.compile(
    r"""(?:\.\./|(?:impl|interface)/|(?:impl/)?dav_\w+/)?kernel_(?:operator\w*|struct_\w+|base_types|check|common|event
        |log|macros|pop_stack_buffer|reg|scalar|type|utils|(?:basic|cube|vec)_intf|(?:tensor|tpipe)(?:_impl)?)\.h
    |kernel_tiling/kernel_tiling\.h
    |(?:(?:impl/)?(?:adv|aicpu|basic|c|micro|simt|tensor)_api|ascendc/(?:basic|highlevel|host)_api|atvoss
        |utils/(?:base|debug|std|tiling))/[\w/]+\.h
    |lib/(?:\w+_intf|kernel_api|(?:activation|conv\w*|filter|hccl|index|math|matmul|matrix|normalization|pad
        |quantization|reduce|select|sigmoid|sort|std|transpose|utils)/[\w/]+)\.h
    |activation/(?:geglu|gelu|logsoftmax|reglu|sigmoid|silu|simplesoftmax|softmax(?:flash|grad)?(?:v\d)?|swiglu|swish)\.h
    |math/(?:a?(?:cos|sin|tan)h?|ceil|clamp|cumsum|erfc?|exp|floor|fma|fmod|frac|log|power|round|sign|trunc|xor)\.h
    |matmul/(?:constant_tiling|matmul|matmul_client|matmul_config|matmul_intf|tiling)\.h
    |pad/(?:broadcast|pad)\.h|quantization/ascend_(?:anti|de)?quant(?:_utils)?\.h|reduce/(?:mean|reduce|sum)\.h
    |hccl/hccl\.h|utils/init_global_memory\.h|std/(?:algorithm|cmath|tuple|type_traits|utility)\.h
    |op_kernel/(?:load_store_utils|math_util|platform_util)\.h
    |tiling/(?:platform/platform_ascendc|template_argument|tiling_api)\.h
    |register/(?:op_def_registry|op_impl_registry|tilingdata_base)\.h|graph/(?:c_)?types\.h|platform/platform_info\w*\.h
    |acl/acl\w*\.h|(?:base|toolchain)/(?:log_types|slog)\.h|version/\w+_version\.h|securec\.h|stub_(?:def|fun)\.h
    |(?:c(?=\w+$)|(?=\w+\.h$))(?:assert|ctype|errno|float|inttypes|limits|math|std(?:arg|bool|def|int|io|lib)|string
        |time)(?:\.h)?
    |algorithm|array|atomic|bit|bitset|complex|functional|initializer_list|iostream|iterator|limits|map|memory|new
    |numeric|optional|set|sstream|string|string_view|sys/types\.h|tuple|type_traits|typeinfo|unistd\.h
    |unordered_(?:map|set)|utility|vector|cxxabi\.h""",
    re.X,
)

# The headers that define DT_*. Before one of them, `#if` reads those names as 0.
_TYPE_HEADER = re.compile(r"(?:.*/)?(?:kernel_(?:operator|type|vec_intf|cube_intf)|template_argument)\.h")

# A macro of such a name may be meant for the toolkit's headers, even if the project uses it too.
SETTING = re.compile(r"ASC(?:ENDC|C)?_|__|K_MAX_SHAPE_DIM$|QBUF|KFC_|TPIPE_")

# The driver looks for calls such as TILING_KEY_IS in the preprocessed text, so it finds them in a dead arm too.
SCANNED_CALL = re.compile(r"\w*(?:TILING|KERNEL_TASK)")

TENSOR_MACRO = re.compile(r"(?:ORIG_)?DTYPE_\w+")
CPU_ONLY = frozenset({"__CCE_KT_TEST__", "ASCENDC_CPU_DEBUG"})  # never defined in a build for the NPU

# Markers in a tiling-key template, for which the driver keeps only the keys of the column's own type.
KEY_MARKERS = {"ASCENDC_TPL_INPUT": "input", "ASCENDC_TPL_OUTPUT": "output"}
KEY_BIASES = {f"{marker}_BIAS": side for marker, side in KEY_MARKERS.items()}

# DT_* as the kernel's preprocessor has them. Only some toolkits may have those that are left out.
TYPE_NUMBERS = {dtype.enum: dtype.value for dtype in DTYPES.values() if dtype.name != "hifloat4"}

# CANN 8.1 builds for these SoCs and has none of the later numbers, so there `#if` reads them as 0: DT_FLOAT.
_EARLY_SOCS = (None, "ascend310b", "ascend310p", "ascend910", "ascend910b", "ascend910_93")
_LATER_TYPES = frozenset(dtype.name for dtype in DTYPES.values() if dtype.value > DTYPES["uint2"].value)
EARLY_TYPE_NUMBERS = {dtype.enum: dtype.value for dtype in DTYPES.values() if dtype.name not in _LATER_TYPES}

# What the compiler defines for a SoC: one setting for each generation of the toolkit. None: undefined.
# CANN 8.1 has no __NPU_ARCH__, and the first toolkits for ascend950 gave it as 3101.
SocMacros = tuple[tuple[str, int | None], ...]
_OLDER_CORES = {
    "ascend910": (100, 1001), "ascend310p": (200, 2002), "ascend910b": (220, 2201), "ascend910_93": (220, 2201),
    "ascend310b": (300, 3002),
}  # fmt: skip
SOC_MACROS: dict[str | None, tuple[SocMacros, ...]] = {
    soc: tuple((("__CCE_AICORE__", core), ("__NPU_ARCH__", each), ("__DAV_C310__", None)) for each in (None, arch))
    for soc, (core, arch) in _OLDER_CORES.items()
}
SOC_MACROS["ascend950"] = tuple((("__CCE_AICORE__", 310), ("__NPU_ARCH__", arch)) for arch in (3101, 3510))
SOC_MACROS |= {"kirinx90": ((("__NPU_ARCH__", 3003),),), "kirin9030": ((("__NPU_ARCH__", 3113),),)}
SOC_MACRO_NAMES = frozenset(name for settings in SOC_MACROS.values() for name, _ in settings[0])

# Names that put their own line number into the code: the language's, and the toolkit's macros for checks and logs.
LINE_NUMBER = re.compile(r"__LINE__|assert|ascendc_assert|[A-Z_]*(?:ASSERT|LOG|WARNING|CHECK|CHK_|HCCL_)[A-Z_\d]*")
LINE_OF_CALLER = ("__builtin_LINE", "source_location")  # as a default argument, these give any call its line

KERNEL_TYPES = frozenset(dtype.kernel_type for dtype in DTYPES.values() if dtype.kernel_type)
SIZES = {d.kernel_type: d.bits // 8 for d in DTYPES.values() if d.kernel_type and d.bits and d.bits >= 8}
SIZES |= {"char": 1, "short": 2, "int": 4, "fp4x2_e2m1_t": 1, "fp4x2_e1m2_t": 1}  # the last two pack a pair

# No two of these name one type. The others may: on some SoCs an 8-bit float is another name for uint8_t.
DISTINCT_TYPES = frozenset(
    {"bool", "half", "float", "double"} | {f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}
)


class Target(NamedTuple):
    """The toolkits that may compile a table."""

    early: bool = False  # one of them lacks the later DT_* numbers
    socs: tuple[SocMacros, ...] = ((),)


def unqualified(name: str) -> str:
    """The integer types of under a byte are the same with and without their namespace."""
    bare = name.removeprefix("AscendC::")
    return bare if bare in ("int4b_t", "int2b_t", "uint1b_t") else name


def may_be_early(soc: str | None, types: Iterable[str | None]) -> bool:
    """Whether a toolkit without the later type numbers could build a table of these types."""
    return (soc and soc.lower()) in _EARLY_SOCS and _LATER_TYPES.isdisjoint(types)


@lru_cache(maxsize=4096)
def is_toolkit_header(name: str) -> bool:
    return _HEADER.fullmatch(name) is not None


def defines_type_numbers(name: str) -> bool:
    return _TYPE_HEADER.fullmatch(name) is not None
