"""Definitions as projects and manuals lay them out: under macros, made by macros, or with no class."""

import io
import itertools
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cpp
from support.operators import chain, codes, copy_cpp, definition, query, run, run_json, write

import binopt
from binopt.emit import emit_chains
from binopt.model import Query
from binopt.read.definitions.cpp import read_cpp
from binopt.read.definitions.options import ReadOptions
from binopt.read.files.text import Text
from binopt.rewrite.cpp import edit_cpp

X = chain("Input", "x", "FLOAT16 BF16")
MAKER = f"#define MAKE_OP(NAME) {' '.join(definition(X, name='NAME').split())}\n"


def socs(text, **options):
    (op,) = read_cpp(Text("a.cpp", text), ReadOptions(**options)).operators
    return {config.soc for config in op.configs}


def snippet(*tensors):
    """Each tensor is (side, name, types, query)."""
    return "".join(chain(side, name, types, query(asks) if asks else "") for side, name, types, asks in tensors)


PAGE = [
    (snippet(("Input", "x", "INT16 INT32", "INT32 INT32")), [1, 1]),
    (
        snippet(("Input", "x", "FLOAT16 FLOAT INT16 INT32", "INT16 FLOAT16 FLOAT16 INT16"))
        + chain("Output", "y", "INT16 INT16 INT16 INT16").replace("_ND}", "_NC}"),
        [2, 0, 0, 3],
    ),
    (
        snippet(
            ("Input", "x", "FLOAT16 FLOAT INT16 INT32", "FLOAT16 FLOAT16 INT32 INT32"),
            ("Output", "y", "FLOAT FLOAT FLOAT FLOAT", None),
        ),
        [0, 0, 3, 3],
    ),
    (
        snippet(
            ("Input", "x", "FLOAT16 FLOAT INT16 INT32", "FLOAT FLOAT FLOAT16 FLOAT16"),
            ("Input", "y", "FLOAT16 FLOAT INT32 INT16", "FLOAT FLOAT FLOAT16 FLOAT16"),
            ("Output", "z", "FLOAT16 FLOAT INT32 INT16", "FLOAT FLOAT FLOAT16 FLOAT16"),
        ),
        [1, 1, 0, 0],
    ),
]


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(("text", "served_by"), PAGE)
def test_the_examples_of_the_vendors_page(text, served_by, piped, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    _, report = run_json(capsys, "check", "-" if piped else write(tmp_path / "piece.cpp", text))
    assert [entry["served_by"] for entry in report["operators"]] == [served_by]


def test_printed_code_reads_back():
    own = chain("Input", "x", "INT8 UINT8", query("INT8 INT8"), "c.")
    adds = "".join(f'AICore().AddConfig("{soc}", c);' for soc in ("ascend310p", "ascend950"))
    other = "OpAICoreConfig d;" + chain("Input", "x", "BOOL", owner="d.") + 'AICore().AddConfig("kirinx90", d);'
    op = cpp.operator(definition(f"{X} OpAICoreConfig c; {own}{adds}{other}"))
    again = cpp.operator("// a remark\n" + emit_chains(op))
    assert again.inputs == op.inputs
    assert [config.soc for config in again.configs] == ["other", "ascend310p", "ascend950", "kirinx90"]
    assert again.configs[1:] == op.configs[:3]


@pytest.mark.parametrize(
    "text",
    [
        X.rstrip(";\n"),
        X.replace("\n", "\0\n"),
        X.replace(" ", "\xa0"),
        X.replace("this->", "") + "// the end",
        f"explicit Copy(const char* name) : OpDef(name)\n{{\n{X}}}",
        '#include "log.h"\nconst auto H = ge::DT_FLOAT16;\n' + X.replace("ge::DT_FLOAT16", "H"),
    ],
)
def test_other_pieces_of_a_definition(text):
    assert cpp.operator(text).inputs[0].types == ("float16", "bfloat16")


def test_a_fault_in_builder_calls_has_its_line():
    assert cpp.refusal(X + 'this->Input("y")\n.Typo();').line == 5
    finding = cpp.refusal(X + "...\n")
    assert (finding.line, "left out" in finding.message) == (4, True)


def test_builder_calls_are_edited_in_place():
    edited = edit_cpp(Text("a.cpp", X), {"Unnamed": [Query("x", "input", ("float16",) * 2)]})
    assert edited == chain("Input", "x", "FLOAT16 BF16", query("FLOAT16 FLOAT16"))


_CONDITIONS = st.sampled_from(
    ["ifdef A", "ifndef B", "if C", "if !C && defined(A)", "if defined B || D > 1", "if E", "ifdef F", "if D == 2"]
)
_LINES = st.recursive(
    st.sampled_from(["SOC", "SOC", "SOC", "#define F", "#undef A", "#ifndef E\n#define E 0\n#endif"]),
    lambda inner: st.tuples(_CONDITIONS, inner, inner, inner).map(
        lambda parts: "#{}\n{}\n{}\n#else\n{}\n#endif".format(*parts)
    ),
    max_leaves=8,
)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@settings(max_examples=15)
@given(st.lists(_LINES, min_size=2, max_size=3))
def test_every_soc_that_the_compiler_finds_under_some_macros_is_read(lines):
    first, *rest = "\n".join(lines).split("SOC")
    body = first + "".join(f'AICore().AddConfig("soc{n}_");{text}' for n, text in enumerate(rest)) + "\n"
    builds = itertools.product(("", "A"), ("", "B"), ("", "C 1"), ("", "D 2", "D 3"), ("", "E 1"), ("", "F"))
    reset = "".join(f"#undef {name}\n" for name in "ABCDEF")
    text = "".join(reset + "".join(f"#define {m}\n" for m in build if m) + body for build in builds)
    seen = subprocess.run(["g++", "-E", "-w", "-xc++", "-"], input=text, text=True, capture_output=True, check=True)
    expected = {f"soc{n}_" for n in range(len(rest)) if f"soc{n}_" in seen.stdout}
    op = cpp.operator(definition(X + body, socs=()))
    assert expected <= {config.soc for config in op.configs} or any(not note.soc for note in op.remarks)


def test_macros_from_the_command_line():
    text = definition(
        X + '#if LEVEL > 1\nAICore().AddConfig("a");\n#endif\n#ifdef SOC\nAICore().AddConfig(SOC);\n#endif\n', ()
    )
    assert socs(text, defines=("LEVEL=2", 'SOC="b"')) == {"a", "b"}
    assert socs(text, defines=("LEVEL=2", "LEVEL", "SOC"), undefines=("SOC",)) == set()
    assert "-D SOC" in cpp.refusal(text).help
    (finding,) = read_cpp(Text("a.cpp", text), ReadOptions(defines=("A=1\n#error",))).findings
    assert finding.code == "bad-setting"


def test_a_macro_that_changes_a_table_is_named_and_can_be_given_for_an_edit(tmp_path, capsys):
    path = write(tmp_path / "a.cpp", definition(f"#ifdef WIDE\n{X}#else\n{X.replace('BF16', 'FLOAT')}#endif\n"))
    status, _, err = run(capsys, "check", path)
    assert status == 2 and "-D WIDE" in err
    run(capsys, "suggest", path, "--write", "--share", "any", "-D", "WIDE")
    wide, narrow = path.read_text().split("#else")
    assert ("Query" in wide, "Query" in narrow) == (True, False)


def test_a_chain_that_is_written_once_for_each_build_is_not_half_edited():
    with pytest.raises(binopt.BinoptError, match="read back"):
        text = definition(f"#ifdef A\n{X}#else\n{X}#endif\n")
        edit_cpp(Text("a.cpp", text), {"Copy": [Query("x", "input", ("float16",) * 2)]})


def test_a_file_under_one_macro_is_read_and_edited():
    edited = edit_cpp(
        Text("a.cpp", f"#if NEW\n{definition(X)}#endif"), {"Copy": [Query("x", "input", ("float16",) * 2)]}
    )
    op = cpp.operator(edited)
    assert (op.inputs[0].type_query, [note.code for note in op.remarks]) == (("float16",) * 2, ["depends-on-macro"])


@pytest.mark.parametrize("path", [".", "a", "a/op_host/a.cpp"])
@pytest.mark.parametrize("header", ["a/op_host/ops/make.h", "shared/inc/ops/make.h"])
def test_an_operator_that_a_macro_makes(header, path, tmp_path, monkeypatch):
    write(tmp_path / header, MAKER)
    write(tmp_path / "a/op_host/a.cpp", '#include "ops/make.h"\nint Tiling();\nMAKE_OP(First)\nMAKE_OP(Second)')
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()
    assert [op.name for op in binopt.load(path)] == ["First", "Second"]


def test_a_definition_that_its_tiling_code_includes_counts_once(tmp_path):
    write(tmp_path / "op_host/copy_def.cpp", copy_cpp())
    write(tmp_path / "op_host/tiling.cpp", '#include "copy_def.cpp"')
    write(tmp_path / "op_host/other.cpp", '#define Copy Other\n#include "copy_def.cpp"')
    assert [op.name for op in binopt.load(tmp_path)] == ["Copy", "Other"]


def test_the_build_chooses_among_headers_of_one_name(tmp_path, monkeypatch, capsys):
    write(tmp_path / "one/make.h", MAKER.replace("BF16", "INT8"))
    write(tmp_path / "two/make.h", MAKER)
    write(tmp_path / "op_host/a.cpp", '#include "make.h"\nnamespace ops {\nMAKE_OP(A)\n}')
    monkeypatch.chdir(tmp_path)
    _, report = run_json(capsys, "check")
    assert codes(report) == ["cannot-evaluate"] and "one/make.h and two/make.h" in report["findings"][0]["help"]
    write(tmp_path / "CMakeLists.txt", "add_subdirectory(op_host)")
    write(tmp_path / "op_host/CMakeLists.txt", "include_directories(../two)")
    assert binopt.load(".")[0].inputs[0].types == ("float16", "bfloat16")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.cpp", '#include "gone.h"\nint Tiling();\nnamespace ops {\n/* an operator */\nMAKE_OP(A)\n}'),
        ("a_def.cpp", '#include "gone.inc"'),
    ],
)
def test_an_operator_from_a_missing_header_is_not_passed_over(name, text, tmp_path, capsys):
    write(tmp_path / "copy/op_host/copy.cpp", copy_cpp())
    write(tmp_path / "a/op_host" / name, text)
    status, out, _ = run(capsys, "check", tmp_path)
    assert status == 2 and "gone." in out


@pytest.mark.parametrize(
    ("written", "unit"),
    [("Ascend950PR", "ascend950"), ("ascend910b3", "ascend910b"), ("Ascend910_9391", "ascend910_93"),
     ("Ascend310P", "ascend310p"), ("ascend910_93", None), ("ascend610lite", None), ("kirinx90", None)],
)  # fmt: skip
def test_a_product_is_no_compute_unit(written, unit):
    remarks = cpp.operator(copy_cpp(socs=[written])).remarks
    assert [(remark.code, remark.help) for remark in remarks] == [("soc-not-built", f'write "{unit}"')] * bool(unit)
