"""Savings that are shown, and not written."""

from support import package
from support.lists import LIST, entry, library
from support.operators import copy_cpp, kernel, write

import binopt


def test_objects_with_no_sources_to_compare_are_written_only_on_trust(tmp_path):
    built = (package.kernel("Copy", {"x": name}, {"y": name}, code=b"same") for name in ("float16", "bfloat16"))
    wheel = package.write_wheel(tmp_path / "p.whl", package.installed("copy", *built))
    write(tmp_path / "copy/op_host/copy.cpp", copy_cpp("FLOAT16 BF16"))
    write(tmp_path / "copy/op_kernel/copy.cpp", kernel("Run<DTYPE_X>();"))
    doubted, trusted = (binopt.suggest_paths(tmp_path / "copy", objects=wheel, trust_objects=t) for t in (False, True))
    assert [(best.saved, best.edits) for best in doubted.operators] == [(1, None)]
    assert (doubted.diff(), "DataTypeForBinQuery" in trusted.diff()) == ("", True)


def test_a_list_that_two_socs_read_is_left_alone(tmp_path):
    path = library(tmp_path, [entry("float16"), entry("bfloat16")])
    definition = tmp_path / "math/copy/op_host/copy_def.cpp"
    call = 'this->AICore().AddConfig("ascend910b");'
    write(definition, definition.read_text().replace(call, call + call.replace("910b", "950")))
    assert binopt.suggest_paths(tmp_path).diff()
    link = tmp_path / LIST.replace("910b", "950")
    link.parent.mkdir()
    link.symlink_to(path)
    suggested = binopt.suggest_paths(tmp_path)
    assert (suggested.diff(), "no-safe-edit" in {finding.code for finding in suggested.findings}) == ("", True)
