"""Runs over directories: discovery, settings, options and processes."""

import os
import signal
import subprocess
import sys

import pytest
from support.operators import chain, codes, copy_cpp, copy_json, definition, kernel, run, run_json, write

import binopt
from binopt.base import limits

BINOPT = [sys.executable, "-m", "binopt"]


def found(capsys, *args):
    return [(entry["path"], entry["soc"]) for entry in run_json(capsys, "check", *args)[1]["operators"]]


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(os.path.dirname(binopt.__file__)))
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()


def test_definitions_are_found_by_content_outside_tests_and_build_output(tmp_path, capsys):
    for name in (
        "a/op_host/any name.CPP",
        "build/x_def.cpp",
        "build_out/x_def.cpp",
        "a/tests/ut/x_def.cpp",
        "out/x_def.cpp",
    ):
        write(tmp_path / name, copy_cpp())
    write(tmp_path / "out/CMakeCache.txt", "")
    write(tmp_path / "a/op_host/tiling_def.cpp", "// no OP_ADD(Copy) here\nint x;")
    (tmp_path / "wide.cc").write_bytes(copy_cpp(name="Wide").encode("utf-16"))
    assert found(capsys) == [("wide.cc", "ascend910b"), ("a/op_host/any name.CPP", "ascend910b")]
    assert found(capsys, "build") == [("build/x_def.cpp", "ascend910b")]


def test_an_operator_for_the_ai_cpu_has_no_binaries_to_check(tmp_path, capsys):
    body = chain("Input", "x", "INT8 INT16") + chain("Output", "y", "BOOL") + 'this->AICPU().ExtendCfgInfo("a", "b");\n'
    write(tmp_path / "cpu_def.cpp", definition(body, socs=(), name="Cpu"))
    write(tmp_path / "plain_def.cpp", copy_cpp(socs=()))
    status, report = run_json(capsys, "check")
    assert (status, [(entry["op"], entry["soc"]) for entry in report["operators"]]) == (0, [("Copy", None)])


def test_a_definition_supersedes_its_prototype_and_no_other(tmp_path, capsys):
    write(tmp_path / "one/project/op_host/copy.cpp", copy_cpp())
    write(tmp_path / "one/project/copy.json", copy_json())
    write(tmp_path / "two/project/op.json", copy_json())
    assert found(capsys) == [("one/project/op_host/copy.cpp", "ascend910b"), ("two/project/op.json", None)]
    assert len(binopt.load(tmp_path)) == 2


def test_link_loops_end_and_a_file_is_read_once(tmp_path, capsys):
    write(tmp_path / "real/op.json", copy_json())
    for name, target in (("real/up", ".."), ("again", "real"), ("self", "self"), ("root", "/"), ("gone.json", "none")):
        (tmp_path / name).symlink_to(target)
    assert found(capsys) == [("real/op.json", None)]


def test_one_unreadable_file_does_not_stop_the_others(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2000)
    write(tmp_path / "a.json", '[{"op": "A", "input_desc": [')
    write(tmp_path / "b.json", copy_json())
    write(tmp_path / "c_def.cpp", copy_cpp() + " " * 2000)
    write(tmp_path / "data.json", " " * 3000)
    os.mkfifo(tmp_path / "pipe")
    status, report = run_json(capsys, "check", ".", "missing.json", "pipe")
    assert (status, len(report["operators"])) == (2, 1)
    assert {f["path"]: f["code"] for f in report["findings"]} == {
        "c_def.cpp": "limit-exceeded",
        **dict.fromkeys(("a.json", "missing.json", "pipe"), "unreadable-input"),
    }


def test_soc_and_op_select(tmp_path, capsys):
    write(tmp_path / "a_def.cpp", copy_cpp(name="AddRows", socs=("ascend910b", "ascend950")))
    write(tmp_path / "b_def.cpp", copy_cpp())
    assert found(capsys, "--soc", "Ascend950") == [("a_def.cpp", "ascend950")]
    assert found(capsys, "--op", "add_rows", "--soc", "ascend910b") == [("a_def.cpp", "ascend910b")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--soc", "ascend91b"], "did you mean 'ascend910b'"),
        (["--op", "Coppy"], "did you mean 'Copy'"),
        (["--op", "Copy", "--op", "Otter"], "did you mean 'Other'"),
        (["--share", "wide"], "unknown share rule"),
        (["--share", "int16-as-int33"], "did you mean 'int32'"),
        (["--share", "xx:any"], "unknown tensor 'xx'"),
        (["--kernel", "a_def.cpp"], "pick its operator with --op"),
        (["--kernel", "none.cpp"], "not a file"),
        (["--ignore", "fold-unproved"], "did you mean 'fold-unproven'"),
        (["--time-limit", "nan"], "time limit"),
    ],
)
def test_an_option_that_fits_nothing_stops_the_run_before_any_write(tmp_path, capsys, options, words):
    path = write(tmp_path / "a_def.cpp", copy_cpp() + copy_cpp(name="Other"))
    before = path.read_bytes()
    status, out, err = run(capsys, "suggest", ".", "--write", "--share", "any", *options)
    assert (status, out, err.count("error"), path.read_bytes()) == (2, "", 1, before)
    assert words in err


def test_an_empty_tree_is_not_a_clean_one(capsys):
    status, _, err = run(capsys, "check")
    assert status == 2
    assert "no operator was found" in err


