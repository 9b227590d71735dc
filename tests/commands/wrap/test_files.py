"""The checks of a call, and the recipes for an object and a sidecar."""

import hashlib
import json
import shutil
import subprocess

import pytest
from support.package import elf_object
from support.wrapping import entry

from binopt.commands.wrap.call import Call, require_understood
from binopt.commands.wrap.reasons import Doubt
from binopt.commands.wrap.rename import renamed
from binopt.commands.wrap.sidecar import Recipe

FLAGS = {"main_func": "move", "input_param": "p", "soc_version": "Ascend910B1", "simplified_key_mode": "0"}


@pytest.mark.parametrize(
    ("flags", "entries", "detail"),
    [
        ({}, [entry("int16", shape=[4, 4])], "static shape"),
        ({}, [entry("int16", ori_format="ND")], "a tensor has the key ori_format"),
        ({}, [entry("uint2")], "the dtype uint2"),
        ({}, [entry("int16", "Move")], "12 or more characters"),
        ({}, [entry("int16", "../Move_elsewhere")], "not a C name"),
        ({}, [entry("int16"), entry("int16", axis=1)], "the same bin_filename"),
        ({}, [entry("int16") | {"impl_mode": "high_precision"}], "an entry has the key impl_mode"),
        ({}, [entry("int16") | {"inputs": [7]}], "a tensor is not an object"),
        ({}, "nothing", "not a JSON file with op_type and op_list"),
        ({"simplified_key_mode": "1"}, [entry("int16")], "the key mode is not 0"),
        ({"op_mode": "static"}, [entry("int16")], "--op_mode=static"),
        ({"soc_version": "Ascend910B"}, [entry("int16")], "--soc_version=Ascend910B"),
    ],
)
def test_calls_that_are_not_understood(flags, entries, detail):
    flags = FLAGS | flags
    arguments = ["move.py", *(f"--{name}={value}" for name, value in flags.items())]
    with pytest.raises(Doubt) as raised:
        require_understood(Call("opc", arguments, "/", {}, flags, {"op_type": "Move", "op_list": entries}))
    assert raised.value.reason.code == "call"
    assert detail in raised.value.reason.detail


@pytest.mark.parametrize("name", ["Move_other_name", "Move_b", "Move_with_a_much_longer_name"])
def test_an_object_with_another_name(name):
    assert renamed(elf_object("Move_first_name", alignment=8), "Move_first_name", name) == elf_object(name, alignment=8)


@pytest.mark.skipif(not shutil.which("ld.lld"), reason="needs the linker that CANN uses")
@pytest.mark.parametrize("length", range(1, 10))
def test_names_of_another_length_against_lld(tmp_path, length):
    def linked(name):
        source = "".join(
            f'extern "C" int {name}_{key}() {{ return shared + {key}; }}\n'
            f'__attribute__((used, section(".ascend.meta.{name}_{key}"))) const int meta{key} = 1;\n'
            for key in (0, 10)
        )
        (tmp_path / "k.cpp").write_text("__attribute__((weak)) int shared;\n" + source)
        steps = "g++ -c -fno-pic k.cpp && ld.lld -r -x k.o -o all.o && ld.lld -e0 -Ttext=0 -static -q all.o -o out.o"
        subprocess.run(steps, shell=True, cwd=tmp_path, check=True)
        return (tmp_path / "out.o").read_bytes()

    name = "Move_" + "b" * length
    assert renamed(linked("Move_first"), "Move_first", name) == linked(name)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (elf_object("Move_first", symbols=[("_ZZ12{}_0E4tile", 0)], relocations=()), "files"),  # a length in a name
        (elf_object("Move_first", symbols=[("{}er", 0)], relocations=()), "files"),
        (elf_object("Move_first", alignment=8) + bytes(8), "name-length"),
    ],
)
def test_objects_that_cannot_take_another_name(data, code):
    with pytest.raises(Doubt) as raised:
        renamed(data, "Move_first", "Move_second")
    assert raised.value.reason.code == code


def tensor(dtype, kind="required", **more):
    return {"dtype": dtype, "format": "ND", "paramType": kind, "shape": [-2], **more}


def sidecar(name, listed, tails, hashed):
    heads = [f"Move/d={d},p={p}" for d in (0, 1) for p in (1, 0)]
    options = ('"implMode":"high_performance",', "")
    support = {
        "implMode": "high_performance",
        "simplifiedKey": [head + tail for head in heads for tail in tails],
        "staticKey": ",".join(hashlib.sha256((hashed % each).encode()).hexdigest() for each in options),
        **{key: listed[key] for key in ("inputs", "outputs", "attrs")},
    }
    document = {"kernelName": name, "sha256": hashlib.sha256(name.encode()).hexdigest(), "supportInfo": support}
    return json.dumps(document, indent=4).encode()


@pytest.mark.parametrize(
    ("more", "own_keys", "first_tails", "second_tails"),
    [
        (lambda _: {}, ("", ""), ["/1,2/,/1,2"], ["/9,2/,/9,2"]),
        (lambda _: {"dtype_match_mode": "DtypeByte"}, ("", ""), ["/6,2/,/1,2"], ["/9,2/,/9,2"]),
        (
            lambda dtype: {"dtypeForBinQuery": [dtype, "int8"], "formatForBinQuery": ["ND", "NCHW"]},
            ("", ""),
            ["/1,2/,/1,2", "/2,0/,/1,2"],
            ["/9,2/,/9,2", "/2,0/,/9,2"],
        ),
        (lambda _: {}, ("diy,1", "diy,9"), ["/diy,1"], ["/diy,9"]),
    ],
)
def test_the_keys_of_a_sidecar(more, own_keys, first_tails, second_tails):
    def job(name, dtype, own_key, tails):
        listed = {
            "simplified_key": own_key,
            "inputs": [tensor(dtype, **more(dtype)), None, tensor(dtype, "optional")],
            "outputs": [[tensor(dtype, "dynamic")]],
            "attrs": [{"dtype": "float", "value": len(dtype) / 2}, {"dtype": "string", "value": dtype}],
        }
        plain = f'{{"dtype":"{dtype}","format":"ND","shape":[-2]}}'
        hashed = (
            f'{{"attrs":[{{"dtype":"float","value":null}},{{"dtype":"string","value":"{dtype}"}}],'
            f'"buildOptions":{{%s"status_check":"true"}},"inputs":[{plain},null,null],"outputs":[[{plain}]]}}'
        )
        return listed, sidecar(name, listed, tails, hashed)

    first, text = job("Move_first", "float16", own_keys[0], first_tails)
    second, wanted = job("Move_second", "int64", own_keys[1], second_tails)
    recipe = Recipe(text, first, "Move_first", b"Move_first", False)
    assert recipe.sidecar(second, "Move_second", b"Move_second") == wanted
