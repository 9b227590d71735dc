"""Bytes to text and back, line numbers, and the test for a changed file."""

import codecs

import pytest

from binopt.base.findings import BinoptError
from binopt.read.files.text import Text, decode, version

TEXT = "// 输入\r\nint DTYPE_X;\n"


@pytest.mark.parametrize("marked", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_is_read_and_written_back(encoding, marked):
    data = ("\ufeff" * marked + TEXT).encode(encoding)
    source = decode("a", data)
    assert (source.text, source.encode()) == (TEXT, data)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (TEXT.encode("gb18030"), TEXT),
        (codecs.BOM_UTF8 + TEXT.encode("gb18030"), TEXT),
        (b"// caf\xe9\n", "// café\n"),
        (codecs.BOM_UTF8, ""),
    ],
)
def test_older_encodings_are_read_and_written_back(data, text):
    source = decode("a", data)
    assert (source.text, source.encode()) == (text, data)


@pytest.mark.parametrize("at", range(6))
def test_a_stray_nul_does_not_make_utf16(at):
    text = "// a b\nint DTYPE_X;\n\n"
    assert "DTYPE_X" in decode("a", (text[:at] + "\0" + text[at:]).encode()).text


def test_truncated_utf16_is_refused():
    with pytest.raises(BinoptError, match="utf-16"):
        decode("a", TEXT.encode("utf-16")[:-1])


def test_every_kind_of_line_end_counts_once():
    source = Text("a", "a\r\nb\rc\nd")
    assert [source.span(source.text.index(letter)).line for letter in "abcd"] == [1, 2, 3, 4]


def test_an_edit_of_the_same_size_within_one_tick_is_seen(tmp_path):
    path = tmp_path / "a.h"
    path.write_text("1")
    before = version(str(path))
    path.write_text("2")
    assert version(str(path)) != before
