"""Stands in for CANN's programs: `cann_standin.py ROLE ARGUMENT...`. Each role refuses what the real one would.

It reads definitions for itself, without binopt, and understands positional `DataType` lists only. STANDIN_FAULT
makes it misbehave. As in CANN, an installer really installs, a library has no target `package`, and a host object
lies beside the kernels of a library.
"""

from __future__ import annotations

import argparse
import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from support.package import elf_object, installed, ops_info, tar_bytes, under, write_directory

FAULT = os.environ.get("STANDIN_FAULT")
CHIPS = {"ascend910b": "Ascend910B1", "ascend310p": "Ascend310P3"}
INSTALLER = """#!/bin/bash
filesizes="{size}"
skip="8"
for word; do case $word in --install-path=*) target=${{word#*=}} ;; esac; done
target=${{target:-${{ASCEND_CUSTOM_OPP_PATH:-$ASCEND_OPP_PATH}}}}
set -e; mkdir "${{TMPDIR:-$HOME}}/selfgz$$"; rmdir "$_"; mkdir -p "$target"
tail -n +9 "$0" | tar -xz -C "$target" --strip-components=2
exit
"""


def code_of(source, entry):
    """The kernel's text with its type macros expanded: two objects are the same if and only if that is."""
    text = "".join(path.read_text() for path in sorted(source.parent.glob("*.*")) if path.name != "CMakeLists.txt")
    text = re.sub(r"//.*", "", text)
    for tensor in (*entry["inputs"], *entry["outputs"]):
        macro, bits = f"DTYPE_{tensor['name'].upper()}", re.sub(r"\D", "", tensor["dtype"]) or "8"
        text = text.replace(f"sizeof({macro})", bits).replace(macro, tensor["dtype"])
    return hashlib.md5(text.encode()).digest()


def compiler(arguments):
    parser = argparse.ArgumentParser("asc_opc", allow_abbrev=False)
    parser.add_argument("script")
    for name in ("main_func", "input_param", "output"):
        parser.add_argument(f"--{name}", required=True)
    parser.add_argument("--soc_version", required=True, choices=CHIPS.values())
    parser.add_argument("--impl_mode", required=True, choices=["high_performance,optional"])
    parser.add_argument("--simplified_key_mode", required=True, choices=["0"])
    parser.add_argument("--op_mode", required=True, choices=["dynamic"])
    options = parser.parse_args(arguments)
    source = Path(os.environ["BUILD_KERNEL_SRC"])
    if f"void {options.main_func}(" not in source.read_text():
        sys.exit(f"{source}:1:1: error: no entry point {options.main_func}")
    (entry,) = json.loads(Path(options.input_param).read_text())["op_list"]
    name = entry.pop("bin_filename")
    code = b"same" if FAULT == "same-code" else code_of(source, entry)
    output = Path(options.output)
    output.mkdir(parents=True, exist_ok=True)
    (output / f"{name}.o").write_bytes(elf_object(name, code))
    (output / f"{name}.json").write_text(json.dumps({"kernelName": name, "supportInfo": entry}))


def types_in(chain, call):
    listed = re.search(rf"\.{call}\(\{{(.*?)\}}\)", chain, re.S)
    spelled = {"FLOAT": "float32", "BF16": "bfloat16"}
    return [spelled.get(name, name.lower()) for name in re.findall(r"DT_(\w+)", listed[1] if listed else "")]


def generate(text):
    """The operator's name, and one entry for each binary."""
    op = re.search(r"OP_ADD\((\w+)\)", text)[1]
    chains = re.findall(r'this->(Input|Output)\("(\w+)"\)(.*?);', text, re.S)
    query = "Ignored" if FAULT == "ignore-queries" else "DataTypeForBinQuery"
    columns = list(zip(*(types_in(chain, "DataType") for _, _, chain in chains)))
    asked = list(zip(*(types_in(chain, query) or types_in(chain, "DataType") for _, _, chain in chains)))
    entries = []
    for column in filter(asked.__contains__, columns):
        served = [other for other, wish in zip(columns, asked) if wish == column]
        entry = {"bin_filename": "", "inputs": [], "outputs": []}
        for row, (side, name, _) in enumerate(chains):
            tensors = entry[f"{side.lower()}s"]
            tensor = {"name": name, "index": len(tensors), "dtype": column[row]}
            tensor |= {"dtypeForBinQuery": [each[row] for each in served], "format": "ND"}
            tensor |= {"formatForBinQuery": ["ND"] * len(served), "paramType": "required", "shape": [-2]}
            if len(served) == 1:
                del tensor["dtypeForBinQuery"], tensor["formatForBinQuery"]
            tensors.append({**tensor, "format_match_mode": "FormatAgnostic"})
        if attributes := re.findall(r'Attr\("(\w+)"\).*Float', text):
            entry["attrs"] = [{"name": name, "dtype": "float", "value": 0.0} for name in attributes]
        document = json.dumps({"op_type": op, "op_list": [entry]}, indent=2) + "other" * (FAULT == "other-names")
        entries.append({**entry, "bin_filename": f"{op}_{hashlib.md5(document.encode()).hexdigest()}"})
    return op, entries


