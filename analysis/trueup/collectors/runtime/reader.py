"""Run one source's collectors, and record how it went."""

import importlib
import tempfile
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from trueup.collectors.git.commands import head
from trueup.collectors.runtime.attempts import Attempt
from trueup.collectors.runtime.deployed import Deployed
from trueup.collectors.runtime.harvest import Harvest, Request
from trueup.collectors.runtime.worker import Tell
from trueup.errors import SourceError, unexpected
from trueup.redact import redacted
from trueup.redact.digests import use_key
from trueup.tables.sources import Source
from trueup.tables.spool import Spool

_DELIVERY_EXTRA = ("psycopg", "redis")


@dataclass(frozen=True)
class Turn:
    # The file of each table that has rows.
    files: dict[str, Path] = field(default_factory=dict)
    # What it hands to later waves.
    requests: set[Request] = field(default_factory=set)
    deployed: Deployed = field(default_factory=Deployed)


class SourceReader:
    """`tell` is given each step, and the attempt once more is known about it."""

    def __init__(self, tell: Tell, attempt: Attempt, folder: Path, now: datetime, key: bytes) -> None:
        use_key(key)
        self.attempt = attempt
        self.out = Harvest(Spool(folder / "rows"), now, tell)
        self._tell, self._folder, self._now = tell, folder, now

    def read(self) -> Turn:
        # Temporary files then go with the collection's own, even if this process is killed.
        tempfile.tempdir = str(self._folder)
        attempt = self.attempt
        if attempt.checkout:
            attempt.scope, attempt.revision = head(attempt.checkout)
            self._tell(attempt)
        return self.close(self._failure_of(attempt.collector, *attempt.arguments))

    def close(self, failure: str | None = None) -> Turn:
        attempt, out = self.attempt, self.out
        out.spool.add(
            Source(
                kind=attempt.kind,
                env=attempt.env,
                target=attempt.target,
                scope=attempt.scope,
                location=attempt.location,
                revision=attempt.revision,
                status="failed" if failure else "partial" if out.gaps else "ok",
                detail=redacted(failure or _detail(out)),
                live=attempt.live,
                captured_at=self._now if failure else out.captured_at,
                collected_at=self._now,
                capture_inferred=not failure and out.capture_inferred,
                identity=attempt.identity,
                overtakes=attempt.overtakes,
            )
        )
        files = out.spool.close()
        return Turn(files) if failure else Turn(files, out.requests, out.deployed)

    def _failure_of(self, collector: str, *arguments: Any) -> str | None:
        (module, function), out = collector.split(":"), self.out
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
