"""The kernel sources that a package ships beside its objects, and what its ops-info says about compiling them."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
from contextlib import suppress
from typing import Any

from ... import limits
from ...findings import BinoptError, error
from ..text import decode
from .containers import Container
from .folders import Folder, is_object_or_sidecar
from .sidecar import read_json_object

_SHIPPED = re.compile(r"(?P<tbe>(?:.*/)?op_impl/ai_core/tbe)/(?:[^/]*_)?impl/(?P<name>.+)", re.S)
_SETTING = re.compile(r'^ +ascendc_src_(file|dir|dir_ex) = "([^"\n]+)"', re.M)


def is_object_or_source(name: str) -> bool:
    return is_object_or_sidecar(name) or bool(_SHIPPED.fullmatch(name))


def source_digest(data: bytes) -> bytes:
    """Equal for files that differ only in encoding and line ends."""
    with suppress(BinoptError):
        data = decode("", data).text.encode()
    return hashlib.sha256(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").rstrip(b"\n")).digest()


class ShippedSources:
    """The sources of one vendor directory, named from its `<vendor>_impl/`: `ascendc/add/add.cpp`."""

    def __init__(self, container: Container, tbe: str | None) -> None:
        self._container, self._tbe = container, tbe
        matches = (_SHIPPED.fullmatch(name) for name in container.members if tbe and name.startswith(tbe))
        self._members = {match["name"]: match[0] for match in matches if match and match["tbe"] == tbe}
        self._ops_info: dict[str | None, dict[str, Any]] = {}
        self.names = [name for name in self._members if not name.endswith((".py", ".pyc"))]

    def read(self, name: str) -> bytes:
        """Raises BinoptError."""
        return self._container.read(self._members[name], limits.FILE_BYTES)

    def unpack(self, directory: str) -> None:
        """Raises BinoptError."""
        for name in self.names:
            target = os.path.join(directory, *name.replace(":", "_").split("/"))  # a colon could name a drive
            try:
                os.makedirs(os.path.dirname(target), exist_ok=True)
                with open(target, "wb") as file:
                    file.write(self.read(name))
            except OSError as cause:
                message = f"cannot make a temporary copy of {name}: {cause.strerror}"
                raise error("unreadable-input", message, self._container.span(self._members[name])) from None

    def entry(self, folder: Folder) -> str | None:
        """The file that the operator was compiled from, looked for as its compile script does."""
        op_file = self._info(folder).get("opFile")
        stem = op_file.get("value") if isinstance(op_file, dict) else None
        stem = stem if isinstance(stem, str) else folder.op
        settings = {}
        if (script := f"dynamic/{stem}.py") in self._members:
            with suppress(BinoptError):
                settings = dict(_SETTING.findall(decode(script, self.read(script)).text))
        file = settings.get("file", f"{stem}.cpp")
        own = [f"ascendc/{name}" for name in (settings.get("dir_ex"), settings.get("dir"), folder.op, stem) if name]
        places = ["dynamic/op_kernel", *(f"{place}/op_kernel" for place in own), *own, "dynamic"]
        return next((name for place in places if (name := posixpath.normpath(f"{place}/{file}")) in self.names), None)

    def cleared_outputs(self, folder: Folder) -> set[str]:
        """The names of the outputs that have an InitValue."""
        tensors = (value for key, value in self._info(folder).items() if key.startswith("output"))
        return {str(tensor.get("name")) for tensor in tensors if isinstance(tensor, dict) and "initValue" in tensor}

    def _info(self, folder: Folder) -> dict[str, Any]:
        """The operator's part of ops-info; empty if there is none that can be read."""
        if folder.soc not in self._ops_info:
            merged = self._ops_info[folder.soc] = {}
            start = f"{self._tbe}/config/{folder.soc}/"
            for name in self._container.members:
                if name.startswith(start) and "ops-info" in name[len(start) :]:
                    with suppress(BinoptError):
                        merged.update(read_json_object(self._container, name))
        info = self._ops_info[folder.soc].get(folder.op_type)
        return info if isinstance(info, dict) else {}
