"""After any edits, records, failures and moves, `check --strict` passes a kernel that computes only once accepted.

The oracle is the test's own account of which code it wrote, and at which code it last ran `--record`.
"""

import shutil
from collections import Counter

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.compiled import FLAGS, files, kernel, needs_clang, own_cache, project, wrapper  # noqa: F401
from support.operators import run, write

MOVING = ("y[1] = x[1];", "y[1] = x[2];")
COMPUTING = ("y[1] = x[1] + 1;", "y[1] = x[1] * x[2];")
STORED = ("binopt.toml", "binopt.lock")
STATEMENTS = st.sampled_from(MOVING + COMPUTING)


class Team(RuleBasedStateMachine):
    """int32 runs on the float32 binary. The code is one statement in the entry file, and one in a header."""

    def __init__(self, root, killed_clang, capsys, seen):
        super().__init__()
        self.root, self.killed_clang, self.capsys, self.seen = root, killed_clang, capsys, seen
        (root / ".git").mkdir()
        self.home, self.comment = root / "copy", ""
        self.code = {"entry": MOVING[0], "header": MOVING[0]}
        self.accepted = None
        self.passes = False  # True only where it must
        self.history = []
        self.save()

    def save(self):
        source = kernel(f"{self.comment}{self.code['entry']} Move(x, y);", '\n#include "move.h"\n')
        project(self.home, source, asks="FLOAT FLOAT")
        header = f"{self.comment}template <class E> void Move(E* x, E* y) {{ {self.code['header']} }}\n"
        write(self.home / "op_kernel/move.h", header)

    def check(self, *flags):
        return run(self.capsys, "check", self.root, *flags)[0]

    def stored(self, name):
        path = self.root / name
        return path.read_bytes() if path.exists() else None

    @initialize(compiling=st.booleans())
    def adopt(self, compiling):
        self.record(compiling)

    @rule(file=st.sampled_from(["entry", "header"]), statement=STATEMENTS)
    def edit(self, file, statement):
        self.passes &= self.code[file] == statement
        self.code[file] = statement
        self.save()

    @rule()
    def add_a_comment(self):
        self.comment += "/* typo fix */\n\n"
        self.save()

    @rule(compiling=st.booleans())
    def record(self, compiling):
        before = files(self.root)
        status = self.check("--record", *(FLAGS if compiling else ()))
        if status == 2 or (status == 1 and compiling):
            assert files(self.root) == before
            return
        is_new = self.code != self.accepted and any(statement in COMPUTING for statement in self.code.values())
        assert not (compiling and is_new and b"Copy" in before.get(self.root / "binopt.lock", b""))
        self.accepted, self.passes = dict(self.code), status == 0
        self.history.append(({name: self.stored(name) for name in STORED}, self.accepted))

    @rule()
    def record_while_clang_is_killed(self):
        before = files(self.root)
        assert self.check("--record", *FLAGS, "--clang", self.killed_clang) == 2
        assert files(self.root) == before

    @rule(name=st.sampled_from(STORED), text=st.sampled_from([None, "", "<<<<<<< HEAD\n"]))
    def damage(self, name, text):
        self.put(name, text if text is None else text.encode())
        if name == "binopt.toml":
            self.accepted = None

    @precondition(lambda self: self.history)
    @rule(name=st.sampled_from(STORED), data=st.data())
    def restore(self, name, data):
        stored, accepted = data.draw(st.sampled_from(self.history))
        self.put(name, stored[name])
        if name == "binopt.toml":
            self.accepted = accepted

    def put(self, name, data):
        (self.root / name).unlink(missing_ok=True)
        if data is not None:
            (self.root / name).write_bytes(data)
        self.passes = False

    @rule(place=st.sampled_from(["copy", "math/copy", "math/moved"]))
    def move(self, place):
        if self.root / place != self.home:
            (self.root / place).parent.mkdir(exist_ok=True)
            self.home = shutil.move(self.home, self.root / place)

    @invariant()
    def the_guard_is_on(self):
        status = self.check("--strict")
        if any(statement in COMPUTING for statement in self.code.values()) and self.code != self.accepted:
            assert status != 0
            self.seen["refused"] += 1
        if self.passes:
            assert status == 0
            self.seen["passed"] += 1


@needs_clang
def test_a_kernel_that_computes_never_passes_until_it_is_accepted(tmp_path, tmp_path_factory, capsys):
    killed_clang, seen = wrapper(tmp_path, "-include-pch", "kill -9 $$"), Counter()
    limits = settings(max_examples=settings().max_examples // 4, stateful_step_count=12)
    run_state_machine_as_test(
        lambda: Team(tmp_path_factory.mktemp("team"), killed_clang, capsys, seen), settings=limits
    )
    assert min(seen["refused"], seen["passed"]) >= 10
