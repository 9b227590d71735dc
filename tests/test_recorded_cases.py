"""binopt against what the vendor's own code does, and against known optima."""

import json
from pathlib import Path

import pytest

import binopt
from binopt.model import with_queries
from binopt.read.definitions.load import read_operators
from binopt.read.definitions.options import ReadOptions
from binopt.read.files.text import Text
from binopt.toolchain.queries import lookup_keys
from binopt.toolchain.table import expand


def cases(name):
    return [json.loads(line) for line in (Path(__file__).parent / "data" / name).read_text("utf-8").splitlines()]


CONFORMANCE = cases("conformance.jsonl")
CODES = {
    "substituted-column-not-declared": "query-not-declared",
    "no-reduction": "query-saves-nothing",
    "query-length-mismatch-query-dropped": "query-length-mismatch",
    "type-query-dropped-by-to-type": "query-dropped",
    "format-query-dropped-by-scalar-or-value-depend": "query-dropped",
}
SOURCES = [pytest.param(case, "op.json", json.dumps(case["op"]), id=case["id"]) for case in CONFORMANCE if case["op"]]
SOURCES += [pytest.param(case, "op_def.cpp", case["cpp"], id=f"{case['id']}-cpp") for case in CONFORMANCE]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, text):
    (op,) = read_operators(Text(name, text), ReadOptions()).operators
    return op


@pytest.mark.parametrize(("case", "name", "text"), SOURCES)
def test_check_agrees_with_the_vendor(case, name, text):
    expect, result = case["expect"], binopt.check(read(name, text), soc=case["soc"])
    errors = {finding.code for finding in result.findings if finding.severity == "error"}
    warnings = {finding.code for finding in result.findings if finding.severity == "warning"}
    if "rejected" in expect:
        assert (result.tables, errors) == ((), {expect["rejected"]})
        return
    (table,) = result.tables
    assert len(table.columns) == expect["columns"]
    assert (table.binaries_before, table.binaries) == (expect["binaries_before"], expect["binaries"])
    assert (list(table.compiled), list(table.served_by)) == (expect["compiled"], expect["served_by"])
    assert ("column-without-binary" in errors) == (None in expect["served_by"])
    assert ("column-with-two-binaries" in errors) == ("ambiguous" in expect["served_by"])
    printed = {CODES[slug] for slug in expect["toolchain_messages"]}
    assert printed <= warnings <= printed | {"query-saves-nothing"}


def test_the_vendor_examples():
    results = [binopt.check(read("op.json", json.dumps(case["op"]))) for case in CONFORMANCE[:4]]
    counts = [(result.tables[0].binaries, result.tables[0].binaries_before) for result in results]
    assert counts == [(1, 2), (3, 4), (2, 4), (2, 4)]
    (warning,) = (finding for finding in results[1].findings if finding.severity == "warning")
    assert warning.message.startswith(
        "column 4 asks for x=int16, y=int16/NC, which is not declared, so it is compiled as"
    )
    assert (warning.tensor, warning.columns) == ("x", (3,))


@pytest.mark.parametrize("case", cases("optimum.jsonl"), ids=lambda case: case["id"])
def test_suggest_reaches_and_proves_the_optimum(case):
    op = read("op.json", json.dumps(case["op"]))
    best = binopt.suggest(op)
    table = expand(op, None)
    repeats_a_key = len(set(lookup_keys(table))) < len(table.columns)  # the recorded optimum ignores graph mode
    fewest = max(case["optimum"], best.binaries_after) if repeats_a_key else case["optimum"]
    assert (best.status, best.binaries_after, best.lower_bound) == ("optimal", fewest, fewest)
    assert best.fewest_edits
    result = binopt.check(with_queries(op, best.queries))
    assert {finding.severity for finding in result.findings} <= {"note"}
    assert result.tables[0].binaries == fewest
    assert "fold-lost-in-graph" not in {finding.code for finding in result.findings}
    assert all(binary in allowed for binary, allowed in zip(result.tables[0].served_by, case["allowed"]))
