"""Answers relay.py, over a socket in a directory that only this user can enter."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from typing import IO, Any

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
    """An exception means that the call was killed, or a fault. The relay then sees the connection end, and compiles."""
    with contextlib.suppress(Exception), connection, connection.makefile("rb") as messages:
        relay = _Relay(connection, messages)
        status, text = session.handle(read_call(**relay.receive()), relay)
        relay.send(exit=status, text=text)


class _Relay:
    def __init__(self, connection: socket.socket, messages: IO[bytes]) -> None:
        self._connection, self._messages = connection, messages

    def send(self, **message: object) -> None:
        self._connection.sendall(json.dumps(message).encode() + b"\n", socket.MSG_NOSIGNAL)

    def receive(self) -> Any:
        return json.loads(self._messages.readline())

    def run(self, arguments: Sequence[str]) -> int:
        self.send(run=arguments)
        return int(self.receive()["status"])

    def require_alive(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._connection.recv(1, socket.MSG_DONTWAIT)  # a relay that waits says nothing, so this is its end
            raise ConnectionError
