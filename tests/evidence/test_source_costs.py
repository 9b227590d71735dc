"""Notes on template instances, on types that only the templates have, and on implementation modes."""

import pytest
from support.source import TOOLKIT, write

from binopt import Operator, Tensor
from binopt.base.findings import Span
from binopt.evidence.source import kernel_costs
from binopt.model import SocConfig
from binopt.read.files.cache import SourceTree
from binopt.toolchain.table import expand, socs

DECLARED = (
    "ASCENDC_TPL_ARGS_DECL(Pick, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_INT16, ASCENDC_TPL_INPUT(0)));\n"
)
FOUR = "ASCENDC_TPL_UINT_SEL(A, ASCENDC_TPL_UI_LIST, 0, 1, 2, 3)"
FIVE = "ASCENDC_TPL_UINT_SEL(B, ASCENDC_TPL_UI_RANGE, 2, 0, 2, 7, 8)"


def group(*parameters, types="C_DT_FLOAT16, C_DT_FLOAT"):
    return f"ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, {types}), {', '.join(parameters)}),"


def select(*groups):
    return "ASCENDC_TPL_SEL(\n" + "\n".join(groups) + "\n);\n"


def notes(root, keys, files=None, configs=()):
    write(root, {"op_kernel/pick.cpp": f'{TOOLKIT}#include "keys.h"\n', "op_kernel/keys.h": keys, **(files or {})})
    x = Tensor("x", ["float16", "float32"], ["ND", "ND"])
    op = Operator("Pick", [x], configs=[SocConfig("ascend910b"), *configs], span=Span(str(root / "op_host/pick.cpp")))
    return kernel_costs(SourceTree(), op, [expand(op, soc) for soc in socs(op)])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (select(group(FOUR, FIVE)), "each binary holds 20"),
        (select(group(FOUR, FIVE), group(FOUR, FIVE)), "each binary holds 20"),
        (select(group(FOUR, FIVE, "ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY)")), "each binary holds 20"),
        (select(group(FOUR, "ASCENDC_TPL_UINT_SEL(B, ASCENDC_TPL_UI_MIX, 1, 0, 2, 7, 9, 11)")), "each binary holds 24"),
        (select(group(FOUR, FIVE, "ASCENDC_TPL_BOOL_SEL(C, 0, 1)", types="C_DT_FLOAT")), "a binary holds up to 40"),
        (
            "#define ALL 0, 1, 2, 3\n"
            "#define LIST(name, ...) ASCENDC_TPL_UINT_SEL(name, ASCENDC_TPL_UI_LIST, __VA_ARGS__)\n"
            + select(group("LIST(A, ALL)", "LIST(B, ALL, 9)")),
            "each binary holds 20",
        ),
        (select("#if ORIG_DTYPE_X == DT_FLOAT", group(FOUR, FIVE), "#else", group(FOUR), "#endif"), "up to 20"),
        (select("#if __CCE_AICORE__ == 200", group(FOUR, FIVE), "#endif", group(FOUR)), None),
        (select("#ifdef FAST", group(FOUR, FIVE), "#endif"), None),
        (select(group(FOUR, FIVE, "FROM_ELSEWHERE(C)")), None),
        (select(group(FOUR, FIVE, "ASCENDC_TPL_BOOL_SEL(C, UNKNOWN_LIST)")), None),
        (select(group(FOUR, "ASCENDC_TPL_UINT_SEL(B, ASCENDC_TPL_UI_RANGE, 1, 0, 4000000000)")), None),
        ("#define A0 1\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40)) + select("A40"), None),
        (select(group("ASCENDC_TPL_UINT_SEL(B)", "x", "()")), None),
    ],
)
def test_instances_per_binary(tmp_path, keys, words):
    found = notes(tmp_path, DECLARED + keys)
    assert [(note.code, words in note.message) for note in found] == [("template-instances", True)] * bool(words)
    assert all(note.path.endswith("keys.h") for note in found)


def test_a_selected_type_that_no_soc_declares(tmp_path):
    keys = DECLARED + select(group(FOUR), group(FOUR, types="C_DT_INT16"))
    (note,) = notes(tmp_path, keys)
    assert (note.code, note.tensor, note.labels[0].span.line) == ("template-type-undeclared", "x", 2)
    assert "select int16 for x" in note.message
    other = SocConfig("ascend950", [Tensor("x", ["int16"], ["ND"])])
    assert notes(tmp_path, keys, configs=[other]) == []
    assert notes(tmp_path, keys.replace(", ASCENDC_TPL_INPUT(0)", "")) == []


@pytest.mark.parametrize(("modes", "number"), [("high_performance,high_precision", 1), ("high_precision,optional", 0)])
def test_implementation_modes(tmp_path, modes, number):
    found = notes(tmp_path, "", {"CMakeLists.txt": f"\nadd_kernel_sources(IMPL_MODE {modes})"})
    assert [(note.code, note.line) for note in found] == [("implementation-modes", 2)] * number
