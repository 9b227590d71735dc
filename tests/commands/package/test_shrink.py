"""What `shrink` removes and what it leaves, and what is read from a shrunk package."""

import json
import os

import pytest
from support.package import (
    SOC,
    indexed,
    installed,
    kernel,
    read_package,
    stem,
    tensor,
    write_directory,
    write_installer,
    write_wheel,
)
from support.shrinking import FLIP, KERNELS, ORDINARY, TYPES, flip, loaded, objects

from binopt import BinoptError, Operator, audit
from binopt.commands.package.shrink import shrink
from binopt.evidence.objects import load_objects, view_objects
from binopt.model import Column, Param

OTHER_SOC = "ascend910_93"
HALF, SHORT = ORDINARY[:2]
PAIR = indexed(installed("flip", HALF, SHORT))
FIRST, SECOND = (name.removesuffix(".o") for name in objects(PAIR))


@pytest.fixture
def shrunk(tmp_path):
    def run(files, **options):
        result = shrink(write_wheel(tmp_path / "in.whl", files), tmp_path / "out.whl", **options)
        return result, read_package(tmp_path / "out.whl")

    return run


def served(result):
    return {(each.directory, column) for each in result.operators for own in each.serves.values() for column in own}


@pytest.mark.parametrize("write", [write_directory, write_wheel, write_installer])
def test_each_kernel_is_stored_once_and_every_lookup_loads_the_same_code(tmp_path, write):
    package = write(tmp_path / "算子 包", FLIP)
    result = shrink(package, tmp_path / "once")
    after = read_package(tmp_path / "once")
    assert (len(objects(after)), result.objects_before, result.objects_after, result.findings) == (4, 8, 4, ())
    assert loaded(after) == loaded(FLIP)
    assert all(FLIP[name] == data for name, data in after.items() if "/config/" not in name)
    assert FLIP.keys() - after.keys() == {old[:-2] + suffix for old in result.replaced for suffix in (".o", ".json")}
    assert read_package(package) == FLIP
    assert result.bytes_before > result.bytes_after == audit(tmp_path / "once").download.bytes
    assert served(audit(tmp_path / "once")) == served(audit(package))
    assert sorted(os.listdir(tmp_path)) == ["once", "算子 包"]


@pytest.mark.parametrize("write", [write_wheel, write_installer])
def test_the_bytes_are_the_same_on_every_run_and_after_a_second_shrink(tmp_path, monkeypatch, write):
    shrink(write(tmp_path / "in", FLIP), tmp_path / "once")
    monkeypatch.setattr("time.time", lambda: 2e9)
    shrink(tmp_path / "in", tmp_path / "again")
    assert shrink(tmp_path / "once", tmp_path / "twice").replaced == {}
    assert len({(tmp_path / name).read_bytes() for name in ("once", "again", "twice")}) == 1


def test_indexes_with_one_entry_for_each_key(shrunk):
    files = indexed(installed("flip", *ORDINARY), one_key_each=True)
    _, after = shrunk(files)
    assert (len(objects(after)), loaded(after)) == (2, loaded(files))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_only_the_paths_of_an_index_change(shrunk, encoding):
    name = f"{KERNELS}config/{SOC}/flip.json"
    text = PAIR[name].decode().replace("{", '{"算子" :1.50,', 1).replace("\n", "\r\n")
    _, after = shrunk(PAIR | {name: text.encode(encoding)})
    assert after[name] == text.replace(os.path.basename(SECOND), os.path.basename(FIRST)).encode(encoding)


def test_objects_whose_symbols_are_in_another_order_are_one_kernel(shrunk):
    result, _ = shrunk(indexed(installed("flip", HALF, flip("int16", symbols=[("helper", 2), ("{}_0", 0)]))))
    assert result.objects_after == 1


def test_vendors_operators_and_socs_stay_apart(shrunk):
    parts = installed("flip", HALF), installed("flop", HALF), installed("flip", HALF, vendor="other")
    files = indexed(parts[0] | parts[1] | parts[2])
    assert shrunk(files, across_socs=True)[1] == files
    files = indexed(parts[0] | installed("flip", HALF, soc=OTHER_SOC))
    assert shrunk(files)[1] == files


def pair(**options):
    return indexed(installed("flip", HALF, flip("int16", **options)))


def naming_second(name, wrap=lambda text: text):
    return PAIR | {name: wrap(os.path.basename(SECOND).encode())}


def in_index(old, new):
    name = f"{KERNELS}config/{SOC}/flip.json"
    return PAIR | {name: PAIR[name].replace(old.encode(), new.encode())}


