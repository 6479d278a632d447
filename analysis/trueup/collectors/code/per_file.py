"""Run the extractors that need one file only, on every core when the tree is large."""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from types import ModuleType

from trueup.collectors.code import extractors
from trueup.collectors.code.program import Program, modules_of
from trueup.collectors.code.syntax import SourceFile
from trueup.tables.schema import Row

# Less text than this is done before a worker has started.
CHARACTERS_PER_WORKER = 3_000_000
_MOST_WORKERS = 5
_BATCH_FILES = 40
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"{}()"))
# Not `multiprocessing`: it forks, or runs the caller's script again. `-I` keeps the scanned folder, which is
# often the current one, off the import path.
_WORKER = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


@dataclass
class _Outcome:
    rows: list[Row]
    faults: dict[str, str]


class PerFile:
    """Workers start on entry, so they run beside the analysis that spans files."""

    def __init__(self, program: Program) -> None:
        self._program = program
        files = list(program.files.values())
        self._batches = [files[at : at + _BATCH_FILES] for at in range(0, len(files), _BATCH_FILES)]
        self._waiting = deque(range(len(self._batches)))
        self._done: dict[int, _Outcome] = {}
        self._threads = ThreadPoolExecutor(_MOST_WORKERS)

    def __enter__(self) -> "PerFile":
        size = sum(len(file.text) for file in self._program.files.values())
        for _ in range(min(usable_cores() - 1, _MOST_WORKERS, size // CHARACTERS_PER_WORKER)):
            self._threads.submit(self._feed_worker)
        return self

    def __exit__(self, *_error: object) -> None:
        self._waiting.clear()
        self._threads.shutdown()

    def rows(self) -> Iterator[Row]:
        """In order of path, whoever did the work."""
        for number in self._claimed():
            self._done[number] = _extract(self._program, self._batches[number])
        self._threads.shutdown()
        for number, batch in enumerate(self._batches):
            # A batch whose worker failed is done here, where an error can be reported.
            outcome = self._done.pop(number, None) or _extract(self._program, batch)
            for path, fault in outcome.faults.items():
                self._program.files[path].fault = fault
            yield from outcome.rows

    def _claimed(self) -> Iterator[int]:
        with suppress(IndexError):
            while True:
                yield self._waiting.popleft()

    def _feed_worker(self) -> None:
        command = [sys.executable, "-I", "-c", _WORKER, *filter(None, sys.path)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as worker:
            assert worker.stdin
            assert worker.stdout
            worker.stdin.write(pickle.dumps((self._program.repo, self._program.settings)))
            for number in self._claimed():
                # `replace` leaves the syntax tree behind.
                worker.stdin.write(pickle.dumps([replace(file) for file in self._batches[number]]))
                worker.stdin.flush()
                self._done[number] = pickle.load(worker.stdout)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def serve() -> None:
    """A worker: answer each batch on standard input until it closes."""
    program = Program(_NoFiles(), *pickle.load(sys.stdin.buffer))
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        sys.stdout.buffer.write(pickle.dumps(_extract(program, pickle.load(sys.stdin.buffer))))
        sys.stdout.buffer.flush()
    # Nothing is left to save, and freeing every object would keep the collector waiting.
    os._exit(0)


class _NoFiles:
    def paths(self) -> list[str]:
        return []

    def read(self, path: str, limit: int) -> bytes:
        raise FileNotFoundError(path)


def _extract(program: Program, files: list[SourceFile]) -> _Outcome:
    modules = [module for module in program.shared(_extractors) if getattr(module, "ONE_FILE", False)]
    rows: list[Row] = []
    for file in files:
        was_parsed = file.is_parsed
        for module in modules:
            rows += module.extract_file(program, file)
        if _is_unbalanced(file.text):
            _ = file.syntax
        if not (was_parsed or file.pinned):
            file.release()
    return _Outcome(rows, {file.path: file.fault for file in files if file.fault})


def _extractors(_program: Program) -> list[ModuleType]:
    return modules_of(extractors)


def _is_unbalanced(text: str) -> bool:
    """A sign that a file is broken, which is worth a parse even where no extractor wants one."""
    signs = text.encode().translate(None, _ALL_BUT_BRACKETS)
    return any(signs.count(opening) != signs.count(closing) for opening, closing in (b"{}", b"()"))
