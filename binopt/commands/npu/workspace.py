"""The output directory: the only place where a build writes."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...base.findings import BinoptError, Span, error
from ...base.paths import is_within

_MARK = ".binopt-build"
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

    @contextmanager
    def claim(self, sources: Iterable[str]) -> Iterator[None]:
        """Hold the directory for one build of `sources`, without what an earlier build left in it."""
        import fcntl

        self._check(sources)
        os.makedirs(self.root, exist_ok=True)
        with open(os.path.join(self.root, _MARK), "a") as mark:
            try:
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise self._refuse("another build is using this directory") from None
            for path in (self.log, self.work, self.packages):
                _remove(path)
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
        if os.path.isdir(self.root) and (names := os.listdir(self.root)) and _MARK not in names:
            raise self._refuse("the output directory is not empty, and binopt did not make it")

    def _refuse(self, message: str) -> BinoptError:
        return error("bad-setting", message, Span(self.root), "choose another with --output")


@dataclass(frozen=True)
class Copier:
    """Copies as plain, writable files. No link is kept, so nothing done to a copy can reach the original."""

    edits: Mapping[str, bytes]  # what these files hold in the copy, by absolute path

    def file(self, source: str, target: str) -> None:
        edited = self.edits.get(os.path.abspath(source))
        if edited is None:
            shutil.copyfile(source, target)
        else:
            Path(target).write_bytes(edited)
        os.chmod(target, os.stat(source).st_mode & 0o755 | stat.S_IRUSR | stat.S_IWUSR)

    def tree(self, source: str, target: str, wanted: Callable[[str], bool] = lambda path: True) -> None:
        """Without version control and the output of earlier builds."""
        pending: list[tuple[str, str, tuple[str, ...]]] = [(source, target, ())]
        while pending:
            folder, to, above = pending.pop()
            real = os.path.realpath(folder)
            if any(is_within(other, real) for other in above):  # a link that leads back up
                continue
            os.makedirs(to, exist_ok=True)
            for name in os.listdir(folder):
                path = os.path.join(folder, name)
                if not wanted(path) or _is_output(path):
                    continue
                if os.path.isdir(path):
                    pending.append((path, os.path.join(to, name), (*above, real)))
                elif os.path.isfile(path):
                    self.file(path, os.path.join(to, name))


def _is_output(path: str) -> bool:
    if os.path.basename(path) in (".git", "build_out") or path.endswith(".run"):
        return True
    return os.path.isdir(path) and any(os.path.exists(os.path.join(path, name)) for name in (_MARK, "CMakeCache.txt"))


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        for folder, names, _ in os.walk(path):  # CANN's packaging leaves read-only directories
            for inner in (os.path.join(folder, name) for name in names):
                if not os.path.islink(inner):
                    os.chmod(inner, stat.S_IRWXU)
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)
