"""Random operator libraries, whose CMake code chooses a kernel file, options, a key mode and a route."""

SWITCHES = ("FAST", "SMALL", "EXTRA")

# CANN's commands, for the real CMake: each logs what it is told, one call a line.
STAND_IN = """
function(log)
  file(APPEND ${CMAKE_BINARY_DIR}/calls "${ARGV}\\n")
endfunction()
function(add_ops_compile_options)
  cmake_parse_arguments(_ "" "OP_NAME" "COMPUTE_UNIT;OPTIONS" ${ARGN})
  log(options ${__OP_NAME} ${__OPTIONS})
endfunction()
function(add_kernel_sources)
  cmake_parse_arguments(_ "" "KERNEL_SRC;SIMPLIFIED_KEY" "COMPUTE_UNITS;OPTIONS" ${ARGN})
  if(CMAKE_CURRENT_SOURCE_DIR MATCHES "/pick(/op_kernel)?$")
    if(NOT __COMPUTE_UNITS OR "ascend910b" IN_LIST __COMPUTE_UNITS)
      log(kernel "=${__KERNEL_SRC}" "=${__SIMPLIFIED_KEY}")
      log(options Pick ${__OPTIONS})
    endif()
  endif()
endfunction()
function(add_modules_sources)
  cmake_parse_arguments(_ "" "OPTYPE;ACLNNTYPE" "" ${ARGN})
  log(route ${__ACLNNTYPE})
endfunction()
"""

_KERNEL = '#include "kernel_operator.h"\n#include "kernel_utils.h"\n__global__ __aicore__ void pick() { %s v; }\n'
_SOURCES = {
    "cmake/gen_ops_info.cmake": "",
    "ops/pick/op_kernel/pick.cpp": _KERNEL % "ELEM",
    "ops/pick/op_kernel/plain.cpp": _KERNEL % "half",
    "ops/pick/op_kernel/typed.cpp": _KERNEL % "DTYPE_X",
    "plain/kernel_utils.h": "int n;\n",
    "typed/kernel_utils.h": "DTYPE_X u;\n",
    "plain/first.h": "int m;\n",
    "typed/first.h": "#define ELEM DTYPE_X\n",
    "template.in": "using T = @TYPE@;\n",
}
_VALUES = {
    "OPTS": ["-DA=1", "-DB", "-O2", "-DELEM=${TYPE}", "-I${CMAKE_SOURCE_DIR}/${KIND}", "-UB", "-DC=${MODE}",
             "-include${CMAKE_SOURCE_DIR}/${KIND}/first.h", "-I${CMAKE_BINARY_DIR}/made"],
    "KIND": ["plain", "plain", "typed"],
    "TYPE": ["half", "float", "${PREFIX}_X"],
    "MODE": ["0", "0", "1", "2"],
    "ROUTE": ["aclnn", "aclnn_exclude"],
    "WHO": ["Pick", "Other", "ALL"],
}  # fmt: skip
_START = """cmake_minimum_required(VERSION {version})
project(library NONE)
string(TOUPPER dtype PREFIX)
option(FAST "" OFF)
set(MODE 0)
set(ROUTE aclnn)
set(WHO Other)
"""
_LISTING = """file(GLOB names RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}%s ${CMAKE_CURRENT_SOURCE_DIR}%s/*)
foreach(name ${names})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}%s/${name}/CMakeLists.txt)
    add_subdirectory(${CMAKE_CURRENT_SOURCE_DIR}%s/${name})
  endif()
endforeach()
"""


