"""The Markdown report, read back with a CommonMark parser."""

import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from support.lists import entry, library
from support.operators import copy_cpp, kernel, run, write

import binopt
from binopt.base.findings import Finding, Span
from binopt.report.markdown import render_markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def rows(text):
    return [re.findall(r"<td.*?>(.*?)</td>", row) for row in PARSER.render(text).split("<tr>")[2:]]


def test_a_line_for_each_operator_with_its_proof_and_each_side_effect(tmp_path, capsys, monkeypatch):
    library(tmp_path, [entry("float16"), entry("bfloat16")], "launcher")
    monkeypatch.chdir(tmp_path)
    status, out, _ = run(capsys, "suggest", ".", "--format", "markdown")
    ((*figures, proof),) = rows(out)
    assert (status, figures) == (0, ["Copy", "ascend910b", "2 → 1", "DtypeByte"])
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


def test_the_change_in_binaries_is_summed_over_socs():
    changes = [{"path": "a.cpp", "op": "A", "soc": soc, "before": 2, "after": 5} for soc in ("s1", "s2")]
    out = render_markdown((), [], changes)
    assert ("adds 6 binaries" in out, rows(out)) == (True, [["A", "s1 and s2", "4", "10", "+6"]])