SECOND_PATH = SECOND.removeprefix(KERNELS)
LEFT_ALONE = {
    "mode in the path": (pair(suffix="_high_precision"), "other modes"),
    "mode": (pair(support={"implMode": "high_precision"}), "other modes"),
    "debug setting": (pair(support={"op_debug_config": "oom"}), "other modes"),
    "tensor's name": (indexed(installed("flip", HALF, kernel("Flip", {"z": "int8"}, {"y": "int8"}))), "other modes"),
    "overflow check": (
        indexed(installed("non_finite_check", *(kernel("NonFiniteCheck", {"x": each}) for each in TYPES[:2]))),
        "overflow check",
    ),
    "no index": (installed("flip", HALF, SHORT), "no index"),
    "not in the index": (indexed(installed("flip", HALF)) | installed("flip", SHORT), "no index"),
    "several files": (
        indexed(installed("flip", *(flip(each, launch={"jsonList": []}) for each in TYPES[:2]))),
        "other files",
    ),
    "another object": (pair(launch={"binFileName": stem(HALF)}), "cannot be removed"),
    "suffix in the path": (indexed(installed("flip.old", HALF, SHORT)), "further suffix"),
    "embedded": (naming_second("lib/libcust_opapi.so"), "lib/libcust_opapi.so"),
    "across a chunk": (naming_second("big.so", lambda name: bytes(2**20 - 20) + name), "big.so"),
    "unknown index": (naming_second(f"{KERNELS}config/{SOC}/new.json", lambda name: b'["%s"]' % name), "new.json"),
    "unknown field": (in_index('"binList"', f'"next": "{SECOND_PATH}.o", "binList"'), "flip.json"),
    "static list": (in_index('"binList"', f'"staticList": [{{"binPath": "{SECOND_PATH}.o"}}], "binList"'), "flip.json"),
    "odd spelling": (in_index(f'"{SECOND_PATH}', f'"./{SECOND_PATH}'), "flip.json"),
    "broken index": (in_index('"binList"', "binList"), "flip.json:2 cannot be read"),
    "empty index": (PAIR | {f"{KERNELS}config/{SOC}/flip.json": b""}, "flip.json:1 cannot be read"),
}


