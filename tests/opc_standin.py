"""A stand-in for the operator compiler. It shares no code with binopt.

It runs the compile script, and an object's code is a digest of the kernel after the host's preprocessor, with the
script's options. So two objects are equal only if the kernel could not tell the jobs apart. Files in $STANDIN steer it:
`log` gets the name of each job, and `NAME.py` is run after that job's files are written, as `every.py` is after any.
"""

import hashlib
import json
import os
import runpy
import subprocess
import sys
import types
from pathlib import Path

from support.package import elf_object

NUMBERS = {"float32": 0, "float16": 1, "int8": 2, "int32": 3, "int16": 6, "bfloat16": 27}
HOME = Path(os.environ["STANDIN"])


def compile_op(source, function, info, options, *_):
    words = [word for word in options if word.startswith(("-D", "-I", "-include"))]
    text = subprocess.run(["g++", "-E", "-P", *words, f"-I{HOME}", source], stdout=subprocess.PIPE, check=True).stdout
    filled = [tensor["dtype"] for tensor, value in zip(info["outputs"], info["init_value_list"]) if value]
    compiled.append(hashlib.sha256(text + repr(filled).encode()).digest())


def sidecar(op, entry, file, code, deterministic):
    name, tensors = entry["bin_filename"], entry["inputs"] + entry["outputs"]
    key = "".join(f"/{NUMBERS[tensor['dtype']]},2" for tensor in tensors)
    hashed = {
        "attrs": [{"dtype": each["dtype"], "value": each["value"]} for each in entry["attrs"]],
        "buildOptions": {"status_check": "true"},
        **{
            side: [{"dtype": each["dtype"], "format": "ND", "shape": [-2]} for each in entry[side]]
            for side in ("inputs", "outputs")
        },
    }
    support = {
        "simplifiedKey": [f"{op}/d={int(deterministic)},p=0{key}"],
        "staticKey": hashlib.sha256(json.dumps(hashed).replace(" ", "").encode()).hexdigest(),
        **{side: entry[side] for side in ("inputs", "outputs", "attrs")},
    }
    identity = {"binFileName": file, "kernelName": name, "sha256": hashlib.sha256(code).hexdigest()}
    return {**identity, "kernelList": [{"kernelName": f"{name}_0"}], "supportInfo": support}


compiled, config = [], {}
flags = dict(word[2:].partition("=")[::2] for word in sys.argv[2:])
sys.modules["tbe"] = types.SimpleNamespace(
    compile_op=compile_op,
    OpInfo=dict,
    get_current_build_config=config.get,
    get_soc_spec=lambda _: flags["soc_version"],
    get_core_count=lambda: 8,
)
script = runpy.run_path(sys.argv[1])[flags["main_func"]]
parameters, output = json.loads(Path(flags["input_param"]).read_text()), Path(flags["output"])
output.mkdir(parents=True, exist_ok=True)
for entry in parameters["op_list"]:
    name = entry["bin_filename"]
    with open(HOME / "log", "a") as log:
        log.write(name + "\n")
    print("compiling", name)
    for file in (name, name + "_deterministic") if flags.get("deterministic") == "all" else (name,):
        config["enable_deterministic_mode"] = file != name
        script(*entry["inputs"], *entry["outputs"], *(each["value"] for each in entry["attrs"]), name)
        code = elf_object(name, compiled.pop(), alignment=8)
        document = sidecar(parameters["op_type"], entry, file, code, file != name)
        for suffix, data in ((".o", code), (".json", json.dumps(document, indent=4).encode())):
            (output / (file + suffix)).write_bytes(data)
            (output / (file + suffix)).chmod(0o640)
    for hook in filter(Path.exists, (HOME / f"{name}.py", HOME / "every.py")):
        exec(hook.read_text())