@pytest.mark.parametrize(("name", "prefix"), [("binopt.toml", ""), ("pyproject.toml", "tool.binopt.")])
def test_settings(tmp_path, capsys, name, prefix):
    write(tmp_path / "ops/copy/op_host/copy.cpp", copy_cpp())
    write(tmp_path / "ops/copy/op_kernel/copy.cpp", '#include "far.h"\n' + kernel())
    write(tmp_path / "third/far.h", "using T = DTYPE_X;")
    write(tmp_path / "ops/old/op.json", '{"op": 1, "input_desc": 2}')
    settings = f'include-paths = ["third"]\nexclude = ["ops/old"]\n[{prefix}operators.Copy]\nshare = ["width"]\n'
    (tmp_path / name).write_bytes(
        (f"[{prefix[:-1]}]\n" * bool(prefix) + settings).replace("\n", "\r\n").encode("utf-16")
    )
    status, report = run_json(capsys, "suggest", "ops")
    (entry,) = report["operators"]
    assert (status, entry["binaries_after"], entry["obstacles"][0]["path"]) == (0, 2, "third/far.h")


@pytest.mark.parametrize("text", ['ignore = ["query-saves-nothing"]', 'operators.Copy.ignore = "query-saves-nothing"'])
def test_ignored_codes(tmp_path, capsys, text):
    write(tmp_path / "op.json", copy_json(query="float16 bfloat16 float32"))
    write(tmp_path / "binopt.toml", text)
    assert run_json(capsys, "check")[1]["findings"] == []


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("\nexclude = [\n1 2]", "bad-setting", 3),
        ("\nexclude = 3", "bad-setting", 2),
        ('[operators.Copy]\nroutes = ["lancher"]', "bad-setting", 2),
        ('[operators.Copy]\n\nshare = ["z:any"]', "bad-setting", 3),
        ('[operators.Copy]\nroute = ["launcher"]', "likely-typo", 2),
        ('[operators.Coppy]\nshare = ["x:none"]', "likely-typo", 1),
        ('\nignore = ["fold-unproved"]', "likely-typo", 2),
    ],
)
def test_wrong_settings_are_named_with_their_line_and_nothing_is_written(tmp_path, capsys, text, code, line):
    path = write(tmp_path / "op.json", copy_json(share=["any"]))
    write(tmp_path / "binopt.toml", text)
    before = path.read_bytes()
    _, report = run_json(capsys, "suggest", ".", "--write")
    problems = [(f["code"], f["path"], f["line"]) for f in report["findings"] if f["severity"] != "note"]
    assert (problems[:1], path.read_bytes()) == ([(code, "binopt.toml", line)], before)


@pytest.fixture
def many(tmp_path):
    for number in range(40):
        types = " ".join(["INT8", "UINT8", "INT16", "FLOAT16", "BF16"][: 1 + number % 5])
        write(tmp_path / f"op{number}/op_host/op.cpp", copy_cpp(types, name=f"Op{number}"))
        write(tmp_path / f"op{number}/op_kernel/op{number}.cpp", kernel(name=f"op{number}"))


@pytest.mark.usefixtures("many")
def test_a_tree_is_ranked_and_the_same_on_any_number_of_processes(capsys):
    one, two = (subprocess.run([*BINOPT, "suggest", ".", "-j", jobs], capture_output=True, text=True) for jobs in "12")
    assert (one.stdout, one.stderr) == (two.stdout, "")
    assert "40 operators, 120 binaries: 80 saved (66.7%), 0 blocked and 0 unknown." in one.stdout
    report = run_json(capsys, "suggest", ".", "-j", "1")[1]
    assert [entry["binaries_now"] for entry in report["operators"]] == sorted([1, 2, 3, 4, 5] * 8, reverse=True)
    assert codes(report) == []


@pytest.mark.usefixtures("many")
@pytest.mark.parametrize("form", ["text", "json", "html"])
def test_a_closed_pipe_or_a_full_disk_ends_quietly(form):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*BINOPT, "suggest", ".", "--format", form]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    if os.path.exists("/dev/full"):
        with open("/dev/full", "wb") as full:
            done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE)
        assert (done.returncode, done.stderr) == (2, b"binopt: cannot go on: No space left on device\n")


@pytest.mark.usefixtures("many")
@pytest.mark.parametrize(
    ("send", "number", "expected"),
    [(os.killpg, signal.SIGINT, (130, b"binopt: interrupted\n")), (os.kill, signal.SIGKILL, (-9, b""))],
)
def test_the_workers_end_with_their_parent(send, number, expected):
    script = (
        "import os, sys, time; from binopt import cli; from binopt.pipeline import one_file as work\n"
        "work.Worker.__call__ = lambda *_: (os.write(1, b'%d\\n' % os.getpid()), time.sleep(60))\n"
        "sys.exit(cli.main(['check', '-j', '2']))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True, **pipes) as process:
        assert len({process.stdout.readline() for _ in range(2)}) == 2
        send(process.pid, number)
        _, err = process.communicate(timeout=30)  # the pipes stay open while a worker lives
        assert (process.returncode, err) == expected


@pytest.mark.parametrize(
    ("environment", "coloured"), [({"FORCE_COLOR": "1"}, True), ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False)]
)
def test_colour_is_ours_alone(tmp_path, capsys, monkeypatch, environment, coloured):
    document = copy_json(query="float16 float16 float32")
    document[0]["input_desc"][0]["name"] = "x\x1b[2J[red]"
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    _, out, _ = run(capsys, "check", write(tmp_path / "op.json", document))
    assert ("\x1b" in out) == coloured
    assert "x\\x1b[2J[red]" in out and "\x1b[2J" not in out
