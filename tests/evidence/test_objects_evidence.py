"""What built objects say about the columns of a definition, and when they are stale."""

import pickle
from typing import NamedTuple

import pytest
from support.package import SOC, installed, kernel, ops_info, shipped, stem, tensor, write_directory, write_wheel

from binopt.base.findings import Span
from binopt.evidence.objects import load_objects, view_objects
from binopt.evidence.views import ObjectsView
from binopt.model import Column, Operator, Param

PARAMS = (Param("x", "input", "required"), Param("y", "output", "required"))
TYPES = ("float16", "int16", "float32")
COLUMNS = tuple(Column((dtype, dtype), ("ND", "ND")) for dtype in TYPES)
SOURCES = {
    "flip.cpp": '#include "kernel_operator.h"\n#include "arch/flip.h"\nvoid flip() { Run(); }\n',
    "arch/flip.h": "inline void Run() {}\n",
}
STAGED = shipped({f"ascendc/flip/{name}": text for name, text in SOURCES.items()})


def flip(dtype, **options):
    return kernel("Flip", {"x": dtype}, {"y": dtype}, **{"code": b"wide" if dtype == "float32" else b"code", **options})


BUILT = installed("flip", *map(flip, TYPES))


def alike(view):
    """For each column, the first one of its class."""
    return [None if number is None else view.classes.index(number) for number in view.classes]


def staleness(view):
    (finding,) = view.findings
    assert (finding.code, finding.op, view.classes, view.verified) == ("objects-stale", "Flip", None, False)
    return finding.message


class Tree(NamedTuple):
    root: object

    def write(self, sources, directory="flip/op_kernel"):
        write_directory(self.root / directory, {name: text.encode() for name, text in sources.items()})

    def view(self, files, params=PARAMS, columns=COLUMNS, soc=SOC, **options):
        objects = pickle.loads(pickle.dumps(load_objects(str(write_wheel(self.root / "p.whl", files)))))
        op = Operator("Flip", span=Span(str(self.root / "flip/op_host/flip_def.cpp"), 3))
        return view_objects(objects, op, soc, params, columns, **options)


@pytest.fixture
def tree(tmp_path):
    tree = Tree(tmp_path)
    tree.write({"flip_def.cpp": ""}, "flip/op_host")
    tree.write(SOURCES)
    return tree


def test_equal_sources_verify_the_classes(tree):
    view = tree.view(BUILT | STAGED)
    assert (alike(view), view.verified, view.findings) == ([0, 0, 2], True, ())
    assert view.sizes == {index: len(flip(dtype)[stem(flip(dtype)) + ".o"]) for index, dtype in enumerate(TYPES)}


def test_a_package_without_sources_gives_unverified_classes(tree):
    view = tree.view(BUILT | shipped({"ascendc/other/other.cpp": ""}))
    assert (alike(view), view.verified, view.findings) == ([0, 0, 2], False, ())


def test_a_tree_without_a_kernel_gives_unverified_classes(tree):
    (tree.root / "flip/op_kernel/flip.cpp").unlink()
    view = tree.view(BUILT | STAGED)
    assert (alike(view), view.verified) == ([0, 0, 2], False)


def test_line_ends_and_byte_order_marks_do_not_matter(tree):
    tree.write({name: "\ufeff" + text.replace("\n", "\r\n") for name, text in SOURCES.items()})
    assert tree.view(BUILT | STAGED).verified


@pytest.mark.parametrize("name", SOURCES)
def test_an_edited_source_is_stale(tree, name):
    tree.write({name: SOURCES[name] + "DTYPE_X edited;\n"})
    assert f"{name} differs from the package's ascendc/flip/{name}" in staleness(tree.view(BUILT | STAGED))


def test_a_file_that_the_kernel_does_not_include_may_differ(tree):
    tree.write({"unused.h": "new"})
    assert tree.view(BUILT | STAGED | shipped({"ascendc/flip/unused.h": "old"})).verified


@pytest.mark.parametrize(
    ("arch", "packaged", "verified"),
    [("arch35", {}, True), ("arch35", {"ascendc/flip/arch35/other.h": ""}, False), ("arch22", {}, False)],
)
def test_only_a_directory_of_another_chip_need_not_be_shipped(tree, arch, packaged, verified):
    entry = f'#ifdef CHIP\n#include "{arch}/flip.h"\n#endif\n'
    tree.write({"flip.cpp": entry, f"{arch}/flip.h": "DTYPE_X x;"})
    view = tree.view(BUILT | shipped({"ascendc/flip/flip.cpp": entry, **packaged}))
    assert (view.verified, view.findings) == (verified, ())


@pytest.mark.parametrize(
    ("packaged", "outcome"),
    [
        ({"ascendc/common/util.h": "int now;", "ascendc/other/util.h": "int other;"}, "verified"),
        ({"ascendc/common/util.h": "int before;", "ascendc/other/util.h": "int now;"}, "stale"),
        ({"ascendc/other/util.h": "int now;"}, "unverified"),
    ],
)
def test_a_header_from_an_include_path(tree, packaged, outcome):
    entry = '#include "util.h"\n'
    tree.write({"flip.cpp": entry})
    tree.write({"util.h": "int now;"}, "include")
    files = BUILT | shipped({"ascendc/flip/flip.cpp": entry, **packaged})
    view = tree.view(files, include_paths=[str(tree.root / "include")])
    assert ("stale" if view.findings else "verified" if view.verified else "unverified") == outcome


def test_a_shipped_header_that_is_not_found_in_the_tree_is_not_verified(tree):
    (tree.root / "flip/op_kernel/arch/flip.h").unlink()
    view = tree.view(BUILT | STAGED)
    assert (alike(view), view.verified) == ([0, 0, 2], False)


