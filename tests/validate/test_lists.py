"""The mistakes that `check` finds in a build list and the files beside it, and what it leaves alone."""

import json

import pytest
from support.lists import LIST, assert_one, edit, entry, found, library, suggested, valued
from support.operators import query, run, write

INI = LIST.replace("binary.json", "simplified_key.ini")
INT8 = [("int8", "float32")]
BOTH = [*INT8, ("uint8", "float32")]


def test_a_missing_column_names_the_entry_to_copy(tmp_path, capsys):
    library(tmp_path, [entry("int8")], declared=BOTH)
    assert_one(capsys, tmp_path, "warning column-not-listed", "x=uint8", "copy entry 1 with x=uint8")


def test_an_entry_that_no_column_asks_for_is_pointed_at_and_kept(tmp_path, capsys):
    library(tmp_path, [entry("int8"), entry("uint16")], "launcher", declared=BOTH)
    assert_one(capsys, tmp_path, "warning column-not-listed", "copy entry 1 with x=uint8")
    assert "a launcher may call it" in run(capsys, "check", tmp_path)[1]


@pytest.mark.parametrize(
    ("entries", "route", "declared"),
    [
        ([entry("int8", dtypeForBinQuery=["int8", "uint8"])], "generated", BOTH),
        ([entry("int8", dtype_match_mode="DtypeByte")], "launcher", BOTH),
        ([entry("int8")], "generated", [*INT8, ("int8", "float16")]),
        ([entry("int8", None), entry("int8")], "generated", INT8),
    ],
    ids=["query", "width", "optional", "absent"],
)
def test_a_column_that_another_entry_serves_is_not_missing(tmp_path, capsys, entries, route, declared):
    library(tmp_path, entries, route, declared=declared)
    assert found(capsys, tmp_path) == []


def test_in_key_mode_1_an_optional_tensor_needs_its_entry(tmp_path, capsys):
    library(tmp_path, [entry("int8")], declared=[*INT8, ("int8", "float16")], mode=1)
    assert_one(capsys, tmp_path, "warning column-not-listed", "bias=float16")


def test_a_chip_without_bfloat16_may_leave_it_out(tmp_path, capsys):
    path = library(tmp_path, [entry("float16")], declared=[("float16", "float32"), ("bfloat16", "float32")])
    path.parent.rename(path.parent.with_name("ascend310p"))
    edit(tmp_path / "math/copy/op_host/copy_def.cpp", "ascend910b", "ascend310p")
    assert_one(capsys, tmp_path, "note column-left-out")


@pytest.mark.parametrize(
    ("declared", "mode", "wrong"),
    [
        ("NHWC", None, True),
        ("NHWC", "FormatFixed", True),
        ("NHWC", "FormatDefault", False),
        ("FRACTAL_NZ", "FormatDefault", True),
        ("FRACTAL_NZ", "FormatAgnostic", False),
    ],
)
def test_nd_serves_another_format_only_by_a_match_mode(tmp_path, capsys, declared, mode, wrong):
    library(tmp_path, [entry("int8", **({"format_match_mode": mode} if mode else {}))])
    edit(tmp_path / "math/copy/op_host/copy_def.cpp", "FORMAT_ND", f"FORMAT_{declared}")
    assert [text.partition(":")[0] for text in found(capsys, tmp_path)] == ["warning format-not-listed"] * wrong


@pytest.mark.parametrize(
    ("change", "parts"),
    [
        (lambda a: a[::-1], ["attribute flip where the definition has axis", "as axis and flip"]),
        (lambda a: a[:1], ["lacks the attribute flip", '{"name": "flip", "dtype": "bool", "value": null}']),
        (lambda a: [], ["lacks the attributes axis and flip"]),
        (lambda a: [*a, a[1]], ["flip more than once"]),
        (lambda a: [{**a[0], "name": "axes"}, a[1]], ["rename axes to axis"]),
    ],
)
def test_attributes_follow_the_definition(tmp_path, capsys, change, parts):
    good = valued(entry("int8"), axis=1, flip=True)
    path = library(tmp_path, [good])
    edit(path, '"dtype": "int"', '"dtype": "int64"')
    assert found(capsys, tmp_path) == []
    write(path, {"op_type": "Copy", "op_list": [{**good, "attrs": change(good["attrs"])}]})
    assert_one(capsys, tmp_path, "warning list-attributes", *parts)


