"""Small C++ definitions for the tests of the reader and the rewriter."""

from binopt.base.findings import Finding
from binopt.model import Loaded, Operator
from binopt.read.definitions.cpp import read_cpp
from binopt.read.files.text import Text


def definition(body: str, before: str = "", members: str = "", name: str = "Demo") -> str:
    """`before` starts on line 3; with none, the constructor's `body` starts on line 7."""
    return (
        '#include "register/op_def_registry.h"\n'
        "namespace ops {\n"
        f"{before}\n"
        f"class {name} : public OpDef {{\n"
        "public:\n"
        f"    explicit {name}(const char* name) : OpDef(name) {{\n"
        f"{body}\n"
        "    }\n"
        f"{members}\n"
        "};\n"
        f"OP_ADD({name});\n"
        "}\n"
    )


def load(text: str, path: str = "demo_def.cpp") -> Loaded:
    return read_cpp(Text(path, text))


def operator(text: str, path: str = "demo_def.cpp") -> Operator:
    loaded = load(text, path)
    assert loaded.findings == ()
    (op,) = loaded.operators
    return op


def refusal(text: str, path: str = "demo_def.cpp") -> Finding:
    loaded = load(text, path)
    assert loaded.operators == ()
    (finding,) = loaded.findings
    return finding