def test_a_toolkit_header_is_not_taken_for_another_operators(tree):
    assert tree.view(BUILT | STAGED | shipped({"ascendc/other/kernel_operator.h": ""})).verified


@pytest.mark.parametrize(("text", "verified"), [("#define OLD_TOOLKIT 1\n", True), ("using T = DTYPE_X;\n", False)])
def test_a_header_forced_in_by_the_build_need_not_be_shipped_unless_it_names_a_type(tree, text, verified):
    command = "add_ops_compile_options(ALL OPTIONS -include${CMAKE_CURRENT_SOURCE_DIR}/compat.h)"
    tree.write({"CMakeLists.txt": command, "compat.h": text}, "flip")
    assert tree.view(BUILT | STAGED).verified == verified


def test_the_entry_file_is_the_one_that_was_compiled(tree):
    files = BUILT | STAGED | shipped({"ascendc/flip/v2/main.cpp": "void flip() {}\n"})
    script = shipped({"dynamic/flip_apt.py": 'def flip():\n    ascendc_src_file = "v2/main.cpp"\n'})
    files |= script | ops_info({"Flip": {"opFile": {"value": "flip_apt"}}})
    assert "ascendc/flip/v2/main.cpp" in staleness(tree.view(files))
    tree.write({"renamed.cpp": "void flip() {}\n"})
    assert tree.view(files, kernel=str(tree.root / "flip/op_kernel/renamed.cpp")).verified


@pytest.mark.parametrize(
    ("params", "columns", "cause"),
    [
        ((PARAMS[0]._replace(name="src"), PARAMS[1]), COLUMNS, "the input x where the definition has src"),
        ((PARAMS[0]._replace(param_type="dynamic"), PARAMS[1]), COLUMNS, "x is dynamic in the definition"),
        ((PARAMS[0], PARAMS[1]._replace(init_value=True)), COLUMNS, "InitValue"),
        (PARAMS[:1], [Column(("int16",), ("ND",))], "a further tensor, y"),
        ((*PARAMS, Param("z", "output", "required")), [], "lack the output z"),
        (PARAMS, COLUMNS[:2], "built for x=float32/ND, y=float32/ND, which is no column"),
        (PARAMS, [*COLUMNS[:2], Column(("float32",) * 2, ("ND", "NCHW"))], "y=float32/ND"),
        (PARAMS, [*COLUMNS, Column(("int8",) * 2, ("ND",) * 2)], "none was built for column 4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_table_is_stale(tree, params, columns, cause):
    assert cause in staleness(tree.view(BUILT | STAGED, params, columns))


def test_a_damaged_object_spoils_its_operator(tree):
    assert "is damaged" in staleness(tree.view(BUILT | {next(iter(BUILT)): b"\x7fELF"}))


@pytest.mark.parametrize("mechanism", [{"dtypeForBinQuery": ["float16", "int16"]}, {"dtype_match_mode": "DtypeByte"}])
def test_a_column_that_runs_on_another_binary_has_no_class(tree, mechanism):
    shared = kernel("Flip", [tensor("x", "float16", **mechanism)], [tensor("y", "float16", **mechanism)])
    view = tree.view(installed("flip", shared, flip("float32", code=b"code")))
    assert (alike(view), set(view.sizes)) == ([0, None, 0], {0, 2})


def test_optional_tensors_are_part_of_a_column(tree):
    params = (PARAMS[0], Param("bias", "input", "optional"))
    biases = ("float16", "float32", None)
    columns = [Column(("int8", bias), ("ND", bias and "ND")) for bias in biases]
    built = [kernel("Flip", [tensor("x", "int8"), bias and tensor("bias", bias, "ND", "optional")]) for bias in biases]
    assert alike(tree.view(installed("flip", built[0], built[2]), params, columns)) == [0, None, 0]


@pytest.mark.parametrize(
    "variant",
    [
        {"suffix": "_relocatable"},
        {"support": {"implMode": "high_precision"}},
        {"support": {"attrs": [{"name": "axis", "value": 1}]}},
    ],
    ids=str,
)
def test_every_variant_of_a_column_must_agree(tree, variant):
    def view(*codes):
        variants = (flip(dtype, code=code, **variant) for dtype, code in zip(TYPES, codes))
        return tree.view(BUILT | installed("flip", *variants))

    assert alike(view(b"twin", b"twin")) == [0, 0, 2]
    assert view(b"twin", b"twin").sizes[0] >= 2 * tree.view(BUILT).sizes[0]
    assert alike(view(b"twin", b"twix")) == [0, 1, 2]
    assert alike(view(b"code")) == [0, 1, 2]


def test_what_the_package_lacks_is_no_finding(tree):
    assert tree.view(BUILT, soc="ascend950") == ObjectsView()
    assert tree.view(installed("flop", kernel("Flop", {"x": "int8"}))) == ObjectsView()


@pytest.mark.parametrize("where", [{"soc": "ascend950"}, {"vendor": "other"}], ids=str)
def test_all_builds_that_apply_must_agree(tree, where):
    apart = installed("flip", *(flip(dtype, code=dtype.encode()) for dtype in TYPES), **where)
    assert alike(tree.view(BUILT | apart, soc=None)) == [0, 1, 2]
    assert alike(tree.view(BUILT | installed("flip", *map(flip, TYPES), **where), soc=None)) == [0, 0, 2]
    assert alike(tree.view(BUILT | apart)) == ([0, 0, 2] if "soc" in where else [0, 1, 2])
