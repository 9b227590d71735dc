"""An older state of a tree: a git revision, or another directory. The work tree and git's index are only read."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ...base import limits
from ...base.findings import error
from ...base.paths import is_within
from .includers import content
from .index import walk

_SUBMODULE, _ABSENT = "160000", "000000"  # git's modes


@dataclass
class Revision:
    root: str  # of today's tree
    old_root: str
    changed: set[str] = field(default_factory=set)  # absolute paths in today's tree, also of files that are gone
    restores: list[Callable[[], object]] = field(default_factory=list)  # for git: write the old versions of `changed`
    is_on_disk: bool = True

    def old(self, path: str) -> str:
        """Where a path of today's tree lies in the old one. One outside the tree stays as it is."""
        path = os.path.abspath(path)
        inside = is_within(path, self.root)
        return os.path.normpath(os.path.join(self.old_root, os.path.relpath(path, self.root))) if inside else path

    def new(self, path: str) -> str:
        return Revision(self.old_root, self.root).old(path)

    def check_out(self, needed: Iterable[str]) -> None:
        """Put the old tree on disk. To be quick, a directory with no changed or needed file is a link to today's."""
        real = {folder for path in (*self.changed, *needed, self.root + os.sep) for folder in _parents(path)}
        self._copy(os.path.dirname(self.root), os.path.dirname(self.old_root), real)
        for restore in self.restores:
            restore()

    def _copy(self, folder: str, to: str, real: set[str]) -> None:
        os.makedirs(to, exist_ok=True)
        inside = is_within(folder, self.root)  # outside, only so that a path such as `../headers` still works
        try:
            entries = [entry for entry in os.scandir(folder) if entry.path not in self.changed]
        except OSError:
            entries = []
        for entry in entries:
            copy = os.path.join(to, entry.name)
            if entry.is_symlink() and entry.path != self.root:
                target = os.readlink(entry.path)
                os.symlink(self.old(target) if os.path.isabs(target) else target, copy)
            elif entry.path in real:
                self._copy(entry.path, copy, real)
            elif inside and entry.is_file() and _is_worth_copying(entry):
                shutil.copyfile(entry.path, copy)
            elif inside or entry.is_dir():
                os.symlink(entry.path, copy)


def find_revision(since: str, paths: Sequence[str], scratch: str) -> Revision:
    """Raises BinoptError if `since` is neither a directory nor a revision of the repository that has the paths."""
    folders = [path if os.path.isdir(path) else os.path.dirname(path) for path in map(os.path.abspath, paths)]
    folder = os.path.commonpath([next(filter(os.path.isdir, _parents(each + os.sep))) for each in folders])
    top = (_git(folder, "rev-parse", "--show-toplevel", check=False) or "").removesuffix("\n")
    root = next((each for each in _parents(folder + os.sep) if top and os.path.samefile(each, top)), None)
    if os.path.isdir(since):
        if root and _commit(root, since):
            advice = f"write ./{since} for the directory, or {since}^0 for the revision"
            raise error("bad-setting", f"{since!r} is both a directory and a git revision", help=advice)
        return _from_directory(os.path.abspath(since), folder)
    if root is None:
        advice = "run binopt in a git work tree that you own, with git installed; or name a directory with the old tree"
        raise error(
            "bad-setting", f"{since!r} is no directory, and git finds no repository around {folder}", help=advice
        )
    os.makedirs(scratch := os.path.realpath(scratch))
    revision = Revision(root, os.path.join(scratch, "tree", os.path.basename(root)), is_on_disk=False)
    _add_changes(revision, root, _require_commit(root, since), scratch)
    return revision


def _from_directory(old_root: str, folder: str) -> Revision:
    """The directory stands for the one, of those around the paths, that has most names in common with it."""
    names = set(os.listdir(old_root))

    def likeness(candidate: str) -> float:
        own = set(os.listdir(candidate)) if os.access(candidate, os.R_OK) else set()
        return len(names & own) / (len(names | own) or 1)

    revision = Revision(max(_parents(folder + os.sep), key=likeness), old_root)
    if names and not likeness(revision.root):
        advice = "name the directory that has the old state of the tree that is checked"
        raise error("bad-setting", f"{old_root} has no file in common with {folder} or a directory above", help=advice)
    files = {*walk(revision.root, old_root.__eq__, lambda _: None)}
    files.update(map(revision.new, walk(old_root, revision.root.__eq__, lambda _: None)))
    revision.changed = {path for path in files if not _same(path, revision.old(path))}
    return revision


