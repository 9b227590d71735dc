"""Archives, installers and directories that are odd, damaged or past a limit."""

import gzip
import io
import os
import tarfile
import zipfile

import pytest
from support.package import (
    SOC,
    installed,
    installer_bytes,
    kernel,
    tar_bytes,
    tbe,
    write_directory,
    zip_bytes,
)

from binopt.base.findings import BinoptError
from binopt.commands.package.audit import audit
from binopt.read.package import containers

FIRST, SECOND = (installed("flip", kernel("Flip", {"x": dtype})) for dtype in ("float16", "int16"))
FLIP = FIRST | SECOND
OBJECT = next(iter(SECOND))


@pytest.fixture
def audited(tmp_path):
    def run(data):
        (tmp_path / "package").write_bytes(data)
        return audit(tmp_path / "package")

    return run


def header(name, **fields):
    info = tarfile.TarInfo(name)
    for key, value in fields.items():
        setattr(info, key, value)
    return info.tobuf(tarfile.GNU_FORMAT)


def with_old_header(installer):
    return installer.replace(b'skip="5"', b'offset=`head -n 5 "$0" | wc -c`')


@pytest.mark.parametrize(
    "data",
    [
        tar_bytes(FLIP),
        gzip.compress(tar_bytes(FLIP)),
        installer_bytes(tar_bytes(FIRST), tar_bytes(SECOND)),
        installer_bytes(tar_bytes(FLIP)) + b"a signature",
        with_old_header(installer_bytes(tar_bytes(FLIP))),
        zip_bytes(FLIP, zipfile.ZIP_STORED),
        zip_bytes({name.replace("/", "\\"): data for name, data in FLIP.items()}),
        zip_bytes(FLIP | {OBJECT.replace("Flip_", "._Flip_"): b"resource fork"}),
    ],
    ids=["tar", "tar.gz", "appended", "signed", "old makeself", "stored", "Windows zip", "macOS zip"],
)
def test_other_shapes_of_archive(audited, data):
    result = audited(data)
    assert (result.operators[0].objects, result.operators[0].removable, result.findings) == (2, 1, ())


def test_links_in_a_tar_are_followed_inside_it(audited):
    links = b"".join(
        header(name.replace(SOC, "ascend910_93"), type=tarfile.LNKTYPE, linkname=name) for name in FIRST
    ) + header(f"{tbe()}/kernel/{SOC}/flip/outside.o", type=tarfile.SYMTYPE, linkname="../" * 9 + "outside.o")
    result = audited(links + tar_bytes(FIRST))
    assert [(each.soc, each.objects) for each in result.operators] == [("ascend910_93", 1), (SOC, 1)]
    assert result.findings == ()


def with_wrong_checksum(data):
    return data[:-8] + bytes(4) + data[-4:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no zip archive"),
        (b"just text", "no zip archive"),
        (b"#!/bin/sh\necho hello\n", "not a makeself installer"),
        (zip_bytes(FLIP)[:-30], "not a zip file"),
        (zip_bytes({"module.py": b""}), "no kernel objects"),
        (installer_bytes(tar_bytes(FLIP))[:-30], "cut short"),
        (with_wrong_checksum(installer_bytes(tar_bytes(FLIP))), "CRC check failed"),
        (tar_bytes(FIRST).rstrip(b"\0").ljust(5120, b"\0") + b"x" * 512 + tar_bytes(SECOND), "damaged header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_package_that_cannot_be_read_is_an_error(audited, data, cause):
    with pytest.raises(BinoptError, match=cause):
        audited(data)


def test_a_path_that_is_no_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (("pipe", "not a regular file"), ("missing", "No such file"), ("a\0b", "null")):
        with pytest.raises(BinoptError, match=cause):
            audit(tmp_path / name)


def test_a_zip_member_with_a_wrong_checksum_is_one_damaged_object(audited):
    data = zip_bytes(FLIP, zipfile.ZIP_STORED)
    result = audited(data.replace(b"code", b"cods", 1))
    assert [finding.code for finding in result.findings] == ["object-damaged"]
    assert result.operators[0].objects == 1


def test_a_zip_member_that_cannot_be_unpacked_within_bounds_is_not_unpacked(audited):
    result = audited(zip_bytes(FLIP, zipfile.ZIP_BZIP2))
    assert ["neither stored nor deflated" in finding.message for finding in result.findings] == [True, True]


def test_sizes_are_refused_as_declared_before_anything_is_unpacked(audited):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(OBJECT, b"")
        archive.getinfo(OBJECT).file_size = 2**40
    long_name = header("name", type=tarfile.GNUTYPE_LONGNAME, size=2**27)
    for data in (buffer.getvalue(), installer_bytes(header("big", size=2**40)), installer_bytes(long_name)):
        with pytest.raises(BinoptError) as raised:
            audited(data)
        assert raised.value.finding.code == "limit-exceeded"


def test_too_many_entries(tmp_path, audited, monkeypatch):
    monkeypatch.setattr(containers, "ENTRIES", 3)
    monkeypatch.setattr(containers, "TAR_ENTRIES", 3)
    with pytest.raises(BinoptError, match="more than 3 entries"):
        audited(tar_bytes(FLIP))
    with pytest.raises(BinoptError, match="more than 3 entries"):
        audit(write_directory(tmp_path, FLIP))


def test_an_object_past_the_limit_is_left_out(tmp_path):
    os.truncate(write_directory(tmp_path, FLIP) / OBJECT, containers.MEMBER_BYTES + 1)
    result = audit(tmp_path)
    assert ([finding.code for finding in result.findings], result.operators[0].objects) == (["limit-exceeded"], 1)


def test_links_and_loops_count_each_directory_once(tmp_path):
    write_directory(tmp_path, FLIP)
    (tmp_path / "latest").symlink_to("packages")
    (tmp_path / "packages" / "up").symlink_to("..")
    (tmp_path / "self").symlink_to("self")
    assert [each.directory for each in audit(tmp_path).operators] == [f"{tbe()}/kernel/{SOC}/flip"]
    write_directory(tmp_path / "beside", FLIP)
    assert len(audit(tmp_path / "packages").operators) == 1


@pytest.mark.parametrize("replace", [os.mkfifo, lambda path: path.symlink_to(path)], ids=["pipe", "loop"])
def test_an_object_that_is_no_file_is_damaged(tmp_path, replace):
    path = write_directory(tmp_path, FLIP) / OBJECT
    path.unlink()
    replace(path)
    assert [(finding.code, finding.path) for finding in audit(tmp_path).findings] == [("object-damaged", str(path))]


def test_a_directory_that_cannot_be_listed_is_a_finding(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):
        if path.endswith("/secret/"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    write_directory(tmp_path, FLIP | {"secret/file": b""})
    monkeypatch.setattr(os, "scandir", scandir)
    result = audit(tmp_path)
    assert [(each.code, each.path) for each in result.findings] == [("unreadable-input", str(tmp_path / "secret"))]
    assert result.operators[0].objects == 2
