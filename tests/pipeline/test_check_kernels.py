"""What `check` finds in a kernel with no fold in sight, and that it follows no kernel without cause."""

import pytest
from support.lists import assert_one, entry, found, library
from support.operators import kernel, run, write

from binopt.evidence import source

KERNELS = "math/copy/op_kernel"
TWO_BIASES = [("int8", "float32"), ("int8", "int32")]
SELECTION = """
ASCENDC_TPL_ARGS_DECL(Copy, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_INT8, C_DT_INT16, ASCENDC_TPL_INPUT(0)));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, %s)));
"""


def project(root, top, **headers):
    library(root, [entry("int8")])
    write(root / KERNELS / "copy.cpp", top + "\n" + kernel())
    for name, text in headers.items():
        write(root / KERNELS / f"{name.replace('__', '/')}.h", text or "struct Worker {};")


@pytest.mark.parametrize(
    ("include", "header", "advice"),
    [
        ("gen3/worker.h", "arch35__worker", '"arch35/worker.h"'),
        ("arch34/worker.h", "arch35__worker", '"arch35/worker.h"'),
        ("worker.h", "arch35__worker", '"arch35/worker.h"'),
        ("arch35/worker.h", "arch35__worker_v2", '"arch35/worker_v2.h"'),
        ("worker.h", "worker_v2", '"worker_v2.h"'),
        ("arch35/gone.h", "arch35__worker", "restore the header"),
        ("copy_impl.h", "worker", "restore the header"),
    ],
)
def test_a_header_of_its_own_that_is_not_there(tmp_path, capsys, include, header, advice):
    project(tmp_path, f'#include "{include}"', **{header: ""})
    assert_one(capsys, tmp_path, "warning include-not-found", f"includes {include},", advice)


def test_the_include_may_stand_in_a_header(tmp_path, capsys):
    guarded = '#ifndef A_H\n#define A_H\n#include "../tiling.h"\n#endif\n'
    project(tmp_path, '#include "arch35/a.h"', arch35__a=guarded, arch35__tiling="")
    assert_one(capsys, tmp_path, "warning include-not-found", 'become "tiling.h"')


@pytest.mark.parametrize(
    "top",
    [
        '// #include "gen3/worker.h"',
        '#ifdef OLD\n#include "gen3/worker.h"\n#endif',
        '#if __has_include("gen3/worker.h")\n#include "gen3/worker.h"\n#endif',
        '#if __CCE_AICORE__ == 200\n#include "gen3/worker.h"\n#endif',
        "",
    ],
)
def test_an_include_that_may_not_be_compiled_is_no_fault(tmp_path, capsys, top):
    project(tmp_path, top, arch35__worker="", unused='#include "gen3/worker.h"')
    assert found(capsys, tmp_path) == []


def test_a_header_on_the_include_path_is_there(tmp_path, capsys):
    project(tmp_path, '#include "gen3/worker.h"', arch35__worker="")
    write(tmp_path / "vendor/gen3/worker.h", "struct Worker {};")
    assert run(capsys, "check", tmp_path, "--include-path", tmp_path / "vendor")[0] == 0


@pytest.mark.parametrize("include", ["worker.h", "catlass/gemm.hpp", "../other/worker.h", "arch35/worker.h"])
def test_no_kernel_is_followed_for_a_header_that_is_there_or_is_not_its_own(tmp_path, capsys, monkeypatch, include):
    project(tmp_path, f'#include "{include}"', worker="")
    monkeypatch.delattr(source, "kernel_unit")
    assert found(capsys, tmp_path) == []


@pytest.mark.parametrize(("selected", "shown"), [("C_DT_INT8, C_DT_INT16", True), ("C_DT_INT8", False)])
def test_a_selected_type_that_is_not_declared_is_shown_without_verbose(tmp_path, capsys, selected, shown):
    project(tmp_path, '#include "key.h"', key=SELECTION % selected)
    assert ("templates select int16 for x" in run(capsys, "check", tmp_path)[1]) == shown


def test_an_optional_type_with_no_entry_runs_on_the_binary_of_another(tmp_path, capsys):
    library(tmp_path, [entry("int8")], body="Run<DTYPE_BIAS>();", declared=TWO_BIASES)
    parts = "bias=int32 has no entry", "entry 1, which has float32", "uses DTYPE_BIAS as a type"
    assert_one(capsys, tmp_path, "note optional-type-not-listed", *parts)
    assert "DTYPE_BIAS" in run(capsys, "check", tmp_path)[1]


@pytest.mark.parametrize("body", ["Run<DTYPE_X>();", "Move(sizeof(DTYPE_BIAS));"])
def test_an_optional_type_that_the_kernel_cannot_see_needs_no_entry(tmp_path, capsys, body):
    library(tmp_path, [entry("int8")], body=body, declared=TWO_BIASES)
    assert found(capsys, tmp_path) == []


@pytest.mark.parametrize(
    ("body", "named"),
    [("Move(sizeof(DTYPE_BIAS));", True), ("// DTYPE_BIAS", False), ("#undef DTYPE_BIAS", False)],
)
def test_a_large_kernel_is_followed_only_on_request(tmp_path, capsys, body, named):
    library(tmp_path, [entry("int8")], body=body + "\n" * 100_000, declared=TWO_BIASES)
    assert ("names DTYPE_BIAS (--verbose" in run(capsys, "check", tmp_path)[1]) == named
    assert "optional-type-not-listed" not in run(capsys, "check", tmp_path, "--verbose")[1]


def test_a_kernel_that_cannot_be_followed_is_still_searched(tmp_path, capsys):
    library(tmp_path, [entry("int8")], body="Run<DTYPE_BIAS>();", declared=TWO_BIASES)
    write(tmp_path / "CMakeLists.txt", "include(absent.cmake)\ngen_ops_info_and_python()")
    assert_one(capsys, tmp_path, "note optional-type-not-listed", "could not be followed")
