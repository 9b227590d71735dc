"""The `Build` of a definition or of a list, made with no files."""

import json

from binopt import Operator, Tensor
from binopt.read.files.text import Text
from binopt.read.project.lists import read_build_list
from binopt.toolchain.build import defined_build
from binopt.toolchain.queries import evaluate
from binopt.toolchain.table import expand


def queried(types, asks="", bias="", bias_asks="", name="Copy"):
    tensors = [Tensor("x", types.split(), type_query=asks.split())]
    if bias:
        tensors.append(Tensor("bias", bias.split(), param_type="optional", type_query=bias_asks.split()))
    table = expand(Operator(name, tensors), None)
    return defined_build(table, evaluate(table))


def listed(entries, declared="int8 uint8", mode="0", name="Copy", tensors=None, **keys):
    tensors = tensors or [Tensor("x", declared.split()), Tensor("bias", type_list=["float32"], param_type="optional")]
    text = json.dumps({"op_type": name, "op_list": entries, **keys})
    return read_build_list(Text("list.json", text), expand(Operator(name, tensors), None), mode)
