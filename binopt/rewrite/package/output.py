"""Where a new package goes. It appears whole, or not at all."""

from __future__ import annotations

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ...base.findings import Span, error
from ...base.paths import is_within


def output_path(package: str, output: str) -> str:
    """For an archive, `output` may be the directory to put it in. Raises BinoptError."""
    if not output or "\0" in output:
        raise error("bad-setting", "the output is not a valid path")
    if not os.path.isdir(package):
        is_no_wheel_name = package.endswith(".whl") and not output.lower().endswith((".whl", ".zip"))
        is_folder_name = output.endswith(("/", os.sep)) or is_no_wheel_name
        if os.path.isdir(output) or (is_folder_name and not os.path.isfile(output)):
            output = os.path.join(output, os.path.basename(package))
    real = os.path.realpath(output)
    if is_within(real, os.path.realpath(package)):
        message = "the output is the package itself, or lies inside it, and the input is never changed"
        raise error("bad-setting", message, Span(output), "give --output another directory")
    if os.path.exists(real):
        may_replace = os.path.isdir(real) and not os.listdir(real) if os.path.isdir(package) else os.path.isfile(real)
        if not may_replace:
            message = "the output exists; only a file replaces a file, and a directory an empty directory"
            raise error("bad-setting", message, Span(output), "remove it, or give --output a new name")
    return output


@contextmanager
def staged(output: str) -> Iterator[str]:
    """A path to write to, which becomes `output` if the block ends without an exception. Raises BinoptError."""
    target = nearest = os.path.realpath(output)
    while not os.path.exists(nearest := os.path.dirname(nearest)):
        pass
    try:
        with tempfile.TemporaryDirectory(prefix=".binopt-", dir=nearest) as scratch:
            yield (written := os.path.join(scratch, "package"))
            os.makedirs(os.path.dirname(target), exist_ok=True)
            mode = stat.S_IMODE(os.stat(written).st_mode)
            os.chmod(written, mode | stat.S_IWUSR)  # CANN installs read-only directories, and those cannot be moved
            os.replace(written, target)
            os.chmod(target, mode)
    except OSError as cause:
        message = f"cannot write the package, so nothing was written: {cause.strerror or cause}"
        raise error("write-failed", message, Span(output), "check the free space and the permissions there") from None
