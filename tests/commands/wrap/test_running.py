"""A wrapped build as a whole: its shells, failures, signals, summary and record."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time

import pytest
from support.operators import run, write

import binopt
from binopt.commands.wrap import session

BINOPT = [sys.executable, "-m", "binopt"]
HOLD = """import time
(HOME / 'held').write_text(str(os.getppid()))
while not (HOME / 'go').exists() and HOME.exists():
    time.sleep(0.02)
"""
UNTIL_HELD = 'until [[ -s "$STANDIN/held" ]]; do sleep 0.02; done'


def outcomes(result):
    return [(job.outcome, job.why) for job in result.jobs]


def when_second_waits(monkeypatch, action):
    copy = session.Session._copy

    def announced(*arguments):
        action()
        copy(*arguments)

    monkeypatch.setattr(session.Session, "_copy", announced)


def race(staged, **options):
    return staged.wrap(staged.call("float16") + " &", UNTIL_HELD, staged.call("int16"), "wait", **options)


def test_a_job_waits_for_an_equal_one(staged, monkeypatch):
    staged.after("Move_float16_binary", HOLD)
    when_second_waits(monkeypatch, (staged.root / "standin/go").touch)
    assert outcomes(race(staged)) == [("compiled", "first"), ("copied", "equal")]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_job_compiles_for_itself_if_the_equal_one_is_killed(staged, monkeypatch, number):
    staged.after("Move_float16_binary", HOLD)
    when_second_waits(monkeypatch, lambda: os.kill(int((staged.root / "standin/held").read_text()), number))
    result = race(staged)
    (staged.root / "standin/go").touch()
    assert outcomes(result) == [("failed", "first"), ("compiled", "failed")]


def test_a_job_that_is_killed_while_it_waits_gets_no_files(staged, monkeypatch):
    staged.after("Move_float16_binary", HOLD)
    when_second_waits(monkeypatch, (staged.root / "waiting").touch)
    kill = 'until [[ -e waiting ]]; do sleep 0.02; done; kill -9 $!; wait $!; touch "$STANDIN/go"; wait'
    first, second = staged.call("float16") + " &", staged.call("int16") + " &"
    result = staged.wrap(first, UNTIL_HELD, second, kill, staged.call("bfloat16"))
    assert [job.outcome for job in result.jobs] == ["compiled", "failed", "copied"]
    assert "Move_int16_binary.o" not in staged.files("out")


def test_a_job_does_not_wait_for_ever(staged, monkeypatch):
    staged.after("Move_float16_binary", HOLD)
    staged.after("Move_int16_binary", "(HOME / 'go').touch()")
    monkeypatch.setattr(session, "WAIT_SECONDS", 0.1)
    assert race(staged).jobs[1].detail == "it took more than 0.1 s"


def test_a_failure_passes_through(staged, capfd):
    staged.after("Move_float16_binary", "print('no such type', file=sys.stderr); sys.exit(7)")
    result = staged.wrap(staged.call("float16", "int16"))
    assert (result.status, outcomes(result)) == (7, [("failed", "first"), ("compiled", "failed")])
    assert capfd.readouterr() == ("compiling Move_float16_binary\ncompiling Move_int16_binary\n", "no such type\n")


@pytest.mark.parametrize("step", ["require_understood", "Original", "stamps", "written"])
def test_a_fault_in_binopt_costs_only_time(staged, monkeypatch, step):
    monkeypatch.setattr(session, step, None)
    result = staged.wrap(staged.call("float16", "int16"))
    assert (result.status, len(staged.files("out"))) == (0, 4)
    assert set(staged.compiled()) == {"Move_float16_binary", "Move_int16_binary"}
    assert "copied" not in dict(outcomes(result))


def test_the_build_goes_on_if_binopt_is_killed(staged, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(staged.root))
    staged.after("Move_float16_binary", "os.kill(int(os.environ['WRAP']), 9)")
    command = staged.command(
        "export WRAP=$PPID", staged.call("float16", "int16"), staged.call("bfloat16"), "echo end $?"
    )
    done = subprocess.run([*BINOPT, "wrap", "--", *command], capture_output=True, text=True)
    assert (done.stdout.splitlines()[-1], len(staged.files("out"))) == ("end 0", 6)


def test_a_request_to_end_goes_to_the_command(staged):
    command = staged.command("trap 'exit 5' TERM", "touch started", "for _ in {1..999}; do sleep 0.02; done")
    process = subprocess.Popen([*BINOPT, "wrap", "--", *command])
    while not (staged.root / "started").exists() and process.poll() is None:
        time.sleep(0.02)
    process.terminate()
    assert process.wait() == 5


def test_the_compiler_gets_the_build_s_environment_and_descriptors(staged, monkeypatch, capfd):
    monkeypatch.setenv("BASH_ENV", str(write(staged.root / "users.sh", "greet() { echo hello; }\n")))
    staged.compiler.write_text('echo "$BASH_ENV" "$name" "$(type -P asc_opc)" "$@" >&7\n')
    staged.wrap("greet", "export name=mine", "asc_opc --help 7>&1")
    assert capfd.readouterr().out == f"hello\n{staged.root}/users.sh mine {staged.compiler} --help\n"


def test_scripts_behave_as_without_binopt(staged, capfd):
    lines = [
        "set -euo pipefail",
        "command -v opc || echo 'only asc_opc'",
        "echo a b; echo $_",
        "false | true || echo ${PIPESTATUS[*]}",
        "[[ abc =~ b ]]; PATH=/opt:$PATH; echo ${BASH_REMATCH[0]}",
        "set -x; : traced; set +x",
        "inner() { :; }; outer() { trap 'echo left' RETURN; inner; }; outer",
    ]
    subprocess.run(staged.command(*lines), check=True)
    plain = capfd.readouterr()
    assert staged.wrap(*lines).status == 0
    assert capfd.readouterr() == plain


def test_calls_from_other_programs_and_from_functions_come_through(staged, monkeypatch):
    deep = staged.root / ("a long directory " * 8)
    deep.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    call = shlex.quote(staged.call("float16", "int16", output="out"))
    result = staged.wrap(f"build() {{ source toolkit/setenv.bash; timeout 99 sh -c {call}; }}", "(build)")
    assert outcomes(result) == [("compiled", "first"), ("copied", "equal")]
    assert list(deep.iterdir()) == []


def test_a_wrapped_build_inside_another(staged):
    inner = [*BINOPT, "wrap", "--timings", "inner.json", "--", *staged.command(staged.call("int16", "bfloat16"))]
    assert outcomes(staged.wrap(shlex.join(inner))) == [("compiled", "first")]
    assert (staged.compiled(), len(staged.files("out"))) == (["Move_int16_binary"], 4)


def test_verify_compiles_all_and_finds_a_wrong_copy(staged, capfd):
    command = staged.command(staged.call("float16", "int16", "bfloat16"))
    status, _, summary = run(capfd, "wrap", "--verify", "--", *command)
    assert (status, len(staged.compiled())) == (0, 3)
    assert "Verified: 2 jobs would have been copied" in summary

    staged.after("Move_int16_binary", "(output / (name + '.o')).write_bytes(elf_object(name, b'other'))")
    staged.after(
        "Move_bfloat16_binary", "p = output / (name + '.json'); p.write_text(p.read_text().replace('/27', '/1'))"
    )
    status, _, summary = run(capfd, "wrap", "--verify", "--", *command)
    assert status == 1
    assert "out/Move_int16_binary.o: error prediction-wrong" in summary
    assert "the sidecar's simplifiedKey differs" in summary
    assert b"other" in staged.files("out")["Move_int16_binary.o"][0]


def test_the_summary_and_the_record(staged, capfd):
    status, out, summary = run(capfd, "wrap", *staged.command(staged.call("float16", "int32", "int16"), "exit 3"))
    assert (status, out.splitlines()[-1]) == (3, "binopt: made Move_int16_binary from Move_float16_binary")
    assert summary.startswith("binopt: 3 jobs: 2 compiled, 1 copied.\n  The copies stand for ")
    assert "1  the kernel sees its types\n           such as Move: size.h:1" in summary
    record = json.loads((staged.root / "binopt-timings.json").read_text())
    first, _, copy = record.pop("jobs")
    assert record == {"format": "binopt-timings", "version": 1}
    assert first["seconds"] > 0 and first["batch"] == 2
    job = {"op": "Move", "soc": "ascend910b", "binaries": ["Move_int16_binary"], "seconds": first["seconds"]}
    assert copy == job | {"batch": 0, "outcome": "copied", "why": "equal", "detail": "Move_float16_binary"}


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("true", "neither opc nor asc_opc was on the PATH"),
        ("source toolkit/setenv.bash; true", "nothing to compile, or it calls the compiler by its full path"),
        ("false", "the command failed"),
    ],
)
def test_it_says_why_no_job_came_through(staged, capfd, script, why):
    _, _, summary = run(capfd, "wrap", "--", "bash", "-c", script)
    assert summary.startswith("binopt: no compile job came through: ") and why in summary
    assert not (staged.root / "binopt-timings.json").exists()


@pytest.mark.parametrize(
    ("command", "timings", "message"),
    [
        ([], None, "no command"),
        (["bash build.sh"], None, "cannot run bash build.sh"),
        (["touch", "ran"], "src/move.cpp", "not a record of times"),
        (["touch", "ran"], "no/such.json", "is not there"),
    ],
)
def test_a_build_that_cannot_start(staged, command, timings, message):
    with pytest.raises(binopt.BinoptError, match=message):
        binopt.wrap(command, timings=timings)
    assert not (staged.root / "ran").exists()