@pytest.mark.parametrize(("files", "cause"), LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_a_duplicate_that_is_not_safe_to_remove_stays_with_the_reason(shrunk, files, cause):
    result, after = shrunk(files, ignore="kernel-missing")
    (note,) = result.findings
    assert (after, note.code, note.soc) == (files, "not-shrunk", SOC)
    assert cause in note.message


def test_a_name_without_a_hash_is_found_too(shrunk):
    files = {}
    for name, data in PAIR.items():  # as long as before, so that no offset moves
        old, new = os.path.basename(SECOND), "Flip_" + "x" * 32
        files[name.replace(old, new)] = data.replace(old.encode(), new.encode()).replace(b'"sha256"', b'"filePath"')
    assert shrunk(files)[0].objects_after == 1
    assert shrunk(files | {"load.py": b"load('Flip_%s.o')" % (b"x" * 32)})[0].objects_after == 2


def test_a_damaged_object_stays_and_the_rest_is_shrunk(shrunk):
    files = indexed(installed("flip", HALF, SHORT, odd := flip("int8", launch={"sha256": "0" * 64})))
    result, after = shrunk(files, ignore="kernel-missing")
    assert [finding.code for finding in result.findings] == ["object-damaged", "not-shrunk"]
    assert (len(objects(after)), any(stem(odd) in name for name in after)) == (2, True)


def test_a_package_inside_the_package_is_copied_and_named(shrunk, tmp_path):
    inner = write_installer(tmp_path / "inner", FLIP).read_bytes()
    result, after = shrunk(FLIP | {"setup/custom_opp.run": inner})
    assert (after["setup/custom_opp.run"], result.objects_after) == (inner, 4)
    assert [(each.code, os.path.basename(each.path)) for each in result.findings] == [("not-shrunk", "custom_opp.run")]


def test_across_socs(shrunk, tmp_path):
    own = flip("float32", code=b"else")
    files = indexed(installed("flip", *ORDINARY, soc=OTHER_SOC) | installed("flip", *ORDINARY[:3], own))
    result, after = shrunk(files, across_socs=True)
    assert (len(objects(after)), loaded(after)) == (3, loaded(files))
    assert [finding.code for finding in result.findings] == ["socs-share-files"]
    assert served(audit(tmp_path / "out.whl")) == served(audit(tmp_path / "in.whl"))
    assert shrunk(after, across_socs=True)[1] == shrunk(after)[1] == after


def view(path, columns, params):
    return view_objects(load_objects(str(path)), Operator("Flip"), SOC, params, columns)


@pytest.mark.parametrize("across_socs", [False, True])
def test_a_shrunk_package_gives_the_same_evidence(shrunk, tmp_path, across_socs):
    """The twin of bfloat16 differs, so that column is like no other."""
    twins = [flip(dtype, suffix="_relocatable", meta=b"b" if dtype == "bfloat16" else b"t") for dtype in TYPES]
    files = indexed(installed("flip", *ORDINARY, *twins) | installed("flip", *ORDINARY, *twins, soc=OTHER_SOC))
    shrunk(files, across_socs=across_socs)
    params = Param("x", "input", "required"), Param("y", "output", "required")
    columns = [Column((dtype, dtype), ("ND", "ND")) for dtype in TYPES]
    before, after = (view(tmp_path / name, columns, params) for name in ("in.whl", "out.whl"))
    assert (after.classes, after.sizes, after.findings) == ((0, 0, 1, 2), before.sizes, ())
    assert (before.classes, before.shrunk, after.shrunk) == (after.classes, False, True)


def test_twins_whose_keys_are_equal_are_told_apart_by_their_order(shrunk, tmp_path):
    """An optional tensor is no part of a key."""
    types = ("int8", "int16", "int32")
    sides = [[tensor("x", "int8"), tensor("mask", dtype, param_type="optional")] for dtype in types]
    twins = [kernel("Flip", side, suffix="_relocatable", meta=meta) for side, meta in zip(sides, (b"a", b"b", b"a"))]
    shrunk(indexed(installed("flip", *(kernel("Flip", side) for side in sides), *twins)))
    params = Param("x", "input", "required"), Param("mask", "input", "optional")
    columns = [Column(("int8", dtype), ("ND", "ND")) for dtype in types]
    assert view(tmp_path / "out.whl", columns, params).classes == (0, 1, 0)


def test_a_twin_that_the_indexes_do_not_place_gives_no_evidence(shrunk, tmp_path):
    _, after = shrunk(FLIP)
    name = f"{KERNELS}config/{SOC}/relocatable_kernel_info_config.json"
    index = json.loads(after[name])
    for entry in index["Flip"]["binaryList"]:
        entry["simplifiedKey"].append("another")
    path = write_wheel(tmp_path / "odd.whl", after | {name: json.dumps(index).encode()})
    params = Param("x", "input", "required"), Param("y", "output", "required")
    result = view(path, [Column((dtype, dtype), ("ND", "ND")) for dtype in TYPES], params)
    assert (result.classes, [finding.code for finding in result.findings]) == (None, ["objects-stale"])


@pytest.mark.parametrize("inside", ["packages/vendors/acme", KERNELS])
def test_a_directory_may_be_named_at_any_level_that_holds_the_indexes(tmp_path, inside):
    assert shrink(write_directory(tmp_path / "in", FLIP) / inside, tmp_path / "out").objects_after == 4


def test_links_and_modes_in_a_directory_stay(tmp_path):
    package = write_directory(tmp_path / "in", FLIP)
    (package / "packages/readme.txt").chmod(0o750)
    (package / "latest").symlink_to("packages")
    (package / "empty").mkdir()
    package.chmod(0o550)
    assert shrink(package, tmp_path / "out").objects_after == 4
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o550
    assert os.readlink(tmp_path / "out/latest") == "packages"
    assert ((tmp_path / "out/packages/readme.txt").stat().st_mode & 0o777, (tmp_path / "out/empty").is_dir()) == (
        0o750,
        True,
    )


def test_an_object_that_a_link_reaches_stays(tmp_path):
    package = write_directory(tmp_path / "in", PAIR)
    (package / "kernel.bin").symlink_to(SECOND + ".o")
    assert shrink(package, tmp_path / "out").objects_after == 2


def test_a_soc_that_is_a_link_to_another_keeps_its_objects(tmp_path):
    both = indexed(installed("flip", HALF, SHORT, soc=OTHER_SOC))
    package = write_directory(tmp_path / "in", PAIR | {name: data for name, data in both.items() if "/config/" in name})
    (package / KERNELS / OTHER_SOC).symlink_to(SOC)
    assert shrink(package, tmp_path / "out").replaced == {}


def test_options_are_checked(tmp_path):
    with pytest.raises(BinoptError, match="across_socs must be a bool"):
        shrink(write_wheel(tmp_path / "in.whl", FLIP), tmp_path / "out", across_socs="no")
