"""The output appears whole or not at all: after bad input, a failing machine, or a fault in binopt itself."""

import json
import os
import resource
import signal
import zipfile

import pytest
from support.operators import run, run_json
from support.package import (
    RECORD,
    SOC,
    indexed,
    installed,
    read_package,
    tar_bytes,
    with_record,
    write_directory,
    write_installer,
    write_wheel,
    zip_bytes,
)
from support.shrinking import FLIP, KERNELS, ORDINARY, flip, objects

from binopt import BinoptError
from binopt.commands.package.shrink import shrink
from binopt.rewrite.package import plan, readback, tars, write

WRITERS = [write_directory, write_wheel, write_installer]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refused(package, cause, output="new/out.whl"):
    """The finding's code. Nothing may be left behind."""
    before = sorted(os.listdir())
    with pytest.raises(BinoptError, match=cause) as raised:
        shrink(package, output)
    assert sorted(os.listdir()) == before
    return raised.value.finding.code


def test_the_command(tmp_path, capsys):
    write_wheel(tmp_path / "in.whl", FLIP)
    status, out, _ = run(capsys, "shrink", "in.whl", "--output", "dist")
    assert (status, out.splitlines()[0], "8 -> 4 objects" in out) == (0, "Wrote dist/in.whl", True)
    status, report = run_json(capsys, "shrink", "in.whl", "-o", "dist")
    sizes = [os.path.getsize(path) for path in ("in.whl", "dist/in.whl")]
    assert [report[key] for key in ("bytes_before", "bytes_after", "objects_after")] == [*sizes, 4]
    assert report["operators"] == run_json(capsys, "audit", "in.whl")[1]["operators"]
    assert "an unchanged copy" in run(capsys, "shrink", "dist/in.whl", "-o", "again.whl")[1]


@pytest.mark.parametrize("output", ["in.whl", ".", "link.whl"])
def test_the_input_is_never_the_output(tmp_path, output):
    write_wheel(tmp_path / "in.whl", FLIP)
    (tmp_path / "link.whl").symlink_to("in.whl")
    assert refused("in.whl", "the package itself", output) == "bad-setting"


def test_a_directory_goes_neither_into_itself_nor_over_other_files(tmp_path):
    write_directory(tmp_path / "in", FLIP)
    write_directory(tmp_path / "used", {"mine": b""})
    refused("in", "lies inside it", "in/packages/out")
    refused("in", "the output exists", "used")
    (tmp_path / "empty").mkdir()
    assert shrink("in", "empty").objects_after == len(objects(read_package(tmp_path / "empty"))) == 4


@pytest.mark.parametrize("pack", [zip_bytes, tar_bytes])
@pytest.mark.parametrize("name", ["../outside.py", "a/../../outside.py", "..\\outside.py"])
def test_a_path_that_leaves_the_archive(tmp_path, pack, name):
    (tmp_path / "in").write_bytes(pack(FLIP | {name: b""}))
    assert refused("in", "outside.py leads out of the archive") == "unreadable-input"


@pytest.mark.parametrize("name", ["/etc/outside", "C:/outside"])
def test_an_absolute_path_in_the_archive(tmp_path, name):
    refused(write_wheel(tmp_path / "in", FLIP | {name: b""}), "leads out of the archive")


def test_a_link_that_leaves_the_directory(tmp_path):
    write_directory(tmp_path / "beside", FLIP)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/packages").symlink_to("../beside/packages")
    refused("in", "leads out of the package")


def test_two_members_with_one_name(tmp_path):
    name = objects(FLIP)[0]
    refused(write_wheel(tmp_path / "in", FLIP | {f"./{name}": FLIP[name]}), "two files of this name")


@pytest.mark.parametrize("content", [b"hello", b"code", b"binList", b"kernelList", b"sha256="])
def test_a_damaged_member(tmp_path, content):
    data = zip_bytes(with_record(FLIP), zipfile.ZIP_STORED)
    (tmp_path / "in").write_bytes(data.replace(content, content.upper(), 1))
    assert refused("in", "cannot read the file: Bad CRC-32") == "unreadable-input"


def test_a_member_that_is_shorter_than_the_index_says(tmp_path):
    with zipfile.ZipFile(write_wheel(tmp_path / "in", FLIP), "a") as archive:
        archive.writestr("short.txt", b"text")
        archive.getinfo("short.txt").file_size = 5
    assert refused("in", "short.txt: .* 4 bytes, and the archive's index says 5") == "unreadable-input"


@pytest.mark.parametrize("write_package", WRITERS)
def test_a_full_disk(tmp_path, write_package):
    """The system refuses to let a file grow past a limit."""
    write_package(tmp_path / "in", FLIP)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (700, limits[1]))
    try:
        code = refused("in", "nothing was written: File too large")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert code == "write-failed"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("write_package", WRITERS)
def test_an_interrupt_leaves_the_older_output(tmp_path, capsys, monkeypatch, write_package, number):
    write_package(tmp_path / "in", FLIP)
    out = write_package(tmp_path / "out", {"old": b""}) if write_package is not write_directory else None
    monkeypatch.setattr(readback, "_faults", lambda *_: signal.raise_signal(number))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        assert run(capsys, "shrink", "in", "-o", "out") == (130, "", "binopt: interrupted\n")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert sorted(os.listdir()) == ["in", "out"][: 1 + bool(out)]
    assert not out or read_package(out) == {"old": b""}


