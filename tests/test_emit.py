"""Builder code from operators."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cpp import definition, operator

from binopt.base.dtypes import DTYPES, FORMATS
from binopt.base.findings import BinoptError
from binopt.emit import emit_chains, emit_definition
from binopt.model import Attribute, Operator, SocConfig, Tensor

TEXT = st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0") | st.sampled_from('"\\/*?#{\n'), max_size=6
)
NAME = TEXT.filter(bool)
INT, FLOAT = st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False, allow_infinity=False)


def tuples(element, **options):
    return st.lists(element, max_size=3, **options).map(tuple)


DEFAULTS = {"int": INT, "float": FLOAT, "bool": st.booleans()}
DEFAULTS |= {f"list_{kind}": tuples(values) for kind, values in DEFAULTS.items()}
DEFAULTS |= {"string": TEXT, "list_list_int": tuples(tuples(INT))}
ATTRIBUTES = st.one_of(
    st.builds(Attribute, TEXT, st.just(kind), st.booleans(), st.none() | values) for kind, values in DEFAULTS.items()
)


@st.composite
def tensors(draw):
    def some(names):
        return draw(st.lists(st.sampled_from(list(names)), max_size=12))

    follow = draw(st.none() | NAME)
    return Tensor(
        draw(TEXT),
        **{draw(st.sampled_from(["types", "type_list"])): some(DTYPES)},
        **{draw(st.sampled_from(["formats", "format_list"])): some(FORMATS)},
        type_query=some(DTYPES),
        format_query=some(FORMATS),
        unknown_shape_formats=some(FORMATS),
        param_type=draw(st.sampled_from(["required", "optional", "dynamic", "virtual"])),
        follow=follow,
        follow_kind=draw(st.sampled_from(["all", "dtype", "format", "shape"])) if follow else "all",
        scalar=draw(st.sampled_from([None, "scalar", "list"])),
        to_type=draw(st.sampled_from([None, "int8"])),
        to_name=draw(st.none() | NAME),
        value_depend=draw(st.sampled_from([None, "required", "optional"])),
        init_value=draw(st.booleans()),
    )


SIDE = tuples(tensors(), unique_by=lambda tensor: tensor.name)
CONFIGS = st.builds(SocConfig, TEXT, SIDE, st.just(()), tuples(st.tuples(TEXT, TEXT), unique_by=lambda pair: pair[0]))


@given(SIDE, SIDE, tuples(ATTRIBUTES, unique_by=lambda a: a.name), tuples(CONFIGS, unique_by=lambda c: c.soc))
def test_a_definition_reads_back_equal(inputs, outputs, attributes, configs):
    op = Operator("Demo", inputs, outputs, attributes=attributes, configs=configs)
    assert operator(emit_definition(op)) == op


def test_chains_are_complete_and_equal_restatements_are_shown_once():
    op = operator(
        definition(
            'Input("x").DataTypeForBinQuery({2, ge::DT_INT8}).AutoContiguous().DataType({ge::DT_BOOL, ge::DT_INT8});'
            'Output("y").InitValue({ScalarType::INT8, 1}).Follow("x", FollowType::DTYPE);'
            'OpAICoreConfig c; c.Input("x").DataTypeList({ge::DT_FLOAT}).Format({ge::FORMAT_ND});'
            'AICore().AddConfig("a", c).AddConfig("b").AddConfig("c", c);'
        )
    )
    assert emit_chains(op).splitlines() == [
        'this->Input("x")',
        "    .ParamType(REQUIRED)",
        "    .DataType({ge::DT_BOOL, ge::DT_INT8})",
        "    .DataTypeForBinQuery({ge::DT_INT8, ge::DT_INT8})",
        "    .AutoContiguous();",
        'this->Output("y")',
        "    .ParamType(REQUIRED)",
        '    .Follow("x", FollowType::DTYPE)',
        "    .InitValue({ScalarType::INT8, 1});",
        "",
        "// in the OpAICoreConfig for a, c:",
        'config.Input("x")',
        "    .ParamType(REQUIRED)",
        "    .DataTypeList({ge::DT_FLOAT})",
        "    .Format({ge::FORMAT_ND});",
    ]


def test_long_lists_are_wrapped():
    assert max(map(len, emit_definition(Operator("Demo", [Tensor("x", ["float16"] * 99)])).splitlines())) <= 120


def test_a_soc_name_cannot_leave_its_comment():
    op = Operator("Demo", configs=[SocConfig("a\nInput();\\", (Tensor("x"),))])
    assert emit_chains(op).splitlines()[:2] == ["// in the OpAICoreConfig for a\\nInput();\\\\:", 'config.Input("x")']


@pytest.mark.parametrize("name", ["", "2x", "A B", "A{}; int x", "class", "OpDef", "A\n"])
def test_a_name_that_is_no_identifier_is_refused(name):
    with pytest.raises(BinoptError, match="cannot be the name"):
        emit_definition(Operator(name))
