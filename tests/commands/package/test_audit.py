"""Which objects count as the same kernel, where they are found, and what damage does."""

import json

import pytest
from support.package import (
    SOC,
    indexed,
    installed,
    kernel,
    stem,
    tbe,
    tensor,
    under,
    write_directory,
    write_installer,
    write_wheel,
)

from binopt.base.findings import BinoptError
from binopt.commands.package.audit import audit
from binopt.model import Column

HALF, SHORT = (kernel("Flip", {"x": dtype}, {"y": dtype}) for dtype in ("float16", "int16"))
WIDE = kernel("Flip", {"x": "float32"}, {"y": "float32"}, b"wide code")
FLIP = installed("flip", HALF, SHORT, WIDE)
GROUPS = {frozenset((stem(HALF), stem(SHORT))), frozenset((stem(WIDE),))}


def groups(operator):
    return set(map(frozenset, operator.groups))


def size(files):
    return len(files[stem(files) + ".o"])


@pytest.mark.parametrize("write", [write_directory, write_wheel, write_installer])
def test_every_kind_of_package_gives_the_same_audit(tmp_path, write):
    result = audit(write(tmp_path / "算子 包", FLIP))
    (flip,) = result.operators
    assert (flip.soc, flip.op, flip.directory) == (SOC, "flip", f"{tbe()}/kernel/{SOC}/flip")
    assert (flip.objects, flip.removable, groups(flip)) == (3, 1, GROUPS)
    assert (flip.bytes, flip.bytes_saved) == (2 * size(HALF) + size(WIDE), size(HALF))
    assert flip.tensors == ("x", "y")
    assert flip.serves[stem(SHORT)] == (Column(("int16", "int16"), ("ND", "ND")),)
    assert result.findings == ()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"comment": b"another compiler's longer name"},
        {"suffix": "_with_a_longer_name"},
        {"symbols": [("helper", 2), ("{}_0", 0)]},
        {"launch": {"filePath": "elsewhere"}},
    ],
    ids=str,
)
def test_what_does_not_make_another_kernel(tmp_path, change):
    other = kernel("Flip", {"x": "int16"}, {"y": "int16"}, **change)
    (flip,) = audit(write_wheel(tmp_path / "p.whl", installed("flip", HALF, other))).operators
    assert len(flip.groups) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"code": b"cods"},
        {"meta": b"metb"},
        {"flags": 0x940000},
        {"scratch": 32},
        {"symbols": [("{}_1", 0), ("helper", 2)]},
        {"symbols": [("{}_0", 2), ("helper", 2)]},
        {"symbols": [("{}_0", 0), ("helper", 2), ("_Z4stepIfEvv", 2)]},
        {"relocations": [(0, "{}_0", 0)]},
        {"relocations": [(0, "helper", 4)]},
        {"relocations": [(1, "helper", 0)]},
        {"launch": {"coreType": "MIX"}},
        {"launch": {"aKeyOfANewerToolkit": 1}},
    ],
    ids=str,
)
def test_what_makes_another_kernel(tmp_path, change):
    other = kernel("Flip", {"x": "int16"}, {"y": "int16"}, **change)
    (flip,) = audit(write_wheel(tmp_path / "p.whl", installed("flip", HALF, other))).operators
    assert (len(flip.groups), flip.bytes_saved) == (2, 0)


def test_the_kernel_name_is_not_masked_in_code(tmp_path):
    pair = [
        kernel("Flip", {"x": dtype}, code=stem(kernel("Flip", {"x": dtype})).encode()) for dtype in ("int8", "bool")
    ]
    assert audit(write_wheel(tmp_path / "p.whl", installed("flip", *pair))).operators[0].removable == 0


def test_an_object_serves_the_types_of_its_query(tmp_path):
    shared = kernel("Flip", [tensor("x", "int32", dtypeForBinQuery=["int16", "int32"]), None], {"y": "float"})
    (flip,) = audit(write_wheel(tmp_path / "p.whl", installed("flip", shared))).operators
    assert [column.types for column in flip.serves[stem(shared)]] == [
        ("int32", None, "float32"),
        ("int16", None, "float32"),
    ]


