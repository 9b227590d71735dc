"""Where built operators lie: in a path that was named, or installed on this machine."""

from __future__ import annotations

import glob
import os
import re

from ...base.findings import BinoptError
from ..files.text import read_text
from .streams import compressor_of, is_tar

_TBE = os.path.join("op_impl", "ai_core", "tbe")
_ABOVE_VENDORS = ("", "built-in", "vendors/*", "packages/vendors/*", "opp/built-in", "opp/vendors/*")
_PRIORITY = re.compile(r"^[^#\n]*priority[^=\n]*=(.*)", re.M)


def is_archive(path: str) -> bool:
    """Whether it is a file that starts like a wheel, an installer or a tar archive."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        head = file.read(512)
    return head.startswith((b"PK\3\4", b"#!")) or is_tar(head) or compressor_of(head) is not None


def is_installation(folder: str) -> bool:
    """Whether the directory is a toolkit or holds just built operators. Any definition in it is then only a sample."""
    return bool(_in_usual_places(folder))


def vendor_directories(folder: str) -> list[str]:
    """Each `op_impl/ai_core/tbe` in or around the directory."""
    if found := _in_usual_places(folder):
        return found
    for path, names, _ in os.walk(folder):
        if "op_impl" in names and os.path.isdir(os.path.join(path, _TBE)):
            found.append(os.path.join(path, _TBE))
        names[:] = sorted(name for name in names if name != "op_impl" and not name.startswith("."))
    return found


def _in_usual_places(folder: str) -> list[str]:
    above, tbe, _ = os.path.abspath(folder).partition(_TBE)
    if tbe:
        return [above + tbe]
    patterns = (os.path.join(glob.escape(folder), place, _TBE) for place in _ABOVE_VENDORS)
    return [path for pattern in patterns for path in sorted(glob.glob(pattern))]


def loaded_directories(opp: str | None) -> list[str]:
    """Each `op_impl/ai_core/tbe` that CANN loads, in its order. `opp` is the toolkit's directory of operators."""
    vendors = list(filter(None, os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(os.pathsep)))
    if opp:
        vendors += [os.path.join(opp, "vendors", name) for name in _enabled_vendors(opp)]
        vendors.append(os.path.join(opp, "built-in"))
    return list(dict.fromkeys(filter(os.path.isdir, (os.path.join(vendor, _TBE) for vendor in vendors))))


def _enabled_vendors(opp: str) -> list[str]:
    try:
        match = _PRIORITY.search(read_text(os.path.join(opp, "vendors", "config.ini")).text)
    except BinoptError:  # CANN then loads none of them either
        return []
    return [name.strip() for name in match[1].split(",") if name.strip()] if match else []
