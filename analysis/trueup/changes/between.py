"""Judge two times of one store, and compare them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Protocol

from trueup.changes.compare import Comparison, compare
from trueup.changes.coverage import Sight
from trueup.checks.judgement import Judgement, require_environments
from trueup.errors import StoreError, UsageError
from trueup.store.database import Database
from trueup.store.folder import Snapshot, Store

# Snapshots before the earlier side that are searched for a pass. Each costs a run of the checks concerned.
_LOOK_BACK = 3


class Judged(Protocol):
    """What a comparison or a review needs of `trueup.api.Analysis`."""

    db: Database

    def judge(self, checks: Sequence[str] = (), envs: Sequence[str] = ()) -> Judgement: ...


Opener = Callable[[list[Snapshot], datetime], AbstractContextManager[Judged]]


def between(
    store: Store,
    opener: Opener,
    earlier: str | None = None,
    later: str | None = None,
    *,
    checks: Sequence[str] = (),
    envs: Sequence[str] = (),
    services: Sequence[str] = (),
    teams: Sequence[str] = (),
    look_back: bool = True,
) -> Comparison:
    """Each side is a snapshot's id, a time or a date; by default the last two snapshots."""
    sights, known = [], set()
    sides = _sides(store, earlier, later)
    for snapshots, time in sides:
        with opener(snapshots, time) as analysis:
            # An environment may exist on one side only.
            known |= {row["env"] for row in analysis.db.rows("SELECT env FROM environments")}
            # Every environment is judged: a subject may have moved into one that is not asked for.
            sights.append(Sight.of(analysis.db, analysis.judge(checks)))
    require_environments(envs, sorted(known))
    past = sides[0][0][:-1] if look_back else []
    return looking_back(compare(*sights).narrowed(services, teams, envs), opener, past)


def looking_back(changed: Comparison, opener: Opener, past: list[Snapshot]) -> Comparison:
    """Tell what has regressed from what is new, by the snapshots before the earlier side."""
    for count in range(len(past), 0, -1)[:_LOOK_BACK]:
        if new := sorted({change.result.check_id for change in changed.of("new")}):
            with opener(past[:count], past[count - 1].taken_at) as analysis:
                changed = changed.looking_back(analysis.judge(new))
    return changed


def _sides(store: Store, earlier: str | None, later: str | None) -> list[tuple[list[Snapshot], datetime]]:
    snapshots, _ = store.as_of(None)
    if earlier is None and len(snapshots) < 2:
        raise StoreError(f"{store.folder} has only one snapshot", "Run `trueup collect` again, then compare.")
    first = snapshots[-2].id if earlier is None else earlier
    last = snapshots[-1].id if later is None else later
    then, now = store.as_of(first), store.as_of(last)
    if (len(then[0]), then[1]) > (len(now[0]), now[1]):
        raise UsageError(f"{first} is later than {last}", "Give the earlier one first.")
    return [then, now]