class Library:
    def __init__(self, chance):
        self.chance, self.files, self.callable = chance, dict(_SOURCES), []
        start = _START.format(version=chance.choice(["3.16", "3.22"]))
        start += "".join(
            f"set({name} {chance.choice(_VALUES[name])})\n" for name in ("KIND", "TYPE", "OPTS")
        ) + self.code(4)
        others = [f"{letter}_op" for letter in chance.sample("abcxyz", chance.choice([1, 5]))]
        order = sorted([*others, "pick"])
        for name in order:
            self.files[f"ops/{name}/CMakeLists.txt"] = self.operator() if name == "pick" else self.code(1)
        named = "".join(f"add_subdirectory(ops/{name})\n" for name in order)
        self.files["CMakeLists.txt"] = start + chance.choice([named, _LISTING % (("/ops",) * 4)]) + self.code(1)

    def operator(self):
        pick = self.chance.choice
        call = "add_kernel_sources({} {} {} {})\n".format(
            pick(["", "KERNEL_SRC ${KIND}.cpp", "KERNEL_SRC plain.cpp"]),
            pick(["", "SIMPLIFIED_KEY ${MODE}"]),
            pick(["", "COMPUTE_UNITS ascend910b", "COMPUTE_UNITS ascend950"]),
            pick(["", "OPTIONS ${OPTS}"]),
        )
        listed = call.replace("add_kernel_sources(", "set(ARGS ") + "add_kernel_sources(${ARGS})\n"
        call = pick([call, call, f"if({self.condition()})\n{call}endif()\n", listed])
        own = self.code(3) + pick(["", "add_ops_compile_options(OP_NAME Pick OPTIONS ${OPTS} -DELEM=${TYPE})\n"])
        own += "add_modules_sources(OPTYPE pick ACLNNTYPE ${ROUTE})\n"
        if pick([True, False]):
            return own + call
        self.files["ops/pick/op_kernel/CMakeLists.txt"] = self.code(1) + call
        add = "add_subdirectory(op_kernel)\n"
        return own + pick([add, _LISTING % (("",) * 4), f"if({self.condition()})\n{add}endif()\n", ""])

    def code(self, most, depth=0, exits=()):
        return "".join(self.statement(depth, exits) + "\n" for _ in range(self.chance.randint(0, most)))

    def condition(self, depth=0):
        pick = self.chance.choice
        name = pick(list(_VALUES))
        if depth < 2 and self.chance.random() < 0.3:
            one, two, three = (self.condition(depth + 1) for _ in range(3))
            return pick([f"NOT ({one})", f"{one} AND {two}", f"{one} OR {two}", f"{one} OR {two} AND {three}"])
        return pick([
            *SWITCHES, name, f"NOT {name}", f"DEFINED {name}", "KIND STREQUAL plain", '"${WHO}" STREQUAL "Pick"',
            "MODE GREATER 0", '"-DB" IN_LIST OPTS', 'OPTS MATCHES "-D[AB]"', "EXISTS ${CMAKE_SOURCE_DIR}/${KIND}",
            "DEFINED ENV{EXTRA}", "TRUE", '"${MODE}"', '"KIND" STREQUAL plain', "COMMAND helper0",
        ])  # fmt: skip

    def statement(self, depth, exits):
        pick = self.chance.choice
        if depth < 3 and self.chance.random() < 0.4:
            return self.block(depth + 1, exits)
        name = pick([*_VALUES, "OPTS"])
        value, option = pick(_VALUES[name]), pick(_VALUES["OPTS"])
        made = "${CMAKE_BINARY_DIR}/made/kernel_utils.h"
        return pick([
            *[f"set({name} {value})", f"list(APPEND OPTS {option})"] * 3,
            *["add_ops_compile_options(OP_NAME ${WHO} OPTIONS ${OPTS})"] * 3,
            *(f"{call}({name} {value} {option})" for call in self.callable),
            *(f"if({self.condition()})\n{leave}()\nendif()" for leave in exits),
            f'set({name} "{value}" PARENT_SCOPE)', f'set({name} {value} CACHE STRING "")',
            f'set({name} {value} CACHE INTERNAL "")\nunset({name})', f"set(alias {name})\nset(${{alias}} {value})",
            f"set(OPTS ${{OPTS}} {option})", f'string(APPEND OPTS ";{option}")', f"list(PREPEND OPTS {option})",
            f"list(REMOVE_ITEM OPTS {option})", "list(REMOVE_DUPLICATES OPTS)", "list(REVERSE OPTS)",
            "list(POP_BACK OPTS)", 'list(FILTER OPTS EXCLUDE REGEX "^-D")', "list(SUBLIST OPTS 0 2 OPTS)",
            'list(TRANSFORM OPTS REPLACE "plain" "typed")', 'string(REPLACE plain typed KIND "${KIND}")',
            'string(REGEX REPLACE "^p(.*)n$" "typed" KIND "${KIND}")', 'math(EXPR MODE "2 - ${MODE}")',
            "string(CONCAT TYPE ${PREFIX} _ X)", "string(SUBSTRING aclnn_exclude 0 5 ROUTE)",
            "get_filename_component(KIND a/typed.tar.gz NAME_WE)", "file(STRINGS ${CMAKE_SOURCE_DIR}/kind KIND)",
            f"set_property(GLOBAL APPEND PROPERTY KEPT {option})", "get_property(OPTS GLOBAL PROPERTY KEPT)",
            f'set(ENV{{PASSED}} {value})\nset({name} "$ENV{{PASSED}}")', f"#[[\nset({name} {value})\n]]",
            f"set(text [=[ ) ]] #\n]=])\nset({name} # )\n {value})",
            f'file(WRITE {made} "using T = ${{TYPE}};")', f"configure_file(${{CMAKE_SOURCE_DIR}}/template.in {made})",
            f'file(APPEND {made} "int a;\\n")',
            "file(COPY ${CMAKE_SOURCE_DIR}/${KIND}/ DESTINATION ${CMAKE_BINARY_DIR}/made)",
            f'file(WRITE ${{CMAKE_BINARY_DIR}}/m.cmake "set({name} {value})")\ninclude(${{CMAKE_BINARY_DIR}}/m.cmake)',
            f"execute_process(COMMAND echo {value} OUTPUT_VARIABLE {name} OUTPUT_STRIP_TRAILING_WHITESPACE)",
        ])  # fmt: skip

    def block(self, depth, exits):
        pick = self.chance.choice
        self.files["kind"] = "typed\n"
        kind = pick(["if", "if", "foreach", "while", "function", "macro", "include"])
        if kind == "if":
            arms = [f"if({self.condition()})", *pick([[], ["else()"], [f"elseif({self.condition()})", "else()"]])]
            return "".join(f"{head}\n{self.code(2, depth, exits)}" for head in arms) + "endif()"
        if kind == "foreach":
            head = pick(["KIND plain typed", "MODE RANGE 1", "item IN LISTS OPTS", "WHO IN ITEMS Other Pick"])
            body = self.code(3, depth, (*exits, "break", "continue"))
            return f"foreach({head})\n{body}endforeach()"
        if kind == "while":
            n = f"n{len(self.files)}_{depth}"
            body = self.code(2, depth, (*exits, "break"))
            count = f'math(EXPR {n} "${{{n}}} + 1")'
            return f"set({n} 0)\nwhile({n} LESS 2 AND ({self.condition()}))\n{count}\n{body}endwhile()"
        body = self.code(3, depth, () if kind == "macro" else ("return",))
        if kind == "include":
            self.files[path := f"cmake/part{len(self.files)}.cmake"] = pick(["", "include_guard()\n"]) + body
            return f"include(${{CMAKE_SOURCE_DIR}}/{path})"
        use = pick([
            "set(${variable} ${value})", "set(${variable} ${value} PARENT_SCOPE)", "list(APPEND OPTS ${ARGN})",
            "add_ops_compile_options(OP_NAME Pick OPTIONS ${ARGV2})",
            'cmake_parse_arguments(P "" "KIND" "OPTS" ${ARGV})\nlist(APPEND OPTS ${P_OPTS})',
        ])  # fmt: skip
        name = f"helper{len(self.files)}"
        self.files[path := f"cmake/{name}.cmake"] = f"{kind}({name} variable value)\n{use}\n{body}end{kind}()\n"
        self.callable += [f"include(${{CMAKE_SOURCE_DIR}}/{path})\n{name}"]
        return f"{self.callable[-1]}(OPTS {pick(_VALUES['OPTS'])} -DLAST)"
