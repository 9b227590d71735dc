"""The parts of a build list's entry besides its types and formats, and what the toolchain accepts in them."""

from __future__ import annotations

from typing import NamedTuple

FILE_KEYS = ("op_type", "op_list", "optional_input_mode", "optional_output_mode", "dynamic_param_mode")
FILE_VALUES: dict[str, tuple[str, ...]] = {
    "optional_input_mode": ("gen_placeholder", "no_placeholder"),
    "optional_output_mode": ("gen_placeholder", "no_placeholder"),
    "dynamic_param_mode": ("folded_with_desc", "unfolded"),
}
ENTRY_KEYS = ("bin_filename", "inputs", "outputs", "attrs", "simplified_key")
TENSOR_KEYS = (
    "name", "index", "dtype", "format", "paramType", "shape", "format_match_mode", "dtype_match_mode", "formatMode",
    "dtypeForBinQuery", "formatForBinQuery",
)  # fmt: skip
TENSOR_VALUES: dict[str, tuple[str, ...]] = {
    "paramType": ("required", "optional", "dynamic"),
    "dtype_match_mode": ("DtypeByte",),
    "format_match_mode": ("FormatAgnostic", "FormatDefault", "FormatFixed"),
    "formatMode": ("normal", "nd_agnostic", "static_nd_agnostic"),
}
NAMING_KEYS = ("dtype", "dtypeForBinQuery", "format", "formatForBinQuery")  # the build takes one spelling of a name
ATTRIBUTE_KEYS = ("name", "dtype", "value")
ANY_SHAPE = "[-2]"
NULL = "null"
NO_NAME = ("bin_filename", NULL)  # among the details of an entry that has none

Members = tuple[tuple[str, str], ...]  # of a JSON object: each key, with its value as JSON


class TensorForm(NamedTuple):
    name: str | None
    place: str  # its index, as JSON
    param_type: str | None
    format_mode: str | None  # its format_match_mode
    shape: str  # as JSON
    static: bool  # no dimension is left open
    is_list: bool
    strange: Members = ()  # keys and values that the key generator does not know
    rest: str = ""  # its formatMode, and the further tensors of a list

    @property
    def keyless(self) -> str | None:
        """What in the tensor stops the key generator."""
        if self.strange:
            return '"{}": {}'.format(*self.strange[0])
        return None if self.shape == ANY_SHAPE else f'"shape": {self.shape}'


class AttributeValue(NamedTuple):
    name: str | None
    dtype: str | None
    value: str  # as JSON
    strange: Members = ()

    @property
    def in_key(self) -> bool:
        """Whether the value is written into a key that holds attributes. A graph never takes null for such a value."""
        return self.dtype in ("bool", "string", "str")

    @property
    def is_number(self) -> bool:
        """A number, or a list of them: a graph matches any such value with null."""
        return (self.dtype or "").lower().replace("list", "").lstrip("_").startswith(("int", "uint", "float"))

    def blank(self) -> AttributeValue:
        return self._replace(value=NULL)
