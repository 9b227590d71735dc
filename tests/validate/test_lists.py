"""The mistakes that `check` finds in a build list and the files beside it, and what it leaves alone."""

import json

import pytest
from support.lists import LIST, entry, library, valued
from support.operators import run_json, write

INI = LIST.replace("binary.json", "simplified_key.ini")
INT8 = [("int8", "float32")]
BOTH = [*INT8, ("uint8", "float32")]


def found(capsys, root):
    """Each finding as 'severity code: message; help'."""
    findings = run_json(capsys, "check", root)[1]["findings"]
    return [
        f"{f['severity']} {f['code']}: {f['message']}; {f['help']}" for f in findings if f["code"] != "equal-columns"
    ]


def assert_one(capsys, root, start, *parts):
    (text,) = found(capsys, root)
    assert text.startswith(start) and all(part in text for part in parts), text


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_missing_column_names_the_entry_to_copy(tmp_path, capsys):
    library(tmp_path, [entry("int8")], declared=BOTH)
    assert_one(capsys, tmp_path, "warning column-not-listed", "x=uint8", "copy entry 1 with x=uint8")


def test_a_missing_column_names_the_entry_that_no_column_asks_for(tmp_path, capsys):
    library(tmp_path, [entry("int8"), entry("uint16")], declared=BOTH)
    assert_one(capsys, tmp_path, "warning column-not-listed", "entry 2: give it x=uint8")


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
        (lambda a: [{**a[0], "dtype": "float32"}, a[1]], ["axis is float32 here, but int"]),
    ],
)
def test_attributes_follow_the_definition(tmp_path, capsys, change, parts):
    good = valued(entry("int8"), axis=1, flip=True)
    path = library(tmp_path, [good])
    edit(path, '"dtype": "int"', '"dtype": "int64"')
    assert found(capsys, tmp_path) == []
    write(path, {"op_type": "Copy", "op_list": [{**good, "attrs": change(good["attrs"])}]})
    assert_one(capsys, tmp_path, "warning list-attributes", *parts)


@pytest.mark.parametrize(
    ("old", "new", "repair"),
    [
        ('"paramType"', '"param_type"', '"paramType"'),
        ('"format_match_mode"', '"formatMatchMode"', '"format_match_mode"'),
        ('"FormatAgnostic"', '"FormatAgonstic"', '"FormatAgnostic"'),
        ('"required"', '"Required"', '"required"'),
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


def test_entries_that_name_a_tensor_differently_lose_the_index(tmp_path, capsys):
    library(tmp_path, [entry("int8"), entry("uint8", name="input")], "launcher")
    assert_one(capsys, tmp_path, "warning list-tensor-differs", "out of the index")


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
        (INI, "[COPY]\ndefault=1\n", ["warning key-mode-not-read", "not [COPY]"]),
        (INI, "[COPY]\ndefault=0\n", ["note key-mode-not-read", "all the same"]),
        (INI.replace("copy_simp", "simp"), "[Copy]\ndefault=1\n", ["warning key-mode-not-read", "rename"]),
        (INI, "; ascend910b=1\n[Copy]\ndefault=0\nascend910b=0\nascend950=1\n[Other]\ndefault=1\n", []),
    ],
)
def test_a_key_mode_that_is_never_read(tmp_path, capsys, name, text, parts):
    library(tmp_path, [entry("int8")])
    write(tmp_path / name, text)
    if parts:
        assert_one(capsys, tmp_path, *parts)
    else:
        assert found(capsys, tmp_path) == []


@pytest.mark.parametrize("attrs", [7, [3], {"name": "a"}])
def test_broken_attributes_are_an_error(tmp_path, capsys, attrs):
    write(library(tmp_path, [entry("int8")]), {"op_type": "Copy", "op_list": [{**entry("int8"), "attrs": attrs}]})
    assert_one(capsys, tmp_path, "error unreadable-input", '"attrs" must be a list of objects')
