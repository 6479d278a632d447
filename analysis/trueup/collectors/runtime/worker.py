"""An object in a process of its own, which can be killed whatever it is doing.

A thread cannot be stopped, and one that is in a regular expression or a parser stops all the others.
"""

import ctypes
import gc
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, Literal

import psutil

# What a call says as it goes, what it returns, or what it raises.
Message = tuple[Literal["note", "result", "error"], Any]
Tell = Callable[[Any], None]

# A fork costs no imports, but macOS's own libraries do not survive one.
FORKS = sys.platform == "linux"
# `-I` keeps the scanned folder, which is often the current one, off the import path.
_FRESH = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as w; w.serve(int(sys.argv[1]))"
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# In the child: set by Ctrl-C, for a collector that can end early and keep what it has.
INTERRUPTED = threading.Event()
_GRACE_S = 10
_PR_SET_PDEATHSIG = 1
_LONGEST_ALARM_S = 10**8


class Worker:
    """Holds `make(tell, *arguments)`. What that object passes to `tell` arrives here as a note."""

    def __init__(self, make: Callable[..., object], *arguments: Any) -> None:
        self.pipe, theirs = Pipe()
        # Until the child has handlers of its own, a signal would unwind its copy of our stack.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
        try:
            self._process = _fork(theirs.fileno()) if FORKS else _start_afresh(theirs.fileno())
        finally:
            theirs.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        self._send((make, arguments))

    def call(self, method: str, *arguments: Any, within_s: float) -> None:
        """Start a call. The caller ends one that overruns; should the caller be gone, the kernel does."""
        self._send((method, arguments, within_s))

    def receive(self) -> Message | None:
        """None once the process has died."""
        try:
            message: Message = self.pipe.recv()
        except (EOFError, OSError):
            return None
        return message

    def end(self) -> int | None:
        """Kill the process and all that it started. Return its exit status, or minus its signal."""
        status = None
        with suppress(psutil.Error):
            # Stopped, it starts nothing more; alive, it is still the parent by which its programs are found.
            self._process.suspend()
            _kill_descendants(self._process)
            self._process.kill()
            status = self._process.wait(1)
        self.pipe.close()
        return status

    def _send(self, request: object) -> None:
        # `receive` reports a death.
        with suppress(ConnectionError):
            self.pipe.send(request)


def _fork(pipe: int) -> psutil.Process:
    if child := os.fork():
        return psutil.Process(child)
    try:
        # A parent that is killed halfway through `end` would leave us stopped for ever.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGCONT))
        # The parent's objects are not ours to finalise.
        gc.freeze()
        _let_go_of_files(but=pipe)
        # Another thread may have held the locks of the parent's streams.
        sys.stdout = sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
        serve(pipe)
    finally:
        os._exit(1)


def _let_go_of_files(*, but: int) -> None:
    """As `exec` would, so that no pipe or lock is held open here. Their numbers stay taken."""
    null = os.open(os.devnull, os.O_RDWR)
    for number in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
        with suppress(OSError):
            if number not in (but, null) and not os.get_inheritable(number):
                os.dup2(null, number, inheritable=False)


def _start_afresh(pipe: int) -> psutil.Process:
    command = [sys.executable, "-I", "-c", _FRESH, str(pipe), *filter(None, sys.path)]
    os.set_inheritable(pipe, True)
    # Files that we inherited stay open, since `--dump <(kubectl get ...)` names one.
    return psutil.Popen(command, close_fds=False, stdout=subprocess.DEVNULL)


def serve(descriptor: int) -> None:
    """The child: answer calls until it is killed, or its parent has gone."""
    for number in _STOPS:
        # The parent decides. Not `SIG_IGN`, which the programs that we start would inherit.
        signal.signal(number, lambda *_: INTERRUPTED.set())
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, (*_STOPS, signal.SIGALRM))
    pipe, sending = Connection(descriptor), threading.Lock()

    def send(message: Message) -> None:
        with sending, suppress(ConnectionError):
            pipe.send(message)

    def answer(method: str, arguments: tuple[Any, ...]) -> None:
        message: Message
        try:
            message = ("result", getattr(held, method)(*arguments))
        except OSError as error:
            message = ("error", error)
        except BaseException:
            # Not every error can be pickled.
            message = ("error", RuntimeError(traceback.format_exc()))
        signal.alarm(0)
        send(message)

    try:
        make, arguments = pipe.recv()
        held = make(lambda note: send(("note", note)), *arguments)
        while True:
            method, arguments, within_s = pipe.recv()
            signal.alarm(int(min(within_s, _LONGEST_ALARM_S)) + _GRACE_S)
            threading.Thread(target=answer, args=(method, arguments)).start()
    except OSError as error:
        send(("error", error))
    finally:
        try:
            _kill_descendants(psutil.Process())
        finally:
            os._exit(1)


def _kill_descendants(process: psutil.Process) -> None:
    for descendant in process.children(recursive=True):
        # A group that it leads holds those whose own parent has ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(descendant.pid, signal.SIGKILL)
        with suppress(psutil.Error):
            descendant.kill()
