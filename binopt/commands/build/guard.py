"""Keep a running build inside the output directory. This is against a script's habits, and is no sandbox."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ...base.findings import Finding, Span
from ...base.paths import is_within
from ...base.wording import count, series
from ..interception import intercept
from .workspace import Workspace, remove

_PROGRAMS = (  # those that command.sh knows
    *("chmod", "chown", "cmake", "cp", "install", "ln", "mkdir", "mv", "rm", "rsync", "sed", "tee", "touch"),
    *("apt", "apt-get", "dnf", "sudo", "yum"),
)
# Each of these leads git to a repository, wherever it runs. A git hook has them set.
_GIT_PLACES = ("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES")
_CACHES = ("ASCEND_CACHE_PATH", "ASCEND_PROCESS_LOG_PATH", "ASCEND_WORK_PATH", "CCACHE_DIR", "PIP_CACHE_DIR")


class Guard:
    """`environment` is the toolkit's, and `sources` are the user's files."""

    def __init__(self, workspace: Workspace, environment: Mapping[str, str], sources: Iterable[str]) -> None:
        self._workspace, self._toolkit_environment = Workspace(os.path.realpath(workspace.root)), environment
        self._folder, self._log = Path(self._workspace.guard), workspace.log
        self._opp = os.path.abspath(environment.get("ASCEND_OPP_PATH") or f"{environment['ASCEND_HOME_PATH']}/opp")
        custom = filter(os.path.isabs, environment.get("ASCEND_CUSTOM_OPP_PATH", "").split(os.pathsep))
        self._installations = [os.path.join(self._opp, "vendors"), *custom]
        self._kept = [self._opp, *self._installations, *sources, os.path.expanduser("~")]
        self._before: dict[str, tuple[int, int]] = {}

    def start(self) -> dict[str, str]:
        """Set up for one run, and return its environment."""
        installed = self._workspace.installed
        remove(installed)
        remove(str(self._folder))
        os.makedirs(os.path.join(installed, "vendors"))
        self._mirror_toolkit()
        self._write_places()
        self._before = dict(self._installed_files())

        variables = dict(self._toolkit_environment)
        for name in (*(f"GIT_{name}" for name in _GIT_PLACES), "BASH_ENV", "DESTDIR", "CMAKE_INSTALL_PREFIX"):
            variables.pop(name, None)
        variables = intercept(self._folder, _PROGRAMS, _script("command.sh"), variables, _script("installation.sh"))
        for name in ("binopt_file", "binopt_place"):
            (self._folder / "bin" / name).symlink_to("../stand-in")
        packages = str(self._folder / "python")
        return {
            **variables,
            **{name: str(self._folder / "cache") for name in _CACHES},
            "ASCEND_CUSTOM_OPP_PATH": installed,
            "ASCEND_OPP_PATH": str(self._folder / "toolkit/opp"),
            "GIT_CEILING_DIRECTORIES": os.path.dirname(self._workspace.root),
            "PIP_TARGET": packages,
            "PYTHONPATH": os.pathsep.join(filter(None, (packages, variables.get("PYTHONPATH")))),
            "PYTHONDONTWRITEBYTECODE": "1",
            "TMPDIR": tempfile.gettempdir(),  # without it, an installer unpacks itself in the user's home
        }

    def findings(self) -> Iterator[Finding]:
        """What the run tried to do outside, and what it did to the installed operators all the same."""
        record = self._folder / "blocked"
        if blocked := record.read_text(errors="replace").splitlines() if record.exists() else []:
            commands = series((f"`{command[:200]}`" for command in dict.fromkeys(blocked)), 3)
            message = f"{count(len(blocked), 'command')} for files outside the output directory did not run: {commands}"
            advice = "if the build needs that, do it yourself first, and take it out of the script"
            yield Finding("build-command-blocked", message, Span(self._log), advice)
        if changed := sorted({path for path, _ in self._before.items() ^ dict(self._installed_files()).items()}):
            message = f"the installed operators changed during the build: {series(changed, 3)}"
            advice = "install your own package again, and take the installation out of the build script"
            yield Finding("build-not-contained", message, Span(self._log), advice)

    def _mirror_toolkit(self) -> None:
        """An opp/ with the toolkit's contents and other vendors. An older project compiles with what it has installed
        there. Scripts take the parent of opp/ for the toolkit, so that is mirrored too."""
        (self._folder / "cache").mkdir(parents=True)
        mirror = self._folder / "toolkit"
        (mirror / "opp").mkdir(parents=True)
        (mirror / "opp/vendors").symlink_to(os.path.join(self._workspace.installed, "vendors"))
        for entry in Path(self._opp).parent.glob("*"):
            if entry.name != "opp":
                (mirror / entry.name).symlink_to(entry)
        for entry in Path(self._opp).glob("*"):
            if entry.is_file() and os.access(entry, os.R_OK):  # an installer changes their modes
                shutil.copy(entry, mirror / "opp")
            elif entry.name != "vendors":
                (mirror / "opp" / entry.name).symlink_to(entry)

    def _write_places(self) -> None:
        free = [*map(os.path.realpath, (tempfile.gettempdir(), "/tmp", "/var/tmp")), "/dev", "/proc"]
        places = [("keep", os.path.realpath(path)) for path in self._kept] + [("free", path) for path in free]
        places.sort(key=lambda place: (-len(place[1]), place[0]))  # the innermost first
        (self._folder / "places").write_bytes(os.fsencode("".join(f"{verdict} {path}\n" for verdict, path in places)))

    def _installed_files(self) -> Iterator[tuple[str, tuple[int, int]]]:
        paths = [path for folder in self._installations for path in Path(folder).rglob("*")]
        for path in (*paths, *Path(self._opp).glob("*")):
            if path.is_file() and not is_within(os.path.realpath(path), self._workspace.root):
                status = path.stat()
                yield str(path), (status.st_size, status.st_mtime_ns)


def _script(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
