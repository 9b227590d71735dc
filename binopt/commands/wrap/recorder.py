"""Runs a compile script with stand-ins for CANN's modules, and prints what it would have had compiled, as JSON.

This is a program of its own, with a request from script.py on standard input. A script that does more than work out
options, such as writing a file or asking CANN something that is not known here, is stopped at that point.
"""

import builtins
import json
import os
import re
import sys
from collections.abc import Callable
from typing import Any, NoReturn

_STOOD_IN_FOR = re.compile(r"(?:tbe|asc_op_compile_base)(?:\..*)?|impl\.util\.platform_adapter|ctypes")
_PLAIN_MODULES = {"os", "os.path", "sys", "json", "re", "shutil", "platform", "copy", "math", "glob", "typing"}
_EFFECTS = re.compile(r"os\.(?!listdir|scandir|walk)|(?:shutil|subprocess|socket|ctypes|tempfile|mmap)\.")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_ANSWER = 3  # the descriptor that standard output is moved to


def _finish(answer: dict[str, Any]) -> NoReturn:
    """Not by an exception, which the script could catch."""
    with os.fdopen(_ANSWER, "w") as stream:
        stream.write(json.dumps(answer))
    os._exit(0)


def _forbid_effects(event: str, details: tuple[Any, ...]) -> None:
    if event == "open" and details[0] != _ANSWER and details[2] & _WRITING:
        _finish({"doubt": f"it writes {details[0]}"})
    if _EFFECTS.match(event):
        _finish({"doubt": f"it calls {event}"})


class _Cann:
    """A module of CANN's, or anything in one. What is not in `known` may be named and passed on, but not used."""

    def __init__(self, name: str, known: dict[str, Any]) -> None:
        self._name, self._known = name, known

    def __getattr__(self, name: str) -> Any:
        return self._known.get(name) or _Cann(name, self._known)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        _finish({"doubt": f"it uses {self._name}"})

    __call__ = __bool__ = __eq__ = __iter__ = __repr__ = _refuse


class _Recorder:
    def __init__(self, request: dict[str, Any]) -> None:
        self._specs = request["specs"]
        self._config = {"enable_op_prebuild": False}
        self._compiles: list[dict[str, Any]] = []
        self._known = {
            "get_soc_spec": lambda key: self._look_up(self._specs, key),
            "get_current_build_config": lambda key: self._look_up(self._config, key),
            "get_default_build_config": lambda key: self._look_up(self._config, key),
            "register_operator": lambda *_, **__: lambda function: function,
            "register_param_generalization": lambda *_, **__: lambda function: function,
            "check_op_params": lambda *_, **__: lambda function: function,
            "print_compile_log": lambda *_, **__: None,
            "get_code_channel": lambda source, _name, _op, options: {"source": source, "options": list(options)},
            "OpInfo": dict,
            "compile_op": self._compile_op,
        }

    def load(self, script: str, name: str) -> Callable[..., object]:
        module: dict[str, Any] = {"__file__": script, "__name__": os.path.basename(script).removesuffix(".py")}
        module["__builtins__"] = {**vars(builtins), "__import__": self._import}
        with open(script, "rb") as file:
            exec(compile(file.read(), script, "exec"), module)
        function: Callable[..., object] = module[name]
        return function

    def run(self, function: Callable[..., object], arguments: dict[str, Any], deterministic: bool) -> dict[str, Any]:
        self._config["enable_deterministic_mode"] = deterministic
        function(**json.loads(json.dumps(arguments)))
        if len(self._compiles) != 1:
            _finish({"doubt": f"it calls compile_op {len(self._compiles)} times"})
        return self._compiles.pop()

    def _import(self, name: str, *others: Any) -> Any:
        if _STOOD_IN_FOR.fullmatch(name):
            return _Cann(name, self._known)
        if name == "regex":
            return re
        if name not in _PLAIN_MODULES:
            _finish({"doubt": f"it imports {name}"})
        return __import__(name, *others)

    def _look_up(self, values: dict[str, Any], key: str) -> Any:
        if key not in values:
            _finish({"doubt": f"it asks for {key}"})
        return values[key]

    def _compile_op(
        self,
        source: str,
        function: str,
        info: dict[str, Any],
        options: list[str],
        channel: object = None,
        settings: str = "{}",
        extensions: object = None,
    ) -> None:
        if channel == {"source": source, "options": options}:  # the driver works it out from these
            channel = None
        recorded = {"source": source, "function": function, "info": info, "options": options, "channel": channel}
        recorded |= {"settings": json.loads(settings), "extensions": extensions or {}}
        self._compiles.append(json.loads(json.dumps(recorded)))


def _record(request: dict[str, Any]) -> dict[str, Any]:
    """Each job is run in every way in which the compiler may run it: releases differ in the mode that they pass."""
    recorder = _Recorder(request)
    function = recorder.load(request["script"], request["function"])
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    modes = [{}, {"impl_mode": request["impl_mode"]}] if "impl_mode" in names else [{}]
    jobs = []
    for job in request["jobs"]:
        arguments = dict(zip(names, job["arguments"]))
        for name, value in list(arguments.items())[: job["tensors"]]:
            for tensor in value if isinstance(value, list) else filter(None, [value]):
                tensor["param_name"] = name
        arguments["kernel_name"] = job["name"]
        jobs.append([recorder.run(function, arguments | mode, flag) for mode in modes for flag in (False, True)])
    return {"names": names, "jobs": jobs}


def main() -> None:
    request = json.load(sys.stdin)
    os.dup2(1, _ANSWER)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.environ.clear()
    os.environ.update(request["environment"])
    sys.addaudithook(_forbid_effects)
    try:
        _finish(_record(request))
    except Exception as cause:
        _finish({"doubt": f"it raises {type(cause).__name__}: {cause}"})


if __name__ == "__main__":
    main()
