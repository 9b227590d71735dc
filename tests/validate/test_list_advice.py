"""Following the help on a build list never takes a binary from a call.

The help is carried out as it is worded. The lookups are worked out here, from the list's JSON alone.
"""

import copy
import itertools
import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from support.builds import listed
from support.lists import entry

from binopt import Tensor
from binopt.toolchain.project import Routes
from binopt.validate.lists import list_findings

WIDTHS = {"int8": 1, "uint8": 1, "float16": 2}
BIASES = ["float32", "float16"]
FORMATS = ["ND", "NHWC"]
ROWS = {"x": 0, "bias": 1}
COLUMNS = list(itertools.product(WIDTHS, FORMATS, BIASES))


def launcher_finds(entries, call):
    """A call is (type, format) for each tensor, or None."""

    def key(cells, tensors):
        for row, (cell, tensor) in enumerate(zip(cells, tensors)):
            column = [each["inputs"][row] for each in entries]
            if cell and tensor.get("paramType") != "optional":
                by_width = any("dtype_match_mode" in each for each in column)
                offered = any(each["format"] == cell[1] for each in column)
                yield WIDTHS[cell[0]] if by_width else cell[0], cell[1] if offered else "ND"

    return any(list(key(call, each["inputs"])) == list(key(compiled(each), each["inputs"])) for each in entries)


def compiled(each):
    return [(tensor["dtype"], tensor["format"]) for tensor in each["inputs"]]


def graph_finds(entries, call):
    """By the key if the index is sound, and else by the exact types."""
    xs = [each["inputs"][0] for each in entries]
    agnostic = all("format_match_mode" in x for x in xs)
    asked, layout = call[0][0], "ND" if agnostic else call[0][1]
    keys = []
    for x in xs:
        types = [WIDTHS[x["dtype"]]] if "dtype_match_mode" in x else x.get("dtypeForBinQuery", [x["dtype"]])
        keys += [(name, x["format"]) for name in types]
    described = {json.dumps([(t["name"], t["index"], t.get("paramType")) for t in each["inputs"]]) for each in entries}
    named = all(each["bin_filename"].startswith("Copy_") for each in entries)
    in_index = named and len(described) == 1 and all(e["inputs"][1].get("paramType") == "optional" for e in entries)
    if in_index and len(set(keys)) == len(keys) and {(asked, layout), (WIDTHS[asked], layout)} & set(keys):
        return True
    return any(compiled(each) == [(asked, layout), call[1]] for each in entries)


def follow(advice, entries, choice):
    """The list after one of the changes that the help offers; None if it offers none without a condition."""
    entries = copy.deepcopy(entries)
    offers = [part for part in advice.split("; ") if not part.startswith(("only if", "or take the column"))]
    offer = offers[choice % len(offers)]
    if copied := re.search(r"copy entry (\d+) with (.*)", offer):
        new = copy.deepcopy(entries[int(copied[1]) - 1]) | {"bin_filename": f"Copy_new{len(entries)}"}
        for name, dtype, layout in re.findall(r"(\w+)=(\w+)(?:/(\w+))?", copied[2]):
            new["inputs"][ROWS[name]] |= {"dtype": dtype, "format": layout or "ND"}
        if "no query lists" in offer:
            del new["inputs"][0]["dtypeForBinQuery"]
        return [*entries, new]
    if member := re.search(r'"(\w+)": ("\w+"|\d+) (?:on (\w+),? )?in every entry', offer):
        name = member[3] or re.search(r"types of (\w+)", offer)[1]
        for each in entries:
            each["inputs"][ROWS[name]][member[1]] = json.loads(member[2])
        return entries
    if offer.startswith("start every bin_filename"):
        return [each | {"bin_filename": f"Copy_{at}"} for at, each in enumerate(entries)]
    assert offer.startswith(("declare these types", "until then", "this keeps the types", "a launcher goes")), offer
    return None


@st.composite
def faulty_lists(draw):
    some = st.lists(st.sampled_from(COLUMNS), min_size=1, max_size=4, unique=True)
    declared, built = draw(some), draw(some)
    keys = draw(st.sampled_from([{}, {}, {"dtype_match_mode": "DtypeByte"}]))
    if {layout for _, layout, _ in built} == {"ND"} and draw(st.booleans()):
        keys = keys | {"format_match_mode": "FormatAgnostic"}
    entries = [
        entry(x, bias, format=layout, **keys) | {"bin_filename": f"Copy_{at}"}
        for at, (x, layout, bias) in enumerate(built)
    ]
    x, slip = entries[0]["inputs"][0], draw(st.integers(0, 9))
    if slip in (0, 1) and not keys and x["dtype"] == "int8":
        x["dtypeForBinQuery"] = ["int8", "uint8"]
    elif slip == 2:
        x["index"] = 5
    elif slip == 3:
        entries[0]["bin_filename"] = "copy"
    elif slip in (4, 5):
        for each in entries:
            each["inputs"][1]["paramType"] = "required"
    elif slip == 6:
        for each in entries:
            each["inputs"][0]["paramType"] = "optional"
    return declared, entries


def findings(declared, entries):
    x, formats, bias = zip(*declared)
    tensors = [Tensor("x", x, formats), Tensor("bias", bias, param_type="optional")]
    return list_findings(listed(entries, tensors=tensors), lambda: Routes(("launcher",), "", ("launcher",)))


@settings(max_examples=max(300, settings().max_examples))
@given(faulty_lists(), st.integers(0, 1))
def test_following_the_help_keeps_every_call_served(case, choice):
    declared, entries = case
    calls = [[(x, layout), (bias, "ND")] for x, layout, bias in declared]
    launched = [*calls, *map(compiled, entries), *([call[0], None] for call in calls)]
    for code in dict.fromkeys(finding.code for finding in findings(declared, entries)):
        after = entries
        for _ in range(len(declared) + 1):
            advice = next((each.help for each in findings(declared, after) if each.code == code), None)
            if advice is None or (changed := follow(advice, after, choice)) is None:
                break
            after = changed
        else:
            raise AssertionError(f"the help does not mend {code}")
        assert [c for c in launched if launcher_finds(entries, c) and not launcher_finds(after, c)] == [], code
        assert [c for c in calls if graph_finds(entries, c) and not graph_finds(after, c)] == [], code
