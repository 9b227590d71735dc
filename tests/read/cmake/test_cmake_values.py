"""Each value that binopt gives a variable is that of the real CMake, under old and new policies, or it is unknown."""

import os
import random
import re
import subprocess
from collections import Counter
from functools import partial

import pytest
from support.cmake_trials import FILES, KINDS, NAMES, expand
from support.source import write

from binopt.read.cmake.directories import Plan
from binopt.read.cmake.machine import Machine
from binopt.read.cmake.record import Record
from binopt.read.cmake.state import Snapshot
from binopt.read.cmake.syntax import parse
from binopt.read.cmake.values import MARK, is_setting, known_parts
from binopt.read.files.cache import SourceTree

FUZZ = int(os.environ.get("BINOPT_FUZZ", "0"))
POLICIES = ("3.5", "${CMAKE_VERSION}")
MADE = "gen/made.h"
UNSET = "unset(A CACHE)\nunset(B)\nunset(L)\nunset(ENV{E})"

# CMake stops at the first trial that it rejects, so the script can start at any.
DRIVER = f"""
cmake_minimum_required(VERSION @POLICIES@)
function(trial number)
  set(INCLUDED ${{CMAKE_CURRENT_SOURCE_DIR}}/trials/${{number}}.included)
  include(trials/${{number}}.hidden)
  include(trials/${{number}}.cmake)
  set(values "")
  foreach(name {" ".join(NAMES)})
    if(DEFINED ${{name}})
      string(APPEND values "=${{${{name}}}}")
    endif()
    string(APPEND values "<next>")
  endforeach()
  if(EXISTS ${{CMAKE_CURRENT_SOURCE_DIR}}/{MADE})
    file(READ {MADE} made)
    string(APPEND values "=${{made}}")
  endif()
  file(APPEND results "${{values}}<end>")
endfunction()
function(apart number)
  trial(${{number}})
endfunction()
foreach(number RANGE ${{FIRST}} ${{LAST}})
  foreach(name {" ".join(NAMES)})
    unset(${{name}} CACHE)
  endforeach()
  unset(ENV{{E}})
  set_property(GLOBAL PROPERTY G)
  if(CHANGES_FILES)
    file(REMOVE_RECURSE gen)
    file(WRITE gen/old a)
  endif()
  apart(${{number}})
endforeach()
"""


def real_values(root, count, policies, changes_files):
    """For each trial, the values of NAMES and the text of MADE; None if CMake rejects it."""
    write(root, {"driver.cmake": DRIVER.replace("@POLICIES@", policies)})
    found = []
    while len(found) < count:
        write(root, {"results": ""})
        given = [f"-DFIRST={len(found)}", f"-DLAST={count - 1}", f"-DCHANGES_FILES={changes_files}"]
        command = ["cmake", "-Wno-dev", *given, "-P", "driver.cmake"]
        run = subprocess.run(command, cwd=root, capture_output=True, timeout=600)
        for trial in (root / "results").read_bytes().decode(errors="replace").split("<end>")[:-1]:
            found.append([value[1:] if value else None for value in trial.split("<next>")])
        if run.returncode:
            found.append(None)
    assert len(found) == count
    return found


def evaluated(root, number):
    """Every value that binopt allows for each of NAMES and for MADE; None if it has a doubt about the trial."""
    path = root / f"trials/{number}.cmake"
    variables = dict.fromkeys(("<directory>", "CMAKE_CURRENT_SOURCE_DIR"), (str(root),))
    variables["INCLUDED"] = (str(path.with_suffix(".included")),)
    machine = Machine(SourceTree(), Plan(str(root)), Snapshot(variables, {}, {}), Record())
    if machine.evaluate(lambda: machine.run(parse(path.read_text(), str(path)))).doubts:
        return None
    made = [each.text or machine.scope.values("unknown")[0] for each in machine.disk.versions(str(root / MADE))]
    return [*map(machine.scope.values, NAMES), made or [None]]


def allows(real, value):
    """An unknown part may be an empty list, which takes the separator beside it away. No trial is given a setting."""
    if value is None or MARK not in value:
        return value == real
    parts = (re.escape(part.strip(";,")) for part in known_parts(value))
    return not is_setting(value) and re.fullmatch(".*".join(parts), (real or "").strip(";,"), re.S) is not None


def verdict(reals, allowed):
    if not reals:
        return "rejected"
    if allowed is None:
        return "unknown"
    pairs = [pair for real in reals for pair in zip(real, allowed, strict=True)]
    if not all(any(map(partial(allows, real), values)) for real, values in pairs):
        return "wrong"
    return "exact" if all(real is None or real in values for real, values in pairs) else "unknown"


@pytest.mark.parametrize("kind", KINDS)
def test_a_value_is_exact_or_unknown(tmp_path, kind):
    count, chance = FUZZ or 60, random.Random(None if FUZZ else kind)
    write(tmp_path, {**FILES, "gen/old": "a"})
    (tmp_path / "link").symlink_to("d/sub")
    trials = []
    for number in range(count):
        hidden = f"set(U {chance.choice('uA')})\nset(W {'w ' * chance.randrange(3)})\nset(T {chance.randrange(2)})"
        told = f"{hidden}\n{UNSET}" if number % 3 else ""
        texts = {"hidden": hidden, "cmake": expand(chance, f"{told}\n<start>\n<{kind}>\n")}
        if kind == "include":
            texts["included"] = expand(chance, "<included>")
        write(tmp_path, {f"trials/{number}.{suffix}": text for suffix, text in texts.items()})
        trials.append("\n".join(texts.values()))
    answers = [evaluated(tmp_path, number) for number in range(count)]
    runs = [real_values(tmp_path, count, policies, kind in ("files", "configure")) for policies in POLICIES]
    counts, wrong = Counter(), []
    for trial, allowed, *reals in zip(trials, answers, *runs, strict=True):
        outcome = verdict([real for real in reals if real], allowed)
        counts[outcome] += 1
        if outcome == "wrong":
            wrong.append(f"{trial}cmake: {reals}\nbinopt: {allowed}")
    print(kind, dict(counts))
    assert not wrong, "\n\n".join(sorted(wrong, key=len)[:4])
    assert counts["exact"] > count / 20
