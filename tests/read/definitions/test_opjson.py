"""The op.json reader, on files as people write and save them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.operators import codes, copy_json, prototype, run, run_json, tensor, write

import binopt
from binopt.read.definitions.opjson import read_opjson
from binopt.read.files.text import Text, decode

CLEAN = json.dumps(copy_json(), indent=2)


def read(content):
    return read_opjson(Text("op.json", content if isinstance(content, str) else json.dumps(content, indent=2)))


def only(content):
    (op,) = read(content).operators
    return op


@pytest.mark.parametrize(
    ("spellings", "name"),
    [
        ("fp16 half float16 FP16 DT_FLOAT16 ge::DT_FLOAT16", "float16"),
        ("float fp32 float32 DT_FLOAT DT_FLOAT32", "float32"),
        ("bf16 bfloat16 DT_BF16 bfloat16_t", "bfloat16"),
        ("double float64", "double"),
    ],
)
def test_every_spelling_of_a_type(spellings, name):
    assert set(only(prototype([tensor("x", spellings)])).inputs[0].types) == {name}


@pytest.mark.parametrize(
    ("keys", "types", "formats"),
    [
        ({"type": ["fp16", "int8"], "format": ["ND"]}, ("float16", "int8"), ("ND", "ND")),
        ({"type": ["fp16"], "format": ["nd", "FORMAT_NCHW"]}, ("float16", "float16"), ("ND", "NCHW")),
        ({"type": "fp16", "format": "ND"}, ("float16",), ("ND",)),
        ({"type": "fp16, int8", "format": "ND"}, ("float16", "int8"), ("ND", "ND")),
        ({"type": ["IndexNumberType"], "format": ["ND"]}, ("int32", "int64"), ("ND", "ND")),
    ],
)
def test_short_forms(keys, types, formats):
    (x,) = only(prototype([{"name": "x", **keys}])).inputs
    assert (x.types, x.formats) == (types, formats)


@pytest.mark.parametrize(("name", "size"), [("quantizedtype", 5), ("numbertype", 18), ("BasicType", 20), ("all", 25)])
def test_sets_of_types(name, size):
    assert len(set(only(prototype([tensor("x", name)])).inputs[0].types)) == size


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        ("// 算子原型\n" + CLEAN).encode("gbk"),
        CLEAN.replace('"op"', '/* "a" // */ "op"').replace('"float32"', '"float32", // "x",\n').encode(),
        json.dumps(copy_json()[0]).encode(),
    ],
)
def test_a_saved_file_reads_like_a_clean_one(data):
    assert read_opjson(decode("op.json", data)) == read(CLEAN)


def test_one_broken_operator_does_not_hide_the_others():
    loaded = read(copy_json() + prototype([tensor("x", "flaot16")], name="Bad") + prototype([], name="Third"))
    assert [op.name for op in loaded.operators] == ["Copy", "Third"]
    (finding,) = loaded.findings
    assert (finding.op, finding.message, finding.help) == ("Bad", "unknown type 'flaot16'", "did you mean 'float16'?")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ('[{"op": "A",\n "input_desc": [\n {"name" "x"}]}]', 3, "not valid JSON"),
        ('[{"op": "A",\n "input_desc": 3}]', 2, "must be a list of tensors"),
        ('[{"op": "A", "input_desc": [\n"x"]}]', 2, "a tensor must be an object"),
        ('[{"op": "A", "input_desc": [\n{"type": ["fp16"]}]}]', 2, 'needs a "name"'),
        ('[{"op": "A", "input_desc": [{"name": "x", "type": ["fp16",\n 7]}]}]', 2, "must be a string"),
        ('[{"op": "A", "input_desc": [{"name": "x", "type": "fp16",\n"format": ["OIHW"]}]}]', 2, "unknown format"),
        ('[{"op": "A", "input_desc": [{"name": "x", "type": "fp16",\n"data_type_list": ["fp16"]}]}]', 2, "has both"),
        ('[{"op": "A", "input_desc": [{"name": "x",\n"follow": {"name": "y", "kind": "type"}}]}]', 2, '"kind" must'),
        ('[{"op": "A", "input_desc": [{"name": "x", "type": "fp16", "format": "ND",\n"share": ["all"]}]}]', 2, "share"),
        ('[{"op": 5}]', 1, "needs a name"),
        ("[" * 5000, 1, "nests deeper"),
    ],
)
def test_bad_input_gets_one_message_with_its_line(tmp_path, capsys, text, line, cause):
    status, report = run_json(capsys, "check", write(tmp_path / "op.json", text))
    (finding,) = report["findings"]
    assert (status, report["operators"], finding["line"]) == (2, [], line)
    assert cause in finding["message"]


def test_the_odd_list_out_is_blamed(tmp_path, capsys):
    tensors = [tensor("a", "int8 int16"), tensor("b", "int8 int16 int32"), tensor("c", "int8 int16 int32")]
    status, report = run_json(capsys, "check", write(tmp_path / "op.json", prototype(tensors)))
    (finding,) = report["findings"]
    assert (status, finding["code"], finding["tensor"], finding["line"]) == (1, "lengths-not-aligned", "a", 7)
    assert finding["help"] == "give a 3 types and formats"


@pytest.mark.parametrize(
    ("document", "kind"),
    [
        ([{"case_name": "t", **copy_json()[0]}], "msOpST"),
        (prototype([{"type": "float16", "format": "ND", "shape": [2]}]), "single-operator model"),
        ({"op_type": "A", "op_list": []}, "build list"),
        ({"A": {"input0": {"name": "x"}}}, "ops-info"),
        (prototype([{"name": "x", "type": ["I8_NCHW"]}]), "MindSpore"),
        ({"op_name": "A", "input_desc": [tensor("x", "int8")]}, 'no "op" key'),
        ({"version": 3}, "no operator"),
    ],
)
def test_a_lookalike_is_named_when_given_and_passed_over_in_a_directory(tmp_path, capsys, document, kind):
    path = write(tmp_path / "other.json", document)
    status, _, err = run(capsys, "check", path)
    assert status == 2
    assert kind in err
    write(tmp_path / "copy.json", copy_json())
    status, report = run_json(capsys, "check", tmp_path)
    assert (status, [entry["op"] for entry in report["operators"]], report["findings"]) == (0, ["Copy"], [])


def test_a_near_miss_is_a_warning_and_keeps_write_away(tmp_path, capsys):
    path = write(tmp_path / "op.json", copy_json(shares=["none"], default_value=1))
    before = path.read_bytes()
    status, report = run_json(capsys, "suggest", "--write", "--share", "any", path)
    assert (status, codes(report, "warning")) == (1, ["likely-typo"] * 2)
    assert report["findings"][0]["help"] == 'did you mean "share"?'
    assert path.read_bytes() == before


def test_what_msopgen_would_misread_is_a_warning():
    op = only(
        prototype([tensor("x", "int8"), tensor("x", "int16", param_type="Optional"), {"name": "w", "Type": "int8"}])
    )
    assert [(t.name, t.types, t.param_type) for t in op.inputs] == [
        ("x", ("int16",), "optional"),
        ("w", ("int8",), "required"),
    ]
    assert sorted(finding.code for finding in binopt.check(op).findings) == ["format-missing"] + ["likely-typo"] * 3


def test_loose_attributes_are_no_error():
    attributes = [
        {"name": "a", "type": ["int32"]},
        {"name": "b", "type": "int", "param_type": "optional", "default_value": "0.0"},
        {"name": "c", "type": "list_int", "default_value": {}},
        7,
    ]
    op = only([{**copy_json()[0], "attr": attributes}])
    assert [(a.name, a.required, a.default) for a in op.attributes] == [("b", False, 0), ("c", True, None)]


def test_a_product_is_counted_before_it_is_expanded(tmp_path, capsys):
    lists = [{"name": f"x{n}", "data_type_list": ["numbertype"]} for n in range(40)]
    status, report = run_json(capsys, "suggest", write(tmp_path / "op.json", prototype(lists)))
    assert (status, codes(report)) == (2, ["limit-exceeded"])


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "x", "fp16", "ND", "any", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "kind", "type"]), inner),
    max_leaves=5,
)
KEYS = "name type format param_type data_type_list format_list type_for_bin_query format_for_bin_query follow scalar to"


def survives(text):
    loaded = read(text)
    assert loaded.operators or loaded.findings
    for op in loaded.operators:
        try:
            assert binopt.check(op).tables or binopt.check(op).findings
            assert binopt.suggest(op).binaries_after >= 1
        except binopt.BinoptError as failure:
            assert failure.finding.line


@given(st.dictionaries(st.sampled_from([*KEYS.split(), "value_depend", "share"]), JSON_VALUES, max_size=3), JSON_VALUES)
def test_fuzzed_values_never_crash(keys, default):
    (op,) = copy_json()
    op["input_desc"][0] |= keys
    survives(json.dumps([{**op, "attr": [{"name": "a", "type": "list_int", "default_value": default}]}]))


@given(st.integers(0, len(CLEAN)), st.integers(0, 20), st.text('{}[]",:/*\\\n a1', max_size=4))
def test_mangled_text_never_crashes(at, length, insert):
    survives(CLEAN[:at] + insert + CLEAN[at + length :])


def test_a_name_that_no_macro_could_have_is_a_warning():
    (remark,) = binopt.check(only(prototype([tensor("index\0", "int32")]))).findings
    assert (remark.code, remark.line) == ("likely-typo", 6)
