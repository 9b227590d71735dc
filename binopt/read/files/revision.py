"""An older state of a tree: a git revision, or another directory. The work tree and git's index are only read."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...base.findings import error
from ...base.paths import is_within

_SUBMODULE = "160000"  # git's mode


class Revision(NamedTuple):
    root: str  # of today's tree
    old_root: str

    def old(self, path: str) -> str:
        """Where a path of today's tree lies in the old one. One outside the tree stays as it is."""
        path = os.path.abspath(path)
        inside = is_within(path, self.root)
        return os.path.normpath(os.path.join(self.old_root, os.path.relpath(path, self.root))) if inside else path

    def new(self, path: str) -> str:
        return Revision(self.old_root, self.root).old(path)


def find_revision(since: str, paths: Sequence[str], scratch: str) -> Revision:
    """A revision is checked out below `scratch`. Raises BinoptError if `since` is neither that nor a directory."""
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
        message = f"{since!r} is no directory, and git finds no repository around {folder}"
        advice = "run binopt in a git work tree that you own, with git installed; or name a directory with the old tree"
        raise error("bad-setting", message, help=advice)
    beside = os.path.join(os.path.realpath(scratch), "tree")
    revision = Revision(root, os.path.join(beside, os.path.basename(root)))
    _check_out(root, _require_commit(root, since), revision.old_root)
    _link_what_git_ignores(revision)
    for name in os.listdir(above := os.path.dirname(root)):  # so that a path such as `../headers` still works
        if not os.path.lexists(os.path.join(beside, name)) and os.path.isdir(os.path.join(above, name)):
            os.symlink(os.path.join(above, name), os.path.join(beside, name))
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
    return revision


def _check_out(repository: str, commit: str, target: str) -> None:
    """With each submodule that this clone has, also one that has been moved or removed since."""
    os.makedirs(os.path.join(target, ".git"))  # marks the root, and holds the index
    index, in_target = os.path.join(target, ".git", "index"), f"--work-tree={target}"
    _git(repository, in_target, "read-tree", commit, index=index)
    _git(repository, in_target, "checkout-index", "--all", index=index)
    for line in (_git(repository, in_target, "ls-files", "--stage", "-z", index=index) or "").split("\0"):
        if line.startswith(_SUBMODULE):
            facts, _, path = line.partition("\t")
            if module := _submodule(repository, commit, path):
                _check_out(module, _require_commit(module, facts.split()[1]), os.path.join(target, path))


def _submodule(repository: str, commit: str, path: str) -> str | None:
    """A directory in which git finds the submodule that the commit has at this path."""
    if os.path.exists(os.path.join(repository, path, ".git")):
        return os.path.join(repository, path)
    declared = _git(repository, "config", "--blob", f"{commit}:.gitmodules", "--list", check=False) or ""
    for name in re.findall(rf"(?m)^submodule\.(.*)\.path={re.escape(path)}$", declared):
        store = (_git(repository, "rev-parse", "--git-path", f"modules/{name}") or "").removesuffix("\n")
        if os.path.isdir(store := os.path.join(repository, store)):
            return store
    return None


def _link_what_git_ignores(revision: Revision) -> None:
    """Such files, like downloaded headers, belong to no revision. They are taken to be as they are today."""
    ignored = _git(revision.root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") or ""
    for path in (os.path.join(revision.root, name.rstrip("/")) for name in ignored.split("\0") if name):
        if not os.path.lexists(old := revision.old(path)) and os.path.realpath(old) == old:
            os.makedirs(os.path.dirname(old), exist_ok=True)
            os.symlink(path, old)


def _commit(repository: str, name: str) -> str:
    """In two steps, since a name such as `:/text` takes no suffix."""
    for suffix in ("", "^{commit}"):
        name = (
            _git(repository, "rev-parse", "--verify", "-q", "--end-of-options", name + suffix, check=False) or ""
        ).strip()
    return name


def _require_commit(repository: str, name: str) -> str:
    if commit := _commit(repository, name):
        return commit
    message, advice = f"{name!r} is no revision in {repository}", "check its name, or fetch it with `git fetch`"
    if _git(repository, "rev-parse", "--is-shallow-repository") == "true\n":
        message += ", which is a shallow clone"
        advice = "fetch it with `git fetch --unshallow`; in GitHub Actions, raise `fetch-depth` of actions/checkout"
    raise error("bad-setting", message, help=advice)


def _git(folder: str, *arguments: str, check: bool = True, index: str | None = None) -> str | None:
    """Its output. If it fails: BinoptError, or None without `check`."""
    of_a_hook = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # these would be wrong in a submodule
    environment = {name: value for name, value in os.environ.items() if name not in of_a_hook}
    environment |= {
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_LFS_SKIP_SMUDGE": "1",
        **({"GIT_INDEX_FILE": index} if index else {}),
    }
    if os.path.isfile(os.path.join(folder, "HEAD")) and not os.path.exists(os.path.join(folder, ".git")):
        # The store of a submodule that was removed names a work tree that is gone.
        environment |= {"GIT_DIR": folder, "GIT_WORK_TREE": folder}
    command = ["git", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
        if done.returncode == 0:
            return os.fsdecode(done.stdout)
        cause = os.fsdecode(done.stderr).strip()
    except (OSError, ValueError) as failure:
        cause = str(failure)
    if check:
        raise error("unreadable-input", f"git failed in {folder}: {cause}")
    return None


def _parents(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path
