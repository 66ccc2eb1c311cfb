"""The far side of `Workers`: a process that loads the libraries once, and then forks a child for each call.

It must have no thread at work when it forks, and must never use Polars, which would then hang in a child.
"""

import gc
import io
import os
import pickle
import select
import signal
import socket
import sys
import threading
import warnings
from contextlib import suppress
from importlib import import_module
from typing import IO, Any, NoReturn

import pyarrow as pa

from formatlab.errors import FormatlabError
from formatlab.experiments.compiling import compile_seconds
from formatlab.experiments.privacy import without_values
from formatlab.formats import FORMATS
from formatlab.io.reading import read
from formatlab.io.writing import write


def _load(requests: IO[bytes], replies: Any) -> None:
    """Load what calls will need, by using it on one thread, and say when that is done."""
    formats, modules = pickle.load(requests)
    compile_seconds()
    pa.set_cpu_count(1)
    for module in modules:
        with suppress(ImportError):
            import_module(module)
    flat = {"n": [1, None], "x": [0.5, 2.0], "s": ["a", ""], "b": [True, False], "t": pa.array([0, 1], "timestamp[us]")}
    for table in (pa.table(flat), pa.table(flat | {"l": [[{"a": 1}], []]})):
        for format_ in FORMATS if formats is None else (FORMATS[name] for name in formats):
            with suppress(Exception):  # the call that needs this format will meet the error again, and report it
                write(table, file := io.BytesIO(), format=format_.name)
                for columns, filter in ((None, None), (["s"], [("n", "=", 1)])):
                    file.seek(0)
                    read(file, format=format_.name, schema=table.schema, columns=columns, filter=filter)
    pickle.dump(compile_seconds(), replies)
    replies.flush()


def _answer(call: Any, replies: Any, threads: int) -> NoReturn:
    """Run the function that `call` unpickles, send the outcome, and end the process."""
    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # libraries print as they fail
        pa.set_cpu_count(threads)
        before = compile_seconds()
        try:
            function, arguments = call()
            reply = pickle.dumps((function(*arguments), None, compile_seconds() - before))
        except BaseException as error:
            message = str(error) if isinstance(error, FormatlabError) else f"{type(error).__name__}: {error}"
            reply = pickle.dumps((None, (message, without_values(error)), compile_seconds() - before))
        replies.write(reply)
        replies.flush()
    finally:
        os._exit(0)


def _serve(threads: int) -> None:
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    _load(control.makefile("rb"), control.makefile("wb"))
    gc.freeze()  # or a collection in a child would copy every page
    wake, woken = socket.socketpair()
    wake.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake.fileno())
    children: dict[int, int] = {}  # by lifeline
    try:
        while True:
            watched: list[Any] = [control, woken, *children]
            for ready in select.select(watched, [], [])[0]:
                if ready is woken:
                    woken.recv(1 << 10)
                elif ready is not control:
                    _kill(children.pop(ready))
                    os.close(ready)
                elif ends := socket.recv_fds(control, 1, 2)[1]:
                    children[ends[1]] = _fork(ends[0], [control.fileno(), ends[1], *children], threads)
                else:
                    return
            _report_ended(children)
    finally:
        for child in children.values():
            _kill(child)
        with suppress(ChildProcessError):
            while True:
                os.wait()


def _fork(line: int, not_inherited: list[int], threads: int) -> int:
    if child := os.fork():
        with suppress(OSError):
            os.setpgid(child, child)  # so that what it starts, such as a JVM, is killed with it
        os.close(line)
        return child
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for descriptor in not_inherited:
        os.close(descriptor)
    os.set_inheritable(line, False)
    channel = socket.socket(fileno=line).makefile("rwb")
    _answer(lambda: pickle.load(channel), channel, threads)


def _kill(child: int) -> None:
    with suppress(OSError):
        os.killpg(child, signal.SIGKILL)


def _report_ended(children: dict[int, int]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            for lifeline in [lifeline for lifeline, child in children.items() if child == ended[0]]:
                _kill(children.pop(lifeline))
                with suppress(OSError):
                    os.write(lifeline, b"%d" % os.waitstatus_to_exitcode(ended[1]))
                os.close(lifeline)


def _once(threads: int) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    _load(requests, replies)

    def end_with_parent() -> None:
        requests.read()
        os._exit(1)

    def receive() -> Any:
        call = pickle.load(requests)
        threading.Thread(target=end_with_parent, daemon=True).start()
        return call

    _answer(receive, replies, threads)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):  # the parent has gone
        {"serve": _serve, "once": _once}[sys.argv[1]](int(sys.argv[2]))
    os._exit(0)
