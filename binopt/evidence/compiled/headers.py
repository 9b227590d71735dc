"""Find the vendor's headers in the directories that the user names."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...base.findings import Span, error
from .cache import checksum, digest

_HOW_TO_GET = (
    "pass --headers with a CANN installation, or with checkouts of https://gitcode.com/cann/asc-devkit and "
    "https://gitcode.com/cann/opbase"
)
_BELOW_INSTALLATION = ("", "cann", "latest", "ascend-toolkit/latest")
_PLATFORMS = ("", "x86_64-linux", "aarch64-linux", "compiler")
# A file that marks a layout, and the include path of that layout, both from the same directory.
_DEVKIT = (
    *("impl/adv_api", "impl/basic_api", "impl/c_api", "impl/basic_api/reg_compute", "impl/simt_api", "impl/utils"),
    *("", "include", "include/adv_api", "include/basic_api", "include/c_api", "include/basic_api/reg_compute"),
    *("include/simt_api", "include/utils"),
)
_CANN_8 = ("basic_api", "basic_api/impl", "basic_api/interface", "highlevel_api")
_API_LAYOUTS = {
    "include/kernel_operator.h": _DEVKIT,
    "asc/include/kernel_operator.h": tuple(f"asc/{name}" for name in _DEVKIT),
    "ascendc/include/basic_api/kernel_operator.h": tuple(f"ascendc/include/{name}" for name in _CANN_8),
    "kernel_operator.h": ("",),
}
_OPBASE = ("include/op_common", "pkg_inc/op_common")
# An installation has links of these names; a checkout does not.
_LINKS = {"lib": "include/adv_api", "ascendc/host_api": "include/utils", "micro_api": "include/basic_api/reg_compute"}
_VERSION = re.compile(r'VERSION "(\d+)\.(\d+)\.(\d+)|ASC_DEVKIT_VERSION_STR "(\d+)\.(\d+)\.(\d+)')


class Headers(NamedTuple):
    directories: tuple[str, ...]  # the include path
    links: tuple[tuple[str, str], ...]  # names that includes use, and the directories that they stand for
    version: tuple[int, ...]  # of asc-devkit; empty if it does not say
    digest: str  # of the contents

    def files(self) -> list[Path]:
        return _files(self.directories)


def find_headers(places: Sequence[str]) -> Headers:
    """Raises BinoptError."""
    api: list[str] = []
    common: list[str] = []
    links: dict[str, str] = {}
    version: tuple[int, ...] = ()
    for place in places:
        roots = [Path(place, a, b).absolute() for a in _BELOW_INSTALLATION for b in _PLATFORMS]
        layouts = [(root, names) for mark, names in _API_LAYOUTS.items() for root in roots if (root / mark).is_file()]
        opbase = [str(root / name) for root in roots for name in _OPBASE if (root / name).is_dir()]
        if not layouts and not opbase:
            message = "this directory has neither kernel_operator.h nor opbase's op_common"
            raise error("headers-missing", message, Span(place), _HOW_TO_GET)
        common += opbase
        if layouts and not api:
            root, names = layouts[0]
            api = [str(root / name) for name in names if (root / name).is_dir()]
            homes = ((name, root / up / target) for name, target in _LINKS.items() for up in ("", "asc"))
            links = {name: str(target) for name, target in homes if target.is_dir()}
            version = _version(root)
    if not api:
        raise error("headers-missing", "--compile needs Ascend C's kernel_operator.h, and found none", help=_HOW_TO_GET)
    directories = tuple(dict.fromkeys((*api, *common)))
    contents = digest(version, *((path.name, checksum(path)) for path in _files(directories)))
    return Headers(directories, tuple(links.items()), version, contents)


def _version(root: Path) -> tuple[int, ...]:
    for path in filter(Path.is_file, (root / "version.cmake", root / "include/version/asc_devkit_version.h")):
        if found := _VERSION.search(path.read_text(errors="replace")):
            return tuple(int(number) for number in found.groups() if number)
    return ()


def _files(directories: Sequence[str]) -> list[Path]:
    """A checkout's root is on the include path for the sake of `include/` and `impl/` only."""
    tops = [top for top in directories if os.path.join(top, "include") not in directories]
    outermost = [top for top in tops if not any(top.startswith(other + os.sep) for other in tops)]
    return [path for top in outermost for path in sorted(Path(top).rglob("*.h"))]
