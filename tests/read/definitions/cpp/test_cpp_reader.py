"""Operators, configs, builder calls, headers and encodings."""

import pytest
from support.cpp import definition, load, operator, refusal

from binopt.base.findings import Span
from binopt.model import Attribute, Loaded, Tensor, place
from binopt.read.definitions.cpp import read_cpp
from binopt.read.definitions.options import ReadOptions
from binopt.read.files.text import decode, read_text

X = 'Input("x").DataType({ge::DT_INT8});'


def chain(calls):
    op = operator(definition(f'this->Input("x"){calls};', "using namespace ge;"))
    return op.inputs[0], [remark.code for remark in op.remarks]


def test_a_chain_is_kept_as_written_with_its_places():
    op = operator(
        definition(
            'this->Output("y").Follow("x", FollowType::DTYPE).InitValue(ZERO);\n'
            'this->Input("x").ParamType(DYNAMIC)\n'
            ".DataType({ge::DT_INT8, ge::DT_INT16})\n"
            ".DataTypeForBinQuery({ge::DT_INT8, ge::DT_INT8})\n"
            ".FormatList({ge::FORMAT_ND}).ValueDepend(OPTIONAL, DependScope::TILING).AutoContiguous();",
            "const int ZERO = 0;",
        )
    )
    (x,), (y,) = op.inputs, op.outputs
    assert x == Tensor(
        "x",
        ["int8", "int16"],
        param_type="dynamic",
        type_query=["int8"] * 2,
        format_list=["ND"],
        value_depend="optional",
    )
    assert y == Tensor("y", follow="x", follow_kind="dtype", init_value=True)
    assert (op.span, op.language, op.configs) == (Span("demo_def.cpp", 4), "cpp", ())
    assert [place(x, name).line for name in (None, "types", "type_query", "format_list")] == [8, 9, 10, 11]
    assert x.origin.other_calls == ("ValueDepend(OPTIONAL, DependScope::TILING)", "AutoContiguous()")
    assert y.origin.other_calls == ("InitValue(0)",)


@pytest.mark.parametrize(
    ("calls", "fields", "remarks"),
    [
        (".DataType({DT_INT8}).DataType({DT_BOOL})", {"types": ["bool"]}, []),
        (".DataType({DT_INT8}).DataType({})", {"types": ["int8"]}, ["call-ignored"]),
        (".DataType({DT_INT8}).DataTypeList({DT_BOOL})", {"types": ["int8"]}, ["call-ignored"]),
        (".FormatList({FORMAT_ND}).Format({FORMAT_NCHW})", {"format_list": ["ND"]}, ["call-ignored"]),
        (".DataTypeList({DT_INT8, DT_INT8})", {"type_list": ["int8"] * 2}, []),
        (".DataTypeList({DT_INT8, DT_INT8}).DataType({DT_BOOL})", {"types": ["bool"]}, ["call-ignored"]),
        (".DataTypeForBinQuery({DT_BOOL}).DataType({DT_INT8})", {"types": ["int8"], "type_query": ["bool"]}, []),
        (".DataTypeForBinQuery({DT_BOOL}).DataType({DT_INT8, DT_BOOL})", {"type_query": ["bool"]},
         ["query-misaligned"]),
        (".DataType({2, DT_INT8}).DataTypeForBinQuery({DT_BOOL})", {"types": ["int8"] * 2, "type_query": ["bool"]}, []),
        (".DataType({2, DT_INT8}).DataTypeForBinQuery({DT_BOOL}).DataType({DT_INT8})", {"types": ["int8"]},
         ["query-length-mismatch"]),
        (".To(DT_INT8).Scalar()", {"scalar": "scalar"}, ["call-ignored"]),
        ('.Scalar().To(DT_INT8).Follow("w")', {"scalar": "scalar", "to_type": "int8"}, ["call-ignored"]),
        ('.ScalarList().To("w")', {"scalar": "list", "to_name": "w"}, []),
        (".ValueDepend(REQUIRED).ValueDepend(IGNORE)", {}, []),
        (".DataType({DT_MAX}).Format({FORMAT_END})", {"types": ["undefined"], "formats": ["RESERVED"]}, []),
    ],
)  # fmt: skip
def test_the_order_of_builder_calls(calls, fields, remarks):
    assert chain(calls) == (Tensor("x", **fields), remarks)


def test_a_config_is_copied_when_it_is_added_and_the_last_one_wins():
    op = operator(
        definition(
            'OpAICoreConfig c; c.ExtendCfgInfo("opFile.value", "a").DynamicFormatFlag(true);'
            f'c.{X} AICore().AddConfig("one", c).AddConfig("two", c).AddConfig("three", c);'
            'c.Input("x").DataType({ge::DT_BOOL}); c.ExtendCfgInfo("opFile.value", kElsewhere);'
            'auto& core = AICore(); core.AddConfig("two", c); core.AddConfig("three");'
        )
    )
    assert [(c.soc, [t.types for t in c.inputs], dict(c.info)) for c in op.configs] == [
        ("one", [("int8",)], {"opFile.value": "a"}),
        ("two", [("bool",)], {"opFile.value": None}),
        ("three", [], {}),
    ]


