"""An audit as JSON and as text."""

import io
import json
import re

from support.html import parse
from support.operators import run, run_json
from support.package import SOC, indexed, installed, kernel, stem, tbe, write_wheel

from binopt.commands.package.audit import audit
from binopt.report.audit import audit_json, print_audit
from binopt.report.terminal import Terminal

HALF, SHORT = (kernel("Flip", {"x": dtype, "axis": "int32"}, {"y": dtype}) for dtype in ("float16", "int16"))
LIBRARIES = {
    **dict.fromkeys(("a/libtiling.so", "a/libmaster.so.2"), b"t" * 3000),
    "a/libapi.so": b"a" * 1500,
    "b/libapi.so": b"b" * 1500,
}


def printed(tmp_path, files, name="p.whl"):
    print_audit(Terminal(text := io.StringIO()), audit(write_wheel(tmp_path / name, files)))
    return [line.rstrip() for line in text.getvalue().replace(f"{tmp_path}/", "").splitlines()]


def test_json(tmp_path):
    size = len(HALF[stem(HALF) + ".o"])
    assert json.loads(
        json.dumps(audit_json(audit(write_wheel(tmp_path / "p.whl", installed("flip", HALF, SHORT)))))
    ) == [
        {
            "soc": SOC,
            "op": "flip",
            "objects": 2,
            "bytes": 2 * size,
            "groups": [sorted([stem(HALF), stem(SHORT)])],
            "bytes_saved": size,
            "directory": f"{tbe()}/kernel/{SOC}/flip",
            "tensors": ["x", "axis", "y"],
            "serves": {
                stem(files): [{"type": [dtype, "int32", dtype], "format": ["ND"] * 3}]
                for files, dtype in ((HALF, "float16"), (SHORT, "int16"))
            },
            "entry_points": 1,
            "repeated_functions": 0,
            "repeated_bytes": 0,
        }
    ]


def test_text(tmp_path):
    pairs = (("int8", "int32"), ("bool", "int64"))
    picks = [kernel("Pick", {"x": x, "index": index}, code=bytes(5000)) for x, index in pairs]
    files = installed("flip", HALF, SHORT) | installed("pick", *picks) | installed("add", kernel("Add", {"x": "int8"}))
    lines = printed(tmp_path, indexed(files) | LIBRARIES, "my ops.whl")
    assert [re.sub(r"(?<=is |ut )[\d.]+ kB( \(.*?\))?", "PACKED", line) for line in lines] == [
        "duplicates in  SoC            objects    wasted",
        "pick           ascend910b      2 -> 1    5.9 kB",
        "    x / index: bool/int64 = int8/int32",
        "flip           ascend910b      2 -> 1     917 B",
        "    x, y: float16 = int16",
        "",
        "largest operators  SoC            size  share  objects  entry points  repeated code",
        "pick               ascend910b  11.8 kB  81.1%        2             1              -",
        "flip               ascend910b   1.8 kB  12.6%        2             1              -",
        "add                ascend910b    915 B   6.3%        1             1              -",
        "",
        "host libraries                   size  copies",
        "libmaster.so.2 = libtiling.so  3.0 kB       2",
        "libapi.so (in a)               1.5 kB       1",
        "libapi.so (in b)               1.5 kB       1",
        "",
        "The package is PACKED. Unpacked: 14.6 kB of kernel objects, 9.0 kB of host libraries, 10.9 kB of other files.",
        "5 objects of 3 operators, 14.6 kB. Duplicates: 2 objects, 6.8 kB (46.9%).",
        "Checked 5 declared columns: each reaches its object and sidecar.",
        "",
        "- To take about PACKED off the package: `binopt shrink 'my ops.whl' -o PATH`",
        "- To stop compiling the duplicates, with PATH the source tree: `binopt suggest PATH --objects 'my ops.whl'`",
        "- Further copies of host libraries take 3.0 kB: libmaster.so.2 = libtiling.so. "
        "A wheel stores a link as a copy: check whether each copy is loaded.",
    ]


