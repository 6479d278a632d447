"""A watch sees `started` 9 s after the start. That is a slow boot, or a kubelet that was down."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace as Fake

import pytest

from trueup.config.model import Config
from trueup.measures.boot_replay import ProbeTiming
from trueup.measures.registry import builders
from trueup.measures.startup.attempts import Attempts
from trueup.store.database import Database

BEGAN = datetime(2026, 6, 1, tzinfo=UTC)


def event(reason, after_s, count=1):
    at = BEGAN + timedelta(seconds=after_s)
    return Fake(reason=reason, first_at=at, last_at=at, count=count)


@pytest.mark.parametrize(
    ("events", "at_least_s"),
    [
        pytest.param([event("Started", -60)], None, id="no failure in this run"),
        pytest.param([event("Started", 0), event("Unhealthy", 2)], 1, id="every failure is known"),
        pytest.param([event("Unhealthy", 2)], 4, id="later failures may have been dropped"),
    ],
)
def test_it_is_a_slow_boot_only_as_far_as_the_events_allow(events, at_least_s):
    status = Fake(container="app", started=True, started_at=BEGAN)
    seen = Fake(
        events=events,
        events_of=lambda _, reason, *__: [one for one in events if one.reason == reason],
        previous=[Fake(status=Fake(container="app", started=False, started_at=BEGAN))],
        written_at=BEGAN + timedelta(seconds=9),
        reports_failures=True,
    )
    container = Fake(status=status, killing_type="startup", probed_late=False)
    probe = ProbeTiming(period_s=2, failure_threshold=8)
    assert Attempts(seen, container, probe, BEGAN).failing_for_s() == at_least_s


@pytest.mark.parametrize(("ran_s", "boots"), [(2, 0), (600, 1)])
def test_a_run_that_crashed_as_it_was_called_started_is_no_boot(ran_s, boots):
    run = {"env": "prod", "namespace": "shop", "pod": "a", "container": "app", "started_at": "2026-06-01"}
    ended_at = (BEGAN + timedelta(seconds=ran_s)).replace(tzinfo=None).isoformat()
    given = {
        "history.boots": [run | {"seconds": 3, "bound": "at_most", "completed": True, "ended_by": "probe"}],
        "container_exits": [run | {"ended_at": ended_at, "cause": "crash", "while_starting": False}],
    }
    db = Database([], now=BEGAN, config=Config(), builders=builders(), given=given)
    assert len(db.rows("FROM usable_boots")) == boots
    db.close()
