"""Which jobs are copied. Each build is also run without binopt, and must give the same files."""

import pytest
from support.operators import write
from support.wrapping import entry

FIRST, COPY = "first: ", "equal: Move_float16_binary"


def test_jobs_that_the_kernel_cannot_tell_apart_are_compiled_once(staged):
    reasons = staged.wrap_and_compare(staged.call("float16"), staged.call("int16"), staged.call("int32", "bfloat16"))
    assert reasons == [FIRST, COPY, "types: src/common/size.h:1: tests ORIG_DTYPE_X in an #if", COPY]


def test_equal_entries_of_one_call_with_their_deterministic_twins(staged):
    line = staged.call("float16", entry("float16", "Move_on_axis_1", axis=1), "int16", flags="--deterministic=all")
    assert staged.wrap_and_compare(line) == [FIRST, COPY, COPY]
    assert len(staged.files("out")) == 12


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("move.cpp", "char", "DTYPE_Y", "types: src/move.cpp:3: uses DTYPE_Y as a type"),
        ("move.py", "# more", "options.append('-Dchar=DTYPE_X')", "types: src/move.cpp:3: uses DTYPE_X"),
        ("move.py", "# more", "options.append('-includetyped.h')", "types: src/common/typed.h:1: uses DTYPE_X"),
        ("move.py", "init_value_list=[None]", "init_value_list=['0']", "types: src/move.cpp: has Y filled by type"),
        ("move.py", '["required", "required"]', '["dynamic", "required"]', COPY),
        ("move.py", "# more", "options.append('-Dchar=' + y_out_['dtype'])", "options: options"),
        ("move.py", "# more", "options.append('-Dchar=a%d' % axis)", "options: options"),
        ("move.py", "# more", "options += ['-Dchar=a%d' % axis] if options[-1][-1] == '1' else []", "options: options"),
        ("move.py", "# more", "options.append('-g')", "debug: -g"),
        ("move.py", "# more", "options.append('@more.rsp')", "kernel: src/move.py: the kernel's option @more.rsp"),
        ("move.py", "# more", "open(HERE + '/made.h', 'w').write(x_in__['dtype'])", "script: it writes"),
        ("move.py", "# more", "os.system('true')", "script: it calls os.system"),
        ("move.py", "# more", "import random", "script: it imports random"),
        ("move.py", "# more", "import tbe; tbe.get_core_count()", "script: it uses get_core_count"),
        ("move.py", '("int16_t",', '("short",', "script: it does not define the usual macros for a tensor of int16"),
        ("move.py", "attrs=[axis]", "attrs=[axis], novel=1", "script: it passes novel to compile_op"),
        ("move.cpp", '#include "size.h"', '#define H "typed.h"\n#include H', "kernel: src/move.cpp:3: a macro names"),
        ("move.cpp", "char", "Move_int16_binary", "kernel: it has the binary's name in it"),
    ],
)
def test_what_tells_two_jobs_apart_or_is_not_understood(staged, file, old, new, reason):
    write(staged.root / "src/common/typed.h", "using Element = DTYPE_X;\n")
    staged.edit(file, old, new)
    line = staged.call("float16", entry("int16", axis=1), flags="--deterministic=all")
    assert staged.wrap_and_compare(line)[1].startswith(reason)


def test_the_element_size_of_a_tensor_list_is_seen(staged):
    staged.edit("common/size.h", "ORIG_DTYPE_X == DT_INT32", "0")
    staged.edit("move.py", '["required", "required"]', '["dynamic", "required"]')
    assert "records the element size" in staged.wrap_and_compare(staged.call("float16", "int32"))[1]


@pytest.mark.parametrize(
    ("before", "flags", "reason"),
    [
        ("", "--tiling_key=1", "flags: --tiling_key"),
        ("", "--op_debug_config=oom", "debug: --op_debug_config"),
        ("", "--novel=1", "call: the argument --novel"),
        ("export NOVEL=1", "", "environment: NOVEL"),
        ("echo 'int more;' >> src/common/size.h", "", "sources: "),
        ("echo 2 > vendor/op_impl/ai_core/tbe/op_tiling/liboptiling.so", "", "environment: the tiling library"),
    ],
)
def test_a_second_call_that_differs(staged, before, flags, reason):
    write(staged.root / "vendor/op_impl/ai_core/tbe/op_tiling/liboptiling.so", "1")
    lines = "export ASCEND_CUSTOM_OPP_PATH=vendor", staged.call("float16"), before, staged.call("int16", flags=flags)
    second = staged.wrap(*lines).jobs[1]
    assert second.outcome == "compiled"
    assert f"{second.why}: {second.detail}".startswith(reason)


