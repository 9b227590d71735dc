"""What is known of the commands and variables of CMake and of CANN. Any other command ends a proof."""

from __future__ import annotations

import re

# They pass options to the kernels of the operators that they name, or choose their files, from any directory.
KERNEL_COMMANDS = frozenset({
    "add_ops_compile_options", "npu_op_kernel_options", "npu_op_kernel_sources", "npu_op_kernel_library",
    "add_kernel_compile", "simple_kernel_compile",
})  # fmt: skip

# They compile the kernels of the directory that they run in, or of the one that IMPL_DIR names.
COMPILING_COMMANDS = frozenset({"add_kernels_compile", "add_bin_compile_target", "add_ops_impl_target"})

# They compile definitions, and may be told to generate no aclnn call.
GENERATING_COMMANDS = frozenset({"opbuild", "npu_op_code_gen"})

# An operator's own settings in CANN's libraries: its kernel, and the kind of its aclnn call.
OWN_KERNEL = "add_kernel_sources"
ANY_KERNEL_COMMAND = KERNEL_COMMANDS | {OWN_KERNEL}
OWN_MODULES = re.compile(r"add_(?:all_)?modules_sources\w*")
LIST_GENERATOR = "gen_ops_info_and_python"

ACLNN_TARGET = re.compile(r"op_host_aclnn(Inner|Exc)?|\w*_opdef_aclnn(_inner|_exclude)?_obj")

# Variables that reach a compiler through no command: the lists in which the libraries collect what
# `add_kernel_sources` is told, the environment, and CMake's flags for the host.
KERNEL_VARIABLE = re.compile(r"CACHE\{(?i:kernel_src|simplified_key|option)_list\}|ENV\{(?:CPATH|CPLUS_INCLUDE_PATH)\}")
WATCHED = re.compile(rf"{KERNEL_VARIABLE.pattern}|ENV\{{OPS_ACLNN_GEN\}}|(?:CACHE\{{)?CMAKE_CXX_FLAGS\w*\}}?")

# The file that the kernel compiler's options are collected in, and the script that writes it.
OPTIONS_FILE = "custom_compile_options.ini"
OPTIONS_SCRIPT = "ascendc_gen_options.py"
OPTIONS_VARIABLE = re.compile(  # those that CANN's `add_ops_compile_options` reads
    r"ARGN|OP_TYPE|OP_COMPILE_(?:OP_NAME|COMPUTE_UNIT|OPTIONS)|EXEC_\w+|HI_PYTHON|ASCEND_PYTHON_EXECUTABLE"
    r"|ASCENDC_CMAKE_UTIL_DIR|ASCEND_CUSTOM_OPTIONS|ASCEND_AUTOGEN_PATH|CUSTOM_COMPILE_OPTIONS|CMAKE_SOURCE_DIR"
)

# Stock code of CANN's projects. It is taken to do what CANN's copy does, unless it passes options or names kernels.
STOCK = re.compile(
    r"gen_ops_info_and_python|gen_aclnn_with_opdef|gen_(?:norm|cust)_\w*symbol|pack_(?:custom|built_in|tiling_sink)"
    r"|add_(?:graph|onnx|tf)_plugin_sources|add_op_graph_sources|init_tf_plugin_modules|add_ops_info_target"
    r"|add_npu_support_target|add_compile_cmd_target|add_ops_replay_targets|add_cross_compile_target|get_system_info"
    r"|add_kernels_install|add_kernel_compile_\w+|install_package|redefine_file_macro|add_static_ops"
    r"|npu_op_(?:package|package_add|library|device_tiling_library)|ascendc_device_library"
    r"|ascendc_(?:library|fatbin_library|include_directories|compile_definitions|compile_options)"
    r"|init_cann_project|(?:add|check|find|set|gen)_cann_\w+|add_es_library\w*"
)
# The scripts that come with CANN's libraries and project templates.
STOCK_SCRIPT = re.compile(r"/(?:cmake|scripts)/(?:util|kernel|package|scripts|opgen)/")
TEMPLATE_SCRIPT = re.compile(
    r"(?:ascendc|insert|merge|replay)_\w+\.(?:py|sh)|gen_(?:impl_and|ops_filter|version_info)\w*\.(?:py|sh)"
    r"|(?:opdesc_parser|preset_parse|parse_ini_to_json|tiling_data_def_build|kernel_entry|code_channel_infer)\.py"
)
# A second way of the libraries to compile their kernels, which is off unless ENABLE_ASC_BUILD is set.
ALTERNATIVE_BUILD = "add_custom_kernel_library"

