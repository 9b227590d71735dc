"""The kernel sources that a package ships beside its objects, and what its ops-info says about compiling them."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
from collections.abc import Collection, Iterable
from contextlib import suppress

from ...base import limits
from ...base.findings import BinoptError
from ..files.text import decode
from .folders import TBE, Folder, Vendor, is_object_or_sidecar
from .members import Container
from .opsinfo import OPS_INFO, Declaration, read_ops_info

_SHIPPED = re.compile(rf"{TBE}/(?:[^/]+_impl|impl/(?P<library>[^/]+))/(?P<name>.+)", re.S)
_SETTING = re.compile(r'^ +ascendc_src_(file|dir|dir_ex) = "([^"\n]+)"', re.M)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([\w./+-]{1,400})[">]', re.M)
_CHIP_DIRECTORY = re.compile(r"(?:ascendc|dynamic)/(?:[^/]+/)*?(arch\d+)/")
_OWN_DIRECTORIES = {
    "ascend310p": ("arch20", "arch22"),
    "ascend910b": ("arch22", "arch32"),
    "ascend910_93": ("arch22", "arch32"),
    "ascend950": ("arch35",),
}


def is_object_or_source(name: str) -> bool:
    return is_object_or_sidecar(name) or bool(_SHIPPED.fullmatch(name))


def is_for_another_chip(name: str, soc: str | None, shipped: Iterable[str]) -> bool:
    """Whether a source lies in an `arch<N>/` directory that is not this SoC's, and that the package leaves out whole.

    Builds drop such directories before they compile, so no object was made from one.
    """
    match = _CHIP_DIRECTORY.match(name)
    if match is None or soc not in _OWN_DIRECTORIES or match[1] in _OWN_DIRECTORIES[soc]:
        return False
    return not any(each.startswith(match[0]) for each in shipped)


def _text(data: bytes) -> str:
    try:
        text = decode("", data).text
    except BinoptError:
        text = data.decode("latin-1")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")


def source_digest(data: bytes) -> bytes:
    """Equal for files that differ only in encoding and line ends."""
    return hashlib.sha256(_text(data).encode()).digest()


def includes(data: bytes) -> list[str]:
    """What a source's `#include` lines name, under any condition."""
    return _INCLUDE.findall(_text(data))


def named_by(include: str, shipped: Iterable[str]) -> list[str]:
    """The shipped files that an include could reach, with some include path."""
    tail = "/" + include.rpartition("../")[2].removeprefix("./")
    return [name for name in shipped if name.endswith(tail)]


class ShippedSources:
    """The sources of one vendor directory, named from its `<vendor>_impl/`: `ascendc/add/add.cpp`."""

    def __init__(self, container: Container, vendor: Vendor | None) -> None:
        self._container = container
        matches = filter(None, map(_SHIPPED.fullmatch, container.members))
        self._members = {match["name"]: match[0] for match in matches if (match["tbe"], match["library"]) == vendor}
        self._ops_info: dict[str | None, dict[str, Declaration]] = {}
        self.names = [name for name in self._members if not name.endswith((".py", ".pyc"))]

    def read(self, name: str) -> bytes:
        """Raises BinoptError."""
        return self._container.read(self._members[name], limits.FILE_BYTES)

    def unpack(self, directory: str, socs: Collection[str | None]) -> None:
        """Headers left out for belonging to none of `socs` are written empty. Raises BinoptError or OSError."""
        for name in self.names:
            data = self.read(name)
            _write(directory, name, data)
            for include in includes(data):
                header = posixpath.normpath(posixpath.join(posixpath.dirname(name), include))
                left_out = all(is_for_another_chip(header, soc, self.names) for soc in socs)
                if left_out and not named_by(include, self.names):
                    _write(directory, header, b"")

    def entry(self, folder: Folder) -> str | None:
        """The file that the operator was compiled from, looked for as its compile script does."""
        stem = self._declaration(folder).setting("opFile") or folder.op
        settings = {}
        if (script := f"dynamic/{stem}.py") in self._members:
            with suppress(BinoptError):
                settings = dict(_SETTING.findall(_text(self.read(script))))
        file = settings.get("file", f"{stem}.cpp")
        own = [f"ascendc/{name}" for name in (settings.get("dir_ex"), settings.get("dir"), folder.op, stem) if name]
        places = ["dynamic/op_kernel", *(f"{place}/op_kernel" for place in own), *own, "dynamic"]
        return next((name for place in places if (name := posixpath.normpath(f"{place}/{file}")) in self.names), None)

    def cleared_outputs(self, folder: Folder) -> set[str]:
        """The names of the outputs that have an InitValue."""
        tensors = self._declaration(folder).tensors
        return {str(tensor.get("name")) for io, tensor in tensors if io == "output" and "initValue" in tensor}

    def _declaration(self, folder: Folder) -> Declaration:
        """An empty one if there is none that can be read."""
        if folder.soc not in self._ops_info:
            merged = self._ops_info[folder.soc] = {}
            for match in filter(None, map(OPS_INFO.fullmatch, self._container.members)):
                if folder.vendor and (match["tbe"], match["soc"]) == (folder.vendor.tbe, folder.soc):
                    with suppress(BinoptError):
                        merged.update(read_ops_info(self._container, match[0]))
        return self._ops_info[folder.soc].get(folder.op_type, Declaration("", {}))


def _write(directory: str, name: str, data: bytes) -> None:
    target = os.path.join(directory, *name.replace(":", "_").split("/"))  # a colon could name a drive
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open(target, "wb") as file:
        file.write(data)
