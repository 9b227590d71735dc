"""The commands whose only effect is on variables. Each gives the assignments for one value of its arguments."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from . import strings
from .scope import Assignments, Scope
from .strings import compile_pattern, computed, forget, join, not_followed
from .values import absolute, by_keyword, causes, is_open, split, taint

Handler = Callable[[Scope, list[str]], Assignments]

_LIST_QUERIES = ("LENGTH", "GET", "FIND", "JOIN", "SUBLIST")


def _set(scope: Scope, words: list[str]) -> Assignments:
    name, *values = words
    if values[-1:] == ["PARENT_SCOPE"]:
        return {f"PARENT{{{name}}}": ";".join(values[:-1]) if values[:-1] else None}
    forced = values[-1:] == ["FORCE"]
    if len(values) < 3 + forced or values[-3 - forced] != "CACHE":
        return {name: ";".join(values) if values else None}
    return _cache(scope, name, ";".join(values[: -3 - forced]), forced or values[-2] == "INTERNAL")


def _cache(scope: Scope, name: str, value: str, forced: bool) -> Assignments:
    """By the project's policies, a normal variable of that name either stays or gives way to the cache."""
    key = f"CACHE{{{name}}}"
    old = scope.read(key) if key in scope.shared else None
    if not forced:
        value = scope.either(key + "?", value, scope.setting(name)) if old is None else old
    stays = name not in scope.variables or scope.either("policy", "", "stays")
    return {key: value} if stays else {key: value, name: None}


def _unset(scope: Scope, words: list[str]) -> Assignments:
    place = {"CACHE": "CACHE{%s}", "PARENT_SCOPE": "PARENT{%s}"}.get(words[-1], "%s")
    return {place % words[0]: None}


def _option(scope: Scope, words: list[str]) -> Assignments:
    return _cache(scope, words[0], words[2] if words[2:] else "OFF", forced=False)


def _list(scope: Scope, words: list[str]) -> Assignments:
    form, name, *rest = words
    old = scope.read_own(name) if form in ("APPEND", "PREPEND", "INSERT") else scope.read(name) or ""
    if form in ("APPEND", "PREPEND"):
        kept = [old] if old else []
        return {name: ";".join(kept + rest if form == "APPEND" else rest + kept)} if rest else {}
    items = split(old)
    scope.spend(len(items) >> 5)
    if form == "REMOVE_DUPLICATES":
        return {name: ";".join(dict.fromkeys(items))}
    if form in ("POP_FRONT", "POP_BACK"):
        order = 1 if form == "POP_FRONT" else -1
        found = {output: next(iter(items[::order][at:]), None) for at, output in enumerate(rest)}
        found[name] = ";".join(items[::order][len(rest) or 1 :][::order])
        return dict.fromkeys(found, taint([old])) if taint([old]) else found
    output = rest.pop() if form in _LIST_QUERIES else name
    if form == "TRANSFORM" and rest[-2:-1] == ["OUTPUT_VARIABLE"]:
        output, rest = rest[-1], rest[:-2]
    if form == "JOIN":
        return {output: join(scope, rest[0], items)}
    return {output: computed(scope, "list", [old, *rest], lambda: ";".join(_list_result(scope, form, items, rest)))}


