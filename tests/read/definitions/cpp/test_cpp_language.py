"""The C++ that the reader evaluates, and the C++ that it refuses."""

import re
import shutil
import subprocess

import pytest
from support.cpp import definition, operator, refusal
from support.cpp_idioms import COMMON, IDIOMS, SHORT

from binopt.base.dtypes import DTYPES

STAND_IN = """
namespace ge { enum DataType { %s }; }
struct OpParamDef {
    std::vector<ge::DataType> types;
    OpParamDef& DataType(std::vector<ge::DataType> given) { types = given; return *this; }
};
struct OpDef {
    OpParamDef x;
    explicit OpDef(const char*) {}
    OpParamDef& Input(const char*) { return x; }
};
#define OP_ADD(T) void Show() { for (auto t : T("").x.types) std::cout << t << ' '; std::cout << '\\n'; }
"""


@pytest.mark.parametrize("name", IDIOMS)
def test_idiom(name):
    (x,) = operator(IDIOMS[name].text()).inputs
    assert x.types == tuple(SHORT[letter] for letter in IDIOMS[name].expected)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_a_compiler_gives_the_idioms_the_same_meaning(tmp_path):
    headers = ("algorithm", "array", "cstdint", "cstring", "functional", "iostream", "map", "set", "string", "vector")
    parts = [f"#include <{header}>" for header in headers]
    parts.append(STAND_IN % ", ".join(f"{dtype.enum} = {dtype.value}" for dtype in DTYPES.values()))
    for number, idiom in enumerate(IDIOMS.values()):
        text = idiom.text().partition("\n")[2]
        parts += [f"namespace n{number} {{\n{text}}}", *(f"#undef {m}" for m in re.findall(r"#define (\w+)", text))]
    parts.append("int main() {" + "".join(f"n{number}::ops::Show();" for number in range(len(IDIOMS))) + "}")
    (tmp_path / "all.cpp").write_text("\n".join(parts))
    subprocess.run(["g++", "-std=c++17", "-w", "all.cpp", "-o", "all"], cwd=tmp_path, check=True)
    lines = subprocess.run([tmp_path / "all"], capture_output=True, text=True, check=True).stdout.splitlines()
    letters = {str(DTYPES[name].value): letter for letter, name in SHORT.items()}
    compiled = {name: "".join(letters[value] for value in line.split()) for name, line in zip(IDIOMS, lines)}
    assert compiled == {name: idiom.expected for name, idiom in IDIOMS.items()}


