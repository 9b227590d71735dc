"""The commands whose only effect is on variables. Each gives the assignments for one value of its arguments."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial

from . import strings
from .scope import Assignments, Scope
from .strings import computed, forget, join, matches, not_followed, tidy_path
from .values import TRUE, by_keyword, causes, integer, is_open, split, taint, unknown

Handler = Callable[[Scope, list[str]], Assignments]


def _set(scope: Scope, words: list[str]) -> Assignments:
    name, *values = words
    if name.startswith("ENV{"):
        return {name: "".join(values[:1])}
    if values[-1:] == ["PARENT_SCOPE"]:
        return {f"PARENT{{{name}}}": ";".join(values[:-1]) if values[:-1] else None}
    forced = values[-1:] == ["FORCE"]
    if len(values) < 3 + forced or values[-3 - forced] != "CACHE":
        return {name: ";".join(values) if values else None}
    value, kind = ";".join(values[: -3 - forced]), values[-2 - forced]
    if kind in ("PATH", "FILEPATH"):
        value = ";".join(tidy_path(scope, path) for path in split(value) if path)
    return _cache(scope, name, value, forced or kind == "INTERNAL")


def _cache(scope: Scope, name: str, value: str | None, forced: bool) -> Assignments:
    """By the project's policies, a normal variable of that name either stays or gives way to the cache."""
    key = f"CACHE{{{name}}}"
    old = scope.read(key) if key in scope.shared else None
    if not forced:
        value = scope.either(key + "?", (value, scope.setting(name))) if old is None else old
    stays = name not in scope.variables or scope.either("policy", ("", "stays"))
    return {key: value} if stays else {key: value, name: None}


def _unset(scope: Scope, words: list[str]) -> Assignments:
    place = {"CACHE": "CACHE{%s}", "PARENT_SCOPE": "PARENT{%s}"}.get(words[-1], "%s")
    return {place % words[0]: None}


def _option(scope: Scope, words: list[str]) -> Assignments:
    """By the project's policies, it does nothing where a normal variable has the name."""
    if words[0] in scope.variables and scope.either("option", ("", "ignored")):
        return {}
    initial = "".join(words[2:])
    return _cache(scope, words[0], taint([initial]) or ("ON" if initial.upper() in TRUE else "OFF"), forced=False)


def _list(scope: Scope, words: list[str]) -> Assignments:
    form, name, *rest = words
    old = scope.read_own(name) if form in ("APPEND", "PREPEND", "INSERT") else scope.read(name) or ""
    if form in ("APPEND", "PREPEND"):
        kept = [old] if old else []
        return {name: ";".join(kept + rest if form == "APPEND" else rest + kept)} if rest else {}
    items = split(old)
    scope.spend(len(items) >> 5)
    if form == "JOIN":
        return {rest[1]: join(scope, rest[0], items)}
    if form == "REMOVE_DUPLICATES":
        return {name: ";".join(dict.fromkeys(items))} if old else {}
    if form.startswith("POP_") or "OUTPUT_VARIABLE" in rest:
        raise ValueError
    output = rest.pop() if form in ("LENGTH", "GET", "FIND", "SUBLIST") else name
    if not old and form in ("REMOVE_ITEM", "SORT", "FILTER"):
        return {}
    return {output: computed(scope, "list", [old, *rest], lambda: ";".join(_list_result(scope, form, items, rest)))}


def _list_result(scope: Scope, form: str, items: list[str], rest: list[str]) -> Sequence[str]:
    match form, rest:
        case "LENGTH", []:
            return [str(len(items))]
        case "GET", [index]:
            return [items[integer(index)]]
        case "FIND", [wanted]:
            return [str(items.index(wanted) if wanted in items else -1)]
        case "INSERT", [index, *new]:
            return items[: integer(index)] + new + items[integer(index) :]
        case "REMOVE_ITEM", _ if not any(re.search(r"[;\[\]\\]", word) for word in rest):
            gone = set(rest)
            return [item for item in items if item not in gone]
        case "SORT", []:
            return sorted(items)
        case "FILTER", [mode, "REGEX", pattern]:
            return [item for item in items if matches(scope, pattern, item) == (mode == "INCLUDE")]
        case "TRANSFORM", ["APPEND" | "PREPEND" as side, text]:
            scope.spend(len(text) * len(items) >> 10)
            return [item + text if side == "APPEND" else text + item for item in items]
    raise ValueError