def compile_operators(folder, soc, build):
    """Returns the files for the package."""
    files = {}
    texts = [path.read_text("utf-8-sig") for path in sorted(folder.glob("op_host/*.cpp"))]
    for text in (text for text in texts if "OP_ADD" in text and f'"{soc}"' in text):
        op, entries = generate(text)
        snake = re.sub(r"\B([A-Z])", r"_\1", op).lower()
        for listed in folder.glob(f"op_host/config/{soc}/*_binary.json"):
            entries = json.loads(listed.read_text())["op_list"]
            entries = [{**entry, "bin_filename": entry["bin_filename"] + "_high_performance"} for entry in entries]
        environment = {**os.environ, "BUILD_KERNEL_SRC": str(folder / "op_kernel" / f"{snake}.cpp")}
        for entry in entries:
            name = entry["bin_filename"]
            (build / f"{name}_param.json").write_text(json.dumps({"op_type": op, "op_list": [entry]}))
            command = f"asc_opc {op}.py --main_func={snake} --input_param={name}_param.json --soc_version={CHIPS[soc]}"
            command += f" --output={soc}/{snake} --impl_mode=high_performance,optional"
            command += " --simplified_key_mode=0 --op_mode=dynamic"
            print(command, flush=True)
            if subprocess.run(command.split(), cwd=build, env=environment).returncode == 0:
                print(f"[{soc}] Generating {name} Done", flush=True)
        made = {path.name: path.read_bytes() for path in build.glob(f"{soc}/{snake}/*")}
        files |= installed(snake, made, soc=soc)
        if FAULT == "no-index":
            declared = {"prebuildPattern": {"value": "Opaque"}, "input0": {"name": "x", "dtype": "int16"}}
            files |= ops_info({op: declared}, soc)
    return files


def package(folders, socs, directory, installer=True):
    if FAULT == "hang":
        child = subprocess.Popen(["bash", "-c", "trap '' INT; exec sleep 600"])
        print("waiting", os.getpid(), child.pid, flush=True)
        time.sleep(600)
    build = Path(directory).absolute()
    build.mkdir(exist_ok=True)
    files = {}
    for soc in socs:
        for folder in folders:
            files |= compile_operators(folder.absolute(), soc, build)
    if installer:
        payload = gzip.compress(tar_bytes(files))
        (build / "custom_opp.run").write_bytes(INSTALLER.format(size=len(payload)).encode() + payload)
        (build / "custom_opp.run").chmod(0o755)
    else:
        wrapped = {f"_binary_{Path(name).stem}_o.o": b"\x7fELF" for name in files if name.endswith(".o")}
        write_directory(build, under("kernel/library", wrapped))
    if FAULT == "fail":
        sys.exit("make: *** [Makefile:9: package] Error 2")


def template(arguments):
    assert not arguments
    (preset,) = json.loads(Path("CMakePresets.json").read_text())["configurePresets"]
    values = {name: variable["value"] for name, variable in preset["cacheVariables"].items()}
    assert values["ASCEND_CANN_PACKAGE_PATH"] == os.environ["ASCEND_HOME_PATH"]
    assert values["ENABLE_BINARY_PACKAGE"] == "True"
    assert all(Path(name, "CMakeLists.txt").exists() for name in (".", "op_host", "op_kernel"))
    print("CPATH", os.environ.get("CPATH"), flush=True)
    package([Path()], values["ASCEND_COMPUTE_UNIT"].split(";"), "build_out")


def aclnn(arguments):
    """msopgen -f aclnn writes the toolkit and the SoC into config.cmake."""
    values = dict(re.findall(r'set\((\w+) "?([^\s"]+)', Path("cmake/config.cmake").read_text()))
    assert values["ASCEND_CANN_PACKAGE_PATH"] == os.environ["ASCEND_HOME_PATH"]
    package([Path()], [values["ASCEND_COMPUTE_UNIT"]], "build_out", installer=False)


def library(arguments):
    parser = argparse.ArgumentParser("build.sh", allow_abbrev=False)
    parser.add_argument("--pkg", required=True, action="store_true")
    parser.add_argument("--experimental", action="store_true")
    parser.add_argument("--soc", required=True, choices=CHIPS)
    parser.add_argument("--ops", required=True)
    options = parser.parse_args(arguments)
    root = Path("experimental" if options.experimental else ".")
    package([next(root.glob(f"*/{name}")) for name in options.ops.split(",")], [options.soc], "build")


def cmake(arguments):
    cache = Path("build_out/CMakeCache.txt")
    if arguments[0] == "--build":
        assert arguments[1] == "build_out" and arguments[3:5] == ["--target", "binary"]
        if "package" in arguments and "TYPE RUN" not in Path("CMakeLists.txt").read_text():
            sys.exit("make: *** No rule to make target 'package'.  Stop.")
        package([Path()], cache.read_text().split(";"), "build_out", installer="package" in arguments)
    else:
        assert arguments[:4] == ["-S", ".", "-B", "build_out"]
        cache.parent.mkdir()
        cache.write_text(arguments[-1].removeprefix("-DASCEND_COMPUTE_UNIT="))


if __name__ == "__main__":
    {each.__name__: each for each in (compiler, template, aclnn, library, cmake)}[sys.argv[1]](sys.argv[2:])
