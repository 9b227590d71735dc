"""Copy the user's files so that nothing done to a copy can reach the original."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...base.paths import is_within
from ...read.files.kinds import HEADER_SUFFIXES, SOURCE_SUFFIXES
from .workspace import MARK

_ARGUMENT = rb"[^()/]|//[^\n]*\n|/\*(?:(?!\*/).)*\*/|/(?![/*])"
_QUERY_CALL = re.compile(
    rb"\.\s*(?:DataType|Format)ForBinQuery\s*\((?:%b|\((?:%b)*\))*\)" % (_ARGUMENT, _ARGUMENT), re.S
)
_WORK_TREE_SETTING = re.compile(rb"^\s*(?:worktree|bare)\s*=.*\n?", re.M | re.I)


@dataclass(frozen=True)
class Copier:
    """Copies as plain, writable files. A link is copied as what it leads to."""

    edits: Mapping[str, bytes]  # what these files hold in the copy, by real path
    without_queries: bool = False  # leave the query calls out of C++ files

    def file(self, source: str, target: str) -> None:
        edited = self.edits.get(os.path.realpath(source))
        if self.without_queries and source.lower().endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES):
            edited = _QUERY_CALL.sub(b"", edited or Path(source).read_bytes())
        if edited is None:
            shutil.copyfile(source, target)
        else:
            Path(target).write_bytes(edited)
        os.chmod(target, os.stat(source).st_mode & 0o755 | stat.S_IRUSR | stat.S_IWUSR)

    def tree(self, source: str, target: str, wanted: Callable[[str], bool] = lambda path: True) -> None:
        """Without the output of earlier builds, and without the project's own repository. A dependency keeps its."""
        pending: list[tuple[str, str, tuple[str, ...]]] = [(source, target, ())]
        while pending:
            folder, to, above = pending.pop()
            real = os.path.realpath(folder)
            if any(is_within(other, real) for other in above) or is_within(real, os.path.realpath(target)):
                continue  # a link that leads back up, or into the copy
            os.makedirs(to, exist_ok=True)
            for name in os.listdir(folder):
                path = os.path.join(folder, name)
                if not wanted(path) or _is_output(path) or (name == ".git" and not above):
                    continue
                if name == ".git":
                    _copy_repository(Path(path), Path(to, name))
                elif os.path.isdir(path):
                    pending.append((path, os.path.join(to, name), (*above, real)))
                elif os.path.isfile(path):
                    self.file(path, os.path.join(to, name))


def _is_output(path: str) -> bool:
    if os.path.basename(path) == "build_out" or path.endswith((".run", "/op_impl/ai_core/tbe/kernel")):
        return True
    return os.path.isdir(path) and any(os.path.exists(os.path.join(path, name)) for name in (MARK, "CMakeCache.txt"))


def _copy_repository(source: Path, target: Path) -> None:
    """As a repository that stands alone. The `.git` of a submodule or a work tree is a file that points into the user's
    repository, whose settings point back at the user's files."""

    def named_in(file: Path) -> Path:
        return file.parent.resolve() / os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()

    own = named_in(source) if source.is_file() else source
    common = named_in(own / "commondir") if (own / "commondir").is_file() else own
    if not ((own / "HEAD").is_file() and (common / "objects").is_dir()):
        return
    left_out = {"commondir", "gitdir", "hooks", "locked", "modules", "worktrees"}
    for folder in dict.fromkeys((common, own)):
        for entry in (entry for entry in folder.iterdir() if entry.name not in left_out):
            if entry.is_dir():
                shutil.copytree(entry, target / entry.name, copy_function=shutil.copyfile, dirs_exist_ok=True)
            elif entry.is_file():
                target.mkdir(exist_ok=True)
                shutil.copyfile(entry, target / entry.name)
    for config in target.glob("config*"):
        config.write_bytes(_WORK_TREE_SETTING.sub(b"", config.read_bytes()))
    if (borrowed := target / "objects/info/alternates").is_file():  # may be relative; git only reads these
        lines = borrowed.read_bytes().splitlines()
        borrowed.write_bytes(
            b"".join(os.path.join(bytes(common.resolve() / "objects"), line) + b"\n" for line in lines)
        )
