"""The full text of one finding for each code, so that a change of wording shows up in review.

The first line of `tests/snapshots/CODE.txt` names a test that draws the finding, and the rest is its text.
With BINOPT_SNAPSHOTS=update, the tests that run rewrite their snapshots, and add those that are missing.
"""

import io
import os
import re

import pytest

from binopt.base.findings import Finding
from binopt.report.findings import print_findings
from binopt.report.terminal import Terminal
from support import ROOT

FOLDER = ROOT / "tests/snapshots"
DRAWN_BY = {file.stem: file.read_text("utf-8").partition("\n")[0] for file in FOLDER.glob("*.txt")}
_UPDATING = os.environ.get("BINOPT_SNAPSHOTS") == "update"


@pytest.fixture(autouse=True)
def _snapshots(request, tmp_path_factory):
    test = request.node.nodeid
    if test not in DRAWN_BY.values() and not _UPDATING:
        yield
        return
    texts, messages, create = {}, {}, Finding.__init__
    scratch = re.escape(str(tmp_path_factory.getbasetemp())) + r"/[^/\s]+"

    def create_and_draw(finding, *arguments, **keywords):
        """A finding gets its operator and SoC on its way out, so the last copy of the first one counts."""
        create(finding, *arguments, **keywords)
        if DRAWN_BY.get(finding.code, _UPDATING and test) == test:  # noqa: SIM102
            if messages.setdefault(finding.code, finding.message) == finding.message:
                with pytest.MonkeyPatch.context() as patch:
                    patch.setattr(Finding, "__init__", create)
                    patch.setenv("NO_COLOR", "1")
                    print_findings(Terminal(stream := io.StringIO()), [finding])
                texts[finding.code] = re.sub(scratch, "TMP", stream.getvalue()).replace(f"{ROOT}/", "").rstrip()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Finding, "__init__", create_and_draw)
        yield
    for code, text in texts.items() if _UPDATING else ():
        made_up = test.startswith("tests/report/")  # those tests write findings of their own
        if test.endswith(f"[bad-{code}]") or not (made_up or "test_a_bad_example" in test):
            DRAWN_BY[code] = test
            (FOLDER / f"{code}.txt").write_text(f"{test}\n{text}\n", "utf-8")
    for code in (code for code, drawer in DRAWN_BY.items() if drawer == test):
        if texts or not getattr(request.node, "was_skipped", False):
            assert f"{test}\n{texts.get(code)}\n" == (FOLDER / f"{code}.txt").read_text("utf-8")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    item.was_skipped = getattr(item, "was_skipped", False) or report.skipped
    return report
