"""CANN's data types and formats. Everywhere else they are strings, spelled as in ops-info."""

from __future__ import annotations

from dataclasses import dataclass

from .findings import Span, error
from .wording import hint


@dataclass(frozen=True)
class DType:
    name: str  # as in ops-info: float32
    enum: str  # without the namespace: DT_FLOAT
    value: int  # of the enum
    bits: int | None
    kernel_type: str | None  # what DTYPE_<NAME> expands to in a kernel; None if the compiler driver has no type for it


def _dtype(enum: str, value: int, bits: int | None, kernel_type: str | None = None) -> DType:
    name = {"FLOAT": "float32", "BF16": "bfloat16"}.get(enum, enum.lower())
    return DType(name, f"DT_{enum}", value, bits, kernel_type)


DTYPES: dict[str, DType] = {
    dtype.name: dtype
    for dtype in (
        _dtype("FLOAT", 0, 32, "float"),
        _dtype("FLOAT16", 1, 16, "half"),
        _dtype("INT8", 2, 8, "int8_t"),
        _dtype("INT32", 3, 32, "int32_t"),
        _dtype("UINT8", 4, 8, "uint8_t"),
        _dtype("INT16", 6, 16, "int16_t"),
        _dtype("UINT16", 7, 16, "uint16_t"),
        _dtype("UINT32", 8, 32, "uint32_t"),
        _dtype("INT64", 9, 64, "int64_t"),
        _dtype("UINT64", 10, 64, "uint64_t"),
        _dtype("DOUBLE", 11, 64, "double"),
        _dtype("BOOL", 12, 8, "bool"),
        _dtype("STRING", 13, None),
        _dtype("DUAL_SUB_INT8", 14, 8),
        _dtype("DUAL_SUB_UINT8", 15, 8),
        _dtype("COMPLEX64", 16, 64, "complex64"),
        _dtype("COMPLEX128", 17, 128),
        _dtype("QINT8", 18, 8),
        _dtype("QINT16", 19, 16),
        _dtype("QINT32", 20, 32),
        _dtype("QUINT8", 21, 8),
        _dtype("QUINT16", 22, 16),
        _dtype("RESOURCE", 23, 64),
        _dtype("STRING_REF", 24, None),
        _dtype("DUAL", 25, 40),
        _dtype("VARIANT", 26, 64),
        _dtype("BF16", 27, 16, "bfloat16_t"),
        _dtype("UNDEFINED", 28, None),
        _dtype("INT4", 29, 4, "int4b_t"),
        _dtype("UINT1", 30, 1, "uint1b_t"),
        _dtype("INT2", 31, 2, "int2b_t"),
        _dtype("UINT2", 32, 2),
        _dtype("COMPLEX32", 33, 32, "complex32"),
        _dtype("HIFLOAT8", 34, 8, "hifloat8_t"),
        _dtype("FLOAT8_E5M2", 35, 8, "fp8_e5m2_t"),
        _dtype("FLOAT8_E4M3FN", 36, 8, "fp8_e4m3fn_t"),
        _dtype("FLOAT8_E8M0", 37, 8, "fp8_e8m0_t"),
        _dtype("FLOAT6_E3M2", 38, 6),
        _dtype("FLOAT6_E2M3", 39, 6),
        _dtype("FLOAT4_E2M1", 40, 4, "fp4x2_e2m1_t"),
        _dtype("FLOAT4_E1M2", 41, 4, "fp4x2_e1m2_t"),
        _dtype("HIFLOAT4", 42, 4),
    )
}

# The names of ge::Format without FORMAT_; the position is the enum value.
FORMATS: tuple[str, ...] = (
    "NCHW", "NHWC", "ND", "NC1HWC0", "FRACTAL_Z", "NC1C0HWPAD", "NHWC1C0", "FSR_NCHW", "FRACTAL_DECONV", "C1HWNC0",
    "FRACTAL_DECONV_TRANSPOSE", "FRACTAL_DECONV_SP_STRIDE_TRANS", "NC1HWC0_C04", "FRACTAL_Z_C04", "CHWN",
    "FRACTAL_DECONV_SP_STRIDE8_TRANS", "HWCN", "NC1KHKWHWC0", "BN_WEIGHT", "FILTER_HWCK", "HASHTABLE_LOOKUP_LOOKUPS",
    "HASHTABLE_LOOKUP_KEYS", "HASHTABLE_LOOKUP_VALUE", "HASHTABLE_LOOKUP_OUTPUT", "HASHTABLE_LOOKUP_HITS", "C1HWNCoC0",
    "MD", "NDHWC", "FRACTAL_ZZ", "FRACTAL_NZ", "NCDHW", "DHWCN", "NDC1HWC0", "FRACTAL_Z_3D", "CN", "NC", "DHWNC",
    "FRACTAL_Z_3D_TRANSPOSE", "FRACTAL_ZN_LSTM", "FRACTAL_Z_G", "RESERVED", "ALL", "NULL", "ND_RNN_BIAS",
    "FRACTAL_ZN_RNN", "NYUV", "NYUV_A", "NCL", "FRACTAL_Z_WINO", "C1HWC0", "FRACTAL_NZ_C0_16", "FRACTAL_NZ_C0_32",
    "FRACTAL_NZ_C0_2", "FRACTAL_NZ_C0_4", "FRACTAL_NZ_C0_8",
)  # fmt: skip

# Layouts that store a tensor as ND does. A lookup may take them for ND.
PLAIN_FORMATS = frozenset({"NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN", "NC", "NCL"})

# Types and formats that the toolchain's key generator has no entry for.
KEYLESS: frozenset[str] = frozenset(
    {"uint2", "hifloat4", "variant", "undefined"}
    | {FORMATS[value] for value in (10, 11, 15, *range(18, 25), 28, 36, 40, 41, 42, 52, 53, 54)}
)

_TYPE_SPELLINGS: dict[str, str] = {
    **{name: name for name in DTYPES},
    **{dtype.enum[3:].lower(): dtype.name for dtype in DTYPES.values()},
    **{dtype.kernel_type: dtype.name for dtype in DTYPES.values() if dtype.kernel_type},
    "fp16": "float16",
    "fp32": "float32",
    "fp64": "double",
    "float64": "double",
}
_FORMAT_SPELLINGS = {name.lower(): name for name in FORMATS}


def _bare(spelling: str, prefix: str) -> str:
    return spelling.strip().lower().removeprefix("ge::").removeprefix(prefix)


def find_type(spelling: str) -> str | None:
    """The ops-info name for any spelling of a type (`half`, `FP16`, `ge::DT_FLOAT16`)."""
    return _TYPE_SPELLINGS.get(_bare(spelling, "dt_"))


def find_format(spelling: str) -> str | None:
    return _FORMAT_SPELLINGS.get(_bare(spelling, "format_"))


def type_named(spelling: str, span: Span | None = None, code: str = "unreadable-input") -> str:
    """Like `find_type`, but an unknown spelling is an error that offers the nearest known one."""
    if name := find_type(spelling := str(spelling)):
        return name
    raise error(code, f"unknown type {spelling!r}", span, hint(_bare(spelling, "dt_"), _TYPE_SPELLINGS))


def format_named(spelling: str, span: Span | None = None) -> str:
    if name := find_format(spelling := str(spelling)):
        return name
    raise error("unreadable-input", f"unknown format {spelling!r}", span, hint(_bare(spelling, "format_"), FORMATS))
