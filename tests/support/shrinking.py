"""A package with duplicates, and a plain account of what its lookups load, written apart from binopt's."""

import json
import re

from .package import indexed, installed, kernel, tbe

KERNELS = f"{tbe()}/kernel/"


def flip(dtype, **options):
    """One kernel for the types of two bytes, and another for float32."""
    return kernel("Flip", {"x": dtype}, {"y": dtype}, **{"code": b"wide" if dtype == "float32" else b"code", **options})


TYPES = ("float16", "int16", "bfloat16", "float32")
ORDINARY = [flip(dtype) for dtype in TYPES]
TWINS = [flip(dtype, suffix="_relocatable", meta=b"twin") for dtype in TYPES]
FLIP = indexed(installed("flip", *ORDINARY, *TWINS)) | {"packages/readme.txt": b"hello\n"}


def objects(files):
    return sorted(name for name in files if name.endswith(".o"))


def loaded(files):
    """Each index, with every path replaced by the object that it leads to, the kernel's name overwritten."""

    def follow(root, match):
        path = root + match[1].decode()
        name = json.loads(files[path + ".json"])["kernelName"].encode()
        return files[path + ".o"].replace(name, b"#" * len(name))

    return {
        name: re.sub(rb'"(ascend[^"]+)\.(?:o|json)"', lambda m, name=name: follow(name.split("config/")[0], m), data)
        for name, data in files.items()
        if "/kernel/config/" in name
    }


def edited(files, name, change):
    """The files, after `change` has edited one JSON document in place."""
    document = json.loads(files[name])
    change(document)
    return files | {name: json.dumps(document).encode()}


def without(files, *words):
    """The files whose names have none of the words."""
    return {name: data for name, data in files.items() if not any(word in name for word in words)}
