"""Run one source's collectors on a thread, under the source's deadline, and record how it went."""

import importlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from datetime import datetime
from pathlib import Path
from typing import Any

from trueup.collectors.attempts import Attempt
from trueup.collectors.git import head
from trueup.collectors.harvest import Harvest, RevisionRequest
from trueup.collectors.lifetime import CURRENT, Lifetime
from trueup.errors import SourceError, unexpected
from trueup.redact import without_credentials
from trueup.tables.sources import Source, Unread
from trueup.tables.spool import Spool

# Called with a source and what it is doing, or None once it has finished.
Progress = Callable[[str, str | None], None]
_DELIVERY_EXTRA = ("psycopg", "redis")


class Reading:
    def __init__(
        self, attempt: Attempt, deadline_s: float, folder: Path, now: datetime, progress: Progress
    ) -> None:
        self.attempt = attempt
        self.lifetime = Lifetime(folder)
        self.out = Harvest(Spool(folder / "rows"), now, self._report, lifetime=self.lifetime)
        self.failure: str | None = None
        self._deadline_s = self._left_s = deadline_s
        self._folder, self._now, self._progress = folder, now, progress
        self._doing = "starting"

    def read(self) -> None:
        def work(out: Harvest) -> str | None:
            if self.attempt.checkout:
                self.attempt.scope, self.attempt.revision = head(self.attempt.checkout)
            return self._failure_of(self.attempt.collector, *self.attempt.arguments, out=out)

        self._in_time(work)

    def read_revisions(self, revisions: list[RevisionRequest]) -> None:
        """A repository's second turn, in the time that its first has left."""

        def work(out: Harvest) -> None:
            arguments = (*self.attempt.arguments, revisions)
            if failure := self._failure_of("gitops.collect:collect_revisions", *arguments, out=out):
                reason = without_credentials(failure)
                out.add(Unread(repo=self.attempt.target, path=".git", reason=reason, gap=True))

        self._in_time(work)

    def close(self) -> dict[str, Path]:
        """Return the file of each table that has rows."""
        attempt, out, failure = self.attempt, self.out, self.failure
        out.spool.add(
            Source(
                kind=attempt.kind,
                env=attempt.env,
                target=attempt.target,
                scope=attempt.scope,
                location=attempt.location,
                revision=attempt.revision,
                status="failed" if failure else "partial" if out.gaps else "ok",
                detail=without_credentials(failure or _detail(out)),
                live=attempt.live,
                captured_at=self._now if failure else out.captured_at,
                collected_at=self._now,
                capture_inferred=not failure and out.capture_inferred,
                identity=attempt.identity,
            )
        )
        return out.spool.close()

    def _in_time(self, work: Callable[[Harvest], str | None]) -> None:
        outcome: Future[str | None] = Future()
        out, started = self.out, time.monotonic()

        def run() -> None:
            CURRENT.set(self.lifetime)
            try:
                outcome.set_result(work(out))
            except BaseException as error:
                outcome.set_exception(error)

        self._report("starting")
        threading.Thread(target=run, daemon=True).start()
        if wait([outcome], min(self._left_s, threading.TIMEOUT_MAX)).done:
            self.failure = outcome.result()
        else:
            self._give_up()
        self._left_s -= time.monotonic() - started
        self._progress(self.attempt.id, None)

    def _give_up(self) -> None:
        self.lifetime.end()
        # The thread keeps the old harvest, which nothing reads any more.
        self.out = Harvest(Spool(self._folder / "overdue"), self._now)
        self.failure = (
            f"not finished within its deadline of {self._deadline_s:g} s (last step: {self._doing}). "
            "Check that it answers, or raise --deadline or the config's `deadline`."
        )

    def _report(self, doing: str) -> None:
        self.lifetime.check()
        self._doing = doing
        self._progress(self.attempt.id, doing)

    def _failure_of(self, collector: str, *arguments: Any, out: Harvest) -> str | None:
        module, function = collector.split(":")
        try:
            with out.all_or_nothing():
                getattr(importlib.import_module(f"trueup.collectors.{module}"), function)(*arguments, out)
        except SourceError as error:
            return str(error)
        except Exception as error:
            if isinstance(error, ModuleNotFoundError) and error.name in _DELIVERY_EXTRA:
                return f"{error.name} is not installed: in trueup's checkout, run pip install '.[delivery]'"
            return unexpected(error, self.attempt.location)
        return None


def _detail(out: Harvest) -> str:
    if not out.gaps:
        return out.summary
    more = f" (and {len(out.gaps) - 1} more in `unread`)" if len(out.gaps) > 1 else ""
    return f"{out.summary}; not read: {out.gaps[0].path}: {out.gaps[0].reason}{more}"
