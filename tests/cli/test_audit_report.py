"""An audit as JSON and as text."""

import io
import json

from rich.console import Console
from support.package import SOC, installed, kernel, stem, tbe, write_wheel

from binopt.cli.report.audit import audit_json, print_audit
from binopt.commands.audit import audit

HALF, SHORT = (kernel("Flip", {"x": dtype, "axis": "int32"}, {"y": dtype}) for dtype in ("float16", "int16"))


def printed(tmp_path, files, name="p.whl"):
    console = Console(file=io.StringIO(), width=80, color_system=None)
    print_audit(audit(write_wheel(tmp_path / name, files)), console)
    return [line.rstrip() for line in console.file.getvalue().replace(f"{tmp_path}/", "").splitlines()]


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
        }
    ]


def test_text(tmp_path):
    pairs = (("int8", "int32"), ("bool", "int64"))
    picks = [kernel("Pick", {"x": x, "index": index}, code=bytes(5000)) for x, index in pairs]
    files = installed("flip", HALF, SHORT) | installed("pick", *picks) | installed("add", kernel("Add", {"x": "int8"}))
    assert printed(tmp_path, files, "my ops.whl") == [
        "operator  SoC            objects    wasted",
        "pick      ascend910b      2 -> 1    5.9 kB",
        "    x / index: bool/int64 = int8/int32",
        "flip      ascend910b      2 -> 1     917 B",
        "    x, y: float16 = int16",
        "",
        "5 objects of 3 operators, 14.6 kB. Duplicates: 2 objects, 6.8 kB (46.9%).",
        "To remove them, with PATH the source tree: binopt suggest PATH --objects 'my ops.whl'",
    ]


def test_a_package_without_duplicates_gets_one_line(tmp_path):
    (line,) = printed(tmp_path, installed("flip", HALF))
    assert line.endswith("No duplicates.")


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
