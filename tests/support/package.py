"""Make small kernel objects, sidecars and packages.

    files = installed("flip", kernel("Flip", {"x": "float16"}), kernel("Flip", {"x": "int16"}))
    wheel = write_wheel(tmp_path / "flip.whl", files)

A set of files is a dict from a relative name to its bytes; `|` joins two.
"""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import struct
import tarfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Files = dict[str, bytes]

SOC = "ascend910b"
_PROGBITS, _SYMTAB, _STRTAB, _RELA, _NOTE, _NOBITS = 1, 2, 3, 4, 7, 8


def elf_object(
    name: str,
    code: bytes = b"code",
    *,
    meta: bytes = b"meta",
    comment: bytes = b"compiler",
    symbols: Sequence[tuple[str, int]] = (("{}_0", 0), ("helper", 2)),
    relocations: Sequence[tuple[int, str, int]] = ((0, "helper", 0),),
    flags: int = 0x930000,
    scratch: int = 16,
) -> bytes:
    """An ELF64 object shaped like the NPU compiler's.

    Symbols are (name, value), with `{}` for the kernel's name; relocations are (offset, symbol, addend).
    """
    strings, symbol_table = b"\0", bytes(24)
    for symbol, value in symbols:
        symbol_table += struct.pack("<IBBHQQ", len(strings), 0x12, 0, 1, value, 2)
        strings += symbol.format(name).encode() + b"\0"
    numbers = {symbol: number for number, (symbol, _) in enumerate(symbols, 1)}
    patches = b"".join(struct.pack("<QIIq", at, 1, numbers[symbol], addend) for at, symbol, addend in relocations)
    sections = [  # name, type, flags, link, info, entry size, bytes
        (".text", _PROGBITS, 6, 0, 0, 0, code),
        (".rela.text", _RELA, 64, 6, 1, 24, patches),
        (f".ascend.meta.{name}_0", _NOTE, 0, 0, 0, 0, meta),
        (".bl_uninit", _NOBITS, 0, 0, 0, 0, b""),
        (".comment", _PROGBITS, 48, 0, 0, 1, comment),
        (".symtab", _SYMTAB, 0, 7, 1, 24, symbol_table),
        (".strtab", _STRTAB, 0, 0, 0, 0, strings),
    ]
    names = b"".join(b"\0" + section[0].encode() for section in sections) + b"\0.shstrtab\0"
    sections.append((".shstrtab", _STRTAB, 0, 0, 0, 0, names))
    body, headers, name_at = b"", bytes(64), 1
    for title, kind, section_flags, link, info, entry_size, data in sections:
        size = scratch if kind == _NOBITS else len(data)
        fields = name_at, kind, section_flags, 0, 64 + len(body), size, link, info, 1, entry_size
        headers += struct.pack("<IIQQQQIIQQ", *fields)
        body, name_at = body + data, name_at + len(title.encode()) + 1
    fields = 2, 0x1029, 1, 0, 0, 64 + len(body), flags, 64, 0, 0, 64, len(sections) + 1, len(sections)
    return b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHIQQQIHHHHHH", *fields) + body + headers


def tensor(name: str, dtype: str, format: str = "ND", param_type: str = "required", **more: Any) -> Any:
    """One entry of a sidecar's inputs or outputs."""
    entry = {"name": name, "dtype": dtype, "format": format, "paramType": param_type, "shape": [-2], **more}
    return [entry] if param_type == "dynamic" else entry


def kernel(
    op_type: str,
    inputs: Mapping[str, str] | Sequence[Any],
    outputs: Mapping[str, str] | Sequence[Any] = (),
    code: bytes = b"code",
    *,
    suffix: str = "",
    support: Mapping[str, Any] | None = None,
    launch: Mapping[str, Any] | None = None,
    **elf: Any,
) -> Files:
    """An object and its sidecar. Tensors are {name: type}, or a list of `tensor(...)` and None."""
    sides = {
        key: [tensor(*item) for item in side.items()] if isinstance(side, Mapping) else list(side)
        for key, side in (("inputs", inputs), ("outputs", outputs))
    }
    info = {"implMode": "high_performance", **sides, **(support or {})}
    name = f"{op_type}_{hashlib.md5(json.dumps(info).encode()).hexdigest()}{suffix}"
    data = elf_object(name, code, **elf)
    sidecar = {
        "binFileName": name,
        "kernelName": name,
        "sha256": hashlib.sha256(data).hexdigest(),
        "coreType": "VectorCore",
        "kernelList": [{"tilingKey": 0, "kernelName": f"{name}_0"}],
        "supportInfo": info,
        **(launch or {}),
    }
    return {f"{name}.o": data, f"{name}.json": json.dumps(sidecar, indent=1).encode()}


def stem(files: Files) -> str:
    """The name of the object that `kernel` made."""
    return next(iter(files)).removesuffix(".o")


def under(directory: str, *parts: Files) -> Files:
    return {f"{directory}/{name}": data for files in parts for name, data in files.items()}


def tbe(vendor: str = "acme") -> str:
    return f"packages/vendors/{vendor}/op_impl/ai_core/tbe"


def installed(op: str, *kernels: Files, soc: str = SOC, vendor: str = "acme") -> Files:
    """Kernels where a package has them."""
    return under(f"{tbe(vendor)}/kernel/{soc}/{op}", *kernels)


def shipped(sources: Mapping[str, str], vendor: str = "acme") -> Files:
    """Kernel sources where a package has them; names are like `ascendc/flip/flip.cpp` or `dynamic/flip.cpp`."""
    return under(f"{tbe(vendor)}/{vendor}_impl", {name: text.encode() for name, text in sources.items()})


def ops_info(operators: Mapping[str, Any], soc: str = SOC, vendor: str = "acme") -> Files:
    return {f"{tbe(vendor)}/config/{soc}/aic-{soc}-ops-info.json": json.dumps(operators).encode()}


def zip_bytes(files: Files, compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return buffer.getvalue()


def tar_bytes(files: Files) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(f"./{name}")
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def installer_bytes(*tars: bytes) -> bytes:
    """A makeself installer whose script, if it were run, would leave a file named `ran` beside it."""
    payloads = [gzip.compress(tar, mtime=0) for tar in tars]
    sizes = " ".join(str(len(payload)) for payload in payloads)
    header = f'#!/bin/sh\nfilesizes="{sizes}"\nskip="5"\ntouch "$(dirname "$0")/ran"\nexit 0\n'
    return header.encode() + b"".join(payloads)


def write_directory(path: Path, files: Files) -> Path:
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)
    return path


def write_wheel(path: Path, files: Files) -> Path:
    path.write_bytes(zip_bytes(files))
    return path


def write_installer(path: Path, files: Files) -> Path:
    path.write_bytes(installer_bytes(tar_bytes(files)))
    return path
