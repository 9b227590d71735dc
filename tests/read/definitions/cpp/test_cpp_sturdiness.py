"""Limits, and C++ that has been damaged."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cpp import definition, load, operator, refusal
from support.cpp_idioms import IDIOMS

from binopt.base.codes import RULES

_PIECES = re.compile(r'"[^"\n]*"|\w+|::|->|\n|\S')
_SAMPLES = [_PIECES.findall(idiom.text()) for idiom in IDIOMS.values()]
_SPARE = sorted(
    {piece for sample in _SAMPLES for piece in sample} | {'"', "'", "/*", "\\", "\0", "é", "0x", "OpAICoreConfig"}
)
_DOUBLING = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))

PAST_A_LIMIT = {
    "endless loop": definition("for (;;) {}"),
    "endless recursion": definition("f();", "void f() { f(); }"),
    "huge vector": definition("std::vector<int> v(4000000000, 1);"),
    "huge array": definition("int a[100000][100000];"),
    "doubling vector": definition("std::vector<int> v{1}; while (true) v.insert(v.end(), v.begin(), v.end());"),
    "doubling string": definition('std::string s = "a"; while (true) s += s;'),
    "many tensors on many SoCs": definition(
        "OpAICoreConfig c; for (int i = 0; ; ++i) { auto s = std::to_string(i); c.Input(s.c_str());"
        "AICore().AddConfig(s.c_str(), c); }"
    ),
    "doubling macro": definition("M40", "#define M0 ;\n" + _DOUBLING),
    "nested macro calls": definition("F(" * 500 + ")" * 500, "#define F(x) x\n"),
    "nested brackets": definition("int n = " + "(" * 5000 + "1" + ")" * 5000 + ";"),
    "nested namespaces": "namespace a {" * 5000 + definition("") + "}" * 5000,
    "endless template": definition("A<0> a;", "template <int N> struct A : A<N + 1> {};"),
    "object that holds itself": definition("A a;", "struct A { A a; };"),
    "too much code": definition("int n = 0;" + "++n;" * 300_000),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit(name):
    assert refusal(PAST_A_LIMIT[name]).code == "limit-exceeded"


def test_a_header_that_includes_itself(tmp_path):
    (tmp_path / "a.h").write_text('\n#include "a.h"')
    finding = refusal(definition("", '#include "a.h"'), str(tmp_path / "demo_def.cpp"))
    assert (finding.code, finding.path, finding.line) == ("limit-exceeded", str(tmp_path / "a.h"), 2)


def test_the_widest_table_and_a_long_chain_are_within_the_limits():
    types = ", ".join(["ge::DT_FLOAT16"] * 20_000)
    body = (
        "".join(f'Input("x{n}").DataType({{{types}}});' for n in range(8)) + "AICore()" + '.AddConfig("a")' * 2000 + ";"
    )
    assert [len(tensor.types) for tensor in operator(definition(body)).inputs] == [20_000] * 8


@pytest.mark.parametrize(
    "damage", ["/* open", "#if 1", "#endif", "#define", "#if 1 +\n#endif", "#define F(a) a\nF(1, 2)"]
)
def test_a_broken_directive_or_comment_is_named(damage):
    assert refusal(definition("", damage)).line in (3, 4)


def test_full_width_punctuation_is_named():
    finding = refusal(definition('Input("x").DataType({ge::DT_INT8，ge::DT_BOOL});'))
    assert (finding.line, "U+FF0C" in finding.help) == (7, True)


def test_a_truncated_class_is_not_passed_over():
    text = definition('Input("x").DataType({ge::DT_INT8});')
    for end in range(text.index("OpDef {") + len("OpDef"), text.index("};")):
        assert refusal(text[:end]).op == "Demo"


@st.composite
def mangled(draw):
    pieces = list(draw(st.sampled_from(_SAMPLES)))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(pieces)))
        pieces[at : at + draw(st.integers(0, 2))] = draw(st.lists(st.sampled_from(_SPARE + pieces), max_size=2))
    return " ".join(pieces)


@given(mangled())
def test_mangled_code_gives_operators_or_findings(text):
    loaded = load(text)
    assert all(RULES[finding.code].stops and finding.path for finding in loaded.findings)
    assert not any("ill-formed" in finding.message for finding in loaded.findings)
    assert not {op.name for op in loaded.operators} & {finding.op for finding in loaded.findings}
    if "OP_ADD ( Demo ) ;" in text and not re.search(r"""[#"'\\]|/\*""", text.partition("\n")[2].replace('"x"', "")):
        assert loaded.operators or loaded.findings
