"""Answers relay.py, over a socket in a directory that only this user can enter."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import threading
from collections.abc import Iterator, Sequence

from .call import read_call
from .relay import socket_address
from .session import Session


@contextlib.contextmanager
def serving(folder: str, session: Session) -> Iterator[None]:
    """Raises OSError. A call that comes after the block, or that gets no answer, goes to the compiler as it is."""
    with socket.socket(socket.AF_UNIX) as listener:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            listener.bind(socket_address(descriptor))
        finally:
            os.close(descriptor)
        listener.listen(socket.SOMAXCONN)
        thread = threading.Thread(target=_accept, args=(listener, session), daemon=True)
        thread.start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def _accept(listener: socket.socket, session: Session) -> None:
    with contextlib.suppress(OSError, RuntimeError):  # the end, or no more descriptors or threads
        while True:
            connection, _ = listener.accept()
            threading.Thread(target=_converse, args=(connection, session), daemon=True).start()
    with contextlib.suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)


def _converse(connection: socket.socket, session: Session) -> None:
    def send(**message: object) -> None:
        connection.sendall(json.dumps(message).encode() + b"\n")

    def run(arguments: Sequence[str]) -> int:
        send(run=arguments)
        return int(json.loads(requests.readline())["status"])

    # The call was killed, or binopt has a fault. In that case the relay sees the connection end, and compiles.
    with contextlib.suppress(Exception), connection, connection.makefile("rb") as requests:
        status, text = session.handle(read_call(**json.loads(requests.readline())), run)
        send(exit=status, text=text)
