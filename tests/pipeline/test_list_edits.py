"""Random build lists, edited by `suggest`, against a model of the three lookups that shares no code with binopt."""

import itertools
import json
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from support.lists import ACLNN_TYPES, entry, library, valued

from binopt import check_paths, suggest_paths

BITS = {"int8": 8, "uint8": 8, "int16": 16, "float16": 16, "bfloat16": 16, "float32": 32}
VIEWS = {  # a kernel, and what it can tell of (x, bias)
    "": lambda x, bias: bias is None,
    "f(sizeof(DTYPE_X));": lambda x, bias: (BITS[x], bias is None),
    "f<DTYPE_BIAS>();": lambda x, bias: bias,
    "\n#if ORIG_DTYPE_X == DT_BF16\nf();\n#endif": lambda x, bias: (x == "bfloat16", bias is None),
}


def parts(each):
    x, bias = each["inputs"]
    return x["dtype"], bias and bias["dtype"], each["attrs"][0]["value"]


def key(mode, x, bias, value):
    return (x, bias is None) if mode == 0 else (x, bias, value if isinstance(value, bool) else None)


def by_width(entries, row, name):
    flagged = any("dtype_match_mode" in (each["inputs"][row] or {}) for each in entries)
    return f"int{BITS[name]}" if flagged and name else name


def written_keys(each, mode):
    x, bias, value = parts(each)
    lists = [(tensor or {}).get("dtypeForBinQuery") for tensor in each["inputs"]]
    served = zip(lists[0], lists[1] or itertools.repeat(bias)) if lists[0] else [(x, bias)]
    return [key(mode, by_width([each], 0, one), by_width([each], 1, other), value) for one, other in served]


def look_up(entries, mode, route, x, bias, value):
    """The entry that a call finds, or None."""
    reduced = by_width(entries, 0, x), by_width(entries, 1, bias)
    if route == "launcher":
        for each in entries:
            own, own_bias, own_value = parts(each)
            rest = by_width(entries, 1, own_bias) == reduced[1] and own_value in (None, value)
            if by_width(entries, 0, own) == reduced[0] and (mode == 0 or rest):
                return each
        return None
    keys = [(written, each) for each in entries for written in written_keys(each, mode)]
    indexed = (
        all(each["bin_filename"].startswith("Copy_") for each in entries)
        and any(parts(each)[1] for each in entries)
        and (mode == 0 or not any(type(parts(each)[2]) is int for each in entries))
    )
    asked = (x, bias) if route == "generated" else reduced
    wanted = key(mode, asked[0], asked[1] if mode else "given", value)
    found = next((each for written, each in keys if written == wanted), None) if indexed else None
    if route == "generated" or (found and len(dict(keys)) == len(keys)):
        return found
    exact = [(x, bias, value), *([] if isinstance(value, bool) else [(x, bias, None)])]
    return next((each for each in entries if parts(each) in exact), None)


@st.composite
def entries(draw):
    values = draw(st.sampled_from([[1], [True], [1, 2], [True, False]]))
    biases = draw(st.sampled_from([["float32"], ["float16", "float32"], ["float16", "float32", None]]))
    rows = draw(
        st.lists(
            st.tuples(*map(st.sampled_from, (list(BITS)[:5], biases, values))), min_size=2, max_size=7, unique=True
        )
    )
    made = [valued(entry(x, bias), a=value) for x, bias, value in rows]
    made[0]["bin_filename"] = draw(st.sampled_from([made[0]["bin_filename"]] * 5 + ["Other"]))
    return made


@given(entries(), st.sampled_from(list(ACLNN_TYPES)), st.sampled_from(list(VIEWS)), st.sampled_from([0, 0, 1]))
def test_after_an_edit_every_call_still_finds_the_same_code_on_every_route(before, route, body, mode):
    def warnings(folder):
        return {finding.code for finding in check_paths([folder]).findings if finding.severity != "note"}

    with tempfile.TemporaryDirectory() as folder:
        path = library(Path(folder), before, route, body, mode=mode)
        known = warnings(folder)
        result = suggest_paths([folder])
        assert [finding for finding in result.findings if finding.severity == "error"] == []
        result.write()
        after = json.loads(path.read_text())["op_list"]
        assert len(after) == result.operators[0].binaries_after
        ways = ["graph", *(["generated", "launcher"] if route == "both" else [route])]
        for way, call in itertools.product(ways, map(parts, before)):
            if old := look_up(before, mode, way, *call):
                new = look_up(after, mode, way, *call)
                assert new and VIEWS[body](*parts(new)[:2]) == VIEWS[body](*parts(old)[:2]), (way, call)
        if after != before:
            assert warnings(folder) <= known
            assert suggest_paths([folder]).diff() == ""
