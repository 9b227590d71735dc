"""What the HTML page says."""

import json
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT
from support.html import parse, suggestion
from support.package import installed, kernel, stem, write_wheel

import binopt
from binopt.base.findings import Finding, Span
from binopt.cli import main
from binopt.pipeline.results import CheckedTable, ListedBuild, Obstacle
from binopt.report.html import render_html

OWN = (0, 1, 2, 3)


def page(*shown, findings=(), command="suggest"):
    return parse(render_html(command, shown, findings))


def tiles(root):
    return {tile.children[1].strip(): tile.children[0].text for tile in root.all(".tiles li")}


def checked(served_by, **fields):
    like = suggestion(served_by)
    shared = ("path", "op", "soc", "params", "columns", "served_by", "evidence", "basis")
    compiled = tuple(sorted({binary for binary in served_by if isinstance(binary, int)}))
    counts = {"binaries_before": len(served_by), "binaries": len(compiled), "built": len(compiled)}
    return CheckedTable(**{name: getattr(like, name) for name in shared} | counts | fields, compiled=compiled)


def test_saved_blocked_and_unknown_binaries_stand_apart():
    root = page(
        suggestion(bytes_saved=1500, blocked=1),
        suggestion(OWN, op="Opaque", unknown=True),
    )
    assert root.texts("h1") == ["2 of 8 binaries can go"]
    figures = {"binaries now": "8", "saved": "2", "less": "1.5 kB", "blocked": "1", "unknown": "4"}
    assert tiles(root) == figures
    assert root.texts(".verdict") == [
        "4 → 2 binaries, 1 blocked, 1.5 kB less",
        "4 binaries, no saving proven",
    ]


def test_an_answer_cut_short_gives_its_bound():
    root = page(suggestion(status="feasible", lower_bound=1))
    assert root.texts(".verdict") == ["4 → 2 binaries, not proven the fewest: at least 1 are needed"]


def test_the_chart_ranks_operators_over_all_their_socs_and_is_to_scale():
    twice = [suggestion(op="Twice", soc=soc) for soc in "ab"]
    root = page(suggestion((0, 0, 0, 0), op="Once"), *twice, suggestion(OWN, op="Never"))
    assert root.texts(".chart a") == ["Twice", "Once"]
    bars = [(rect.attributes["x"], rect.attributes["width"]) for rect in root.all(".bar rect")]
    assert bars == [("0.00%", "50.00%"), ("50.00%", "50.00%"), ("0.00%", "37.50%"), ("37.50%", "12.50%")]
    names = {f"#{op.attributes['id']}": op.texts("b")[0] for op in root.all(".op")}
    assert [names[link.attributes["href"]] for link in root.all(".chart a")] == ["Twice", "Once"]


def test_equal_socs_share_a_section_and_all_share_the_code():
    code = 'this->Input("x")\n    .DataTypeForBinQuery({a,\n        b})\n    .Format({c});'
    root = page(*(suggestion(soc=soc, code=code) for soc in "ab"), suggestion((0, 0, 2, 3), soc="c", code=code))
    assert [heading.children[0].strip() for heading in root.all("h3")] == ["a, b", "c"]
    assert root.texts(".scroll pre") == [code]
    assert root.texts("mark") == code.splitlines()[1:3]


def test_socs_that_differ_only_in_their_file_share_a_section_that_names_each():
    edited = page(*(suggestion(soc=soc, edits=path) for soc, path in (("a", "a.json"), ("b", "b.json"), ("c", None))))
    assert [section.texts("dd p code") for section in edited.all(".op section")] == [["a.json", "b.json"], []]
    listed = page(*(checked(OWN, soc=soc, build_list=ListedBuild(f"{soc}.json", 4)) for soc in "ab"), command="check")
    assert [section.texts("dd p code") for section in listed.all(".op section")] == [["a.json", "b.json"]]


