"""`binopt build`, driving the stand-in programs of cann_standin.py."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.npu import (
    NEW_TEMPLATE,
    counts,
    install,
    problems,
    replace_in,
    rows,
    script,
    snapshot,
    template_files,
    text_of,
)
from support.package import tensor, write_directory
from support.samples import KERNELS

from binopt import BinoptError
from binopt.commands.build import run_build
from binopt.commands.build.jobs import macros
from binopt.model import Column, Param
from binopt.pipeline.options import Settings
from binopt.read.project import toolkit

REAL_ENVIRONMENT = dict(os.environ)


def test_a_dry_run_lists_the_jobs_with_no_toolkit_and_writes_nothing(sample, tmp_path):
    before = snapshot(tmp_path)
    result = run_build(str(sample), Settings(), output="out", toolkit=None, dry_run=True)
    assert snapshot(tmp_path) == before
    (entry,) = rows(result)
    assert (entry["binaries_now"], entry["binaries_after"], entry["built"]) == (2, 1, None)
    name = entry["jobs"][0]["name"]
    assert text_of(result).splitlines() == [
        "BitFlip on ascend910b: 2 -> 1 binary (declared)",
        "  job 1: x=int32, y=int32",
        "    also serves: x=int16, y=int16",
        "    macros: -DDTYPE_X=int32_t -DORIG_DTYPE_X=DT_INT32 -DFORMAT_X=FORMAT_ND"
        " -DDTYPE_Y=int32_t -DORIG_DTYPE_Y=DT_INT32 -DFORMAT_Y=FORMAT_ND",
        f"    command: asc_opc BitFlip.py --main_func=bit_flip --input_param={name}_param.json"
        " --soc_version=Ascend910B1 --output=ascend910b/bit_flip --impl_mode=high_performance,optional"
        " --simplified_key_mode=0 --op_mode=dynamic",
        "These run through: cd out/work/bit_flip && bash build.sh",
        "",
        "Dry run: 1 compile job; nothing was written.",
    ]


def test_macros_of_an_output_named_like_an_input_and_of_an_absent_tensor():
    params = [Param("x", "input", "required"), Param("bias", "input", "optional"), Param("x", "output", "required")]
    options = macros(params, Column(("float16", None, "string"), ("NCHW", None, "ND")))
    assert " ".join(options) == (
        "-DDTYPE_X=half -DORIG_DTYPE_X=DT_FLOAT16 -DFORMAT_X=FORMAT_NCHW "
        "-DDTYPE_X_REF=unknown -DORIG_DTYPE_X_REF=DT_STRING -DFORMAT_X_REF=FORMAT_ND"
    )


def test_an_assumed_fold_is_not_applied_and_a_kernel_is_needed(run, tmp_path):
    lone = shutil.copy(KERNELS / "row_reverse/op.json", tmp_path)
    result = run(lone, dry_run=True)
    assert [len(entry["jobs"]) for entry in rows(result)] == [10]
    assert not problems(result)
    with pytest.raises(BinoptError, match=r"RowReverse has no kernel.*--kernel"):
        run(lone)
    assert not (tmp_path / "out").exists()


def test_the_samples_build_by_the_commands_that_a_dry_run_lists(run, tmp_path):
    before, steps = snapshot(KERNELS), []
    result = run(KERNELS, progress=lambda done, total, _: steps.append((done, total)))
    assert not problems(result)
    built = {op: numbers for (op, _), numbers in counts(result).items()}
    assert built == {
        "BitFlip": (2, 1),
        "GatherRows": (8, 2),
        "RowReverse": (10, 4),
        "ScaledAdd": (3, 3),
        "TakeEven": (8, 8),
    }
    assert snapshot(KERNELS) == before
    listed = [" ".join(job["command"]) for entry in rows(run(KERNELS, dry_run=True)) for job in entry["jobs"]]
    assert [line for line in Path(result.log).read_text().splitlines() if line.startswith("asc_opc")] == listed
    assert {done for done, total in steps if total == 18} == set(range(19))
    assert (tmp_path / "out/packages/row_reverse/custom_opp.run").is_file()
    assert "RowReverse on ascend910b: 10 -> 4 binaries (source)\n  built 4 objects" in text_of(result)


def test_an_op_json_gets_a_definition_and_its_kernel_the_name_that_cann_expects(run, tmp_path):
    source = KERNELS / "row_reverse"
    shutil.copy(source / "op.json", tmp_path)
    folder = shutil.copytree(source / "op_kernel", tmp_path / "src")
    kernel = (folder / "row_reverse.cpp").rename(folder / "mine.cpp")
    write_directory(tmp_path, {"op_host/sizes.h": b"REGISTER_TILING_DATA_CLASS(RowReverse, Sizes)", "src/big/a.h": b""})
    result = run("op.json", kernel="src/mine.cpp", soc="Ascend310P")
    assert counts(result) == {("RowReverse", "ascend310p"): (10, 4)}
    copy = Path(result._runs[0].copy)
    assert (copy / "op_kernel/row_reverse.cpp").read_bytes() == kernel.read_bytes()
    assert (copy / "op_kernel/row_reverse_tiling.h").exists() and not (copy / "op_kernel/big").exists()
    assert (copy / "op_host/row_reverse.cpp").read_text().startswith('#include "sizes.h"\n')
    assert f"CPATH {folder}" in Path(result.log).read_text()
    assert "cannot be called" in text_of(result)


def test_a_project_is_built_for_its_own_socs_unless_told_otherwise(run, project):
    assert counts(run(project)) == {("BitFlip", "ascend910b"): (2, 1)}
    assert counts(run(project / "op_host/bit_flip.cpp", soc="ascend310p")) == {("BitFlip", "ascend310p"): (2, 1)}


def test_socs_that_are_set_in_cmake_code_cannot_be_changed(run, project):
    (project / "CMakeLists.txt").write_text("set(ASCEND_COMPUTE_UNIT ascend910b)\n")
    with pytest.raises(BinoptError, match="ASCEND_COMPUTE_UNIT does not have ascend310p"):
        run(project, soc="ascend310p")


def test_a_project_with_cmake_files_only(run, project):
    for name in ("build.sh", "CMakePresets.json"):
        (project / name).unlink()
    (project / "CMakeLists.txt").write_text("find_package(ASC REQUIRED)\nnpu_op_package(acme TYPE RUN)\n")
    assert counts(run(project)) == {("BitFlip", "ascend910b"): (2, 1), ("BitFlip", "ascend310p"): (2, 1)}


@pytest.mark.parametrize(
    ("kind", "build_sh"), [("STATIC", None), ("SHARED", "cmake --build out --target binary package")]
)
def test_a_project_that_makes_a_library_has_no_target_package(run, project, kind, build_sh):
    (project / "build.sh").write_text(build_sh) if build_sh else (project / "build.sh").unlink()
    (project / "CMakeLists.txt").write_text(f"npu_op_package(acme TYPE {kind})\n")
    result = run(project)
    assert (problems(result), counts(result)) == ([], {("BitFlip", "ascend910b"): (2, 1)})
    assert "--preset=default" in rows(result)[0]["commands"][0]


def test_a_project_made_with_f_aclnn(run, sample):
    config = b"if (NOT DEFINED ASCEND_COMPUTE_UNIT)\nset(ASCEND_COMPUTE_UNIT ascend910b CACHE STRING x)\nendif()\n"
    config += b"set(ASCEND_CANN_PACKAGE_PATH /where/it/was/made CACHE PATH x)\n"
    write_directory(sample, {"build.sh": script("aclnn"), "CMakeLists.txt": b"", "cmake/config.cmake": config})
    result = run(sample)
    assert (problems(result), counts(result)) == ([], {("BitFlip", "ascend910b"): (2, 1)})


def test_a_build_script_of_another_kind_further_up_is_not_run(run, sample):
    write_directory(sample.parent, {"CMakeLists.txt": b"project(app)", "build.sh": b"exit 9"})
    assert not problems(run(sample))


def test_a_library_is_built_one_soc_at_a_time_and_from_its_build_lists(run, tmp_path):
    root = tmp_path / "library"
    for name, place in (("row_reverse", "move"), ("gather_rows", "move"), ("scaled_add", "experimental/math")):
        shutil.copytree(KERNELS / name, root / place / name)
    replace_in(root / "move/gather_rows/op_host/gather_rows.cpp", '"ascend910b"', '"ascend310p"')
    entries = [
        {"bin_filename": f"RowReverse_{number}", "inputs": [tensor("x", dtype)], "outputs": [tensor("y", dtype)]}
        for number, dtype in enumerate(["float16", "bfloat16", "float32"])
    ]
    listing = json.dumps({"op_type": "RowReverse", "op_list": entries}, indent=2).encode()
    files = {"build.sh": script("library"), "CMakeLists.txt": b"gen_ops_info_and_python()"}
    files["cmake/gen_ops_info.cmake"] = b""
    files["move/row_reverse/CMakeLists.txt"] = b"add_modules_sources(OPTYPE row_reverse ACLNNTYPE aclnn)"
    files["move/row_reverse/op_host/config/ascend910b/row_reverse_binary.json"] = listing
    before = snapshot(write_directory(root, files))

    result = run(root)
    assert not problems(result)
    assert counts(result) == {
        ("RowReverse", "ascend910b"): (3, 2),
        ("GatherRows", "ascend310p"): (8, 8),  # this kind of library ignores a definition's queries
        ("ScaledAdd", "ascend910b"): (3, 3),
    }
    assert sorted(" ".join(entry["commands"][0]) for entry in rows(result)) == [
        "bash build.sh --pkg --experimental --soc=ascend910b --ops=scaled_add",
        "bash build.sh --pkg --soc=ascend310p --ops=gather_rows",
        "bash build.sh --pkg --soc=ascend910b --ops=row_reverse",
    ]
    assert len(list((tmp_path / "out/packages/library").glob("*/*.run"))) == 3
    assert snapshot(root) == before


def test_links_and_earlier_output_do_not_reach_the_copy(run, project, tmp_path):
    definition = project / "op_host/bit_flip.cpp"
    definition.symlink_to(definition.rename(tmp_path / "shared.txt"))
    (tmp_path / "shared.txt").chmod(0o444)
    (project / "loop").symlink_to(project)
    (project / "dangling").symlink_to("nowhere")
    write_directory(project, {"build_out/a.o": b"", "old/CMakeCache.txt": b"", "output/old.run": b"", ".git/HEAD": b""})
    original = definition.read_bytes()
    result = run(project)
    assert counts(result) == {("BitFlip", "ascend910b"): (2, 1)}
    assert definition.read_bytes() == original
    names = {path.name for path in Path(result._runs[0].copy).rglob("*")}
    assert not names & {"loop", "dangling", "a.o", "old", "old.run", ".git"}


def test_a_second_build_inside_the_project_replaces_only_what_the_first_made(run, tmp_path):
    root = write_directory(shutil.copytree(KERNELS / "bit_flip", tmp_path / "plain"), template_files())
    run(root, output="plain/out")
    write_directory(root / "out", {"notes.txt": b"mine", "work/plain/stale": b""})
    result = run(root, output="plain/out")
    assert counts(result) == {("BitFlip", "ascend910b"): (2, 1)}
    assert (root / "out/notes.txt").read_text() == "mine"
    assert not (root / "out/work/plain/stale").exists() and not (root / "out/work/plain/out").exists()


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("theirs", "binopt did not make it"),
        ("theirs/work/keep", "not a directory"),
        ("theirs/work/keep/below", "cannot prepare the build"),
        (".", "holds the sources"),
        ("a b", "do not quote paths"),
        ("a;b", "do not quote paths"),
    ],
)
def test_an_unfit_output_is_refused_and_left_alone(run, sample, tmp_path, output, cause):
    before = snapshot(write_directory(tmp_path, {"theirs/work/keep": b"keep"}))
    with pytest.raises(BinoptError, match=cause):
        run(sample, output=output)
    assert snapshot(tmp_path) == before


def test_two_builds_do_not_share_a_directory(run, sample, tmp_path):
    write_directory(tmp_path / "out", {".binopt-build": b"", "build.log": b"running"})
    with open(tmp_path / "out/.binopt-build") as mark, pytest.raises(BinoptError, match="another build"):
        fcntl.flock(mark, fcntl.LOCK_EX)
        run(sample)
    assert (tmp_path / "out/build.log").read_text() == "running"


def test_a_toolkit_that_ignores_the_queries_contradicts_the_prediction(run, sample, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "ignore-queries")
    result = run(sample)
    assert problems(result) == ["prediction-wrong"]
    assert result.findings[-1].message.startswith("1 binary predicted, but 2 objects built")
    assert "(x=int16, y=int16)" in result.findings[-1].message
    assert "NOT as predicted" in text_of(result)


def test_the_package_must_pass_the_gate_of_audit(run, sample, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "no-index")
    assert problems(run(sample)) == ["column-not-built"]


def test_objects_count_under_other_names(run, sample, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "other-names")
    result = run(sample)
    assert not problems(result)
    assert counts(result) == {("BitFlip", "ascend910b"): (2, 1)}


def test_duplicates_that_remain_are_pointed_out(run, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "same-code")
    result = run(KERNELS / "scaled_add")
    assert not problems(result)
    assert "2 duplicates left" in text_of(result) and "--objects out/packages/scaled_add/" in text_of(result)


def test_a_compile_error_is_found_in_the_log_although_the_script_ends_well(run, sample):
    shutil.copytree(KERNELS / "scaled_add", sample.parent / "scaled_add")
    replace_in(sample / "op_kernel/bit_flip.cpp", "void bit_flip(", "void misnamed(")
    result = run(sample.parent)
    (failure,) = [finding for finding in result.findings if finding.severity != "note"]
    assert failure.code == "build-failed" and "no entry point bit_flip" in failure.message
    assert "no entry point" in Path(failure.path).read_text().splitlines()[failure.line - 1]
    assert [entry["built"] is None for entry in rows(result)] == [True, False]


def test_a_script_that_fails_is_reported_with_its_last_line(run, sample, monkeypatch):
    monkeypatch.setenv("STANDIN_FAULT", "fail")
    result = run(sample)
    assert problems(result) == ["build-failed"]
    assert result.findings[-1].message == "the build ended with status 1: make: *** [Makefile:9: package] Error 2"
    assert "the build failed" in text_of(result)


CAUSE = "dir/op_host/a.h:3:9: error: 'Tiling' was not declared in this scope"


@pytest.mark.parametrize(
    ("log", "line", "cause"),
    [
        (
            f"build ops lib error: In file included from a.cpp:1:\n{CAUSE}\nCMake Error at f.cmake:28 (message):",
            2,
            None,
        ),
        (f"[ERROR] compile failed\n\x1b[01m\x1b[K{CAUSE}\x1b[m", 2, None),
        (
            "CMake Error at func.cmake:750 (message):\n  compile error: In file included from\n  a.cpp:1:\n\n"
            "  dir/op_host/a.h:3:9:\n  error: 'Tiling' was not declared\n  in this scope\n\n      3 | Tiling t;\n",
            5,
            None,
        ),
        ("CMake Error at f.cmake:7 (message):\n  no such\n  vendor\n\n-- Configuring incomplete", 1, "no such vendor"),
        ("[ERROR] opc failed\nTraceback:\nAttributeError: `np.float_` was removed\nmake: Error 1", 3, "np.float_"),
        ("sh: 1: gen.sh: Permission denied\nmake: *** [all] Error 2", 1, "Permission denied"),
        ("a.cpp:(.text+0x5): undefined reference to `f()'\ncollect2: error: ld returned 1", 1, "reference to `f()'"),
    ],
)
def test_a_failure_shows_the_cause_and_not_the_lines_around_it(run, project, log, line, cause):
    write_directory(project, {"printed": log.encode(), "build.sh": b"cat printed; exit 1"})
    failure = run(project).findings[-1]
    assert (cause or f"status 1: {CAUSE}") in failure.message
    assert failure.line == line + 1


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def has_ended(pid: str) -> bool:
    try:
        return Path("/proc", pid, "stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
def test_the_build_stops_with_binopt(cann, sample, tmp_path, number):
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"  # a runner may ignore it
    code += "; from binopt.cli import main; raise SystemExit(main())"
    command = [sys.executable, "-c", code, "build", str(sample), "--toolkit", str(cann)]
    environment = {**REAL_ENVIRONMENT, "STANDIN_FAULT": "hang", "PYTHONPATH": str(KERNELS.parent)}
    log = tmp_path / "binopt-build/build.log"
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
        try:
            pids = wait_for(lambda: log.exists() and log.read_text().partition("waiting")[2].split())
            assert not any(map(has_ended, pids))
        finally:
            process.send_signal(number)
        assert b"Traceback" not in process.communicate()[1]
    wait_for(lambda: all(map(has_ended, pids)))


def test_with_no_toolkit_the_error_says_where_it_looked(sample, monkeypatch, tmp_path):
    monkeypatch.setenv("ASCEND_HOME_PATH", "/gone")
    with pytest.raises(BinoptError) as raised:
        run_build(str(sample), Settings(), output="out", toolkit=None, dry_run=False)
    assert raised.value.finding.code == "toolkit-missing"
    for words in ("bin/opc", "$ASCEND_HOME_PATH (/gone)", "$ASCEND_OPP_PATH (not set)", "~/Ascend", "--dry-run"):
        assert words in str(raised.value)
    assert not (tmp_path / "out").exists()


def test_the_order_in_which_toolkits_are_tried(cann, tmp_path, monkeypatch):
    assert toolkit.find_toolkit().root == str(cann)
    monkeypatch.setenv("ASCEND_OPP_PATH", f"{install(tmp_path / 'a')}/opp/")
    assert toolkit.find_toolkit().root == str(tmp_path / "a")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(install(tmp_path / "b")))
    assert toolkit.find_toolkit().root == str(tmp_path / "b")
    assert toolkit.find_toolkit(str(cann.parent)).root == str(cann)
    with pytest.raises(BinoptError, match="under nowhere"):
        toolkit.find_toolkit("nowhere")


def test_the_layout_of_cann_8(sample, tmp_path):
    root = install(tmp_path / "ascend-toolkit/latest", "tools/op_project_templates/ascendc/customize", "../set_env.sh")
    assert not problems(run_build(str(sample), Settings(), output="out", toolkit=str(root.parent), dry_run=False))
    (root / "bin/asc_opc").rename(root / "bin/opc")
    (entry,) = rows(run_build(str(sample), Settings(), output="out", toolkit=str(root), dry_run=True))
    assert entry["jobs"][0]["command"][0] == "opc"


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("set_env.sh", "echo no driver; exit 1", "set_env.sh failed: no driver"),
        ("set_env.sh", "PATH=/nowhere", "needs bash, cmake, make and python3 on PATH"),
        (f"{NEW_TEMPLATE}/build.sh", None, "no operator project template"),
    ],
)
def test_an_incomplete_toolkit(run, cann, sample, file, text, cause):
    (cann / file).unlink()
    if text:
        (cann / file).write_text(text)
    with pytest.raises(BinoptError, match=cause) as raised:
        run(sample)
    assert raised.value.finding.code == "toolkit-missing"


def test_on_a_real_toolkit(monkeypatch, tmp_path):
    monkeypatch.undo()
    try:
        toolkit.find_toolkit()
    except BinoptError:
        pytest.skip("no CANN toolkit is installed")
    result = run_build(str(KERNELS), Settings(), output=str(tmp_path / "out"), toolkit=None, dry_run=False)
    assert not problems(result), result.findings
    assert sorted(objects for _, objects in counts(result).values()) == [1, 2, 3, 4]
