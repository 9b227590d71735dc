"""Small operators for tests: by hand, and at random."""

import json

from hypothesis import strategies as st

from binopt import Operator, Tensor
from binopt.cli import main

TYPES = ["float16", "bfloat16", "int16", "float32", "int32"]


def tensor(name, types, **keys):
    """A tensor as op.json has it; `types` is a string of names."""
    return {"name": name, "type": types.split(), "format": ["ND"] * len(types.split()), **keys}


def prototype(inputs, outputs=(), name="Copy"):
    return [{"op": name, "input_desc": list(inputs), "output_desc": list(outputs)}]


def copy_json(types="float16 bfloat16 float32", query=None, **keys):
    if query:
        keys["type_for_bin_query"] = query.split()
    return prototype([tensor("x", types, **keys)], [tensor("y", types, **keys)])


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), "utf-8")
    return path


def run(capsys, *args):
    """The command's exit status, standard output and standard error."""
    status = main([str(arg) for arg in args])
    return status, *capsys.readouterr()


def run_json(capsys, *args):
    status, out, _ = run(capsys, *args, "--format", "json")
    return status, json.loads(out)


def codes(report, severity=None):
    return [finding["code"] for finding in report["findings"] if severity in (None, finding["severity"])]


def chain(io, name, types, extra="", owner="this->"):
    """A builder chain in C++; `types` is a string of enum names without DT_."""
    listed = ", ".join(f"ge::DT_{name}" for name in types.split())
    formats = ", ".join(["ge::FORMAT_ND"] * len(types.split()))
    return f'{owner}{io}("{name}")\n    .DataType({{{listed}}}){extra}\n    .Format({{{formats}}});\n'


def query(types):
    return "\n    .DataTypeForBinQuery({" + ", ".join(f"ge::DT_{name}" for name in types.split()) + "})"


def definition(body, socs=("ascend910b",), name="Copy"):
    configs = "".join(f'this->AICore().AddConfig("{soc}");\n' for soc in socs)
    return (
        f"namespace ops {{\nclass {name} : public OpDef {{\npublic:\n"
        f"explicit {name}(const char* name) : OpDef(name) {{\n{body}{configs}}}\n}};\nOP_ADD({name});\n}}\n"
    )


def copy_cpp(types="FLOAT16 BF16 FLOAT", asks=None, **keys):
    extra = query(asks) if asks else ""
    return definition(chain("Input", "x", types, extra) + chain("Output", "y", types, extra), **keys)


def kernel(body="", name="copy"):
    head = f"__global__ __aicore__ void {name}(GM_ADDR x, GM_ADDR y)"
    return f'#include "kernel_operator.h"\n{head} {{\n{body}\nMove(x, y); }}\n'


@st.composite
def share_rules(draw, types):
    pairs = [f"{a}-as-{b}" for a in types for b in types if a != b]
    return draw(st.sampled_from([["any"], ["any"], ["width"], ["none"]]) | st.lists(st.sampled_from(pairs), min_size=1))


@st.composite
def operators(draw, most_positions=4, queries=False):
    """Up to three tensors with formats, lists, optional ones, followers and scalars; small enough for brute force."""
    types = draw(st.lists(st.sampled_from(TYPES), min_size=2, max_size=3, unique=True))
    positions = draw(st.integers(1, most_positions))
    tensors, lengths = [], []
    for index in range(draw(st.integers(1, 3))):
        kinds = ["positional"] * 3 + ["list"] + ["follow", "follow", "to"] * (index > 0)
        kind = draw(st.sampled_from(kinds))
        keys = {"share": draw(share_rules(types)), "param_type": draw(st.sampled_from(["required"] * 2 + ["optional"]))}
        if kind == "positional":
            keys["types"] = draw(st.lists(st.sampled_from(types), min_size=positions, max_size=positions))
            keys["formats"] = draw(
                st.lists(st.sampled_from(["ND"] * 5 + ["NC"]), min_size=positions, max_size=positions)
            )
        elif kind == "list":
            keys["type_list"] = draw(st.lists(st.sampled_from(types), min_size=1, max_size=2, unique=True))
            keys["format_list"] = draw(st.sampled_from([["ND"], ["ND"], ["ND", "NC"]]))
        elif kind == "follow":
            keys["follow"] = "t0"
        else:
            keys |= {"scalar": "scalar", "to_type": types[0]}
        lengths.append(len(keys.get("types") or keys.get("type_list") or ()) or lengths[0])
        if queries and kind != "to" and draw(st.booleans()):
            keys["type_query"] = draw(st.lists(st.sampled_from(types), min_size=lengths[-1], max_size=lengths[-1]))
        tensors.append(Tensor(f"t{index}", **keys))
    split = len(tensors) - (len(tensors) > 1 and not tensors[-1].scalar)
    return Operator("Random", tensors[:split], tensors[split:])