def test_entry_functions_repeat_if_their_bytes_and_relocations_are_equal(tmp_path):
    """The first, the second and the fifth are alike. A duplicate object is not counted again."""
    symbols = [*((f"{{}}_{key}", 2 * key) for key in range(5)), ("helper", 10)]
    patches = [(1, "helper", 0), (3, "helper", 0), (5, "helper", 4), (7, "helper", 0), (9, "helper", 0)]
    options = {"code": b"aaaaaabbaacc", "symbols": symbols, "relocations": patches, "launch": {"kernelList": [{}] * 5}}
    pair = [kernel("Flip", {"x": dtype}, **options) for dtype in ("int8", "bool")]
    (flip,) = audit(write_wheel(tmp_path / "p.whl", installed("flip", *pair))).operators
    assert (flip.entry_points, flip.repeated_functions, flip.repeated_bytes) == (5, 2, 4)


def test_entry_functions_do_not_count_as_repeated_if_code_lies_outside_of_them(tmp_path):
    """The symbols cover the equal halves, and what follows each differs."""
    symbols = [("{}_0", 0), ("{}_1", 4)]
    files = installed("flip", kernel("Flip", {"x": "int8"}, code=b"aaXXaaYY", symbols=symbols, relocations=()))
    assert audit(write_wheel(tmp_path / "p.whl", files)).operators[0].repeated_bytes == 0


@pytest.mark.parametrize("write", [write_directory, write_wheel, write_installer])
def test_host_libraries_that_are_stored_twice(tmp_path, write):
    package = write(tmp_path / "p", FLIP | {"a.so": b"one", "lib/b.so.1": b"one", "c.so": b"two", "d.sock": b"one"})
    if package.is_dir():
        (package / "link.so").symlink_to("c.so")
    assert audit(package).host_libraries == ((("a.so", "lib/b.so.1"), 3), (("c.so",), 3))


def test_the_estimate_leaves_out_what_a_library_embeds(tmp_path):
    files = indexed(FLIP | installed("flip", HALF, SHORT, soc="ascend310p"))
    assert audit(write_wheel(tmp_path / "p.whl", files), soc=SOC).download.saved > 0
    embedded = {"packages/vendors/acme/op_api/lib/libcust_opapi.so": stem(SHORT).encode()}
    assert audit(write_wheel(tmp_path / "p.whl", files | embedded), soc=SOC).download.saved == 0


def test_a_sidecar_need_not_name_types(tmp_path):
    bare = [kernel("Flip", {"x": dtype}, launch={"supportInfo": None}) for dtype in ("int8", "bool")]
    result = audit(write_wheel(tmp_path / "p.whl", installed("flip", *bare)))
    assert (result.operators[0].removable, result.operators[0].tensors, result.findings) == (1, (), ())


def test_operators_are_ranked_and_never_compared_across_directories(tmp_path):
    big = [kernel("Zip", {"x": dtype}, code=bytes(5000)) for dtype in ("int8", "bool")]
    files = FLIP | installed("zip", *big) | installed("flip", HALF, vendor="other") | installed("flip", HALF, soc="a")
    operators = audit(write_wheel(tmp_path / "p.whl", files)).operators
    assert [(each.op, each.soc, each.removable) for each in operators] == [
        ("zip", SOC, 1),
        ("flip", SOC, 1),
        ("flip", "a", 0),
        ("flip", SOC, 0),
    ]


@pytest.mark.parametrize("inside", ["packages/vendors/acme", tbe(), f"{tbe()}/kernel", f"{tbe()}/kernel/{SOC}/flip/"])
def test_a_directory_may_be_named_at_any_level(tmp_path, monkeypatch, inside):
    monkeypatch.chdir(write_directory(tmp_path, FLIP) / inside)
    (flip,) = audit(".").operators
    assert (flip.soc, flip.op, groups(flip)) == (SOC, "flip", GROUPS)


