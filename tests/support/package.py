"""Make small kernel objects, sidecars and packages.

    files = installed("flip", kernel("Flip", {"x": "float16"}), kernel("Flip", {"x": "int16"}))
    wheel = write_wheel(tmp_path / "flip.whl", files)

A set of files is a dict from a relative name to its bytes; `|` joins two.
"""

from __future__ import annotations

import base64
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
RECORD = "acme-1.0.dist-info/RECORD"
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
    alignment: int = 1,  # of the section headers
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
    body += bytes(-len(body) % alignment)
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
    listed = [each[0] if isinstance(each, list) else each for side in sides.values() for each in side if each]
    types = "/".join(each["dtype"] for each in listed if each["paramType"] != "optional")
    info["simplifiedKey"] = [f"{op_type}/d={flag},p={info['implMode']}/{types}" for flag in (0, 1)]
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


def indexed(files: Files, one_key_each: bool = False) -> Files:
    """With the indexes that CANN makes from the sidecars, and an ops-info that declares their columns.

    `one_key_each` gives the older form.
    """
    indexes: dict[str, Any] = {}
    for name in sorted(name for name in files if "/tbe/kernel/" in name and name.endswith(".o")):
        root, _, path = name.removesuffix(".o").rpartition("/kernel/")
        (soc, op, file), support = path.split("/"), json.loads(files[name[:-2] + ".json"])["supportInfo"]
        config, is_twin = f"{root}/kernel/config/{soc}", file.endswith("_relocatable")
        table = "relocatable_kernel_info_config" if is_twin else "binary_info_config"
        listed = indexes.setdefault(f"{config}/{table}.json", {}).setdefault(file.split("_")[0], {"binaryList": []})
        entry = {"coreType": 2, "simplifiedKey": support["simplifiedKey"], "binPath": f"{path}.o"}
        singly = [entry | {"simplifiedKey": key} for key in support["simplifiedKey"]]
        listed["binaryList"] += singly if one_key_each else [entry | {"jsonPath": f"{path}.json"}]
        if not is_twin:
            columns = indexes.setdefault(f"{config}/{op}.json", {"binList": []})
            columns["binList"].append(support | {"binInfo": {"jsonFilePath": f"{path}.json"}})
            _declare(indexes.setdefault(f"{root}/config/{soc}/aic-{soc}-ops-info.json", {}), file, op, support)
    return files | {name: json.dumps(index, indent=2).encode() for name, index in indexes.items()}


def _declare(operators: dict[str, Any], file: str, op: str, support: Mapping[str, Any]) -> None:
    info = operators.setdefault(file.split("_")[0], {"opFile": {"value": op}, "prebuildPattern": {"value": "Opaque"}})
    for side in ("input", "output"):
        for place, entry in enumerate(support[f"{side}s"]):
            each = entry[0] if isinstance(entry, list) else entry
            declared = info.setdefault(f"{side}{place}", {"name": each["name"], "paramType": each["paramType"]})
            types = each.get("dtypeForBinQuery", [each["dtype"]])
            for key, words in (("dtype", types), ("format", [each["format"]] * len(types))):
                declared[key] = ",".join(filter(None, (declared.get(key), *words)))


def with_record(files: Files, line_end: str = "\r\n") -> Files:
    """The files of a wheel named `acme-1.0-py3-none-any.whl`."""
    files = files | {
        "acme-1.0.dist-info/METADATA": b"Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n",
        "acme-1.0.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    hashes = {name: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode() for name, data in files.items()}
    lines = [f"{name},sha256={hashes[name].rstrip('=')},{len(data)}" for name, data in files.items()]
    return files | {RECORD: line_end.join([*lines, f"{RECORD},,", ""]).encode()}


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


def read_package(path: Path) -> Files:
    """The regular files of a directory, a zip or tar archive, or an installer."""
    if path.is_dir():
        return {each.relative_to(path).as_posix(): each.read_bytes() for each in path.rglob("*") if each.is_file()}
    data = path.read_bytes()
    if data.startswith(b"PK"):
        with zipfile.ZipFile(path) as wheel:
            return {name: wheel.read(name) for name in wheel.namelist()}
    tars = gzip.decompress(data[data.index(b"\x1f\x8b") :]) if data.startswith(b"#!") else data
    with tarfile.open(fileobj=io.BytesIO(tars), ignore_zeros=True) as tar:
        return {each.name.removeprefix("./"): tar.extractfile(each).read() for each in tar if each.isfile()}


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