def test_a_header_on_cpath_is_read(staged):
    write(staged.root / "more/kernel_utils.h", "using Element = DTYPE_X;\n")
    staged.edit("move.cpp", '"size.h"', '"kernel_utils.h"')
    reasons = staged.wrap_and_compare("export CPATH=more", staged.call("float16", "int16"))
    assert reasons[1].startswith("types: more/kernel_utils.h:1")


def test_the_toolkit_s_known_headers_are_not_read_but_its_others_are(staged):
    write(staged.root / "toolkit/include/kernel_operator.h", '#define H "size.h"\n#include H\n')
    write(staged.root / "toolkit/include/novel.h", "using Element = DTYPE_X;\n")
    setup = "export ASCEND_HOME_PATH=$PWD/toolkit CPATH=toolkit/include"
    assert staged.wrap(setup, staged.call("float16", "int16")).jobs[1].why == "equal"
    staged.edit("move.cpp", '"size.h"', '"novel.h"')
    assert staged.wrap(setup, staged.call("float16", "int16")).jobs[1].why == "types"


@pytest.mark.parametrize(
    ("hook", "reason"),
    [
        ("(output / (name + '.h')).write_text(name)", "files: the compiler also wrote Move_float16_binary.h"),
        ("document['elementBytes'] = 2", "files: the sidecar has the key elementBytes"),
        ("document['parameters'] = [None, {'dtype': name[5:8]}]", "files: the sidecar has initial values"),
        ("document['supportInfo']['staticKey'] = name", "files: binopt cannot reproduce the sidecar's staticKey"),
        ("(output / (name + '.o')).write_bytes(elf_object(name, name.encode()))", "files: the object has the kernel's"),
        ("(output / (name + '.o')).write_text(name)", "files: the object is not valid ELF"),
    ],
)
def test_files_that_are_not_understood_are_not_copied(staged, hook, reason):
    staged.after("every", f"{hook}\n(output / (name + '.json')).write_text(json.dumps(document, indent=4))")
    assert staged.wrap_and_compare(staged.call("float16", "int16"))[1].startswith(reason)


def test_a_kernel_that_is_edited_during_the_compile(staged):
    staged.after("Move_float16_binary", "Path('src/move.cpp').write_text('DTYPE_X x;')")
    second = staged.wrap(staged.call("float16", "int16")).jobs[1]
    assert (second.outcome, second.detail) == ("compiled", "a file changed during the compile")


def test_files_of_an_earlier_build_are_not_taken_for_the_compiler_s(staged):
    staged.wrap(staged.call("float16"))
    staged.compiler.write_text("#!/bin/sh\n")
    second = staged.wrap(staged.call("float16", "int16")).jobs[1]
    assert (second.why, second.detail) == ("failed", "the compiler wrote no Move_float16_binary.o")
    assert "Move_int16_binary.o" not in staged.files("out")


def test_a_job_is_copied_after_the_build_has_deleted_the_first(staged):
    assert staged.wrap_and_compare(staged.call("float16"), "rm -r $OUT", staged.call("int16")) == [FIRST, COPY]


@pytest.mark.parametrize(
    ("across_socs", "chip", "option", "reason"),
    [
        (False, "Ascend910_9391", "''", FIRST),
        (True, "Ascend910_9391", "''", COPY),
        (True, "Ascend950PR_9599", "''", FIRST),
        (True, "Ascend910_9391", "get_soc_spec('SHORT_SOC_VERSION').lower()", "options: options"),
    ],
)
def test_across_socs(staged, across_socs, chip, option, reason):
    for soc in ("ascend910b", "ascend910_93"):
        staged.stage(f"src/{soc}")
        staged.edit(f"{soc}/move.py", "# more", f"options.append('-Dchar=' + {option})")
    first = staged.call("float16", source="src/ascend910b", output="$OUT/a")
    second = staged.call("float16", source="src/ascend910_93", output="$OUT/b", soc=chip)
    assert staged.wrap_and_compare(first, second, across_socs=across_socs) == [FIRST, reason]
