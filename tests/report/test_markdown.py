"""The Markdown report, read back with a CommonMark parser."""

import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from support.lists import entry, library, valued
from support.operators import copy_cpp, kernel, run, write
from support.project import add_operator

import binopt
from binopt.base.findings import Finding, Span
from binopt.report.markdown import render_markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def rows(text):
    """Of the first table."""
    return [
        re.findall(r"<td.*?>(.*?)</td>", row) for row in PARSER.render(text).partition("</table>")[0].split("<tr>")[2:]
    ]


def test_a_line_for_each_operator_with_its_proof_and_each_side_effect(tmp_path, capsys, monkeypatch):
    library(tmp_path, [entry("float16"), entry("bfloat16")], "launcher")
    monkeypatch.chdir(tmp_path)
    status, out, _ = run(capsys, "suggest", ".", "--format", "markdown")
    ((*figures, proof),) = rows(out)
    assert (status, figures) == (0, ["Copy", "ascend910b", "2 → 1", "2 → 1", "DtypeByte"])
    assert "math/copy/op_kernel/copy.cpp" in proof
    assert "uint16" in out.partition("### Side effects")[2]


@pytest.mark.parametrize(
    "text", ["<img src=x>", "a | b", "[a](b)", "*a* _b_ `c` ~~d~~", "a\n# b", "&amp;", "\\*", "__a__", "a_b_"]
)
def test_users_text_stays_text(text):
    html = PARSER.render(render_markdown((), [Finding("likely-typo", f"({text})", Span("a.cpp", 1))], None))
    shown = text.replace("\n", "\\n").replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert f"({shown})</li>" in html


def test_nobody_is_mentioned_and_nothing_is_linked():
    out = render_markdown((), [Finding("likely-typo", "@someone #12 https://example.com")], None)
    assert not re.search(r"@\w|#\d+(?!\d*;)|://", out)


def test_a_huge_change_fits_a_comment_and_says_what_is_cut(tmp_path):
    write(tmp_path / "op_kernel/copy.cpp", kernel())
    best = binopt.suggest(*binopt.load(write(tmp_path / "op_host/copy.cpp", copy_cpp())))
    many = [replace(best, op=f"Op{n}", side_effects=(f"Kind: {n}",)) for n in range(2000)]
    out = render_markdown(many, [Finding("likely-typo", "x" * 200, op=f"Op{n}") for n in range(2000)], None)
    assert len(out) < 65_536
    assert f"And {2000 - len(rows(out)):,} more" in out


def test_what_differs_between_socs_is_named_and_what_repeats_is_said_once(tmp_path):
    add_operator(tmp_path / "copy", socs=("ascend910b", "ascend950"))
    first, second = binopt.suggest_paths(tmp_path).operators
    first = replace(first, proofs=("See a.h:1, here.", "See b.h:1."), side_effects=("Both: same.", "Left: 3."))
    second = replace(second, proofs=("See a.h:20, here.", "See c.h:1."), side_effects=("Both: same.", "Left: 4."))
    out = render_markdown([first, second], [], None)
    assert "| See a.h:1, here. See b.h:1. See c.h:1. |" in out
    assert "- Both:\n  - Copy: same.\n- Left:\n  - Copy (ascend910b): 3.\n  - Copy (ascend950): 4." in out


def test_the_change_is_summed_over_socs():
    row = {"path": "a.cpp", "op": "A", "before": 2, "after": 5, "instances_before": 4, "instances_after": 20}
    row |= {"repeats_before": 1, "repeats_after": 1, "experimental": False}
    uncounted = {**row, "op": "B", "soc": "s1", "after": 3, "instances_after": None}
    out = render_markdown((), [], [uncounted, {**row, "soc": "s1"}, {**row, "soc": "s2"}])
    assert "adds 7 binaries. It adds 32 kernel instances." in out
    assert rows(out) == [
        ["A", "s1 and s2", "4", "10", "+6", "8 to 40 (+32)"],
        ["B", "s1", "2", "3", "+1", "4 to unknown"],
    ]


def test_entries_that_differ_only_in_attributes_have_a_proof(tmp_path, capsys):
    library(tmp_path, [valued(entry("float16"), flag=value) for value in (True, False)])
    ((*_, proof),) = rows(run(capsys, "suggest", tmp_path, "--format", "markdown")[1])
    assert "the values do not reach the compilation" in proof
