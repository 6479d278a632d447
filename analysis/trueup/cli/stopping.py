"""Let a command that is told to stop clean up first."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def ending_watches_on_interrupt() -> Iterator[None]:
    """The first Ctrl-C only ends the watches, so that what they saw is kept. A second stops everything."""
    import psutil

    def end_watches(_number: int, _frame: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for reader in psutil.Process().children():
            with suppress(psutil.Error):
                reader.send_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, end_watches)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP as Python treats Ctrl-C. As a container's first process, it ignores them."""
    received: list[int] = []

    def stop(number: int, _frame: object) -> None:
        # A second signal must not cut the cleaning short.
        if not received:
            received.append(number)
            raise SystemExit

    in_main_thread = threading.current_thread() is threading.main_thread()
    # Under `nohup`, SIGHUP stays ignored.
    numbers = [
        number
        for number in (signal.SIGTERM, signal.SIGHUP)
        if in_main_thread and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        # Decided here, since DuckDB turns what a handler raises into an error of its own.
        if received:
            sys.exit(128 + received[0])