def _add_changes(revision: Revision, repository: str, commit: str, scratch: str) -> None:
    """Everything that differs from the commit, whether it is committed, staged, edited, untracked or in a submodule."""
    index = os.path.join(scratch, f"index-{os.urandom(4).hex()}")
    real_index = os.path.join(repository, (_git(repository, "rev-parse", "--git-path", "index") or "").strip("\n"))
    if os.path.exists(real_index):
        shutil.copy2(real_index, index)  # `git diff` updates the index that it is given
    flags = ("--raw", "-z", "--no-renames", "--no-abbrev", "--no-relative", "--ignore-submodules=none")
    fields = (_git(repository, "diff", *flags, commit, "--", index=index) or "").split("\0")
    untracked = (_git(repository, "ls-files", "-z", "--others", "--exclude-standard", index=index) or "").split("\0")
    old_files = []
    for facts, name in [*zip(fields[::2], fields[1::2]), *((f":{_ABSENT} - -", name) for name in untracked if name)]:
        (mode, _, old, *_), path = facts[1:].split(), os.path.normpath(os.path.join(repository, name))
        if mode == _SUBMODULE and os.path.exists(os.path.join(path, ".git")):
            _add_changes(revision, path, _require_commit(path, old), scratch)
        elif mode != _SUBMODULE:
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            revision.changed.update([path, *walk(path, lambda _: False, lambda _: None)] if is_folder else [path])
            if mode != _ABSENT:
                old_files.append(f"{mode} {old}\t{name}\0")

    def restore() -> None:
        _git(repository, "update-index", "-z", "--index-info", index=f"{index}-old", stdin="".join(old_files))
        _git(repository, "checkout-index", "-af", f"--prefix={revision.old(repository)}/", index=f"{index}-old")

    if old_files:
        revision.restores.append(restore)


def _commit(repository: str, name: str) -> str:
    found = _git(repository, "rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}", check=False)
    return (found or "").strip()


def _require_commit(repository: str, name: str) -> str:
    if commit := _commit(repository, name):
        return commit
    message, advice = f"{name!r} is no revision in {repository}", "check its name, or fetch it with `git fetch`"
    if _git(repository, "rev-parse", "--is-shallow-repository") == "true\n":
        message += ", which is a shallow clone"
        advice = "fetch it with `git fetch --unshallow`; in GitHub Actions, raise `fetch-depth` of actions/checkout"
    raise error("bad-setting", message, help=advice)


def _git(folder: str, *arguments: str, check: bool = True, index: str | None = None, stdin: str = "") -> str | None:
    """Its output. If it fails: BinoptError, or None without `check`."""
    of_a_hook = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # these would be wrong in a submodule
    environment = {name: value for name, value in os.environ.items() if name not in of_a_hook}
    environment |= {
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_LFS_SKIP_SMUDGE": "1",
        **({"GIT_INDEX_FILE": index} if index else {}),
    }
    command = ["git", "-c", "core.splitIndex=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=environment, input=os.fsencode(stdin), capture_output=True)
        if done.returncode == 0:
            return os.fsdecode(done.stdout)
        cause = os.fsdecode(done.stderr).strip()
    except (OSError, ValueError) as failure:
        cause = str(failure)
    if check:
        raise error("unreadable-input", f"`git {arguments[0]}` failed in {folder}: {cause}")
    return None


def _parents(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path


def _is_worth_copying(entry: os.DirEntry[str]) -> bool:
    is_small = entry.stat().st_size <= limits.FILE_BYTES
    return is_small and not entry.name.endswith(".md") and os.access(entry.path, os.R_OK)


def _same(one: str, other: str) -> bool:
    return os.path.isfile(one) and os.path.isfile(other) and content(one) == content(other)
