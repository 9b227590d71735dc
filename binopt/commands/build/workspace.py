"""The output directory: the only place where a build writes."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ...base.findings import BinoptError, Span, error
from ...base.paths import is_within

MARK = ".binopt-build"
_SHELL_SPECIAL = re.compile(r"[^\w/.+@%~\-\x80-\U0010ffff]|\s")


@dataclass(frozen=True)
class Workspace:
    root: str

    @property
    def log(self) -> str:
        return os.path.join(self.root, "build.log")

    @property
    def work(self) -> str:
        """The copies that are built."""
        return os.path.join(self.root, "work")

    @property
    def packages(self) -> str:
        return os.path.join(self.root, "packages")

    @property
    def installed(self) -> str:
        """Takes the place of the user's installed operators."""
        return os.path.join(self.root, "installed")

    @property
    def guard(self) -> str:
        return os.path.join(self.root, "guard")

    @contextmanager
    def claim(self, sources: Iterable[str]) -> Iterator[None]:
        """Hold the directory for one build of `sources`, without what an earlier build left in it."""
        import fcntl

        self._check(sources)
        os.makedirs(self.root, exist_ok=True)
        with open(os.path.join(self.root, MARK), "a") as mark:
            try:
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise self._refuse("another build is using this directory") from None
            for path in (self.log, self.work, self.packages):
                remove(path)
            os.mkdir(self.work)
            os.mkdir(self.packages)
            yield

    def _check(self, sources: Iterable[str]) -> None:
        real = os.path.realpath(self.root)
        if special := _SHELL_SPECIAL.search(real):
            raise self._refuse(f"CANN's scripts do not quote paths, and {real} has {special[0]!r} in it")
        if any(is_within(os.path.realpath(source), real) for source in sources):
            raise self._refuse("the output directory holds the sources")
        if os.path.lexists(self.root) and not os.path.isdir(self.root):
            raise self._refuse("the output is not a directory")
        if os.path.isdir(self.root) and (names := os.listdir(self.root)) and MARK not in names:
            raise self._refuse("the output directory is not empty, and binopt did not make it")

    def _refuse(self, message: str) -> BinoptError:
        return error("bad-setting", message, Span(self.root), "choose another with --output")


def remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        for folder, names, _ in os.walk(path):  # CANN's packaging leaves read-only directories
            for inner in (os.path.join(folder, name) for name in names):
                if not os.path.islink(inner):
                    os.chmod(inner, stat.S_IRWXU)
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)
