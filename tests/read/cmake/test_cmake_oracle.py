"""What binopt says of a random library must hold when the real CMake configures it and g++ preprocesses its kernel."""

import os
import random
import shutil
import subprocess
from collections import Counter

from support.cmake_projects import STAND_IN, SWITCHES, Library
from support.source import X, columns_of, operator_in, write

from binopt.base.findings import BinoptError
from binopt.evidence.source import view_kernel
from binopt.evidence.source.locate import entry_files
from binopt.evidence.source.options import compile_options
from binopt.read.files.cache import SourceTree
from binopt.read.project.keymode import find_key_mode
from binopt.read.project.routes import find_routes

FUZZ = int(os.environ.get("BINOPT_FUZZ", "0"))
SOC = "ascend910b"


def configure(scratch, switches):
    """The calls of CANN's commands, by kind; None if CMake rejects the project."""
    shutil.rmtree(scratch / "out", ignore_errors=True)
    command = ["cmake", "-S", "library", "-B", "out", f"-DCMAKE_PROJECT_INCLUDE={scratch}/cann.cmake"]
    if subprocess.run([*command, *(f"-D{name}=ON" for name in switches)], cwd=scratch, capture_output=True).returncode:
        return None
    calls = {"options": [], "kernel": [], "route": []}
    for line in (scratch / "out/calls").read_text().splitlines() if (scratch / "out/calls").exists() else ():
        kind, *words = line.split(";")
        calls[kind].append(words)
    return calls


def tokens(scratch, kernel, options, dtype):
    command = ["g++", "-E", "-P", "-w", f"-DDTYPE_X={dtype}", *options, f"-I{scratch}/toolkit", kernel]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def as_directive(option):
    name, _, value = option[2:].partition("=")
    if option.startswith("-D"):
        return f"#define {name} {value if '=' in option else 1}"
    return f"#undef {name}" if option.startswith("-U") else f'#include "{option.removeprefix("-include")}"'


def compare(scratch, seed, counts):
    chance, root = random.Random(seed), scratch / "library"
    shutil.rmtree(root, ignore_errors=True)
    write(root, Library(chance).files)
    calls = configure(scratch, [name for name in SWITCHES if chance.random() < 0.5])
    tree, folder = SourceTree(), root / "ops/pick"
    op = operator_in(folder)
    object.__setattr__(op, "language", "cpp")
    view = view_kernel(op, SOC, X, columns_of(["float16", "bfloat16"]), tree=tree)
    if calls is None:
        return
    counts["configured"] += 1
    source, mode = (word[1:] for word in calls["kernel"][-1]) if calls["kernel"] else ("", "")
    assert find_key_mode(tree, str(folder / "pick_binary.json"), op, SOC).value in (None, mode or "0")
    for kind in calls["route"]:
        assert ("generated" if kind == ["aclnn"] else "launcher") in find_routes(tree, op, ()).names
    try:
        entries, known = entry_files(tree, op, SOC), compile_options(tree, [str(folder)], "Pick")
    except BinoptError:
        assert view.classes is None
        return
    counts["understood"] += 1
    kernel = str(folder / "op_kernel" / (source or "pick.cpp"))
    options = [word for target, *words in filter(None, calls["options"]) if target in ("Pick", "ALL") for word in words]
    assert kernel in entries
    for option in (word.replace(f"{scratch}/out", f"{root}/CMAKE_BINARY_DIR") for word in options):
        if option.startswith("-I"):
            assert os.path.normpath(option[2:]) in known.directories
        elif option.startswith(("-D", "-U", "-include")):
            assert as_directive(option) in [line for _, line in known.lines]
    same = tokens(scratch, kernel, options, "half") == tokens(scratch, kernel, options, "bfloat16_t")
    counts["different"] += not same
    if view.classes == (0, 0):
        counts["folded"] += 1
        assert same


def test_what_is_proven_holds_in_a_real_build(tmp_path):
    write(tmp_path, {"cann.cmake": STAND_IN, "toolkit/kernel_operator.h": "", "toolkit/kernel_utils.h": ""})
    first, counts = random.randrange(2**32) if FUZZ else 0, Counter()
    for seed in range(first, first + (FUZZ or 40)):
        try:
            compare(tmp_path, seed, counts)
        except AssertionError as failure:
            raise AssertionError(f"seed {seed}, in {tmp_path}") from failure
    print(dict(counts))
    assert counts["folded"] > 0.3 * (FUZZ or 40)
    assert counts["different"] > 0.1 * (FUZZ or 40)
