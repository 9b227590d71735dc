"""A library with one operator, whose `*_binary.json` decides the build."""

from binopt.base.dtypes import DTYPES
from support.operators import chain, definition, kernel, run_json, write

LIST = "math/copy/op_host/config/ascend910b/copy_binary.json"
ATTRIBUTE_TYPES = {bool: "bool", int: "int", str: "string"}
ACLNN_TYPES = {"generated": "aclnn", "launcher": "aclnn_exclude", "both": "aclnn"}


def entry(x, bias="float32", **keys):
    tensors = [
        {"name": "x", "index": 0, "dtype": x, "format": "ND", "paramType": "required", "shape": [-2], **keys},
        bias and {"name": "bias", "index": 1, "dtype": bias, "format": "ND", "paramType": "optional", "shape": [-2]},
    ]
    return {"bin_filename": f"Copy_{x}_{bias}", "inputs": tensors, "outputs": []}


def valued(base, **values):
    """The entry with attributes, whose types follow from their values, and with a name of its own."""
    attrs = [{"name": name, "dtype": ATTRIBUTE_TYPES[type(value)], "value": value} for name, value in values.items()]
    return {**base, "attrs": attrs, "bin_filename": "_".join(map(str, (base["bin_filename"], *values.values())))}


def library(root, entries, route="generated", body="", declared=None, mode=None, name="Copy"):
    """One operator, with a required x and an optional bias, that declares what its entries have."""
    attrs = entries[0].get("attrs", []) if entries else []
    attributes = "".join(f'this->Attr("{a["name"]}").{a["dtype"].title()}();\n' for a in attrs)
    pairs = declared or [(e["inputs"][0]["dtype"], (e["inputs"][1] or {"dtype": "float32"})["dtype"]) for e in entries]
    x, bias = (" ".join(DTYPES[name].enum[3:] for name in row) for row in zip(*pairs))
    write(root / "cmake/gen_ops_info.cmake", "function(gen_ops_info_and_python)\nendfunction()")
    write(root / "CMakeLists.txt", "gen_ops_info_and_python()")
    write(root / "math/copy/CMakeLists.txt", f"add_modules_sources(OPTYPE copy ACLNNTYPE {ACLNN_TYPES[route]})")
    write(
        root / "math/copy/op_host/copy_def.cpp",
        definition(
            chain("Input", "x", x) + chain("Input", "bias", bias, ".ParamType(OPTIONAL)") + attributes, name=name
        ),
    )
    write(root / "math/copy/op_kernel/copy.cpp", kernel(body))
    if route == "both":
        write(root / "math/other/op_api/other.cpp", "ADD_TO_LAUNCHER_LIST_AICORE(Copy, OP_INPUT(x));")
    if mode is not None:
        write(root / LIST.replace("binary.json", "simplified_key.ini"), f"; default=0\n[Copy]\ndefault={mode}\n")
    return write(root / LIST, {"op_type": name, "op_list": entries})


def suggested(capsys, root, *options):
    """`(binaries after, blocked, mechanism)` of the one operator, and the whole report."""
    _, report = run_json(capsys, "suggest", root, *options)
    (found,) = report["operators"]
    return (found["binaries_after"], found["blocked"], found["mechanism"]), report


def found(capsys, root):
    """Each finding as 'severity code: message; help'."""
    findings = run_json(capsys, "check", root)[1]["findings"]
    return [
        f"{f['severity']} {f['code']}: {f['message']}; {f['help']}" for f in findings if f["code"] != "equal-columns"
    ]


def assert_one(capsys, root, start, *parts):
    (text,) = found(capsys, root)
    assert text.startswith(start) and all(part in text for part in parts), text


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