@pytest.mark.parametrize(("mode", "severity"), [(0, "note"), (1, "warning")])
def test_the_type_of_an_attribute_matters_only_where_a_lookup_reads_it(tmp_path, capsys, mode, severity):
    path = library(tmp_path, [valued(entry("int8"), flip=True)], mode=mode)
    edit(path, '"dtype": "bool"', '"dtype": "string"')
    assert_one(capsys, tmp_path, f"{severity} list-attributes", "flip is string here, but bool")


@pytest.mark.parametrize(
    ("old", "new", "repair"),
    [
        ('"paramType"', '"param_type"', '"paramType"'),
        ('"format_match_mode"', '"formatMatchMode"', '"format_match_mode"'),
        ('"FormatAgnostic"', '"FormatAgonstic"', '"FormatAgnostic"'),
        ('"required"', '"Required"', '"required"'),
        ('"float32"', '"fp32"', '"float32"'),
        ('"ND"', '"nd"', '"ND"'),
        ('"bin_filename"', '"bin_file_name"', '"bin_filename"'),
        ('"op_type": "Copy"', '"op_type": "Copy", "optional_inputs_mode": 1', '"optional_input_mode"'),
        ('"op_type": "Copy"', '"op_type": "Copy", "optional_input_mode": "gen_placehoder"', '"gen_placeholder"'),
    ],
)
def test_a_misspelling_is_reported_once_with_its_repair(tmp_path, capsys, old, new, repair):
    edit(library(tmp_path, [entry(name, format_match_mode="FormatAgnostic") for name in ("int8", "uint8")]), old, new)
    assert_one(capsys, tmp_path, "warning list-misspelt", f"write {repair}")


def test_other_keys_are_no_misspellings(tmp_path, capsys):
    library(tmp_path, [{**entry("int8", ori_format="ND", ori_shape=[-2]), "_comment": "x"}])
    assert found(capsys, tmp_path) == []


@pytest.mark.parametrize(("route", "severity"), [("generated", "warning"), ("launcher", "note")])
def test_another_param_type_is_fatal_only_for_the_generated_call(tmp_path, capsys, route, severity):
    edit(library(tmp_path, [entry("int8")], route), '"optional"', '"required"')
    assert_one(capsys, tmp_path, f"{severity} list-tensor-differs", '"paramType": "optional" on bias')


@pytest.mark.parametrize(("route", "severity"), [("generated", "warning"), ("launcher", "note")])
@pytest.mark.parametrize(("key", "value", "right"), [("name", "input", '"x"'), ("index", 1, "0")])
def test_entries_that_label_a_tensor_differently_lose_the_index(tmp_path, capsys, route, severity, key, value, right):
    library(tmp_path, [entry("int8"), entry("uint8", **{key: value})], route)
    parts = f'entries 1 and 2 differ in the "{key}" of x', "out of the index", f'write "{key}": {right} on x'
    assert_one(capsys, tmp_path, f"{severity} list-tensor-differs", *parts)


@pytest.mark.parametrize(("key", "value", "right"), [("name", "input", '"x"'), ("index", 1, "0")])
def test_a_wrong_label_in_every_entry_is_a_note(tmp_path, capsys, key, value, right):
    library(tmp_path, [entry(name, **{key: value}) for name in ("int8", "uint8")])
    assert_one(capsys, tmp_path, "note list-tensor-label", f'write "{key}": {right}')


def test_only_a_required_tensor_may_lack_its_param_type(tmp_path, capsys):
    path = library(tmp_path, [entry("int8")])
    edit(path, '"paramType": "required",', "")
    assert found(capsys, tmp_path) == []
    edit(path, '"paramType": "optional",', "")
    assert_one(capsys, tmp_path, "warning list-tensor-differs", 'bias has no "paramType"', '"optional" on bias')


def test_a_tensor_that_is_required_to_keep_its_types_apart_is_not_just_made_optional(tmp_path, capsys):
    edit(library(tmp_path, [entry("int8"), entry("int8", "float16")], "launcher"), '"optional"', '"required"')
    assert_one(capsys, tmp_path, "note list-tensor-differs", "keeps the types of bias apart")


