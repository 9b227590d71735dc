"""A staged operator, and builds of it that call the compiler of opc_standin.py."""

from __future__ import annotations

import shlex
import subprocess
import sys

import binopt

from . import ROOT
from .operators import write

KERNEL = '#include <kernel_operator.h>\n#include "size.h"\nvoid move() { char tile[SIZE]; }\n'
SIZE_HEADER = "#if ORIG_DTYPE_X == DT_INT32\n#define SIZE 4\n#else\n#define SIZE 2\n#endif\n"
SCRIPT = """import os
from tbe import OpInfo, compile_op, get_current_build_config, get_soc_spec

TYPES = {"float16": ("half", "FLOAT16"), "int16": ("int16_t", "INT16"), "bfloat16": ("bfloat16_t", "BF16"),
         "int32": ("int32_t", "INT32")}
HERE = os.path.dirname(__file__)

def move(x_in__, y_out_, axis, kernel_name):
    options = []
    for name, tensor in (("X", x_in__), ("Y", y_out_)):
        spelled, number = TYPES[tensor["dtype"]]
        options += [f"-DDTYPE_{name}={spelled}", f"-DORIG_DTYPE_{name}=DT_{number}", f"-DFORMAT_{name}=FORMAT_ND"]
    options += ["-x", "cce", "-I" + os.path.join(HERE, "common")]
    options.append("-DORDERED=%d" % bool(get_current_build_config("enable_deterministic_mode")))
    # more
    info = OpInfo(kernel_name=kernel_name, op_type="Move", inputs=[x_in__], outputs=[y_out_], attrs=[axis],
                  param_type_list=["required", "required"], init_value_list=[None])
    compile_op(os.path.join(HERE, "move.cpp"), "move", info, options)
"""


def entry(dtype, name=None, axis=0, **more):
    tensor = {"dtype": dtype, "format": "ND", "paramType": "required", "shape": [-2], **more}
    return {
        "bin_filename": name or f"Move_{dtype}_binary",
        "inputs": [{"name": "x", **tensor}],
        "outputs": [{"name": "y", **tensor}],
        "attrs": [{"name": "axis", "dtype": "int", "value": axis}],
    }


class Staged:
    """In the working directory. The kernel tells int32 from the other types, and those are all alike to it."""

    def __init__(self, root, monkeypatch):
        self.root, self._calls = root, 0
        command = shlex.join([sys.executable, "-SB", str(ROOT / "tests/opc_standin.py")])
        self.compiler = write(root / "toolkit/bin/asc_opc", f'#!/bin/bash\nexec {command} "$@"\n')
        self.compiler.chmod(0o755)
        write(root / "toolkit/setenv.bash", f"export PATH={shlex.quote(str(root / 'toolkit/bin'))}:$PATH\n")
        write(root / "standin/log", "")
        write(root / "standin/kernel_operator.h", "#define DT_INT32 3\n")
        self.stage("src")
        monkeypatch.setenv("STANDIN", str(root / "standin"))
        monkeypatch.delenv("BASH_ENV", raising=False)
        monkeypatch.chdir(root)

    def stage(self, folder):
        write(self.root / folder / "move.py", SCRIPT)
        write(self.root / folder / "move.cpp", KERNEL)
        write(self.root / folder / "common/size.h", SIZE_HEADER)

    def edit(self, name, old, new):
        path = self.root / "src" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def after(self, name, code):
        """Have the compiler run this once it has written that job's files."""
        write(self.root / "standin" / f"{name}.py", code)

    def call(self, *entries, flags="", soc="Ascend910B1", source="src", output="$OUT"):
        """A line of a build script. An entry may be given as its type."""
        self._calls += 1
        listed = [entry(each) if isinstance(each, str) else each for each in entries]
        write(self.root / f"call{self._calls}.json", {"op_type": "Move", "op_list": listed})
        return (
            f"asc_opc {source}/move.py --main_func=move --input_param=call{self._calls}.json --soc_version={soc} "
            f"--output={output} --simplified_key_mode=0 {flags}"
        )

    def command(self, *lines, output="out"):
        return ["bash", "-c", "\n".join((f"OUT={output}", "source toolkit/setenv.bash", *lines))]

    def wrap(self, *lines, **options):
        return binopt.wrap(self.command(*lines), **options)

    def wrap_and_compare(self, *lines, **options):
        """Why each job was compiled or copied. The files have to be those of the same build without binopt."""
        result = self.wrap(*lines, **options)
        assert result.status == 0
        assert self.compiled() == [job.binaries[0] for job in result.jobs if job.outcome == "compiled"]
        subprocess.run(self.command(*lines, output="plain"), check=True)
        assert self.files("out") == self.files("plain") != {}
        return [f"{job.why}: {job.detail}" for job in result.jobs]

    def compiled(self):
        return (self.root / "standin/log").read_text().split()

    def files(self, folder):
        paths = filter(lambda path: path.is_file(), (self.root / folder).rglob("*"))
        return {str(path.relative_to(self.root / folder)): (path.read_bytes(), path.stat().st_mode) for path in paths}