def sabotaged(monkeypatch, damage):
    """Let `damage` edit the changes that are about to be written."""

    def changes_for(*args, real=write.changes_for):
        damage(changes := dict(real(*args)))
        return changes

    monkeypatch.setattr(write, "changes_for", changes_for)


def index(name):
    return f"{KERNELS}config/{SOC}/{name}.json"


@pytest.mark.parametrize(
    ("name", "field", "route"),
    [
        ("binary_info_config", "binPath", "generated"),
        ("binary_info_config", "jsonPath", "graph engine"),
        ("flip", "jsonFilePath", "launcher"),
        ("relocatable_kernel_info_config", "jsonPath", "super kernel"),
    ],
)
@pytest.mark.parametrize(("to", "fault"), [("wide", "runs on another binary"), ("nothing", "finds no binary")])
def test_the_read_back_finds_a_wrong_path_on_each_route(tmp_path, monkeypatch, name, field, route, to, fault):
    wide = next(iter(flip("float32", suffix="_relocatable" * (route == "super kernel")))).removesuffix(".o")

    def repoint(changes):
        document = json.loads(changes[index(name)])
        entries = document["binList"] if name == "flip" else document["Flip"]["binaryList"]
        entry = next(each for each in entries if "int16" in each["simplifiedKey"][0])
        holder = entry.get("binInfo", entry)
        holder[field] = f"{SOC}/flip/{wide if to == 'wide' else to}{os.path.splitext(holder[field])[1]}"
        changes[index(name)] = json.dumps(document).encode()

    sabotaged(monkeypatch, repoint)
    cause = f"on the {route} route, .{field} of entry . in .*{name}.json. {fault}"
    assert refused(write_wheel(tmp_path / "in", FLIP), cause) == "internal-error"


def edit_columns(change):
    def damage(changes):
        document = json.loads(changes[index("flip")])
        change(document["binList"])
        changes[index("flip")] = json.dumps(document).encode()

    return damage


def kept(changes, suffix):
    return next(name for name in FLIP if name.endswith(suffix) and "/flip/" in name and name not in changes)


SABOTAGE = {
    "entry dropped": (edit_columns(list.pop), "finds no binary"),
    "entries reordered": (edit_columns(list.reverse), "finds no binary"),
    "entry changed": (edit_columns(lambda entries: entries[0].update(implMode="")), "finds no binary"),
    "entry added": (edit_columns(lambda entries: entries.append(entries[0])), "route|other entries"),
    "index not edited": (lambda changes: changes.pop(index("flip")), "finds no binary"),
    "kept object gone": (lambda changes: changes.update({kept(changes, ".o"): None}), "finds no binary"),
    "kept object changed": (
        lambda changes: changes.update({(name := kept(changes, ".o")): FLIP[name] + b"\0"}),
        "has changed",
    ),
    "other file gone": (lambda changes: changes.update({"packages/readme.txt": None}), "readme.txt is lost"),
    "other file changed": (lambda changes: changes.update({"packages/readme.txt": b""}), "readme.txt has changed"),
    "record not edited": (lambda changes: changes.pop(RECORD), "RECORD does not fit"),
}


@pytest.mark.parametrize(("damage", "cause"), SABOTAGE.values(), ids=SABOTAGE)
def test_the_read_back_finds_a_wrong_edit(tmp_path, monkeypatch, damage, cause):
    sabotaged(monkeypatch, damage)
    assert refused(write_wheel(tmp_path / "in", with_record(FLIP)), cause) == "internal-error"


@pytest.mark.parametrize(
    "difference",
    [
        {"code": b"cods"},
        {"meta": b"metb"},
        {"relocations": [(0, "helper", 4)]},
        {"launch": {"coreType": "MIX"}},
        {"support": {"op_debug_config": "oom"}},
        {"suffix": "_high_precision"},
    ],
    ids=str,
)
def test_the_read_back_finds_a_wrong_plan(tmp_path, monkeypatch, difference):
    files = indexed(installed("flip", ORDINARY[0], flip("int16", **difference)))
    first, second = (name.removesuffix(".o") for name in objects(files))
    monkeypatch.setattr(plan.Planner, "moves", lambda *_, **__: {second: first})
    assert refused(write_wheel(tmp_path / "in", files), "failed its check.*route") == "internal-error"


def test_the_read_back_finds_a_stale_header(tmp_path, monkeypatch):
    package = write_installer(tmp_path / "in", FLIP)
    package.write_bytes(
        package.read_bytes().replace(b"exit 0", b'totalsize="%d"' % len(package.read_bytes().split(b"\n", 5)[5]))
    )
    real = tars._with_setting
    monkeypatch.setattr(
        tars, "_with_setting", lambda h, name, words: h if name == "totalsize" else real(h, name, words)
    )
    assert refused(package, "failed its check.*totalsize") == "internal-error"


def test_the_read_back_finds_a_damaged_copy(tmp_path, monkeypatch):
    def write_package(container, changes, target, real=write.write_package):
        real(container, changes, target)
        with open(target, "r+b") as file:
            file.seek(file.read().index(b"hello"))
            file.write(b"j")

    (tmp_path / "in").write_bytes(zip_bytes(FLIP, zipfile.ZIP_STORED))
    monkeypatch.setattr(write, "write_package", write_package)
    assert refused("in", "failed its check.*Bad CRC-32") == "internal-error"