def test_an_entry_needs_a_name(tmp_path, capsys):
    library(tmp_path, [entry("int8"), {"inputs": entry("uint8")["inputs"]}])
    assert_one(capsys, tmp_path, "warning list-name-missing", "entry 2 has no bin_filename")


@pytest.mark.parametrize(
    "spoilt", [{"inputs": entry("int8")["inputs"]}, entry("int8", dtype="int8_t")], ids=["no name", "spelling"]
)
def test_nothing_is_folded_onto_an_entry_that_no_call_finds(tmp_path, capsys, spoilt):
    path = library(tmp_path, [entry("int8"), entry("uint8")])
    assert suggested(capsys, tmp_path)[0][0] == 1
    write(path, {"op_type": "Copy", "op_list": [spoilt, entry("uint8")]})
    assert suggested(capsys, tmp_path)[0][0] == 2


def test_a_name_of_another_operator_does_not_stop_a_launcher(tmp_path, capsys):
    library(tmp_path, [{**entry("int8"), "bin_filename": "copy"}], "launcher")
    assert_one(capsys, tmp_path, "note list-name-prefix")


@pytest.mark.parametrize(
    ("names", "parts"),
    [
        (["", ""], ["warning list-name-clash", "entries 1 and 2"]),
        (["Copy_a", "copy_fp16"], ["warning list-name-prefix", '"Copy_fp16"']),
        (["CopyV2_a", "Copy_b"], ["warning list-name-prefix"]),
    ],
)
def test_names_are_distinct_and_start_with_the_type(tmp_path, capsys, names, parts):
    library(tmp_path, [{**entry(x), "bin_filename": name} for x, name in zip(["int8", "uint8"], names)])
    assert_one(capsys, tmp_path, *parts)


NUMBERS = {"float32": 0, "float16": 1, "int8": 2, "int32": 3, "bfloat16": 27}


def keyed(count):
    pairs = [(x, bias) for x in NUMBERS for bias in ("float32", "float16")][:count]
    return [{**entry(x, bias), "simplified_key": f"diy,2/{NUMBERS[x]}/{NUMBERS[bias]}/-1"} for x, bias in pairs]


def test_an_entry_that_contradicts_its_key_is_found_even_if_its_column_is_declared(tmp_path, capsys):
    entries = keyed(10)
    library(tmp_path, entries)
    assert found(capsys, tmp_path) == []
    entries[7]["inputs"][1]["dtype"] = "float32"
    library(tmp_path, entries)
    assert_one(capsys, tmp_path, "warning list-own-key", "entry 8 stands for bias=float16")


def test_in_a_short_list_an_odd_key_may_be_chance(tmp_path, capsys):
    entries = keyed(4)
    entries[3]["simplified_key"] = "diy,2/1/27/-1"
    library(tmp_path, entries)
    assert found(capsys, tmp_path) == []


@pytest.mark.parametrize(("key", "part"), [("", "entry 2 lacks"), ("diy,2/0/0/-1", "entries 1 and 2 have")])
def test_each_entry_needs_a_key_of_its_own(tmp_path, capsys, key, part):
    first, second = keyed(2)
    library(tmp_path, [first, {**second, "simplified_key": key}])
    assert_one(capsys, tmp_path, "warning list-own-key", part)


@pytest.mark.parametrize(
    ("place", "moved", "parts"),
    [
        ("ascend910b/copy_v2_binary.json", True, ["warning list-not-read", "rename it to copy_binary.json"]),
        ("copy_binary.json", True, ["warning list-not-read", "move it to ascend910b/copy_binary.json"]),
        ("copy_binary.json", False, ["note list-not-read", "remove it"]),
        ("Ascend910B/copy_binary.json", True, ["warning list-not-read", "move it to ascend910b/"]),
        ("ascend310p/copy_binary.json", True, ["note list-not-read", "move it to ascend910b/"]),
        ("ascend310p/copy_binary.json", False, ["note list-not-read", 'AddConfig("ascend310p")']),
    ],
)
def test_a_list_that_is_never_read(tmp_path, capsys, place, moved, parts):
    path = library(tmp_path, [entry("int8")])
    document = json.loads(path.read_text())
    if moved:
        path.unlink()
    write(path.parents[1] / place, document)
    write(path.with_name("tuning.json"), {"op": "Copy"})
    write(path.with_name("other_binary.json"), {**document, "op_type": "Other"})
    assert_one(capsys, tmp_path, *parts)


