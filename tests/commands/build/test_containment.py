"""A build changes nothing outside its output directory. The oracle is a snapshot of all the other files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.npu import counts, problems, rows, script, snapshot, text_of
from support.package import write_directory

INSTALLED = "out/installed/vendors/acme/op_impl/ai_core/tbe/kernel/ascend910b/bit_flip"
PLAIN_INSTALLER = """#!/bin/sh
for word; do case $word in --install-path=*) target=${word#*=} ;; --install-path) target=$2 ;; esac; done
echo >"${target:-${ASCEND_CUSTOM_OPP_PATH:-$ASCEND_OPP_PATH}}/installed"
"""


@pytest.fixture
def build_with(run, project, cann, tmp_path, monkeypatch):
    """Runs these lines as build.sh, and asserts that no file outside the output directory has changed."""
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(write_directory(tmp_path / "custom", {"theirs": b"theirs"})))
    with open(cann / "set_env.sh", "a") as set_env:
        set_env.write(f"export ASCEND_CUSTOM_OPP_PATH={tmp_path / 'custom'}\n")

    def outside():
        return {path: data for path, data in snapshot(tmp_path).items() if not path.is_relative_to(tmp_path / "out")}

    def build_with(lines, compiles=False, **options):
        files = {"compile": script("template"), "plain.run.in": PLAIN_INSTALLER.encode()}
        start = "sh compile" if compiles else "install -m 755 plain.run.in plain.run"
        files["build.sh"] = f"set -eu\n{start}\n{lines}\n".replace("@", str(tmp_path)).encode()
        write_directory(project, files)
        before = outside()
        result = run(project, **options)
        assert outside() == before
        return result

    return build_with


def test_a_project_that_installs_what_it_builds(build_with, tmp_path):
    lines = "cd build_out\n./cust*.run\nls $ASCEND_OPP_PATH/{built-in,../bin,vendors/acme/op_impl}"
    planned = build_with(lines, compiles=True, dry_run=True)
    assert "build.sh:4 is redirected into out;" in text_of(planned) and "set_env.sh && cd " in text_of(planned)
    assert [each["line"] for each in rows(planned)[0]["installs"]] == [4]
    result = build_with(lines, compiles=True)
    assert (problems(result), counts(result)) == ([], {("BitFlip", "ascend910b"): (2, 1)})
    assert (tmp_path / INSTALLED).is_dir()


def test_an_installer_that_another_program_calls_with_a_path(build_with, tmp_path):
    result = build_with("printf -- '--install-%s' path=@/elsewhere | xargs build_out/custom_opp.run", compiles=True)
    assert not problems(result) and (tmp_path / INSTALLED).is_dir()


@pytest.mark.parametrize(
    "lines",
    [
        "./plain.run",
        "source $ASCEND_HOME_PATH/set_env.sh; ./plain.run",
        "f() { . $ASCEND_HOME_PATH/set_env.sh; unset ASCEND_CUSTOM_OPP_PATH; (./plain.run); }; f",
        "export ASCEND_CUSTOM_OPP_PATH=@/custom\n./plain.run",
        "./plain.run --install-path=@/custom",
        "./plain.run --install-path @/custom; true",
        './plain.run --quiet \\\n  --install-path="$(dirname "$ASCEND_HOME_PATH")/cann/opp" && echo "done"',
        'options="--install-path=${HOME}"; other="x"\n./plain.run $options',
        "./plain.run --install-path=~/Ascend",
        "ASCEND_CUSTOM_OPP_PATH=@/custom sh plain.run",
        'bash "$PWD/tools/deploy.sh"',
        "sh tools/deploy.sh",
    ],
)
def test_each_way_to_install_is_sent_to_the_output(build_with, project, tmp_path, lines):
    write_directory(project, {"tools/deploy.sh": "# 部署\r\n./plain.run --install-path=$HOME".encode("gb18030")})
    build_with(lines)
    assert (tmp_path / "out/installed/installed").exists()


def test_what_stays_inside_works_as_it_did(build_with, tmp_path):
    build_with("""mkdir -p a/b; cd $_; cd ../..; echo >$ASCEND_OPP_PATH/vendors/x
        ./plain.run --install-path=$PWD/a; cp a/installed a/b; ln -s $ASCEND_HOME_PATH link; rm link; rm -f /etc/no-such
        mkdir -p /usr; cp -t a /etc/passwd; sed -i '/root/d' a/passwd; sed -n 1p /etc/passwd | tee /dev/null
        scratch=$(mktemp -d); touch -r /etc/passwd $scratch/x; mv $scratch/x a; rm -r $scratch
        export ASCEND_CUSTOM_OPP_PATH=$PWD/a/b/c; mkdir a/b/c; ./plain.run""")
    made = {str(path.relative_to(tmp_path / "out/work/bit_flip/a")) for path in tmp_path.glob("out/work/*/a/**/*")}
    assert made == {"installed", "b", "b/installed", "passwd", "x", "b/c", "b/c/installed"}
    assert (tmp_path / "out/installed/vendors/x").exists() and not (tmp_path / "out/guard/blocked").exists()


def test_commands_on_the_users_files_are_not_run(build_with):
    commands = [
        "rm -rf $ASCEND_HOME_PATH/opp/vendors/acme",
        "rm -rf $ASCEND_OPP_PATH/built-in/",
        "rm -rf @/my*",
        "cp plain.run $ASCEND_OPP_PATH/built-in",
        "cp -rt @/custom plain.run",
        "mv @/custom/theirs .",
        "ln -sf $PWD/plain.run ~/link",
        "mkdir -p ~/new/folder",
        "install -d ~/new",
        "sed -i s/t/x/ @/custom/theirs",
        "echo | tee -a ~/.bashrc",
        "(cd @/custom && touch file)",
        "sh -c 'rm @/custom/theirs'",
        'echo "source x" >> ~/.bashrc',
        "echo >@/custom/theirs",
        'echo load_priority=acme >"$ASCEND_HOME_PATH/opp/vendors/config.ini"',
    ]
    result = build_with("".join(f"{command} || true\n" for command in commands), compiles=True)
    assert not problems(result)
    assert result.findings[-1].message.startswith(f"{len(commands)} commands for files outside")


def test_a_build_that_needs_such_a_command_fails_with_it(build_with):
    result = build_with("cp plain.run @/custom/")
    assert problems(result) == ["build-failed"] and "not run, because it would change" in result.findings[-1].message


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ('set(CMAKE_INSTALL_PREFIX "$ENV{HOME}/my ops")\ninstall(FILES made DESTINATION .)', ""),
        ("install(FILES made\n  DESTINATION @/custom)", ""),
        ("install(FILES made DESTINATION .)", "-DCMAKE_INSTALL_PREFIX=@/custom"),
    ],
)
def test_an_install_path_of_cmake_is_redirected(build_with, project, cann, tmp_path, code, options):
    if not shutil.which("cmake"):
        pytest.skip("needs cmake")
    for name in ("cmake", "make"):  # use the real ones
        (cann / "bin" / name).unlink()
    text = f"cmake_minimum_required(VERSION 3.16)\nproject(a NONE)\n{code}".replace("@", str(tmp_path))
    write_directory(project, {"CMakeLists.txt": text.encode(), "made": b""})
    build_with(f"cmake -S . -B build_out {options}; cmake --install build_out")
    assert any((tmp_path / "out" / place / "made").exists() for place in ("installed", "work/bit_flip/build_out"))


def test_text_that_only_looks_like_an_installation_is_left_alone(build_with, project, tmp_path):
    (project / "setup.sh").write_text("./a.run")
    result = build_with('# ./a.run\necho "first: bash setup.sh; echo x >> ~/.bashrc" >said\nfound=(out/*.run)')
    assert rows(result)[0]["installs"] == []
    assert (tmp_path / "out/work/bit_flip/said").read_text() == "first: bash setup.sh; echo x >> ~/.bashrc\n"


def test_a_change_to_the_installed_operators_is_reported(run, project, cann):
    (project / "build.sh").write_text(f"file={cann}/opp/vendors/acme/mine\necho other >$file")
    assert "build-not-contained" in problems(run(project))


def git(folder, *arguments):
    options = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "protocol.file.allow=always"]
    return subprocess.run(["git", *options, *map(str, arguments)], cwd=folder, check=True, capture_output=True).stdout


@pytest.mark.parametrize("how", ["clone", "borrowing clone", "submodule", "work tree", "link"])
def test_git_finds_the_dependency_and_never_the_users_repository(build_with, project, tmp_path, monkeypatch, how):
    upstream, dependency = tmp_path / "upstream", project / "third_party/dep"
    for folder in (tmp_path, project, write_directory(upstream, {"version": b""})):
        git(folder, "init")
    for version in ("1", "2"):
        (upstream / "version").write_text(version)
        git(upstream, "add", ".")
        git(upstream, "commit", "-m", version)
    dependency.parent.mkdir()
    if how == "link":
        dependency.symlink_to(upstream)
    elif how == "work tree":
        git(upstream, "worktree", "add", dependency)
    elif how == "submodule":
        git(project, "submodule", "add", upstream, "third_party/dep")
    else:
        git(project, "clone", *["--shared"] * (how != "clone"), upstream, dependency)
    monkeypatch.setenv("GIT_DIR", str(project / ".git"))  # as in a hook
    build_with("git -C third_party/dep checkout -b old HEAD~\ngit rev-parse --git-dir >found || true")
    copy = tmp_path / "out/work/bit_flip"
    assert ((copy / "third_party/dep/version").read_text(), (copy / "found").read_text()) == ("1", "")


@pytest.mark.parametrize("holds", [None, "toolkit", "packages"])
def test_cann_runs_on_binopts_python_only_if_it_is_installed_there(build_with, cann, tmp_path, monkeypatch, holds):
    prefix = tmp_path / ("home" if holds == "toolkit" else "venv")
    write_directory(prefix, {"bin/tool": b"", f"lib/{'tbe' if holds == 'packages' else 'other'}/__init__.py": b""})
    (tmp_path / "alias").symlink_to(prefix)
    monkeypatch.setattr(sys, "prefix", str(prefix))
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(prefix / "lib"))
    monkeypatch.setenv("PATH", f"{tmp_path}/alias/bin/{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(prefix))
    log = Path(build_with('echo "$PATH" "${VIRTUAL_ENV-}"').log).read_text()
    assert ("alias/bin" in log, f" {prefix}\n" in log) == (bool(holds), bool(holds))
