"""A failure of clang, of the headers or of the cache is never a result, and any host gives the same proofs."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.compiled import (  # noqa: F401
    FLAGS,
    HEADERS,
    files,
    kernel,
    needs_clang,
    own_cache,
    project,
    replace_in,
    suggested,
    wrapper,
)
from support.operators import codes, run, run_json, write

import binopt
from binopt.evidence.compiled import clang, vendor

pytestmark = needs_clang


@pytest.mark.parametrize(
    ("when", "action", "cause"),
    [
        ("-include-pch", "kill -9 $$", "crashed, or was killed"),
        ("-imacros", "exit 1", "failed with status 1: it printed nothing"),
        ("-ovendor.pch", "echo 'error: No space left' >&2; exit 1", "failed with status 1: error: No space left"),
        ("-include-pch", "echo 'a.h:1:1: error: a' >&2; echo 'Stack dump:' >&2; exit 1", "failed with status 1"),
        ("-fsyntax-only", "kill -9 $$", "does not compile an empty file"),
    ],
)
def test_a_failure_of_clang_changes_no_file(when, action, cause, folded, tmp_path, capsys):
    run(capsys, "check", *FLAGS, "--record")
    before = files(folded)
    status, report = run_json(capsys, "check", *FLAGS, "--record", "--clang", wrapper(tmp_path, when, action))
    assert (status, codes(report), files(folded)) == (2, ["compiler-failed"], before)
    assert cause in report["findings"][0]["message"]


def test_one_failure_keeps_every_operator_from_being_written_and_is_not_cached(tmp_path, capsys):
    library, flag = tmp_path / "library", write(tmp_path / "flag", "")
    project(library / "a", kernel(""))
    project(library / "b", kernel("int fatal;"))
    tools = (*FLAGS, "--clang", wrapper(tmp_path, "-include-pch", f"test -e {flag} && grep -q fatal 0.h && kill -9 $$"))
    before = files(library)
    assert (run(capsys, "suggest", library, *tools, "--write")[0], files(library)) == (2, before)
    status, report = run_json(capsys, "suggest", library, *tools)
    assert (status, codes(report, "error"), len(report["operators"])) == (2, ["compiler-failed"], 1)
    flag.unlink()
    assert [each["binaries_after"] for each in run_json(capsys, "suggest", library, *tools)[1]["operators"]] == [1, 1]


def test_a_compile_that_takes_too_long_is_stopped(tmp_path, monkeypatch):
    slow = "template <int n, long k> int f = f<n - 1, 2 * k> + f<n - 1, 2 * k + 1>; template <long k> int f<0, k> = 1;"
    monkeypatch.setattr(clang, "SECONDS", 1)
    with pytest.raises(binopt.BinoptError, match="was killed; binopt allows it 1 s"):
        suggested(project(tmp_path, kernel("(void)f<40, 1>;", slow)))


def test_a_clang_that_hangs_is_stopped(folded, tmp_path, monkeypatch):
    hanging = wrapper(tmp_path, "--version", "sleep 600")
    monkeypatch.setattr(clang, "WAITING", 0.1)
    with pytest.raises(binopt.BinoptError, match="did not finish"):
        suggested(folded, clang=hanging)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("echo 'a.h:1:1: fatal error: cstdint not found' >&2; exit 1", "rejects binopt's sample kernel: cstdint not"),
        ("printf '\\ndefine void (novel)\\n'; exit 0", "does not understand the head of a function"),
        ("exit 0", "gets the wrong answer"),
    ],
)
def test_a_compiler_that_is_not_understood_is_reported_once_before_any_work(action, cause, tmp_path, capsys):
    for name in "ab":
        project(tmp_path / name, kernel(""))
    status, report = run_json(capsys, "suggest", tmp_path, *FLAGS, "--clang", wrapper(tmp_path, "-emit-llvm", action))
    assert (status, codes(report), report.get("operators", [])) == (2, ["compiler-failed"], [])
    assert cause in report["findings"][0]["message"]


def test_headers_that_clang_rejects_are_reported_once(tmp_path, capsys):
    write(tmp_path / "headers/kernel_operator.h", "struct Broken : Missing {};\n")
    for name in "ab":
        project(tmp_path / "library" / name, kernel(""), socs=["ascend310p"])
    status, report = run_json(capsys, "suggest", tmp_path / "library", "--compile", "--headers", tmp_path / "headers")
    assert (status, codes(report)) == (2, ["headers-missing"])
    assert "rejects the vendor's headers: expected class name" in report["findings"][0]["message"]


def test_headers_that_lack_one_soc_leave_only_that_unknown(tmp_path):
    headers = shutil.copytree(HEADERS, tmp_path / "headers")
    replace_in(
        headers / "kernel_operator.h",
        "namespace AscendC {",
        "#if __NPU_ARCH__ == 2002\n#error no\n#endif\nnamespace AscendC {",
    )
    folder = project(tmp_path / "copy", kernel(""), socs=["ascend910b", "ascend310p"])
    assert suggested(folder, headers=headers, soc="ascend910b").interchangeable == ((0, 1),)
    best = suggested(folder, headers=headers, soc="ascend310p")
    assert best.interchangeable == ()
    assert any("the vendor's headers are not for this SoC" in finding.message for finding in best.findings)


def test_other_headers_do_not_take_a_proof_from_the_lock(folded, tmp_path, capsys):
    run(capsys, "check", *FLAGS, "--record")
    before = files(folded)
    headers = shutil.copytree(HEADERS, tmp_path / "headers")
    replace_in(headers / "kernel_operator.h", "#define GM_ADDR", "#define OTHER")
    status, report = run_json(capsys, "check", "--compile", "--headers", headers, "--record")
    assert (status, codes(report), files(folded)) == (2, ["compiler-failed"], before)
    assert "has a proof of this very code, but now clang says" in report["findings"][0]["message"]


def overwrite(cache, pattern):
    for path in filter(Path.is_file, cache.rglob(pattern)):
        data = path.read_bytes()
        path.write_bytes(data[: len(data) // 2] + b"\xff" * 4 + data[len(data) // 2 + 4 :])
    return cache


MISHAPS = {
    "moved": lambda cache: shutil.move(cache, cache.with_name("moved")),
    "copied": lambda cache: shutil.copytree(cache, cache.with_name("copied"), copy_function=shutil.copy),
    "dated": lambda cache: [os.utime(path, (1, 1)) for path in cache.rglob("*")] and cache,
    "damaged": lambda cache: overwrite(cache, "*"),
    "one file damaged": lambda cache: overwrite(cache, "macros.h"),
    "one file lost": lambda cache: next(cache.rglob("vendor.h")).unlink() or cache,
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_cache_recovers_without_a_word(mishap, folded, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("BINOPT_CACHE", str(tmp_path / "cache"))
    expected = run(capsys, "check", *FLAGS)
    monkeypatch.setenv("BINOPT_CACHE", str(MISHAPS[mishap](tmp_path / "cache")))
    assert run(capsys, "check", *FLAGS) == expected
    replace_in(folded / "op_kernel/move.h", "x[1]", "x[2]")
    assert run(capsys, "check", *FLAGS) == expected


def test_a_cache_that_cannot_be_written_names_its_variable(folded, monkeypatch):
    monkeypatch.setenv("BINOPT_CACHE", str(folded / "op_kernel/move.h"))
    with pytest.raises(binopt.BinoptError, match=r"cannot write to its cache.*BINOPT_CACHE"):
        suggested(folded)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_clang_ends_with_binopt(number, folded, tmp_path):
    """The stand-in and its child hold a pipe open, so its end shows that they have ended."""
    os.mkfifo(tmp_path / "pipe")
    slow = wrapper(tmp_path, "-include-pch", f"exec 5>{tmp_path / 'pipe'}; echo >&5; sleep 100; echo finished >&5")
    command = [sys.executable, "-m", "binopt", "check", *FLAGS, "--clang", slow]
    with (
        subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process,
        open(tmp_path / "pipe") as pipe,
    ):
        pipe.readline()
        process.send_signal(number)
        assert "finished" not in pipe.read()
    assert process.returncode in (130, -number)


@pytest.mark.skipif(not os.path.isdir("/usr/aarch64-linux-gnu/include/c++"), reason="no C++ headers for aarch64")
def test_a_clang_for_aarch64_gives_the_same_proofs(tmp_path):
    """There a struct of two bytes, as half is here, is passed in eight."""
    arm = wrapper(tmp_path, "", 'set -- --target=aarch64-linux-gnu "$@"')
    folder = project(tmp_path / "copy", kernel("tile.SetValue(1, x[1]);"), "FLOAT16 BF16 INT16")
    assert suggested(folder, clang=arm).interchangeable == ((0, 1, 2),)


def test_headers_are_repaired_in_only_so_many_rounds(folded, tmp_path, monkeypatch):
    monkeypatch.setenv("BINOPT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(vendor, "_MOST_ROUNDS", 1)
    with pytest.raises(binopt.BinoptError, match="rejects the vendor's headers: redefinition of 'Exchange'"):
        suggested(folded)