@pytest.mark.parametrize(
    ("body", "before", "reason"),
    [
        ("auto v = kElsewhere;", "", "kElsewhere is not declared"),
        ("auto v = Get();", "Types Get();", "Get is defined in another file"),
        ("", "extern const Types v;", "v is not declared"),
        ("Types v{F}; ADD_COMMON_INPUTS();", "", "ADD_COMMON_INPUTS is not declared"),
        ("Types v{F}; int status = Extend(v);", "", "Extend is not declared"),
        ("Types v{F}; auto& w = v; int status = Extend(w);", "", "Extend is not declared"),
        ("std::vector<Types> a{{F}}; auto& v = a[0]; int status = Extend(a);", "", "Extend is not declared"),
        ("Types v{F}; int status = Extend(*this);", "", "Extend is not declared"),
        ('Types v{F}; Attr("a").Int(Extend(v));', "", "Extend is not declared"),
        ('Types v{F}; if (getenv("A")) v = {H};', "", "getenv is not declared"),
        ("Types v{F}; Mystery m(this);", "", "Mystery is not declared"),
        ("", "Types v{F}; bool done = Extend(v);", "Extend is not declared"),
        ("ge::DataType t; Types v{t};", "", "before it is given a value"),
        ("std::array<ge::DataType, 2> a; Types v(a.begin(), a.end());", "", "before it is given a value"),
        ("Types a{F}; Types v{a[1]};", "", "element 1 of a list of 1"),
        ("Types v{F}; auto w = std::move(v);", "", "after std::move"),
        ("Types v{ge::DataType(99)};", "", "99 is not a ge::DataType"),
        ("Types v{ge::FORMAT_ND, F, F};", "", "not understood as a DataType"),
        ("Types v{ge::DT_FLAOT};", "", "ge::DT_FLAOT is not declared"),
        ("std::unordered_set<ge::DataType> s{F, H}; Types v(s.begin(), s.end());", "", "order"),
        ('const char* s = "a"; Types v{s == "a" ? F : H};', "", "addresses"),
        ("Types v(1 / 0, F);", "", "divides by zero"),
        ("Types v{F}; goto end; end:;", "", "goto statement"),
        ("Types v{F}; throw 1;", "", "throws"),
        ("Types v{F}; for (auto t : v) v.push_back(t);", "", "changes its length"),
        ("Types v{F}; { Guard g{v}; }", "struct Guard { Types& t; ~Guard() { t.clear(); } };", "~Guard"),
        ("Types v{Of<int>::K};", "template <class T> struct Of { static const auto K = F; };"
         "template <> struct Of<int> { static const auto K = H; };", "specializations"),
        ("Types v{Of<int>()};", "template <class T> auto Of() { return F; } template <> auto Of<int>() { return H; }",
         "specializations"),
        ("Types v{Of(1)};", "template <class T> auto Of(T) { return F; } template <> auto Of(int) { return H; }",
         "several overloads"),
        ("v.push_back(F);", "Types v;", "differently each time"),
        ("Types v{F}; Input(\"y\").Frobnicate();", "", "Frobnicate is not a builder call"),
        ("Types v{F}; v.push_back(F) v;", "", "does not parse"),
        ("#ifdef WIDE\nTypes v{F};\n#else\nTypes v{H};\n#endif", "", "only the build can define"),
        ("Types v{F};\n#if VERSION >= 8\nv = {H};\n#endif", "", "only the build can define"),
        ("Types v{F};\n#ifdef A\n#ifdef C\nv = {H};\n#endif\n#endif", "", "only the build can define"),
        ("Types v{F};\n#if defined(A)\nint n;\n#endif", "#error no\n", "#error no"),
    ],
)  # fmt: skip
def test_what_is_not_known_is_not_guessed(body, before, reason):
    finding = refusal(definition(f'{body}\nthis->Input("x").DataType(v);', COMMON + before))
    assert (finding.code, finding.op, finding.path) == ("cannot-evaluate", "Demo", "demo_def.cpp")
    assert reason in finding.message
    assert finding.line


def test_a_refusal_names_the_line_and_the_construct(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finding = refusal(definition('this->Input("x")\n.DataType(kTypes);', '#include "types.h"'))
    assert finding.line == 8
    assert "`kTypes" in finding.message
    assert "types.h" in finding.help


@pytest.mark.parametrize(
    ("body", "before"),
    [
        ('Attr("a").Int(kElsewhere); Attr(kName).Float(std::pow(2, 3));', ""),
        ("const auto n = Elsewhere(1); Mystery m;", "const Mystery unused = Elsewhere();"),
        ("SetInferShape(ge::Infer<true>); AICore().SetTiling([](auto* c) { return c->Go(); });", ""),
        ('MC2().HcclGroup({"a", "b"}); AICPU().Anything(Elsewhere::A);', ""),
        ("FormatMatchMode(FormatCheckOption::STRICT);", ""),
        ('OP_LOGD("Demo", "built %s", name);', ""),
        ("", "int Tiling(Context* c) { CHECK(c, return 1) if (c) __asm__ volatile { @ } return 0; }"),
        ("", "BEGIN_TILING_DATA_DEF(D)\n FIELD(int, n);\nEND_TILING_DATA_DEF;\nREGISTER_TILING_DATA_CLASS(Demo, D)"),
        ("", "IMPL_OP(Demo).Tiling(f).Parse<Info>(g);\n__aicore__ inline @ void Kernel() {}"),
        ("#ifdef OPEN_BUILD\nMC2().HcclServerType(1);\n#endif", "#ifdef KERNEL\n#error host only\n#endif"),
        ("", "#ifndef WIDTH\n#define WIDTH 2\n#endif\n#ifdef OP_TILING_LIB\n}}}\n#endif"),
    ],
)  # fmt: skip
def test_code_that_shapes_no_table_does_not_stop_the_reader(body, before):
    op = operator(definition(f'{body}\nthis->Input("x").DataType({{ge::DT_INT8}});', before))
    assert op.inputs[0].types == ("int8",)
