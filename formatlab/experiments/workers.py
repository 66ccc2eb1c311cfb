"""Runs functions in fresh processes, so that a crash, a hang or a call's memory touches nothing else.

The processes come from `subprocess`, because `multiprocessing` would run the caller's script again.
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self, TypeVar, cast

from formatlab.errors import FormatlabError

R = TypeVar("R")

CAN_FORK = hasattr(os, "fork")
_STOPPED = "the workers were stopped"
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "ARROW_IO_THREADS")


class WorkerFailed(FormatlabError):
    """A call raised, crashed or hung. The message may quote a cell value; `cause` never does."""

    def __init__(self, message: str, cause: str | None = None) -> None:
        super().__init__(message)
        self.cause = cause or message


class WorkerTimedOut(WorkerFailed):
    """A call was stopped at its timeout."""


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Each call gets a child forked from a template process or, where there is no fork, a new process.

    The template loads the kernels of `formats` (all by default) and imports `modules`, while the caller goes on.
    """

    def __init__(self, threads: int = 1, formats: Sequence[str] | None = None, modules: Sequence[str] = ()) -> None:
        self.threads = threads
        self.compile_seconds = 0.0
        """How long the workers have spent compiling kernels, which happens once for an installation."""
        self._setup = pickle.dumps((formats, modules))
        self._lock = threading.Lock()
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._control: socket.socket | None = None
        self._ready = self._closed = False

    def __enter__(self) -> Self:
        if CAN_FORK:
            self._control, theirs = socket.socketpair()
            with theirs:
                self._start("serve", stdin=theirs, stdout=subprocess.DEVNULL, start_new_session=True)
            self._control.sendall(self._setup)
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """End every process. Calls that are under way fail."""
        self._closed = True
        if self._control:
            with suppress(OSError):
                self._control.shutdown(socket.SHUT_RDWR)
            self._control.close()
        for process in list(self._processes):
            if not (self._control and self._ready):  # a serving template ends its children first
                process.kill()
            process.wait()

    def wait(self) -> None:
        """Return once calls start without delay."""
        with self._lock:
            if self._control and not self._ready:
                with suppress(OSError, EOFError), self._control.makefile("rb") as replies:
                    self.compile_seconds += pickle.load(replies)
                    self._ready = True
                if not self._ready:
                    raise WorkerFailed("the worker processes could not start")

    def call(self, function: Callable[..., R], *args: Any, timeout: float | None = None) -> R:
        """`function(*args)` in a fresh process, or `WorkerFailed`. Several threads may call at once."""
        if self._closed:
            raise WorkerFailed(_STOPPED)
        request = pickle.dumps((function, args))
        reply, status = (self._forked if self._control else self._spawned)(request, timeout)
        try:
            result, failure, compiling = pickle.loads(reply)
        except (EOFError, pickle.UnpicklingError):
            raise WorkerFailed(_STOPPED if self._closed else _ending(status)) from None
        self.compile_seconds += compiling
        if failure:
            raise WorkerFailed(*failure)
        return cast(R, result)

    def _start(self, mode: str, **settings: Any) -> "subprocess.Popen[bytes]":
        environment = os.environ | dict.fromkeys(_THREAD_SETTINGS, str(self.threads))
        environment["PYTHONPATH"] = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)  # noqa: PTH100
        command = [sys.executable, "-P", "-m", "formatlab.experiments.template", mode, str(self.threads)]
        process = subprocess.Popen(command, env=environment, **settings)
        self._processes.add(process)
        return process

    def _forked(self, request: bytes, timeout: float | None) -> tuple[bytes, int | None]:
        """The template kills the child when its lifeline closes, and otherwise sends its exit status down it."""
        assert self._control
        self.wait()
        deadline = None if timeout is None else time.monotonic() + timeout
        (line, their_line), (lifeline, their_lifeline) = socket.socketpair(), socket.socketpair()
        with line, lifeline:
            try:
                with their_line, their_lifeline:
                    socket.send_fds(self._control, [b"!"], [their_line.fileno(), their_lifeline.fileno()])
                line.settimeout(None if timeout is None else max(timeout, 1e-3))
                with suppress(ConnectionError):  # a child that dies early tells why by its status
                    line.sendall(request)
                return _receive(line, deadline), int(_receive(lifeline, None) or 0)
            except TimeoutError:
                raise _timed_out(timeout) from None
            except OSError:
                raise WorkerFailed(_STOPPED) from None

    def _spawned(self, request: bytes, timeout: float | None) -> tuple[bytes, int | None]:
        """The process ends itself when its standard input closes."""
        with self._start("once", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=-1) as process:
            assert process.stdin
            assert process.stdout
            timer = threading.Timer(timeout or 0, process.kill)
            try:
                with suppress(OSError, EOFError):
                    process.stdin.write(self._setup + request)
                    process.stdin.flush()
                    self.compile_seconds += pickle.load(process.stdout)
                started = time.monotonic()
                if timeout is not None:
                    timer.start()
                reply, status = process.stdout.read(), process.wait()
            finally:
                timer.cancel()
                process.kill()
                self._processes.discard(process)
        if status and timeout is not None and time.monotonic() - started >= timeout:
            raise _timed_out(timeout)
        return reply, status


def _receive(line: socket.socket, deadline: float | None) -> bytes:
    parts = []
    with suppress(ConnectionResetError):
        while True:
            line.settimeout(None if deadline is None else max(deadline - time.monotonic(), 1e-3))
            if not (part := line.recv(1 << 20)):
                break
            parts.append(part)
    return b"".join(parts)


def _timed_out(timeout: float | None) -> WorkerTimedOut:
    return WorkerTimedOut(f"the worker gave no answer in {timeout:.1f} s and was stopped")


def _ending(status: int | None) -> str:
    if not status or status > 0:
        return f"the worker ended without an answer (exit status {status})"
    if status == -signal.SIGKILL:
        return "the worker was killed, most likely because memory ran out"
    return f"the worker crashed ({signal.strsignal(-status)})"
