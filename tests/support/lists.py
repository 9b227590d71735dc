"""A library with one operator, whose `*_binary.json` decides the build."""

from binopt.base.dtypes import DTYPES
from support.operators import chain, definition, kernel, write

LIST = "math/copy/op_host/config/ascend910b/copy_binary.json"
ACLNN_TYPES = {"generated": "aclnn", "launcher": "aclnn_exclude", "both": "aclnn"}


def entry(x, bias="float32", **keys):
    tensors = [
        {"name": "x", "index": 0, "dtype": x, "format": "ND", "paramType": "required", "shape": [-2], **keys},
        bias and {"name": "bias", "index": 1, "dtype": bias, "format": "ND", "paramType": "optional", "shape": [-2]},
    ]
    return {"bin_filename": f"Copy_{x}_{bias}", "inputs": tensors, "outputs": []}


def library(root, entries, route="generated", body="", declared=None, mode=None):
    """One operator, with a required x and an optional bias, that declares what its entries have."""
    pairs = declared or [(e["inputs"][0]["dtype"], (e["inputs"][1] or {"dtype": "float32"})["dtype"]) for e in entries]
    x, bias = (" ".join(DTYPES[name].enum[3:] for name in row) for row in zip(*pairs))
    write(root / "cmake/gen_ops_info.cmake", "function(gen_ops_info_and_python)\nendfunction()")
    write(root / "CMakeLists.txt", "gen_ops_info_and_python()")
    write(root / "math/copy/CMakeLists.txt", f"add_modules_sources(OPTYPE copy ACLNNTYPE {ACLNN_TYPES[route]})")
    write(
        root / "math/copy/op_host/copy_def.cpp",
        definition(chain("Input", "x", x) + chain("Input", "bias", bias, ".ParamType(OPTIONAL)")),
    )
    write(root / "math/copy/op_kernel/copy.cpp", kernel(body))
    if route == "both":
        write(root / "math/other/op_api/other.cpp", "ADD_TO_LAUNCHER_LIST_AICORE(Copy, OP_INPUT(x));")
    if mode:
        write(root / LIST.replace("binary.json", "simplified_key.ini"), f"; default=0\n[Copy]\ndefault={mode}\n")
    return write(root / LIST, {"op_type": "Copy", "op_list": entries})
