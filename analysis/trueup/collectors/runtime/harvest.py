"""What a collector writes to."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from trueup.collectors.runtime.deployed import Deployed
from trueup.tables.schema import Row
from trueup.tables.sources import Unread
from trueup.tables.spool import Spool


@dataclass(frozen=True)
class ExpressionRequest:
    """PromQL that one wave found and the next should look up. With no `env`, in every environment."""

    env: str | None
    expr: str


@dataclass(frozen=True)
class LabelRequest:
    """A label that alerts are routed by, whose values the next wave should take from their series."""

    env: str | None
    label: str


Request = ExpressionRequest | LabelRequest


@dataclass
class Harvest:
    """The rows and the outcome of one source. A collector that cannot read it raises `SourceError`."""

    spool: Spool
    # The collection's clock. A dump replaces it with its own capture time.
    captured_at: datetime
    progress: Callable[[str], None] = lambda _doing: None
    # What was read, in a few words: "17 workloads, 51 pods".
    summary: str = ""
    # True when `captured_at` is only the newest timestamp in a dump, so the dump may be younger.
    capture_inferred: bool = False
    gaps: list[Unread] = field(default_factory=list)
    requests: set[Request] = field(default_factory=set)
    deployed: Deployed = field(default_factory=Deployed)

    def add(self, row: Row) -> None:
        """Keep a row. An `Unread` that is a gap makes the source `partial`."""
        if isinstance(row, Unread) and row.gap:
            self.gaps.append(row)
        self.spool.add(row)

    def extend(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self.add(row)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Take back what the block added if it raises, so that half a listing is never kept."""
        gaps_before = len(self.gaps)
        try:
            with self.spool.all_or_nothing():
                yield
        except BaseException:
            del self.gaps[gaps_before:]
            raise
