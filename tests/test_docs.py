"""The manual's examples are run, and its links followed."""

import doctest
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support.operators import codes, definition, prototype, run, run_json, write

import binopt
from binopt.base.codes import RULES
from binopt.read.files.cache import SourceTree
from binopt.read.project.settings import config_for

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "kernels/README.md", *sorted((ROOT / "docs").rglob("*.md"))]
ENTRIES = {
    code: text
    for page in sorted((ROOT / "docs/findings").glob("*.md"))
    for code, text in re.findall(r"^## `(.+?)`\n(.*?)(?=^#+ |\Z)", page.read_text("utf-8"), re.M | re.S)
}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def pages_with(language):
    found = [(page, blocks(page.read_text("utf-8"), language)) for page in PAGES]
    # These pages show a published wheel, which is not part of the project.
    return [
        pytest.param(each, id=page.name) for page, each in found if each and page.name not in ("audit.md", "shrink.md")
    ]


@pytest.fixture
def _in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "kernels", tmp_path / "kernels")
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("_in_a_clone")
@pytest.mark.parametrize("sessions", pages_with("console"))
def test_commands_print_what_the_page_shows(sessions, capfd):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(sessions), re.M):
        if "binopt " not in command:
            subprocess.run(command, shell=True, check=True)
            continue
        _, out, _ = run(capfd, *shlex.split(command.rpartition("binopt ")[2]))
        assert re.fullmatch(".*".join(map(re.escape, expected.strip().split("..."))) + ".*", out, re.S), out


@pytest.mark.usefixtures("_in_a_clone")
@pytest.mark.parametrize("sessions", pages_with("pycon"))
def test_python_examples(sessions):
    examples = doctest.DocTestParser().get_doctest("".join(sessions), {}, "page", None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert result.attempted and not result.failed


def test_the_examples_of_files_are_read_without_complaint(tmp_path):
    (example,) = blocks((ROOT / "docs/op-json.md").read_text("utf-8"), "json")
    (op,) = binopt.load(write(tmp_path / "op.json", example))
    assert (binopt.check(op).findings, binopt.suggest(op).binaries_after) == ((), 2)
    (settings,) = blocks((ROOT / "docs/settings.md").read_text("utf-8"), "toml")
    config = config_for(SourceTree(), str(write(tmp_path / "settings/binopt.toml", settings).parent))
    assert (config.findings, config.operator("BitFlip").routes) == ((), ("launcher",))


def test_every_code_has_an_entry_with_its_severity_and_examples():
    assert sorted(ENTRIES) == sorted(RULES)
    for code, text in ENTRIES.items():
        assert text.lstrip().lower().startswith(RULES[code].severity), code
        assert text.lstrip().startswith("Error, stops") == RULES[code].stops, code
        assert blocks(text, "diff") or ("- Bad: " in text and "- Good: " in text), code


def whole_file(name, text):
    """An example's fragment as a file, in the way that the page's introduction says."""
    items = json.loads(re.sub(r",\s*}", "}", f"[{text}]")) if name in ("op.json", "copy_binary.json") else []
    if name == "op.json":
        return name, prototype(({"format": ["ND"]} if "type" in tensor else {}) | tensor for tensor in items)
    if name == "copy_binary.json":
        entries = [
            {"bin_filename": f"Copy_{at}", "attrs": x.pop("attrs", []), "inputs": [{"name": "x", "format": "ND", **x}]}
            for at, x in enumerate(items)
        ]
        return f"op_host/config/ascend910b/{name}", {"op_type": "Copy", "op_list": entries}
    return name, "using namespace ge;\n" + definition(text) if name == "op_host/copy.cpp" else text


@pytest.mark.parametrize("code", [code for code, text in ENTRIES.items() if blocks(text, "diff")])
@pytest.mark.parametrize("side", ["-", "+"], ids=["bad", "good"])
def test_a_bad_example_draws_its_finding_and_a_good_one_does_not(code, side, tmp_path, monkeypatch, capsys):
    command = "binopt check"
    for name, lines in re.findall(r"^@@ (.*) @@\n((?:[-+ ].*\n)*)", *blocks(ENTRIES[code], "diff"), re.M):
        text = "".join(line[1:] for line in lines.splitlines(keepends=True) if line[0] in (side, " "))
        if name == "command":
            command = text
        else:
            path, content = whole_file(name, text)
            write(tmp_path / "copy" / path, content)
    monkeypatch.chdir(tmp_path / "copy")
    status, report = run_json(capsys, *shlex.split(command)[1:])
    assert (code in codes(report)) == (side == "-")
    assert side == "-" or status == 0 or code == "lookup-incomplete"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]


def test_ci_runs_the_test_command_of_the_readme():
    (command,) = blocks((ROOT / "README.md").read_text("utf-8"), "sh")
    assert (ROOT / ".ci/run").read_text("utf-8").endswith(command)
