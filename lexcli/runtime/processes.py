"""Calling a function in forked processes, for work that holds the GIL.

A fork inherits the loaded model, whereas a new interpreter would take longer to start than most
inputs take to classify.
"""

import io
import multiprocessing
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue


def can_fork() -> bool:
    """Return whether this is Linux, and no other thread, even a native one, could hold a lock."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1


def _serve_calls(
    function: Callable[..., object], connection: Connection, parent_connections: list[Connection]
) -> None:
    """Answer calls until the parent exits. Any exception ends the worker, silently."""
    with suppress(BaseException):
        for parent_connection in parent_connections:
            parent_connection.close()  # an inherited copy would hide the parent's exit
        while True:
            connection.send(function(*connection.recv()))


def _pickle_arguments(arguments: tuple[object, ...]) -> bytes:
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer)
    pickler.fast = True  # the memo takes most of the time for a list of distinct strings
    pickler.dump(arguments)
    return buffer.getvalue()


@contextmanager
def open_forked_function[*Arguments, Result](
    function: Callable[[*Arguments], Result], worker_count: int
) -> Iterator[Callable[[*Arguments], Result]]:
    """Yield a thread-safe function that calls `function` in the next idle worker process.

    If a worker fails or is killed, the call is repeated in this process, where an exception
    propagates as usual.

    Args:
        function: Must have no side effects. Its arguments must have no reference cycles.
        worker_count: The number of processes to fork.
    """
    connections: list[Connection] = []
    idle_connections = SimpleQueue[Connection]()

    def call_function(*arguments: *Arguments) -> Result:
        message = _pickle_arguments(arguments)
        connection = idle_connections.get()
        try:
            connection.send_bytes(message)
            result: Result = connection.recv()
            return result
        except EOFError, OSError:
            pass
        finally:
            idle_connections.put(connection)
        return function(*arguments)

    context = multiprocessing.get_context("fork")
    with ExitStack() as stack:
        for _ in range(worker_count):
            connection, worker_connection = context.Pipe()
            connections.append(connection)
            worker = context.Process(
                target=_serve_calls, args=(function, worker_connection, connections)
            )
            with worker_connection:
                try:
                    worker.start()
                except OSError:  # at a limit on processes or memory, calls run in this process
                    pass
                else:
                    stack.callback(worker.join)
                    stack.callback(worker.kill)
            idle_connections.put(connection)
        yield call_function
