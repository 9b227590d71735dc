"""Builder calls with no class around them, as manuals show them and as binopt prints them."""

from __future__ import annotations

import re

from .....base.findings import error
from ..preprocess.unit import Unit

NAME = "Unnamed"
_OTHER_SOCS = "other"  # those that use the operator's own chains, which printed code does not name
_CHAIN = re.compile(r'(?:this\s*->\s*|^[ \t]*)(?:In|Out)put\s*\(\s*"', re.MULTILINE)
_CONSTRUCTOR = re.compile(r"\s*(?:explicit\s+)?(\w+)\s*\([^(){};]*\)\s*:\s*(?:ops::)?OpDef\b")
_ELISION = re.compile(r"^[ \t]*(\.{3,}|…+);?[ \t]*$", re.MULTILINE)
_HEADING = re.compile(r"// in the OpAICoreConfig for ([\w, .-]+):")


def in_a_class(unit: Unit) -> Unit:
    """The unit as a whole definition, if it is only the body of a constructor, or only a constructor."""
    text = unit.text
    if "OP_ADD" in text or not _CHAIN.search(text):
        return unit
    text = unit.text = text.replace("\xa0", " ")  # web pages indent with no-break spaces
    if constructor := _CONSTRUCTOR.match(text):
        name = constructor[1]
        return unit.with_insertions({0: f"struct {name} : OpDef {{", len(text): f"}}; OP_ADD({name});"})
    if re.search(r"\b(?:Op(?:Def|AICoreConfig)\s*[&*({]|OpDef\b|namespace\s*\w*\s*\{)", text):
        return unit  # helpers for a definition in another file
    if elision := _ELISION.search(text):
        message = "`...` stands for calls that are left out, and they may change the table"
        raise error("cannot-evaluate", message, unit.span(elision.start(1)), "write those calls, or remove the line")
    added = {0: f"struct {NAME} : OpDef {{ {NAME}(const char* name) : OpDef(name) {{"}
    closing = ""
    for heading in _HEADING.finditer(unit.main.source):
        if (offset := unit.offset_of(heading.start())) is not None and "AddConfig" not in text:
            added[offset] = added.get(offset, "") + f"{closing or _add([_OTHER_SOCS])} {{ OpAICoreConfig config;"
            closing = _add(heading[1].split(", "), ", config") + "}"
    added[len(text)] = f"; {closing} }} }}; OP_ADD({NAME});"
    return unit.with_insertions(added)


def _add(socs: list[str], config: str = "") -> str:
    return "".join(f'AICore().AddConfig("{soc}"{config});' for soc in socs)
