"""Edits of query calls in C++."""

import pytest
from support.cpp import definition, operator

from binopt.base.findings import BinoptError
from binopt.model import Query
from binopt.read.files.text import Text, decode
from binopt.rewrite.cpp import edit_cpp

FOLD = Query("x", "input", ("int8", "int8"))
NONE = FOLD._replace(types=())
TYPES = ".DataType({ge::DT_BOOL, ge::DT_INT8})"
QUERY = ".DataTypeForBinQuery({ge::DT_INT8, ge::DT_INT8})"


def edit(text, *queries, path="demo_def.cpp"):
    return edit_cpp(Text(path, text), {"Demo": queries})


def refused(text, *queries, path="demo_def.cpp"):
    with pytest.raises(BinoptError) as caught:
        edit(text, *queries, path=path)
    assert caught.value.finding.code == "no-safe-edit"
    return caught.value.finding


@pytest.mark.parametrize(
    "marked",
    [
        f'  Input("x")\n    {TYPES}«\n    {QUERY}»\n    .AutoContiguous();',
        f'\tInput("x")\n\t\t{TYPES}«\n\t\t{QUERY}»; // last',
        f'  Input("x")\n    {TYPES} // types«\n    {QUERY}»\n    .AutoContiguous();',
        f'  Input("x")\n    {TYPES} /* two\n lines */«\n    {QUERY}»\n    .AutoContiguous();',
        f'  Input("x"){TYPES}«{QUERY}».AutoContiguous();',
        f'  Input("x"){TYPES}«\n      {QUERY}»\n      .AutoContiguous();',
        f'  Input("x").\n    {TYPES[1:]}«.\n    {QUERY[1:]}».\n    AutoContiguous();',
        '  Input("x").DataType({ DT_BOOL,DT_INT8 })«.DataTypeForBinQuery({ DT_INT8,DT_INT8 })»;',
        '  using namespace ge; auto v = {DT_BOOL, DT_INT8};'
        'Input("x").DataType(v)«.DataTypeForBinQuery({DT_INT8, DT_INT8})»;',
        f'  {{ using namespace ge; }} Input("x").DataType({{2, ge::DataType(2)}})«{QUERY}»;',
        '  Input("x")\n    .DataType({ge::DT_BOOL,\n               ge::DT_INT8})«\n'
        '    .DataTypeForBinQuery({ge::DT_INT8,\n                          ge::DT_INT8})»;',
        '  Input("x")\n    .DataType({\n      ge::DT_BOOL, // a\n      ge::DT_INT8,\n    })«\n'
        '    .DataTypeForBinQuery({\n      ge::DT_INT8,\n      ge::DT_INT8,\n    })»;',
        f'  Input("w"){TYPES}; Input("x").Follow("w")«{QUERY}»;',
        f'#define T {{ge::DT_BOOL, ge::DT_INT8}}\n  Input("x").DataType(T)«{QUERY}»;',
        f'  auto set = [](auto& p) {{ p{TYPES}; }}; set(Input("w")); set(Input("x")«{QUERY}»);',
    ],
)  # fmt: skip
def test_a_call_is_added_in_the_style_of_its_chain_and_removed_again(marked):
    start, added, end = marked.replace("«", "»").split("»")
    old, new = definition(start + end), definition(start + added + end)
    assert edit(old, FOLD) == new
    assert edit(new, FOLD) == new
    assert edit(new, NONE) == old