# CANN's build scripts take these from their command line. They are empty unless the user gives them.
SETTINGS = frozenset({
    "ASCEND_COMPUTE_UNIT", "ASCEND_OP_NAME", "OPS_COMPILE_OPTIONS", "BISHENG_FLAGS", "TILING_KEY", "OP_DEBUG_CONFIG",
    "CANN_3RD_LIB_PATH", "CMAKE_BUILD_TYPE",
})  # fmt: skip

# Variables that hold a directory of the toolkit, or of the CMake code that CANN's libraries download.
TOOLKIT_VARIABLE = re.compile(
    r"(?:ENV\{)?(?:CUSTOM_)?ASCEND_(?:CANN_PACKAGE_PATH|(?:HOME|OPP|INSTALL|AICPU)_PATH|TOOLKIT_HOME|HOME|DIR|PATH)\}?"
    r"|cann-cmake_SOURCE_DIR|CANN_CMAKE_DIR|ASCENDC_CMAKE_\w+|CMAKE_ROOT"
)
TOOLKIT_PATH = re.compile(r"/(?:Ascend|ascend-toolkit|cann-cmake|tikcpp|ascendc_kernel_cmake)/")

# They set how the host's code is compiled. No kernel is compiled by a CMake target, so they do not reach one.
HOST_COMMANDS = frozenset({
    "add_definitions", "add_compile_definitions", "add_compile_options", "include_directories",
    "target_compile_definitions", "target_compile_options", "target_include_directories",
    "set_target_properties", "set_source_files_properties", "set_directory_properties",
})  # fmt: skip

PROGRAMS = ("execute_process", "add_custom_command", "add_custom_target")

# They set no variable that is followed, and write no source file.
INERT = HOST_COMMANDS | frozenset({
    "add_dependencies", "add_executable", "add_library", "add_link_options", "add_test", "cmake_minimum_required",
    "cmake_policy", "cmake_print_variables", "cmake_print_properties", "cpack_add_component", "define_property",
    "enable_language", "enable_testing", "export", "find_package_handle_standard_args", "gtest_discover_tests",
    "link_directories", "link_libraries", "mark_as_advanced", "message", "remove_definitions", "set_tests_properties",
    "source_group", "target_compile_features", "target_link_directories", "target_link_libraries",
    "target_link_options", "target_precompile_headers", "fetchcontent_declare", "fetchcontent_populate",
    "fetchcontent_getproperties", "externalproject_add", "externalproject_add_step", "pkg_check_modules",
    "pybind11_add_module", "python_add_library", "python3_add_library", "configure_package_config_file",
    "write_basic_package_version_file",
    # CANN's libraries each define some of these, which make a host library, and may call one that they lack.
    "add_aicpu_kernel_modules", "add_aicpu_host_kernel_modules", "add_opapi_modules",
    "add_infer_modules", "add_tiling_modules", "add_op_graph_modules", "add_opmaster_ct_gentask_modules",
    "add_graph_plugin_modules", "add_onnx_plugin_modules", "add_tf_plugin_modules",
})  # fmt: skip

# Their effect ends with the directory or the function that they run in, unless their text says otherwise.
LOCAL = frozenset({
    "if", "elseif", "else", "endif", "foreach", "endforeach", "while", "endwhile", "return", "break", "continue", "set",
    "unset", "list", "string", "math", "install", "get_filename_component", "separate_arguments",
    "cmake_parse_arguments", "get_property", "get_target_property", "set_property", "aux_source_directory",
})  # fmt: skip

# Packages that builds download, and that know nothing of operators.
THIRD_PARTY = re.compile(r"makeself|(?:nlohmann_)?json|g(?:oogle)?test|eigen3?|protobuf|abseil-cpp|pybind11", re.I)

# Modules that come with CMake.
MODULE = re.compile(
    r"Check\w+|CMake\w+|CPack\w*|CTest|ExternalProject|FetchContent|Find\w+|GNUInstallDirs|GoogleTest|ProcessorCount"
)

# A build of tests for the CPU ships no kernel, so its directories are passed over and its switches are taken as off.
TEST_SWITCHES = frozenset({
    "ENABLE_TEST", "UT_TEST_ALL", "OP_HOST_UT", "OP_API_UT", "OP_GRAPH_UT", "OP_KERNEL_UT", "OP_KERNEL_AICPU_UT",
    "TESTS_UT_OPS_TEST", "TESTS_EXAMPLE_OPS_TEST", "BENCHMARK",
})  # fmt: skip
TEST_DIRECTORY = re.compile(r"tests?|ut|st|utest")

# Directories of CANN's project template, which people leave out when they share a project.
USUAL_PART = re.compile(rf"op_\w+|framework|testcases|examples?|{TEST_DIRECTORY.pattern}")