@pytest.mark.parametrize(("directory", "soc"), [(f"{SOC}/flip", SOC), (f"binary/{SOC}/bin/flip", SOC), ("flip", None)])
def test_the_output_of_a_build(tmp_path, directory, soc):
    others = {"host/tiling.cpp.o": b"", "host/tiling.cpp.json": b"{}"} | under(f"{SOC}/gen/kernel_meta", HALF)
    others[f"library/_binary_{SOC}_flip_{stem(HALF)}_o.o"] = b"a host object"
    result = audit(write_directory(tmp_path, under(directory, HALF, SHORT, WIDE) | others))
    assert [(each.soc, each.op, groups(each)) for each in result.operators] == [(soc, "flip", GROUPS)]
    assert result.findings == ()


def test_a_build_directory_counts_its_staged_objects_once(tmp_path):
    result = audit(write_directory(tmp_path, FLIP | under(f"binary/{SOC}/flip", HALF, SHORT, WIDE)))
    assert [each.directory for each in result.operators] == [f"{tbe()}/kernel/{SOC}/flip"]


def test_soc_and_op_narrow_the_audit(tmp_path):
    files = FLIP | installed("flip", HALF, soc="ascend310p") | installed("top_k_v2", kernel("TopKV2", {"x": "int8"}))
    wheel = write_wheel(tmp_path / "p.whl", files)
    assert [each.soc for each in audit(wheel, soc="Ascend310P").operators] == ["ascend310p"]
    assert [each.op for each in audit(wheel, op="TopKV2").operators] == ["top_k_v2"]
    assert [each.op for each in audit(wheel, op=["TopKV2", "flip"], soc=SOC).operators] == ["flip", "top_k_v2"]
    with pytest.raises(BinoptError, match="did you mean 'flip'"):
        audit(wheel, op=["flop", "TopKV2"])
    with pytest.raises(BinoptError, match="no objects for the SoC 'ascend950'"):
        audit(wheel, soc="ascend950")


@pytest.mark.parametrize(
    ("suffix", "damage", "cause"),
    [
        (".o", lambda data: data[:-10], "it ends after"),
        (".o", lambda data: b"", "not a valid ELF object"),
        (".o", lambda data: b"version https://git-lfs" + data, "not a valid ELF object"),
        (".json", lambda data: None, "has no sidecar"),
        (".json", lambda data: data[:-20], "not valid JSON"),
        (".json", lambda data: b"[]", "not an object"),
        (".json", lambda data: b"[" * 100_000, "nested too deeply"),
        (".json", lambda data: b"{}", "no kernelName"),
        (".json", lambda data: data.replace(b'"inputs": [', b'"inputs": [' + b"null," * 1000), "more than 1,000"),
        (".json", lambda data: data.replace(b'"float32"', b"7"), "dtype is not a name"),
    ],
)
def test_a_damaged_object_is_a_finding_and_the_rest_is_audited(tmp_path, suffix, damage, cause):
    name = stem(WIDE) + suffix
    broken = {key: data for key, data in (WIDE | {name: damage(WIDE[name])}).items() if data is not None}
    result = audit(write_wheel(tmp_path / "p.whl", installed("flip", HALF, SHORT, broken)))
    (finding,) = result.findings
    assert (finding.code, finding.op, finding.soc) == ("object-damaged", "flip", SOC)
    assert cause in finding.message
    assert finding.path.startswith(str(tmp_path / "p.whl" / tbe() / "kernel" / SOC / "flip" / stem(WIDE)))
    assert (result.operators[0].objects, result.operators[0].removable) == (2, 1)


def test_an_object_that_changed_after_the_build_is_reported_and_compared_as_it_is(tmp_path):
    name = stem(SHORT) + ".o"
    patched = SHORT | {name: SHORT[name].replace(b"code", b"cods")}
    result = audit(write_wheel(tmp_path / "p.whl", installed("flip", HALF, patched)))
    assert [finding.code for finding in result.findings] == ["object-damaged"]
    assert "SHA-256" in result.findings[0].message
    assert (result.operators[0].objects, result.operators[0].removable) == (2, 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_sidecar_saved_by_an_editor(tmp_path, encoding):
    name = stem(SHORT) + ".json"
    text = json.dumps(json.loads(SHORT[name]) | {"filePath": "算子"}, ensure_ascii=False, indent=1)
    saved = SHORT | {name: text.replace("\n", "\r\n").encode(encoding)}
    result = audit(write_directory(tmp_path, installed("flip", HALF, saved)))
    assert (result.operators[0].removable, result.findings) == (1, ())
