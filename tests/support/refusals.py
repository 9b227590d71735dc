"""Why each hazard draws no edit. A reader that refused every file would draw none either, so the reason is compared.

`tests/data/refusals.json` has the reasons. BINOPT_SNAPSHOTS=update rewrites them; review the difference.
"""

import json
import os
import re

from support import ROOT

FILE = ROOT / "tests/data/refusals.json"
_ADVICE = ("compile-possible", "type-chosen-by-key")


def assert_refused_because(name, run):
    found = [(each.code, each.span, each.message) for each in run.findings if each.code not in _ADVICE]
    found += [("kept apart", each.span, each.how) for best in run.operators for each in best.obstacles]
    reasons = sorted({f"{code} at {os.path.basename(span.path)}: {_brief(text)}" for code, span, text in found if span})
    reasons += [text[:90] for best in run.operators for text in best.reasons if "none keeps it" in text]
    known = json.loads(FILE.read_text("utf-8"))
    if os.environ.get("BINOPT_SNAPSHOTS") == "update":
        known[name] = reasons
        FILE.write_text(json.dumps(known, indent=1, sort_keys=True) + "\n", "utf-8")
    assert reasons and reasons == known[name]


def _brief(message):
    cause = re.sub(r"^\d+ more binar\w+ could safely go, but |^no fold is proven: ", "", message)
    return re.sub(r"^a launcher does not read.*(?=a hand-written)", "", cause)[:90]