def _list_result(scope: Scope, form: str, items: list[str], rest: list[str]) -> Sequence[str]:
    match form, rest:
        case "LENGTH", []:
            return [str(len(items))]
        case "GET", _:
            return [items[int(index)] for index in rest]
        case "FIND", [wanted]:
            return [str(items.index(wanted) if wanted in items else -1)]
        case "SUBLIST", [start, length]:
            return items[int(start) :][: None if length == "-1" else int(length)]
        case "INSERT", [index, *new]:
            return items[: int(index)] + new + items[int(index) :]
        case "REMOVE_ITEM", _:
            gone = {item for word in rest for item in split(word) or [""]}
            return [item for item in items if item not in gone]
        case "REMOVE_AT", _ if items:
            places = {int(index) % len(items) for index in rest}
            return [item for index, item in enumerate(items) if index not in places]
        case "REVERSE", []:
            return items[::-1]
        case "SORT", []:
            return sorted(items)
        case "FILTER", [mode, "REGEX", pattern]:
            keep = mode == "INCLUDE"
            return [item for item in items if bool(compile_pattern(scope, pattern, item).search(item)) == keep]
        case "TRANSFORM", ["APPEND" | "PREPEND" as side, text]:
            scope.spend(len(text) * len(items) >> 10)
            return [item + text if side == "APPEND" else text + item for item in items]
        case "TRANSFORM", ["TOUPPER" | "TOLOWER" | "STRIP" as action]:
            return [getattr(item, action.removeprefix("TO").lower())() for item in items]
        case "TRANSFORM", ["REPLACE", pattern, replacement]:
            return [strings.regex_replace(scope, pattern, replacement, item) for item in items]
    raise ValueError


def _parse_arguments(scope: Scope, words: list[str]) -> Assignments:
    if words[0] == "PARSE_ARGV":
        count = scope.read("ARGC") or ""
        given = (
            [scope.read(f"ARGV{index}") or "" for index in range(int(words[1]), int(count))]
            if count.isdigit()
            else [count]
        )
        words = [*words[2:6], *(word.replace(";", "\\;") for word in given)]
    else:
        words = [*words[:4], *(item for word in words[4:] for item in split(word) if item)]
    prefix, (flags, singles, lists) = words[0], map(split, words[1:4])
    found: dict[str, list[str]] = {}
    keywords, current = {*flags, *singles, *lists}, "UNPARSED_ARGUMENTS"
    for word in words[4:]:
        if word in keywords:
            found[word] = found.get(word, [])
            current = "UNPARSED_ARGUMENTS" if word in flags else word
        elif current in singles:
            found[current], current = [word.replace("\\;", ";")], "UNPARSED_ARGUMENTS"
        else:
            found.setdefault(current, []).append(word)
    values = {name: ";".join(found.get(name, ())) or None for name in (*singles, *lists, "UNPARSED_ARGUMENTS")}
    values |= {name: "TRUE" if name in found else "FALSE" for name in flags}
    if doubt := taint(
        filter(is_open, words)
    ):  # it may hold any keyword; but a list that the project computed is taken to repeat none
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
    known = words[1:3] == ["GLOBAL", "PROPERTY"] and len(words) == 4 and scope.is_set(f"GLOBAL{{{words[3]}}}")
    return {words[0]: scope.read(f"GLOBAL{{{words[3]}}}") if known else not_followed(scope, "get_property")}


def _project(scope: Scope, words: list[str]) -> Assignments:
    here = scope.directory
    built = scope.read("CMAKE_CURRENT_BINARY_DIR")
    found = {"PROJECT_NAME": words[0], "PROJECT_SOURCE_DIR": here, "PROJECT_BINARY_DIR": built}
    return found | {f"CACHE{{{words[0]}_SOURCE_DIR}}": here, f"CACHE{{{words[0]}_BINARY_DIR}}": built}


def _aux_source_directory(scope: Scope, words: list[str]) -> Assignments:
    folder = absolute(scope.directory, words[0])
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    found = [f"{words[0]}/{name}" for name in names if name.endswith((".c", ".cc", ".cpp", ".cxx"))]
    return {words[1]: taint(words[:1]) or ";".join(filter(None, (scope.read_own(words[1]), *found)))}


def _unknown_result(name: str) -> Handler:
    return lambda scope, words: {words[0]: not_followed(scope, name)}


def _unknown_results(name: str) -> Handler:
    return lambda scope, words: forget(scope, name, words)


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
    "check_cxx_source_compiles check_language processorcount externalproject_get_property"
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
    "aux_source_directory": _aux_source_directory,
    **{name: _unknown_result(name) for name in _ONE_RESULT.split()},
    **{name: _unknown_results(name) for name in _ANY_RESULT.split()},
}
