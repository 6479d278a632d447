"""Run collectors for their answers, and keep nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from trueup.collectors.runtime.harvest import Harvest
from trueup.scratch import scratch_folder
from trueup.tables.schema import Row
from trueup.tables.spool import Spool
from trueup.times import clock


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One thing that `doctor` tried."""

    source: str
    what: str
    status: Literal["ok", "missing", "failed"] = "ok"
    required: bool = True
    detail: str = ""
    # The RBAC rule, IAM action, GRANT or ACL rule that would mend it.
    grant: str | None = None
    # Checks that see less without it: ids or globs, or the kind of source that they need.
    costs: tuple[str, ...] = ()

    @property
    def blocks(self) -> bool:
        return self.required and self.status != "ok"


@dataclass
class KeptInMemory(Harvest):
    wanted: tuple[type[Row], ...] = ()
    rows: list[Row] = field(default_factory=list)

    def add(self, row: Row) -> None:
        if isinstance(row, self.wanted):
            self.rows.append(row)


@contextmanager
def harvest_of(*wanted: type[Row]) -> Iterator[KeptInMemory]:
    with scratch_folder() as scratch:
        yield KeptInMemory(Spool(scratch / "rows"), clock(), wanted=wanted)
