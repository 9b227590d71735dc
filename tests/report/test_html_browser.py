"""The page's script, in Chromium where there is one."""

import json
import os
import re
import shutil
import subprocess

import pytest
from support.html import parse, suggestion

from binopt.report.html import render_html

CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--dump-dom",
] + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

OPERATORS = [
    suggestion(op="Gather", soc="ascend950"),
    suggestion(op="Scatter"),
    suggestion((0, 1, 2, 3), op="GatherGrad", blocked=1),
    suggestion((0, 1, 2, 3), op="</script>"),
]
USER = """<script>
const seen = [];
const look = () => seen.push([...document.querySelectorAll(".op:not([hidden]) > summary b")].map((b) => b.textContent));
function enter(field, value) {
  document.querySelector(field).value = value;
  document.querySelector(field).dispatchEvent(new Event("input", { bubbles: true }));
  look();
}
enter("input", "GATHER");
enter("input", "gather 950");
enter("input", "");
enter("select", "Blocked");
document.querySelector('.chart a[href="#op-2"]').click();
look();
document.title = JSON.stringify(seen);
</script>"""


def browse(tmp_path, html, fragment=""):
    (tmp_path / "page.html").write_text(html, "utf-8")
    command = [
        CHROMIUM,
        *FLAGS,
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "page.html").as_uri() + fragment,
    ]
    return parse(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode())


def test_the_script_runs_under_the_pages_policy_and_opens_a_linked_operator(tmp_path):
    root = browse(tmp_path, render_html("suggest", OPERATORS, ()), "#op-3")
    assert "hidden" not in root.all(".filters")[0].attributes
    assert ["open" in op.attributes for op in root.all(".op")] == [True, False, True, False]


def test_filters_narrow_the_list_and_a_link_clears_them(tmp_path):
    without_policy = re.sub("<meta http-equiv[^>]*>", "", render_html("suggest", OPERATORS, ()))
    root = browse(tmp_path, without_policy.replace("</body>", USER + "</body>"))
    everything = [each.op for each in OPERATORS]
    expected = [["Gather", "GatherGrad"], ["Gather"], everything, ["GatherGrad"], everything]
    assert json.loads(root.texts("head title")[0]) == expected
