"""The digest of a kernel's code changes when the code does, and only then."""

import hashlib
import shutil

import pytest
from support.operators import write

from binopt.evidence.digest import changed_files, code_digest, file_digests


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("int a = b + 1;", "// 注释\nint a=b /* one\nmore */\n\t+ 1 ;  // done\r\n"),
        ("#define F(x) x + 1\nint a;", "  #  define F( x ) \\\n  x+1 // plus\n\nint a;\n"),
        ("#if A\nint a;\n#endif", "/* first */ #if /* a\nb */ A\nint\na;\n#endif // A"),
        ("Box<Box<T> > a; T *p;", "Box<Box<T>> a; T* p;"),
        ('f("a", "b", "a");', 'f("a", // "c"\n"b", "a");'),
    ],
)
def test_comments_and_spacing_do_not_count(one, other):
    assert code_digest(one) == code_digest(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("#define F(x) x", "#define F (x) x"),
        ("#define A 1\n+ 2", "#define A 1 + 2"),
        ("a; // b\nc;", "a; // b \\\nc;"),
        ("a+ ++b", "a++ +b"),
        ("a- --b", "a-- -b"),
        ("a & &b", "a && b"),
        ("unsigned int", "unsignedint"),
        ('f("a b")', 'f("a  b")'),
        ('f("// a")', 'f("// b")'),
        ("c = 'a';", "c = 'b';"),
        ('f(R"(" /* a */ ")")', 'f(R"(" /* b */ ")")'),
        ('#include "a.h"', '#include "b.h"'),
    ],
)
def test_all_else_does(one, other):
    assert code_digest(one) != code_digest(other)


def test_stored_digests_keep_their_meaning():
    words = [
        "\n",
        "#",
        "define",
        "F(",
        "(",
        "x",
        ")",
        "x",
        "\n",
        "a",
        ":",
        "::",
        "b",
        "-",
        ">",
        "1",
        ".",
        "5f",
        '"c d"',
    ]
    expected = hashlib.sha256("\0".join(words).encode()).hexdigest()[:32]
    assert code_digest('#define F(x) x\na: ::b->1.5f "c d"') == expected


def test_an_operator_may_move_but_its_files_may_not_trade_places(tmp_path):
    shared = [write(tmp_path / name / "util.h", f"int {name};") for name in ("common", "other")]
    for name in ("a", "b"):
        write(tmp_path / "copy/op_kernel" / name / "move.h", f"int {name};")

    def digests(home):
        return file_digests(map(str, [*sorted(home.rglob("*.h")), *shared]), str(home))

    before = digests(tmp_path / "copy")
    assert list(before) == ["op_kernel/a/move.h", "op_kernel/b/move.h", ".../util.h"]
    moved = shutil.copytree(tmp_path / "copy", tmp_path / "far/away")
    assert digests(moved) == before
    write(moved / "op_kernel/a/move.h", "int b;")
    write(moved / "op_kernel/b/move.h", "int a;")
    assert digests(moved) != before
    write(shared[0], "long common;")
    assert list(changed_files(before, digests(tmp_path / "copy"))) == [".../util.h has changed"]