@pytest.mark.parametrize(
    ("name", "text", "parts"),
    [
        (INI, "[Copy]\r\ndefault=1\r\nascend910b=0\r\n", ["warning key-mode-not-read", "is 1, not 0", "default=0"]),
        (INI, "[Copy]\nascend910b=1\n", ["warning key-mode-not-read", "is 0, not 1"]),
        (INI, "[Copy]\nDefualt=1\n", ["warning key-mode-not-read", "write default=1"]),
        (INI, "[Copy]\nDEFAULT=1\n", ["warning key-mode-not-read", "in lower case"]),
        (INI, "[Copy]\ndefault=0\nDEFAULT=1\n", ["warning key-mode-not-read", "is 0, not 1"]),
        (INI, "[COPY]\ndefault=1\n", ["warning key-mode-not-read", "not [COPY]"]),
        (INI, "[COPY]\ndefault=0\n", ["note key-mode-not-read", "all the same"]),
        (INI.replace("copy_simp", "simp"), "[Copy]\ndefault=1\n", ["warning key-mode-not-read", "rename"]),
        (INI, "; ascend910b=1\n[Copy]\ndefault=0\nascend910b=0\nascend950=1\n[Other]\ndefault=1\n", []),
    ],
)
def test_a_key_mode_that_is_never_read(tmp_path, capsys, name, text, parts):
    library(tmp_path, [entry("int8"), entry("int8", None)])
    write(tmp_path / name, text)
    if parts:
        assert_one(capsys, tmp_path, *parts)
    else:
        assert found(capsys, tmp_path) == []


def test_a_list_is_not_put_in_place_if_a_column_would_lose_its_binary(tmp_path, capsys):
    path = library(tmp_path, [entry("int8")], declared=BOTH)
    path.rename(path.with_name("copy.json"))
    assert_one(capsys, tmp_path, "warning list-not-read", "mend it before", "x=uint8, bias=float32 would lose")


def test_a_key_mode_is_not_advised_if_a_call_would_lose_its_binary(tmp_path, capsys):
    library(tmp_path, [entry("int8")])
    write(tmp_path / INI, "[Copy]\nDEFAULT=1\n")
    assert_one(capsys, tmp_path, "warning key-mode-not-read", "remove the line", "x=int8, bias=absent would lose")


def test_the_build_reads_a_key_mode_that_looks_like_a_comment(tmp_path, capsys):
    library(tmp_path, [entry("int8")], declared=[*INT8, ("int8", "float16")])
    write(tmp_path / INI, "[Copy]\n;default=1\n")
    assert_one(capsys, tmp_path, "warning column-not-listed", "bias=float16")


def test_a_key_mode_that_makes_no_difference_is_only_counted(tmp_path, capsys):
    library(tmp_path, [entry("int8")])
    write(tmp_path / INI, "[COPY]\ndefault=0\n")
    out = run(capsys, "check", tmp_path)[1]
    assert "1 key-mode-not-read" in out and "all the same" not in out
    assert "all the same" in run(capsys, "check", tmp_path, "--verbose")[1]


def test_queries_that_the_build_ignores_are_not_judged(tmp_path, capsys):
    library(tmp_path, [entry("int8"), entry("uint8")])
    edit(tmp_path / "math/copy/op_host/copy_def.cpp", "DT_UINT8})", "DT_UINT8})" + query("INT8 INT64"))
    assert_one(capsys, tmp_path, "note query-ignored")


@pytest.mark.parametrize("attrs", [7, [3], {"name": "a"}])
def test_broken_attributes_are_an_error(tmp_path, capsys, attrs):
    write(library(tmp_path, [entry("int8")]), {"op_type": "Copy", "op_list": [{**entry("int8"), "attrs": attrs}]})
    assert_one(capsys, tmp_path, "error unreadable-input", '"attrs" must be a list of objects')