def test_registered_configs_come_first():
    make = f"[]() {{ OpAICoreConfig c; c.{X} return c; }}"
    before = "".join(
        f"REGISTER_OP_AICORE_CONFIG({op}, {soc}, {make});" for op, soc in [("Demo", "a"), ("Demo", "b"), ("Other", "c")]
    )
    (op,), (note,) = load(definition('AICore().AddConfig("b");', before))
    assert (note.code, "Other" in note.message) == ("config-not-read", True)
    assert [(config.soc, len(config.inputs)) for config in op.configs] == [("a", 1), ("b", 0)]


def test_a_registered_config_that_does_not_parse_is_not_lost():
    assert refusal(definition(X, "REGISTER_OP_AICORE_CONFIG(Demo, a, @);")).op == "Demo"


def test_attributes():
    body = (
        'Attr("a").AttrType(OPTIONAL).Float(1); Attr("b").ListListInt({{1}, {}});'
        'Attr("c").String("\\x41\\n"); Attr("d").Int(K);'
    )
    assert operator(definition(body)).attributes == (
        Attribute("a", "float", False, 1.0),
        Attribute("b", "list_list_int", True, ((1,), ())),
        Attribute("c", "string", True, "A\n"),
        Attribute("d", "int", True, None),
    )


def test_several_operators_with_bases_and_aliases():
    loaded = load(
        """namespace ops {
        template <ge::DataType T> struct Base : OpDef {
            Base(const char* name, int n = 1) : OpDef(name) { Input("x").DataType(std::vector<ge::DataType>(n, T)); }
        };
        struct A : Base<ge::DT_INT8> { A(const char*); };
        A::A(const char* name) : Base(name, 2) {}
        struct B : Base<ge::DT_BOOL> { using Base::Base; };
        struct C : Elsewhere { C(const char* name) : Elsewhere(name) {} };
        using D = Base<ge::DT_INT4>;
        OP_ADD(A); OP_ADD(B, optiling::Info); OP_ADD(C); OP_ADD(D);
        }"""
    )
    types = {op.name: op.inputs[0].types for op in loaded.operators}
    assert types == {"A": ("int8", "int8"), "B": ("bool",), "D": ("int4",)}
    assert [(finding.op, finding.line) for finding in loaded.findings] == [("C", 8)]


def test_a_class_with_no_op_add_is_read_unless_it_is_in_a_header():
    text = definition(X).replace("OP_ADD(Demo);", "")
    assert operator(text).name == "Demo"
    assert load(text, "base.h") == Loaded()


@pytest.mark.parametrize(
    "text", ["", "int main() { @ }", "// class A : public OpDef {}; OP_ADD(A);", 'auto s = "OP_ADD(A)";']
)
def test_a_file_with_no_operator(text):
    assert load(text) == Loaded()


def test_sites_are_equal_for_tensors_that_share_their_text():
    op = operator(definition('for (auto n : {"a", "b"}) Input(n).DataType({ge::DT_INT8});' + X))
    a, b, x = (tensor.origin.site for tensor in op.inputs)
    assert a == b != x


def test_headers(tmp_path):
    for folder in ("op/op_host", "common", "extra", ".git"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "common/a.h").write_bytes(
        '#pragma once\r\n#include "a.h"\r\nconst auto A = ge::DT_INT8; // 类型'.encode("gbk")
    )
    (tmp_path / "extra/b.h").write_text("#ifndef B_H\n#define B_H\n#include <b.h>\n#define B ge::DT_BOOL\n#endif")
    (tmp_path / "op/op_host/list.inc").write_text("A, B")
    path = tmp_path / "op/op_host/demo_def.cpp"
    path.write_text(
        definition('Input("x").DataType({\n#include "list.inc"\n});', '#include "common/a.h"\n#include <b.h>')
    )

    def types():
        return read_cpp(read_text(str(path)), ReadOptions((str(tmp_path / "extra"),))).operators[0].inputs[0].types

    assert types() == ("int8", "bool")
    (tmp_path / "op/op_host/list.inc").write_text("B")
    assert types() == ("bool",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(encoding, line_end):
    text = definition('// 输入 \\\n Input("no");\nInput("数")\n.DataType(T);', "#define T \\\n {ge::DT_INT8}")
    (op,) = read_cpp(decode("a.cpp", text.replace("\n", line_end).encode(encoding))).operators
    assert op.inputs == (Tensor("数", ["int8"]),)
    assert place(op.inputs[0], "types").line == 11