def _parse_arguments(scope: Scope, words: list[str]) -> Assignments:
    if words[0] == "PARSE_ARGV":
        return _parse_arguments(scope, [*words[2:6], unknown(scope.span, "PARSE_ARGV is not followed")])
    prefix, (flags, singles, lists) = words[0], map(split, words[1:4])
    found: dict[str, list[str]] = {}
    keywords, current = {*flags, *singles, *lists}, "UNPARSED_ARGUMENTS"
    for word in (item for argument in words[4:] for item in split(argument) if item):
        if word in keywords:
            found[word] = found.get(word, [])
            current = "UNPARSED_ARGUMENTS" if word in flags else word
        elif current in singles:
            found[current], current = [word], "UNPARSED_ARGUMENTS"
        else:
            found.setdefault(current, []).append(word)
    values = {name: ";".join(found.get(name, ())) or None for name in (*singles, *lists, "UNPARSED_ARGUMENTS")}
    values |= {name: "TRUE" if name in found else "FALSE" for name in flags}
    values["KEYWORDS_MISSING_VALUES"] = not_followed(scope, "cmake_parse_arguments")
    if doubt := taint(filter(is_open, words)):
        # It may hold any keyword; but a list that the project computed is taken to repeat none.
        kept = set() if causes(doubt)[0].variable else {name for name in singles if name in found}
        values = {name: value if name in kept else doubt for name, value in values.items()}
    return {f"{prefix}_{name}": value for name, value in values.items()}


def _set_property(scope: Scope, words: list[str]) -> Assignments:
    """Only global properties and cache values are kept: get_property() finds any other unknown."""
    at = words.index("PROPERTY")
    if words[0] == "CACHE" and words[at + 1] == "VALUE":
        return {f"CACHE{{{name}}}": not_followed(scope, "set_property") for name in words[1:at]}
    if words[0] != "GLOBAL":
        return {}
    key, value = f"GLOBAL{{{words[at + 1]}}}", ";".join(words[at + 2 :])
    old = scope.read_own(key) if at > 1 else ""
    return {key: old + (";" if old and value and words[1] == "APPEND" else "") + value}


def _get_property(scope: Scope, words: list[str]) -> Assignments:
    if words[1:3] != ["GLOBAL", "PROPERTY"] or len(words) != 4 or not scope.is_set(f"GLOBAL{{{words[3]}}}"):
        return {words[0]: not_followed(scope, "get_property")}
    return {words[0]: scope.read(f"GLOBAL{{{words[3]}}}") or scope.either("property", ("", None))}


def _project(scope: Scope, words: list[str]) -> Assignments:
    here = scope.directory
    built = scope.read("CMAKE_CURRENT_BINARY_DIR")
    found = {"PROJECT_NAME": words[0], "PROJECT_SOURCE_DIR": here, "PROJECT_BINARY_DIR": built}
    return found | {f"CACHE{{{words[0]}_SOURCE_DIR}}": here, f"CACHE{{{words[0]}_BINARY_DIR}}": built}


def _unknown_result(name: str, scope: Scope, words: list[str]) -> Assignments:
    return {words[0]: not_followed(scope, name)}


def output_variables(scope: Scope, words: list[str]) -> Assignments:
    """Of execute_process()."""
    keywords = ("OUTPUT_VARIABLE", "ERROR_VARIABLE", "RESULT_VARIABLE", "RESULTS_VARIABLE")
    outputs = (names[0] for keyword, names in by_keyword(words, keywords).items() if keyword and names)
    return dict.fromkeys(outputs, not_followed(scope, "execute_process"))


_ONE_RESULT = (
    "find_file find_library find_path find_program get_cmake_property get_directory_property get_source_file_property "
    "get_target_property get_test_property site_name build_command"
)
_ANY_RESULT = (
    "cmake_path cmake_host_system_information try_compile try_run exec_program load_cache cmake_dependent_option "
    "check_cxx_compiler_flag check_c_compiler_flag check_include_file check_include_file_cxx check_symbol_exists "
    "check_cxx_source_compiles check_language processorcount externalproject_get_property "
    "protobuf_generate protobuf_generate_cpp protobuf_generate_external"
)
HANDLERS: dict[str, Handler] = {
    "set": _set,
    "unset": _unset,
    "option": _option,
    "list": _list,
    "string": strings.string,
    "math": strings.math,
    "get_filename_component": strings.get_filename_component,
    "separate_arguments": strings.separate_arguments,
    "cmake_parse_arguments": _parse_arguments,
    "set_property": _set_property,
    "get_property": _get_property,
    "project": _project,
    **{name: partial(_unknown_result, name) for name in _ONE_RESULT.split()},
    **{name: partial(forget, name) for name in _ANY_RESULT.split()},
}
