"""Results on disk, each under a digest of all that it was made from. Several processes may share them."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...base.findings import Span, error

VARIABLE = "BINOPT_CACHE"
HERE = Path(__file__).parent


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


@cache
def own_digest() -> str:
    """Of this package, so that a new binopt never uses an older one's results."""
    return digest(*(path.read_bytes() for path in sorted((*HERE.glob("*.py"), *HERE.glob("prelude/*.h")))))


def directory(name: str) -> Path:
    """Raises BinoptError."""
    import tempfile

    usual = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "binopt")
    path = Path(os.environ.get(VARIABLE) or usual, name).absolute()
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as cause:
        message = f"--compile cannot write to its cache: {cause.strerror}"
        raise error("bad-setting", message, Span(str(path)), f"set ${VARIABLE} to a directory for it") from None
    return path


def stored(path: Path, make: Callable[[], Any]) -> Any:
    """The JSON value in the file, which is made first if it is missing or damaged."""
    import gzip
    import tempfile
    import zlib

    with contextlib.suppress(OSError, EOFError, ValueError, zlib.error):
        return json.loads(gzip.decompress(path.read_bytes()))
    text = json.dumps(make())
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(gzip.compress(text.encode(), 1))
    os.replace(file.name, path)
    return json.loads(text)


def checksum(path: Path) -> int:
    """0 for a file that cannot be read, such as a broken link."""
    import zlib

    try:
        return zlib.crc32(path.read_bytes())
    except OSError:
        return 0


def stored_folder(folder: Path, fill: Callable[[], Any]) -> Any:
    """The JSON value that `fill` gave. Unless the folder is as it left it, and in the same place, it starts anew."""
    import shutil

    def make() -> tuple[Any, str]:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return fill(), _state(folder)

    facts = folder.with_suffix(".facts")
    with _locked(folder.with_suffix(".lock")):
        value, state = stored(facts, make)
        if state != _state(folder):
            facts.unlink()
            value, _ = stored(facts, make)
    return value


def _state(folder: Path) -> str:
    paths = sorted(Path(top, name) for top, folders, files in os.walk(folder) for name in (*folders, *files))
    return digest(*((str(path), os.readlink(path) if path.is_symlink() else checksum(path)) for path in paths))


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Wait until no other process or thread holds this file."""
    import fcntl

    with open(path, "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
