"""The part of `wrap` that runs in the build, once for each call: `relay.py FOLDER COMPILER ARGUMENT...`.

It runs the compiler as the `wrap` process tells it to, so that the compiler has the build's own environment, limits and
job server. If that process does not answer, it runs the call as it was given. It starts often, so it imports nothing of
binopt's. Each message is a line of JSON:

    to wrap     {"compiler", "arguments", "cwd", "environment"}, and {"status"} after each "run"
    from wrap   {"run": arguments}, any number of times; then {"exit": status, "text": for standard output}
"""

import json
import os
import signal
import socket
import sys

PATIENCE_SECONDS = 2400  # more than a job waits for another
_EXEC = ("/bin/bash", "-pc", 'exec "$0" "$@"')  # a shell can also run a script that has no #! line
_FORWARDED = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


def socket_address(folder_descriptor: int) -> str:
    """The path of a socket may have only 107 bytes, and that of the temporary directory any number."""
    return f"/proc/self/fd/{folder_descriptor}/socket"


def _run(command: list[str]) -> int:
    """A request to end goes to the compiler, and ends this process after it."""
    received = []

    def forward(number: int, _: object) -> None:
        received.append(number)
        os.kill(child, number)

    numbers = [number for number in _FORWARDED if signal.getsignal(number) != signal.SIG_IGN]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    try:
        child = os.posix_spawn(_EXEC[0], command, os.environ, setsigmask=mask, setsigdef=_IGNORED_BY_PYTHON)
        for number in numbers:
            signal.signal(number, forward)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)  # its process id stays taken while `forward` may use it
    for number in numbers:
        signal.signal(number, signal.SIG_DFL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if received:
        signal.raise_signal(received[0])
    return status


def _follow(folder: str, compiler: str, arguments: list[str]) -> int | None:
    """The call's exit status; None if it is still to be run."""
    status = None
    try:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(socket_address(os.open(folder, os.O_RDONLY)))
        connection.settimeout(PATIENCE_SECONDS)
        with connection, connection.makefile("rb") as answers:
            call = {"compiler": compiler, "arguments": arguments, "cwd": os.getcwd(), "environment": dict(os.environ)}
            connection.sendall(json.dumps(call).encode() + b"\n")
            while "run" in (answer := json.loads(answers.readline())):
                ended = _run([*_EXEC, compiler, *answer["run"]])
                if answer["run"] == arguments:
                    status = ended
                connection.sendall(json.dumps({"status": ended}).encode() + b"\n")
            status = answer["exit"]
            print(answer["text"], end="", flush=True)
    except (OSError, ValueError):
        pass
    return status


def main() -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    folder, compiler, *arguments = sys.argv[1:]
    status = _follow(folder, compiler, arguments)
    for number in _IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    if status is None:
        os.execv(_EXEC[0], [*_EXEC, compiler, *arguments])
    os._exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main()
