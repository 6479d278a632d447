"""Read sources side by side, each in a process that is killed at the source's deadline."""

import importlib
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from multiprocessing.connection import wait
from pathlib import Path

from trueup.collectors.runtime import worker
from trueup.collectors.runtime.attempts import Attempt
from trueup.collectors.runtime.reader import SourceReader, Turn

# Called with a source and what it is doing, or None once it has finished.
Progress = Callable[[str, str | None], None]
_LONGEST_WAIT_S = 3600


class TimedReader:
    """Stands for a `SourceReader` in another process. Its clock runs from `begin`."""

    def __init__(
        self, attempt: Attempt, deadline_s: float, folder: Path, now: datetime, key: bytes, progress: Progress
    ) -> None:
        self.attempt = attempt
        self.outcome = Turn()
        self.worker: worker.Worker | None = None
        # When it must be over. None before it has begun, and once it is over.
        self.due: float | None = None
        self._deadline_s = deadline_s
        self._folder, self._now, self._key, self._progress = folder, now, key, progress
        self._doing = "starting"

    def begin(self) -> None:
        self._report("starting")
        if worker.FORKS:
            # Once, for every source of its kind. The child meets an error again, and words it.
            with suppress(Exception):
                importlib.import_module(f"trueup.collectors.{self.attempt.collector.partition(':')[0]}")
        self._folder.mkdir()
        self.worker = worker.Worker(SourceReader, self.attempt, self._folder, self._now, self._key)
        self.due = time.monotonic() + self._deadline_s
        self.worker.call("read", within_s=self._deadline_s)

    def attend(self) -> None:
        """Take in what the process has said, and give up on it if it is dead or overdue."""
        assert self.worker
        while self.due is not None and self.worker.pipe.poll():
            match self.worker.receive():
                case ("note", Attempt() as attempt):
                    self.attempt = attempt
                case ("note", doing):
                    self._report(doing)
                case ("result", outcome):
                    self._end_turn(outcome)
                case ("error", error):
                    raise error
                case None:
                    self._give_up(died=True)
        if self.due is not None and time.monotonic() >= self.due:
            self._give_up(died=False)

    def end(self) -> int | None:
        status = self.worker.end() if self.worker else None
        self.worker = None
        return status

    def _end_turn(self, outcome: Turn) -> None:
        self.outcome, self.due = outcome, None
        self.end()
        self._progress(self.attempt.id, None)

    def _give_up(self, *, died: bool) -> None:
        status = self.end()
        if died and status != -signal.SIGALRM:
            how = signal.strsignal(-status) if status and status < 0 else f"exit status {status}"
            failure = (
                f"the process that read it died ({how}; last step: {self._doing}). "
                "Check that there is enough memory; if there is, report this."
            )
        else:
            failure = (
                f"not finished within its deadline of {self._deadline_s:g} s (last step: {self._doing}). "
                "Check that it answers, or raise --deadline or the config's `deadline`."
            )
        empty = SourceReader(lambda _: None, self.attempt, self._folder / "failed", self._now, self._key)
        self._end_turn(empty.close(failure))

    def _report(self, doing: str) -> None:
        self._doing = doing
        self._progress(self.attempt.id, doing)


def wait_for(wanted: Sequence[TimedReader], readings: Sequence[TimedReader]) -> None:
    """Return once `wanted` are over. The deadlines of all `readings` hold meanwhile."""
    while any(one.due is not None for one in wanted):
        busy = {one: (one.worker.pipe, one.due) for one in readings if one.worker and one.due is not None}
        pipes, dues = zip(*busy.values(), strict=True)
        wait(pipes, min(min(dues) - time.monotonic(), _LONGEST_WAIT_S))
        for reading in busy:
            reading.attend()