def test_the_table_counts_from_one_and_marks_what_a_fold_crosses():
    root = page(suggestion(why_kept=("first", None, None, "wider")), command="explain")
    assert root.rows() == [
        ["column", "x", "now", "after", "evidence", "why it stays"],
        ["1", "int16", "own", "own", "", "first"],
        ["2", "float16", "own", "→ #1", "source", ""],
        ["3", "bfloat16", "own", "→ #1", "source", ""],
        ["4", "int32", "own", "own", "", "wider"],
    ]
    assert root.texts("tspan.good") == ["float16", "bfloat16"]
    assert root.texts(".box.gone") == ["#2", "#3"]
    assert root.texts(".box.shared") == ["#1"]


def test_the_evidence_quotes_each_kernel_line_once():
    seen = tuple(Obstacle(name, Span("k.cpp", 7), f"uses {name}", "Run<X,\n  Y>();") for name in "xy")
    best = suggestion(
        obstacles=seen, reasons=("Proof: none sees it.",), edits="list.json", evidence=(None, "source", "objects", None)
    )
    (evidence, reasons, obstacles, change) = page(best).all("dd")
    assert evidence.texts(".badge") == ["objects", "source"]
    assert reasons.text == "Proof: none sees it."
    assert obstacles.texts("p") == ["x: the kernel uses x", "y: the kernel uses y"]
    assert obstacles.texts("pre") == ["k.cpp:7Run<X, Y>();"]
    assert change.text.endswith("--write changes:list.json")


@given(st.integers(1, 120).flatmap(lambda n: st.lists(st.integers(0, n - 1), min_size=n, max_size=120)))
def test_a_drawing_accounts_for_every_column_and_leads_each_to_its_binary(served_by):
    (svg,) = page(suggestion(served_by)).all(".flow")
    hidden = sum(int(text.split()[1]) for text in svg.texts("text.dim"))
    rows = {int(text.texts("tspan")[0]) - 1: text for text in svg.all("text") if text.all("tspan")}
    assert len(rows) + hidden == len(served_by) and len(rows) <= 32
    boxes = {
        (int(rect.attributes["x"]), int(rect.attributes["y"]) + 9): box.text
        for box in svg.all(".box")
        for rect in box.all("rect")
    }
    ends = {}
    for path in svg.all("path"):
        for x, y, kind, steps in re.findall(r"M(\d+) (\d+)([ch])([^M]+)", path.attributes["d"]):
            run, rise = map(int, steps.split()[-2:] if kind == "c" else (steps, 0))
            ends[int(x), int(y)] = int(x) + run, int(y) + rise
    for column, text in rows.items():
        y = int(text.attributes["y"]) - 4
        for x in sorted({x for x, _ in ends}):
            end = ends[x, y]
            y = end[1]
        assert boxes[end] == f"#{served_by[column] + 1}"


def test_a_huge_table_is_whole_and_its_drawing_is_not():
    html = render_html("suggest", [suggestion([at - at % 4 for at in range(2560)])], ())
    root = parse(html)
    assert len(root.rows()) == 2561
    assert root.texts(".flow text.dim") == ["… 2,528 more columns"]
    assert root.texts(".box.more") == ["… 2,528", "… 632"]
    assert len(html) < 400_000


def test_a_library_is_folded_away_and_draws_only_its_folds():
    root = page(*(suggestion(OWN if at % 2 else (0, 0, 0, 3), op=f"Op{at}") for at in range(700)))
    assert ["open" in op.attributes for op in root.all(".op")] == [True] + [False] * 699
    assert (len(root.all(".flow")), len(root.all("table")), len(root.all(".chart li"))) == (350, 700, 15)
    assert root.texts("option") == ["All", "With a saving (350)"]


def test_check_puts_unserved_columns_first():
    root = page(checked((0, 0, None, "ambiguous")), command="check")
    assert root.texts(".box") == ["no binary", "several", "#1"]
    assert [row[2] for row in root.rows()] == ["now", "own", "→ #1", "no binary", "several"]


def test_check_credits_only_the_queries_that_the_build_reads():
    listed = checked((0, 0, 0, 3), op="Listed", built=3, build_list=ListedBuild("a_binary.json", 3))
    others = checked((0, 0, 0, 3)), checked((0, 0, 2, 3), op="Bare", basis="unproven")
    root = page(listed, checked((0, 0, 0, 3), op="Deaf", built=4), *others, command="check")
    assert tiles(root) == {"binaries built": "12", "saved by queries": "2", "unproven": "1"}
    assert "A build list decides, with 3 binaries:a_binary.json" in root.text
    assert "does not read the queries, and makes 4 binaries" in root.text