def test_a_long_list_is_wrapped():
    new = edit(definition('  Input("x")\n    .DataType({40, ge::DT_BOOL});'), FOLD._replace(types=("int8",) * 40))
    lines = [line for line in new.splitlines() if "DT_INT8" in line]
    assert {line.index("ge::") for line in lines} == {26}
    assert 107 < max(map(len, lines)) <= 120


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("{ge::DT_BOOL /* a */,\n   DT_INT8 }", "{ge::DT_INT8 /* a */,\n   DT_INT8 }"),
        ("std::vector<ge::DataType>{DT_BOOL, DT_BOOL}", "std::vector<ge::DataType>{DT_INT8, DT_INT8}"),
        ("shared", "{ge::DT_INT8, ge::DT_INT8}"),
        ("{DT_INT8 /* short */}", "{DT_INT8, DT_INT8 /* short */}"),
        ("{DT_INT8, DT_INT8, /* long */ DT_BOOL, DT_BOOL}", "{DT_INT8, DT_INT8 /* long */ }"),
    ],
)
def test_an_existing_query_is_changed_in_place(old, new):
    def text(argument):
        body = f'Input("x"){TYPES}.DataTypeForBinQuery({argument}); Output("y").DataType(shared);'
        return definition(body, "const std::vector<ge::DataType> shared(2, ge::DT_BOOL);")

    assert edit(text(old), FOLD) == text(new)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_survive(encoding, line_end):
    def saved(query):
        text = definition(f'  Input("x") // 输入\n    {TYPES} // 类型{query}\n    .AutoContiguous();')
        return text.replace("\n", line_end).encode(encoding)

    source = decode("a.cpp", saved(""))
    assert source.encode(edit_cpp(source, {"Demo": [FOLD]})) == saved(f"\n    {QUERY}")


def test_socs_that_share_a_config_get_one_call():
    text = definition(f'OpAICoreConfig c; c.Input("x"){TYPES}; AICore().AddConfig("a", c).AddConfig("b", c);')
    assert edit(text, FOLD._replace(soc="a"), FOLD._replace(soc="b")) == text.replace(TYPES, TYPES + QUERY)
    assert "x of Demo on a and x of Demo on b" in refused(text, FOLD._replace(soc="a")).message


def test_a_config_that_is_used_again_can_have_a_query_of_its_own():
    again = 'c.Input("x").DataType({ge::DT_INT8, ge::DT_BOOL})'
    text = definition(
        f'OpAICoreConfig c; c.Input("x"){TYPES}{QUERY}; AICore().AddConfig("a", c); {again};AICore().AddConfig("b", c);'
    )
    op = operator(edit(text, Query("x", "input", ("bool", "bool"), "b")))
    assert [config.inputs[0].type_query for config in op.configs] == [FOLD.types, ("bool", "bool")]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (f'for (auto n : {{"w", "x"}}) Input(n){TYPES};', "need different queries"),
        ('ADD\n', "in a macro"),
        (f'Input("x"){TYPES}.DataTypeForBinQuery({{DT_BOOL,\n#if 1\nDT_BOOL\n#endif\n}});', "preprocessor lines"),
        (f'Input("w"){TYPES};', "has no input x"),
        (f'Input("x"){TYPES}; Output("y"); Output("y") = Input("x");', "one chain serves"),
    ],
)  # fmt: skip
def test_no_safe_edit(body, reason):
    assert reason in refused(definition(body, f'#define ADD Input("x"){TYPES};\n'), FOLD).message


def test_a_query_must_not_make_the_builder_ignore_a_later_list():
    text = definition(
        f'OpAICoreConfig c; c.Input("x"){TYPES}; AICore().AddConfig("a", c);\n'
        'c.Input("x").DataType({ge::DT_INT8}); AICore().AddConfig("b", c);'
    )
    finding = refused(text, FOLD._replace(soc="a"))
    assert ("x of Demo on b" in finding.message, finding.line) == (True, 8)


def test_a_chain_in_a_header_is_left_alone(tmp_path):
    (tmp_path / "common.h").write_text(f'\nvoid Add(OpDef& op) {{ op.Input("x"){TYPES}; }}')
    finding = refused(definition("Add(*this);", '#include "common.h"'), FOLD, path=str(tmp_path / "demo_def.cpp"))
    assert (finding.path, finding.line) == (str(tmp_path / "common.h"), 2)


def test_an_unread_operator_may_share_the_chain():
    text = (
        definition(f'Input("x"){TYPES};') + "struct B : ops::Demo { B(const char* n) : Demo(n) { Go(); } }; OP_ADD(B);"
    )
    assert "B, which cannot be read" in refused(text, FOLD).message


def test_a_statement_is_not_left_empty():
    assert "do nothing" in refused(definition(f'auto& p = Input("x"){TYPES}; p{QUERY};'), NONE).message
