"""Find an installed CANN toolkit, and the environment that its tools need."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass

from ...base.findings import BinoptError, Span, error
from ...base.paths import is_within
from ...base.wording import series

_VARIABLES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_AICPU_PATH", "ASCEND_OPP_PATH")
_INSTALL_PATHS = ("~/Ascend", "/usr/local/Ascend")
_ROOTS = ("", "cann", "ascend-toolkit/latest", "latest")  # below an install path
_COMPILERS = ("bin/asc_opc", "bin/opc", "compiler/bin/asc_opc", "compiler/bin/opc")
_TEMPLATES = ("tools/new_op_project_template/custom_op", "tools/op_project_templates/ascendc/customize")
_HOST_TOOLS = ("bash", "cmake", "make", "python3")
_CANN_PACKAGES = ("te", "tbe", "asc_op_compile_base", "asc_opc_tool", "opc_tool")
_SCRIPT_SECONDS = 60


@dataclass(frozen=True)
class Toolkit:
    root: str
    compiler: str  # asc_opc, or opc in CANN 8

    def template(self) -> str:
        """The empty operator project that msOpGen starts from."""
        for name in _TEMPLATES:
            if os.path.isfile(os.path.join(self.root, name, "build.sh")):
                return os.path.join(self.root, name)
        message = f"the toolkit has no operator project template: looked for {series(_TEMPLATES)}"
        raise self._missing(message, "install the full toolkit, or build a project that has its own build.sh")

    @property
    def script(self) -> str | None:
        """The one that sets its environment."""
        scripts = [os.path.join(self.root, "set_env.sh"), os.path.join(self.root, "bin", "setenv.bash")]
        if os.path.basename(self.root) == "latest":  # the script beside it selects this version and no other
            scripts.insert(1, os.path.join(os.path.dirname(self.root), "set_env.sh"))
        return next(filter(os.path.isfile, scripts), None)

    def environment(self) -> dict[str, str]:
        """This process's environment without binopt's Python, as it is after sourcing the toolkit's script."""
        variables = self._without_own_python(dict(os.environ))
        self._require_host_tools(("bash",), variables.get("PATH"))
        if self.script:
            variables = self._without_own_python(self._source(self.script, variables))
        variables["ASCEND_HOME_PATH"] = self.root
        variables.pop("BASE_LIBS_PATH", None)  # a template's build.sh would prefer it
        self._require_host_tools(_HOST_TOOLS, variables.setdefault("PATH", os.defpath))
        return variables

    def _without_own_python(self, variables: dict[str, str]) -> dict[str, str]:
        """CANN's scripts run on the `python3` of PATH, and need other packages than binopt: numpy 1, for example."""
        prefix, packages = os.path.realpath(sys.prefix), sysconfig.get_path("purelib")
        has_cann = any(os.path.isdir(os.path.join(packages, name)) for name in _CANN_PACKAGES)
        separate = sys.prefix != sys.base_prefix or os.path.isdir(os.path.join(prefix, "conda-meta"))
        if not separate or has_cann or is_within(os.path.realpath(self.root), prefix):
            return variables
        own = {prefix, os.path.join(prefix, "bin"), os.path.realpath(packages)}  # conda has other environments below
        for name in variables.keys() & {"PATH", "PYTHONPATH", "VIRTUAL_ENV", "CONDA_PREFIX"}:
            paths = variables.pop(name).split(os.pathsep)
            if others := [path for path in paths if not path or os.path.realpath(path) not in own]:
                variables[name] = os.pathsep.join(others)
        return variables

    def _source(self, script: str, variables: dict[str, str]) -> dict[str, str]:
        command = ["bash", "-c", 'source "$0" >&2; command -p env -0', script]
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, env=variables, timeout=_SCRIPT_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise self._missing(f"{script} did not finish in {_SCRIPT_SECONDS} s", "try it in a shell") from None
        if not done.stdout:
            cause = done.stderr.decode(errors="replace").strip()[-300:] or "no message"
            raise self._missing(f"{script} failed: {cause}", "try it in a shell")
        pairs = (os.fsdecode(entry).partition("=") for entry in done.stdout.split(b"\0"))
        return {name: value for name, equals, value in pairs if equals}

    def _require_host_tools(self, names: tuple[str, ...], path: str | None) -> None:
        if absent := [name for name in names if not shutil.which(name, path=path)]:
            raise self._missing(f"CANN's build needs {series(absent)} on PATH", f"install {series(absent)}")

    def _missing(self, message: str, advice: str) -> BinoptError:
        return error("toolkit-missing", message, Span(self.root), advice)


def find_toolkit(explicit: str | None = None) -> Toolkit:
    """The toolkit at `explicit` and nowhere else; without it, the first in the places that CANN's own scripts try."""
    places = [(explicit, explicit)] if explicit else list(_usual_places())
    for _, place in places:
        for root in (os.path.abspath(os.path.join(place, name)) for name in _ROOTS if place):
            for compiler in _COMPILERS:
                if os.path.isfile(os.path.join(root, compiler)):
                    return Toolkit(root, os.path.basename(compiler))
    tried = series((label for label, _ in places), len(places))
    message = f"no CANN toolkit: looked for its operator compiler, bin/asc_opc or bin/opc, under {tried}"
    advice = "install CANN and source its set_env.sh, or name it with --toolkit; --dry-run needs none"
    raise error("toolkit-missing", message, help=advice)


def _usual_places() -> Iterator[tuple[str, str | None]]:
    """Each with the words that name it."""
    for name in _VARIABLES:
        value = os.environ.get(name)
        place = os.path.dirname(os.path.abspath(value)) if value and name == "ASCEND_OPP_PATH" else value
        yield f"${name} ({value or 'not set'})", place
    for path in _INSTALL_PATHS:
        yield path, os.path.expanduser(path)
