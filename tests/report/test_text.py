"""Findings as text."""

import io

import pytest
from support import ROOT
from support.operators import copy_cpp, kernel, run, write
from support.snapshots import DRAWN_BY

from binopt.base.codes import RULES
from binopt.base.findings import Finding, Label, Span
from binopt.evidence.source.loading import point_at
from binopt.report.findings import print_brief_findings, print_findings
from binopt.report.terminal import Terminal


def printed(*findings):
    stream = io.StringIO()
    print_findings(Terminal(stream), findings)
    return stream.getvalue().splitlines()


@pytest.mark.parametrize(
    ("data", "line", "mark"),
    [
        (b"\t\tRun<DTYPE_X>();\r\n", "Run<DTYPE_X>();", "    ^^^^^^^"),
        ("/* 类型 */ DTYPE_X a;".encode("gb18030"), "/* 类型 */ DTYPE_X a;", "           ^^^^^^^"),
        ("f(DTYPE_X);".encode("utf-16"), "f(DTYPE_X);", "  ^^^^^^^"),
        (b"\x1b[2J DTYPE_X", "\\x1b[2J DTYPE_X", "        ^^^^^^^"),
        (b"ORIG_DTYPE_X + DTYPE_X", "ORIG_DTYPE_X + DTYPE_X", "               ^^^^^^^"),
        (b"no such word", "no such word", "^^^^^^^^^^^^"),
        (b"a" * 500 + b" DTYPE_X", "..." + "a" * 92 + " DTYPE_X", " " * 96 + "^^^^^^^"),
    ],
)
def test_the_caret_stands_under_the_word(tmp_path, data, line, mark):
    (tmp_path / "k.cpp").write_bytes(data)
    lines = printed(Finding("kernel-unknown", "why", point_at(Span(str(tmp_path / "k.cpp"), 1), "DTYPE_X")))
    assert lines[1:3] == [f" 1 | {line}", f"   | {mark}"]


def test_a_file_that_is_gone_loses_only_its_snippet():
    finding = Finding("key-shared", "why", Span("gone.cpp", 4), "what", labels=(Label(Span("gone.h", 2), "here"),))
    assert printed(finding) == ["gone.cpp:4: note key-shared: why", " ::: gone.h:2: here", "  help: what", ""]


def test_one_fault_on_several_socs_is_one_finding_and_two_on_one_are_two():
    def fault(soc, number):
        return Finding(
            "column-without-binary", f"column {number} is lost", Span(f"{soc}/a.json", number), None, "A", soc
        )

    assert printed(fault("s1", 1), fault("s1", 2), fault("s2", 3)) == [
        "s1/a.json:1: error column-without-binary: column 1 is lost [A on s1, s2; the details are for s1]",
        "  also at s2/a.json:3",
        "s1/a.json:2: error column-without-binary: column 2 is lost [A on s1]",
    ]


def test_a_prominent_note_is_shown_where_the_others_are_counted():
    stream = io.StringIO()
    notes = [Finding("equal-columns", "plain"), Finding("share-overrides-kernel", "loud", prominent=True)]
    print_brief_findings(Terminal(stream), notes, everything=False)
    assert (
        stream.getvalue() == "binopt: note share-overrides-kernel: loud\nNotes, shown with --verbose: 1 equal-columns\n"
    )


def test_a_tree_names_the_side_effects_and_the_next_steps(tmp_path, capsys):
    for name in "abcd":
        write(tmp_path / name / "op_host/copy.cpp", copy_cpp())
        write(tmp_path / name / "op_kernel/copy.cpp", kernel())
    write(tmp_path / "d/binopt.toml", 'operators.Copy.routes = ["launcher"]')
    out = " ".join(run(capsys, "suggest", tmp_path)[1].split())
    for words in ("Side effect in 3 operators", "change to 3 files", "build --prove", "spares the compiler 2 binaries"):
        assert words in out


def test_each_code_has_a_snapshot_that_a_test_draws():
    assert sorted(DRAWN_BY) == sorted(RULES)
    for test in DRAWN_BY.values():
        file, _, name = test.partition("[")[0].partition("::")
        assert f"def {name}(" in (ROOT / file).read_text("utf-8")