def test_a_package_without_duplicates_gets_no_advice(tmp_path):
    assert printed(tmp_path, installed("flip", HALF))[-2].endswith("No duplicates.")


def templated(keys, code):
    """An object with an entry function of two bytes for each tiling key."""
    symbols = [(f"{{}}_{key}", 2 * key) for key in range(keys)]
    return kernel("Rope", {"x": "int8"}, code=code, symbols=symbols, relocations=(), launch={"kernelList": [{}] * keys})


def test_an_operator_that_is_most_of_the_package_is_named_with_its_entry_points(tmp_path):
    lines = printed(tmp_path, installed("rope", templated(100, bytes(range(200)))) | installed("flip", HALF))
    assert re.match(r"- rope is 8\d\.\d% of the objects' bytes, with up to 100 entry points", lines[-1])


def test_the_top_level_of_the_json(tmp_path, capsys):
    files = indexed(installed("flip", HALF, SHORT) | installed("flop", HALF) | installed("pick", HALF)) | LIBRARIES
    wheel = write_wheel(tmp_path / "p.whl", files)
    _, report = run_json(capsys, "audit", wheel, "--op", "pick", "--op", "flop")
    assert [each["op"] for each in report["operators"]] == ["flop", "pick"]
    assert report["download"] == {"bytes": wheel.stat().st_size, "saved": 0, "saved_across_socs": 0}
    code = sum(len(data) for name, data in files.items() if name.endswith(".o"))
    other = sum(map(len, files.values())) - code - 9000
    assert report["contents"] == {"objects": code, "host_libraries": 9000, "other": other}
    assert report["host_libraries"] == [
        {"paths": ["a/libmaster.so.2", "a/libtiling.so"], "bytes": 3000},
        {"paths": ["a/libapi.so"], "bytes": 1500},
        {"paths": ["b/libapi.so"], "bytes": 1500},
    ]


def test_the_page_draws_where_the_bytes_go(tmp_path, capsys):
    wheel = write_wheel(tmp_path / "<b>`.whl", indexed(installed("flip", HALF, SHORT)) | LIBRARIES)
    page = parse(run(capsys, "audit", wheel, "--format", "html")[1])
    rows = page.all(".chart li")
    assert [row.text for row in rows[1:3]] == [
        "libmaster.so.2 = libtiling.so6.0 kB, 2 copies",
        "libapi.so (in a)1.5 kB",
    ]
    drawn = [[(part.attributes["class"], part.attributes["width"]) for part in row.all("rect")] for row in rows]
    assert drawn[1:3] == [[("held", "50.00%"), ("plain", "50.00%")], [("plain", "25.00%")]]
    assert [tone for tone, _ in drawn[0]] == [tone for tone, _ in drawn[-1]] == ["good", "plain"]
    assert f"binopt shrink '{wheel}' -o PATH" in page.texts("code")


def test_an_operator_in_two_vendor_directories_is_told_apart(tmp_path):
    lines = printed(tmp_path, installed("flip", HALF, SHORT) | installed("flip", HALF, SHORT, vendor="other"))
    assert f"    in {tbe('other')}/kernel/{SOC}/flip" in lines


def test_a_long_ranking_is_cut(tmp_path):
    files = {name: data for n in range(23) for name, data in installed(f"op{n}", HALF, SHORT).items()}
    assert "... and 3 more; --format json lists them all" in printed(tmp_path, files)


def test_names_stay_text(tmp_path):
    pair = [kernel("Flip", {"[/bold]:smile:": dtype}) for dtype in ("int8", "bool")]
    text = "\n".join(printed(tmp_path, installed("[red]\x1b[2J", *pair), "[b].whl"))
    assert all(part in text for part in ("[red]\\x1b[2J", "[/bold]:smile:", "[b].whl"))
