"""What is taken as known about CANN's compiler driver and headers, which are not in an operator's tree."""

from __future__ import annotations

import re

from ...dtypes import DTYPES

# Headers of the toolkit, of opbase and of the language. None of them names a tensor's macro.
_HEADER = re.compile(
    r"""(?:\.\./)?kernel_(?:operator\w*|\w+_(?:intf|impl)|struct_\w+|base_types|check|common|event|log|macros|reg
        |pop_stack_buffer|scalar|tensor|tpipe|type|utils)\.h
    |(?:kernel_tiling|lib|(?:adv|aicpu|basic|c|simt|tensor)_api|micro_api|reg_compute|impl|interface|dav_\w+
        |ascendc/(?:host_api|basic_api|highlevel_api)|utils/(?:base|debug|std|tiling)|std|atvoss|sys)/[\w/]+\.h
    |activation/(?:geglu|gelu|logsoftmax|reglu|sigmoid|silu|simplesoftmax|softmax\w*|swiglu|swish)\.h
    |math/(?:a?(?:cos|sin|tan)h?|ceil|clamp|cumsum|erfc?|exp|floor|fma|fmod|frac|log|power|round|sign|trunc|xor)\.h
    |pad/(?:broadcast|pad)\.h|quantization/ascend_\w+\.h|reduce/(?:reduce|sum|mean)\.h|hccl/hccl\.h
    |matmul/(?:matmul|matmul_intf|tiling)\.h
    |op_kernel/(?:load_store_utils|math_util|platform_util)\.h
    |tiling/(?:template_argument|tiling_api|platform/platform_ascendc)\.h|register/(?:tilingdata_base|op_\w+)\.h
    |graph/(?:c_)?types\.h|platform/platform_info\w*\.h|acl/acl\w*\.h|toolchain/slog\.h|base/log_types\.h
    |securec\.h
    |version/\w+_version\.h|stub_(?:def|fun)\.h
    |c?(?:assert|ctype|errno|float|inttypes|limits|math|stdarg|stdbool|stddef|stdint|stdio|stdlib|string|time)(?:\.h)?
    |algorithm|array|atomic|bit|bitset|complex|functional|initializer_list|iostream|iterator|map|memory|new|numeric
    |optional|set|sstream|string_view|tuple|type_traits|typeinfo|unistd\.h|unordered_(?:map|set)|utility|vector""",
    re.X,
)

# The headers that define DT_*. Before one of them, `#if` reads those names as 0.
_TYPE_HEADER = re.compile(r"(?:.*/)?(?:kernel_(?:operator|type|vec_intf|cube_intf)|template_argument)\.h")

# A macro of such a name may be meant for the toolkit's headers, even if the project uses it too.
SETTING = re.compile(r"ASC(?:ENDC|C)?_|__|K_MAX_SHAPE_DIM$|QBUF|KFC_|TPIPE_")

TENSOR_MACRO = re.compile(r"(?:ORIG_)?DTYPE_\w+")
CPU_ONLY = frozenset({"__CCE_KT_TEST__", "ASCENDC_CPU_DEBUG"})  # never defined in a build for the NPU

# Markers in a tiling-key template, for which the driver keeps only the keys of the column's own type.
KEY_MARKERS = {"ASCENDC_TPL_INPUT": "input", "ASCENDC_TPL_OUTPUT": "output"}
KEY_BIASES = {f"{marker}_BIAS": side for marker, side in KEY_MARKERS.items()}

# DT_* as the kernel's preprocessor has them. Only some toolkits may have those that are left out.
TYPE_NUMBERS = {dtype.enum: dtype.value for dtype in DTYPES.values() if dtype.name != "hifloat4"}
UNSETTLED_NUMBERS = frozenset({"DT_HIFLOAT4", "DT_MAX"})

KERNEL_TYPES = frozenset(dtype.kernel_type for dtype in DTYPES.values() if dtype.kernel_type)
SIZES = {d.kernel_type: d.bits // 8 for d in DTYPES.values() if d.kernel_type and d.bits and d.bits >= 8}
SIZES |= {"char": 1, "short": 2, "int": 4}

# No two of these name one type. The others may: on some SoCs an 8-bit float is another name for uint8_t.
DISTINCT_TYPES = frozenset(
    {"bool", "half", "float", "double"} | {f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}
)


def is_toolkit_header(name: str) -> bool:
    return _HEADER.fullmatch(name) is not None


def defines_type_numbers(name: str) -> bool:
    return _TYPE_HEADER.fullmatch(name) is not None