def test_a_finding_goes_to_its_own_operator_and_not_to_a_namesake():
    def finding(code, path, soc=None):
        return Finding(code, f"in {path}", Span(path, 1), op="Copy", soc=soc)

    findings = [
        *(finding("key-shared", "new/op_host/config/list.json", soc) for soc in "ab"),
        finding("lengths-not-aligned", "new2/op_host/copy.cpp"),
    ]
    root = page(suggestion(), suggestion(OWN, path="new/op_host/copy.cpp"), findings=findings)
    assert [len(op.all(".findings li")) for op in root.all(".op")] == [0, 1]
    assert root.texts(".overview summary b") == ["lengths-not-aligned", "key-shared"]
    assert [(a.text, a.attributes["href"]) for a in root.all(".overview a")] == [("Copy on a, b", "#op-2")]


def test_a_failed_run_says_so():
    failure = Finding("unreadable-input", "no such file", Span("gone.json"), "look again")
    root = page(findings=[failure])
    assert root.texts("h1") == ["The run failed"]
    assert root.texts(".findings p") == [" gone.json", "no such file", "Help: look again"]
    assert "open" in root.all(".overview details")[0].attributes
    assert "figures are incomplete" in page(suggestion(), findings=[failure]).text


def test_an_audit(tmp_path):
    half, short = (kernel("Flip", {"x": name}, {"x": "int8"}) for name in ("float16", "int16"))
    odd = kernel("Flip", {}, code=b"other"), kernel("Flip", {"x": "int32"}, code=b"third")
    result = binopt.audit(write_wheel(tmp_path / "p.whl", installed("flip", half, short, *odd)))
    root = parse(render_html("audit", result, result.findings))
    assert root.texts("h1") == ["1 of 4 objects can go"]
    rows = {row[-1]: row for row in root.rows()[1:]}
    kept, gone = (rows[name] for name in sorted((stem(half), stem(short))))
    assert len(rows) == 4
    assert (kept[-3], gone[-3]) == ("own", f"→ #{kept[0]}")


@pytest.mark.parametrize(
    "name", ["</script><script>alert(1)</script>", '"><img src=x onerror=alert(1)>', "<!--&amp;]]>", "</title></svg>算"]
)
def test_users_text_stays_text(name):
    def pages(text):
        span = Span(text, 1)
        words = dict.fromkeys(("op", "soc", "path", "edits", "code", "tensor"), text)
        best = suggestion(types=[text, *"bcd"], reasons=(text,), obstacles=(Obstacle(text, span, text, text),), **words)
        return page(best, findings=[Finding("likely-typo", text, span, text, text, text)])

    hostile, tame = pages(name), pages("n" * len(name))
    assert [(e.name, set(e.attributes)) for e in hostile.walk()] == [(e.name, set(e.attributes)) for e in tame.walk()]
    assert hostile.all("main")[0].text.count(name) == tame.all("main")[0].text.count("n" * len(name))
    assert hostile.all(".chart a")[0].attributes["title"] == name


def test_characters_that_cannot_be_seen_or_encoded_are_spelled_out():
    assert page(suggestion(op="a\u202e\0\udcff")).texts(".chart a") == [r"a\u202e\x00\udcff"]


def test_the_page_refers_to_nothing_outside_itself():
    root = page(suggestion())
    assert all(e.attributes.get("href", "#").startswith("#") and "src" not in e.attributes for e in root.walk())
    assert not re.search(r"url\(|@import|https?:", root.text)


def test_the_samples_page_agrees_with_json_and_is_the_same_on_every_run(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    command = [sys.executable, "-m", "binopt", "suggest", "kernels", "--format", "html"]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert first == second
    assert main(["suggest", "kernels", "--format", "json"]) == 0
    operators = json.loads(capsys.readouterr().out)["operators"]
    assert tiles(parse(first.decode()))["saved"] == str(sum(o["binaries_now"] - o["binaries_after"] for o in operators))
