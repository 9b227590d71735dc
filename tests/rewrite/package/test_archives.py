"""Wheels, tar archives and installers of every shape are written again as their own tools expect."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import random
import subprocess
import sys
import tarfile
import zipfile

import pytest
from support.package import (
    RECORD,
    indexed,
    installed,
    kernel,
    read_package,
    tar_bytes,
    with_record,
    write_directory,
    write_wheel,
)
from support.shrinking import FLIP, loaded, objects

from binopt import BinoptError, audit
from binopt.commands.package.shrink import shrink
from binopt.rewrite.package import zips

WHEEL = "acme-1.0-py3-none-any.whl"


@pytest.fixture
def shrunk(tmp_path):
    def run(data):
        (tmp_path / "in").write_bytes(data)
        shrink(tmp_path / "in", tmp_path / "out")
        return tmp_path / "out"

    return run


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_record_lists_exactly_the_new_files(tmp_path, line_end):
    result = shrink(write_wheel(tmp_path / WHEEL, with_record(FLIP, line_end)), tmp_path / "wheelhouse")
    after = read_package(tmp_path / "wheelhouse" / WHEEL)
    assert (result.output, len(objects(after))) == (str(tmp_path / "wheelhouse" / WHEEL), 4)
    assert after == with_record({name: data for name, data in after.items() if name != RECORD}, line_end)


def test_pip_installs_the_wheel(tmp_path):
    pytest.importorskip("pip")
    output = shrink(write_wheel(tmp_path / WHEEL, with_record(FLIP)), tmp_path / "wheelhouse").output
    options = "--no-index", "--no-compile", "--disable-pip-version-check", "--target", tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", *options, output], check=True, capture_output=True)
    assert loaded(read_package(tmp_path / "site")) == loaded(FLIP)


class Unseekable(io.BytesIO):
    """Makes `zipfile` write data descriptors."""

    def seek(self, *_):
        raise OSError


def odd_zip(buffer=None, compression=zipfile.ZIP_DEFLATED, zip64=False):
    buffer = buffer or io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = b"a comment"
        archive.writestr(zipfile.ZipInfo("packages/"), b"")
        for number, (name, data) in enumerate((FLIP | {"算子.txt": b"text " * 99, "GBK!.txt": b""}).items()):
            info = zipfile.ZipInfo(name, (2001 + number, 2, 3, 4, 5, 6))
            info.compress_type, info.external_attr, info.comment = compression, (0o100700 + number) << 16, b"note"
            info.extra, info._compresslevel = b"\x99\x99\2\0ab", 1
            with archive.open(info, "w", force_zip64=zip64) as member:
                member.write(data)
    return buffer.getvalue().replace(b"GBK!", "算子".encode("gbk"))


def listing(path):
    """What is said of each member, and its bytes as they are stored."""
    data = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        assert (archive.testzip(), archive.comment) == (None, b"a comment")
        for each in archive.infolist():
            lengths = (int.from_bytes(data[each.header_offset + at :][:2], "little") for at in (26, 28))
            stored = data[each.header_offset + 30 + sum(lengths) :][: each.compress_size]
            said = each.date_time, each.external_attr, each.compress_type, each.comment, each.extra[-6:]
            yield each.filename, said, None if "/config/" in each.filename else stored


@pytest.mark.parametrize(
    "data",
    [odd_zip(), odd_zip(compression=zipfile.ZIP_STORED), odd_zip(Unseekable()), odd_zip(Unseekable(), zip64=True)],
    ids=["deflated", "stored", "data descriptors", "zip64"],
)
def test_members_keep_their_order_attributes_and_compressed_bytes(tmp_path, shrunk, data):
    after = read_package(shrunk(data))
    assert (len(objects(after)), loaded(after)) == (4, loaded(FLIP))
    assert list(listing(tmp_path / "out")) == [each for each in listing(tmp_path / "in") if each[0] in after]
    with zipfile.ZipFile(tmp_path / "out") as archive:  # a reader that streams would wait for the descriptor
        assert not any(each.flag_bits & 8 for each in archive.infolist())


@pytest.mark.parametrize(("limit", "value"), [("LARGE", 300), ("MANY", 3)])
def test_zip64_records_are_written_past_the_limits(shrunk, monkeypatch, limit, value):
    plain = read_package(shrunk(odd_zip()))
    monkeypatch.setattr(zips, limit, value)
    output = shrunk(odd_zip())
    assert (b"PK\6\6" in output.read_bytes(), read_package(output)) == (True, plain)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_tar_archive_keeps_its_links_owners_and_modes(shrunk, pack):
    link = tarfile.TarInfo("./packages/latest")
    link.type, link.linkname, link.uname, link.mode, link.mtime = tarfile.SYMTYPE, "vendors", "builder", 0o750, 77
    output = shrunk(pack(link.tobuf() + tar_bytes(FLIP)))
    with tarfile.open(output, "r:" if pack is bytes else "r:gz") as archive:
        assert archive.next().tobuf() == link.tobuf()
    assert (len(objects(after := read_package(output))), loaded(after)) == (4, loaded(FLIP))


def installer(*payloads, md5=True, signature=""):
    """The checksums come from `cksum` and `hashlib`."""
    words = {
        "CRCsum": [subprocess.check_output("cksum", input=each).split()[0].decode() for each in payloads],
        "MD5": [hashlib.md5(each).hexdigest() if md5 else "0" * 32 for each in payloads],
        "SHA": [hashlib.sha256(each).hexdigest() for each in payloads],
        "SIGNATURE": [signature],
        "filesizes": [str(len(each)) for each in payloads],
        "totalsize": [str(sum(map(len, payloads)))],
        "skip": ["10"],
    }
    lines = "".join(f'{name}="{" ".join(values)}"\n' for name, values in words.items())
    return f'#!/bin/sh\n{lines}    echo SHA="$SHA"\nexit 0\n'.encode() + b"".join(payloads)


@pytest.mark.parametrize("md5", [True, False])
@pytest.mark.parametrize("more", [[], [{"install.sh": b"true\n"}]], ids=["one payload", "two"])
def test_the_header_of_an_installer_fits_its_new_payloads(tmp_path, md5, more):
    (tmp_path / "in.run").write_bytes(installer(*(gzip.compress(tar_bytes(each)) for each in (FLIP, *more)), md5=md5))
    (tmp_path / "in.run").chmod(0o750)
    shrink(tmp_path / "in.run", tmp_path / "out.run")
    data = (tmp_path / "out.run").read_bytes()
    rest, first = data.split(b"\n", 10)[-1], int(data.split(b'filesizes="')[1].replace(b'"', b" ").split()[0])
    assert data == installer(*filter(None, (rest[:first], rest[first:])), md5=md5)
    assert (tmp_path / "out.run").stat().st_mode & 0o777 == 0o750
    assert loaded(after := read_package(tmp_path / "out.run")) == loaded(FLIP)
    assert (len(objects(after)), "install.sh" in after) == (4, bool(more))


PAYLOAD = gzip.compress(tar_bytes(FLIP))


@pytest.mark.parametrize(
    ("data", "code", "cause"),
    [
        (installer(PAYLOAD, signature="iQEz"), "package-signed", "SIGNATURE"),
        (installer(PAYLOAD) + b"more", "package-signed", "4 bytes follow"),
        (installer(PAYLOAD).replace(b'SHA="', b'SHA="1', 1), "unreadable-input", "SHA in its header"),
        (installer(PAYLOAD).replace(b'totalsize="', b'totalsize="1'), "unreadable-input", "totalsize"),
    ],
    ids=["signed", "appended", "checksum", "size"],
)
def test_an_installer_that_is_signed_or_damaged_is_refused(shrunk, data, code, cause):
    with pytest.raises(BinoptError, match=cause) as raised:
        shrunk(data)
    assert raised.value.finding.code == code


@pytest.mark.parametrize("name", [f"{RECORD}.jws", f"{RECORD}.p7s", "META-INF/ACME.SF"])
def test_a_signed_wheel_is_refused(tmp_path, name):
    with pytest.raises(BinoptError, match=f"signed.*{name}.*then sign"):
        shrink(write_wheel(tmp_path / WHEEL, with_record(FLIP) | {name: b"{}"}), tmp_path / "out")


@pytest.mark.parametrize("across_socs", [False, True])
@pytest.mark.parametrize("level", [None, 1, 4, 6, 9], ids=lambda level: f"installer at {level}" if level else "wheel")
def test_audit_estimates_what_shrink_takes_off(tmp_path, level, across_socs):
    code = random.Random(1).randbytes(40_000) + bytes(40_000)
    kernels = [kernel("Flip", {"x": dtype}, code=code) for dtype in ("int8", "bool")]
    files = indexed(installed("flip", *kernels) | installed("flip", *kernels, soc="ascend910_93"))
    package = write_wheel(tmp_path / "in", files)
    if level:
        package.write_bytes(installer(gzip.compress(tar_bytes(files), level)))
    download, result = audit(package).download, shrink(package, tmp_path / "out", across_socs=across_socs)
    real = package.stat().st_size - (tmp_path / "out").stat().st_size
    assert (download.bytes, result.bytes_before - result.bytes_after) == (package.stat().st_size, real)
    assert (download.saved_across_socs if across_socs else download.saved) == pytest.approx(real, rel=0.02)


@pytest.mark.parametrize("form", ["gnu", "posix"])
def test_a_sparse_file_in_a_tar_archive_stays_sparse(tmp_path, form):
    with open(write_directory(tmp_path / "tree", FLIP) / "holes.bin", "wb") as file:
        file.seek(2**20)
        file.write(b"end")
    subprocess.run(["tar", "-cSf", "in.tar", f"--format={form}", "-C", "tree", "."], cwd=tmp_path, check=True)
    result = shrink(tmp_path / "in.tar", tmp_path / "out.tar")
    (tmp_path / "out").mkdir()
    subprocess.run(["tar", "-xf", "out.tar", "-C", "out"], cwd=tmp_path, check=True)
    after = read_package(tmp_path / "out")
    assert (after["holes.bin"], loaded(after)) == (bytes(2**20) + b"end", loaded(FLIP))
    assert result.bytes_after < result.bytes_before


def test_hard_links_in_a_directory_stay_and_count_once(tmp_path):
    def on_disk(folder):
        return sum({each.stat().st_ino: each.stat().st_size for each in folder.rglob("*") if each.is_file()}.values())

    package = write_directory(tmp_path / "in", FLIP | {"lib/one.so": bytes(100_000)})
    os.link(package / "lib/one.so", package / "two.so")
    result = shrink(package, tmp_path / "out")
    assert (tmp_path / "out/two.so").samefile(tmp_path / "out/lib/one.so")
    assert (result.bytes_before, result.bytes_after) == (on_disk(package), on_disk(tmp_path / "out"))
    assert audit(package).download.saved == result.bytes_before - result.bytes_after > 0


@pytest.mark.parametrize(("compress", "name"), [(lzma.compress, "xz"), (bz2.compress, "bzip2")])
def test_another_compressor_is_named(shrunk, compress, name):
    with pytest.raises(BinoptError, match=f"packed with {name}, and binopt reads only gzip"):
        shrunk(installer(compress(tar_bytes(FLIP))))


def test_a_name_that_is_no_wheel_s_is_a_directory(tmp_path):
    output = shrink(write_wheel(tmp_path / WHEEL, FLIP), tmp_path / "dist-1.0").output
    assert output == str(tmp_path / "dist-1.0" / WHEEL) and os.path.isfile(output)
