"""The parser skips statements that are plain builder chains, and long blanks. Neither may change what is read."""

from support.cpp import definition, operator, refusal

from binopt.model import place

X = 'this->Input("x").DataType({ge::DT_INT8});'


def test_a_config_is_copied_when_it_is_added():
    body = [
        X,
        "OpAICoreConfig config;",
        'config.Input("x").DataType({ge::DT_INT16});',
        'this->AICore().AddConfig("ascend910b", config);',
        'config.Input("x").DataType({ge::DT_INT32});',
        'this->AICore().AddConfig("ascend950", config);',
    ]
    op = operator(definition("\n".join(body)))
    assert [config.inputs[0].types for config in op.configs] == [("int16",), ("int32",)]


def test_a_chain_whose_argument_needs_work_is_read_in_full():
    before = "const std::vector<ge::DataType> TYPES = {ge::DT_INT8, ge::DT_BOOL};"
    op = operator(definition('this->Input("x")\n.ParamType(OPTIONAL)\n.DataType(TYPES);', before))
    (x,) = op.inputs
    assert (x.types, x.param_type, place(x, "types").line) == (("int8", "bool"), "optional", 9)


def test_numbers_keep_their_base():
    op = operator(definition(f'{X}\nthis->Attr("a").Int(10);\nthis->Attr("b").Int(010);\nthis->Attr("c").Int(0);'))
    assert [attribute.default for attribute in op.attributes] == [10, 8, 0]


def test_a_chain_in_code_that_cannot_be_evaluated_stops_the_reading():
    body = f'{X}\nOpAICoreConfig config;\nint n = Elsewhere(({{\nconfig.Input("x").DataType({{ge::DT_BOOL}});\n}}));'
    assert refusal(definition(body + '\nthis->AICore().AddConfig("ascend910b", config);')).code == "cannot-evaluate"


def test_a_string_that_looks_like_a_chain_is_not_one():
    """The raw string ends in the middle of what looks like a call."""
    body = f'auto texts = std::make_pair(R"(;\nconfig.Comment(")", name);\n{X}\n'
    body += 'auto more = std::make_pair(R"()", name);'
    assert operator(definition(body)).inputs[0].types == ("int8",)


def test_lines_are_right_after_any_number_of_long_comments():
    comment = "/* " + "long " * 20 + "*/"
    op = operator(definition("\n".join(f'this->Input("x{n}"){comment}.DataType({{ge::DT_INT8}});' for n in range(300))))
    assert [place(tensor).line for tensor in op.inputs] == list(range(7, 307))
