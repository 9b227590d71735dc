"""Mangled objects, sidecars and archives end in a finding or a BinoptError, and never in a wrong group."""

import io
import json
import os
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.package import (
    elf_object,
    indexed,
    installed,
    installer_bytes,
    kernel,
    read_package,
    stem,
    tar_bytes,
    tensor,
    write_wheel,
    zip_bytes,
)

from binopt.base.findings import BinoptError, Span
from binopt.commands.package.audit import audit
from binopt.commands.package.shrink import shrink
from binopt.read.package import elf
from binopt.report.audit import audit_json, print_audit
from binopt.report.terminal import Terminal

GOOD = kernel("Flip", [tensor("x", "int8"), tensor("list", "int8", param_type="dynamic")], {"y": "int8"})
OTHER = kernel("Flip", [tensor("x", "bool"), tensor("list", "int8", param_type="dynamic")], {"y": "bool"})
APART = kernel("Flip", [tensor("x", "int32"), tensor("list", "int8", param_type="dynamic")], {"y": "int32"}, b"cods")
FILES = installed("flip", GOOD, OTHER, APART)
EXTREMES = [b"\0", b"\xff", b"\xff" * 2, b"\xff" * 4, b"\xff" * 8, b"\0" * 8, b"\xff" * 7 + b"\x7f"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "dtype", "?"]), inner),
    max_leaves=5,
)


@st.composite
def mangled(draw, data):
    """Some bytes overwritten, and now and then a stretch cut out."""
    random, result = draw(st.randoms(use_true_random=True)), bytearray(data)
    for _ in range(draw(st.integers(1, 6))):
        at, patch = random.randrange(len(data)), random.choice([*EXTREMES, random.randbytes(1), random.randbytes(2)])
        result[at : at + len(patch)] = patch
    if random.random() < 0.15:
        del result[random.randrange(len(data)) : random.randrange(2 * len(data))]
    return bytes(result)


def places(value):
    """Each (container, key) of a JSON document."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "package"

    def run(data):
        path.write_bytes(data)
        result = audit(path)
        json.dumps(audit_json(result))
        print_audit(Terminal(io.TextIOWrapper(io.BytesIO(), "utf-8")), result)
        return result

    return run


@given(mangled(elf_object("Flip")))
def test_a_mangled_object_is_refused_or_keeps_its_code_apart(data):
    span = Span("flip.o")
    try:
        contents = elf.fingerprint(data, "Flip", span).contents
        elf.linkage(data, "Flip", span)
        elf.repeats(data, span)
    except BinoptError as problem:
        assert problem.finding.span == span
    else:
        assert b"code" in data or contents != elf.fingerprint(elf_object("Flip"), "Flip", span).contents


@given(st.data())
def test_a_sidecar_with_any_value_anywhere(audited, data):
    name = stem(OTHER) + ".json"
    document = json.loads(OTHER[name])
    document["supportInfo"]["inputs"][0] |= {"dtypeForBinQuery": ["bool", "uint8"]}
    holder, key = data.draw(st.sampled_from(list(places(document))))
    holder[key] = data.draw(JSON)
    result = audited(zip_bytes(FILES | installed("flip", {name: json.dumps(document).encode()})))
    assert result.operators[0].objects == 3 or result.findings
    assert (stem(APART),) in result.operators[0].groups


@given(mangled(OTHER[stem(OTHER) + ".json"]))
def test_a_mangled_sidecar(audited, data):
    result = audited(zip_bytes(FILES | installed("flip", {stem(OTHER) + ".json": data})))
    assert result.operators[0].objects == 3 or [finding.code for finding in result.findings] == ["object-damaged"]


@given(st.data())
def test_an_index_with_any_value_anywhere_is_shrunk_rightly_or_left_alone(tmp_path_factory, data):
    files, folder = indexed(FILES), tmp_path_factory.mktemp("shrink")
    name = data.draw(st.sampled_from(sorted(files.keys() - FILES.keys())))
    holder, key = data.draw(st.sampled_from(list(places(document := json.loads(files[name])))))
    holder[key] = data.draw(JSON)
    files[name] = json.dumps(document).encode()
    result = shrink(write_wheel(folder / "in", files), folder / "out", ignore=["kernel-missing", "column-not-built"])
    after = read_package(folder / "out")
    gone = [os.path.basename(old).removesuffix(".o").encode() for old in result.replaced]
    assert not any(old in content for old in gone for content in after.values())
    assert any(stem(APART) in each for each in after)


@pytest.mark.parametrize(
    "archives",
    [
        mangled(zip_bytes(FILES)),
        mangled(zip_bytes(FILES, zipfile.ZIP_STORED)),
        mangled(installer_bytes(tar_bytes(FILES))),
        mangled(tar_bytes(FILES).rstrip(b"\0") + bytes(1024)).map(installer_bytes),
    ],
    ids=["deflated", "stored", "installer", "tar in an installer"],
)
@given(data=st.data())
def test_a_mangled_archive(audited, archives, data):
    try:
        result = audited(data.draw(archives))
    except BinoptError as problem:
        assert problem.finding.path.endswith("package")
    else:
        assert all(len(group) == 1 for each in result.operators for group in each.groups if stem(APART) in group)
