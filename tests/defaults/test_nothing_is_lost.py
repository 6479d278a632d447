import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.defaults.platforms import OVERSIZED, dump, running
from trueup.api import open_store
from trueup.collect import collect
from trueup.config.sources import DumpSpec
from trueup.fleet import transfer
from trueup.fleet.attempts import attempts_by_snapshot
from trueup.fleet.prune import prune
from trueup.fleet.remote import Folder
from trueup.fleet.retention import Retention, expendable
from trueup.resources import resource
from trueup.store.folder import Store
from trueup.store.pruned import CARRIED

START = datetime.fromisoformat("2025-04-01")


def test_pruning_carries_all_the_history_that_a_check_or_view_reads():
    files = [*resource("queries").rglob("*.sql"), *Path(transfer.__file__).parents[1].rglob("*.py")]
    read = {name for path in files for name in re.findall(r"(?:FROM|JOIN) history\.(\w+)", path.read_text())}
    assert read - {"workloads"} == set(CARRIED)


def state(store):
    with open_store(store.folder) as opened:
        [result] = opened.judge([OVERSIZED]).results
        boots = opened.db.rows("SELECT count(*) AS n FROM boots")[0]["n"]
        return result.verdict, boots


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_turns_a_failure_into_a_pass_without_a_newer_one(tmp_path, seed):
    """Each store must give the verdict of the newest capture that reached it, and hold all their boots."""
    chance, stores = random.Random(seed), [Store(tmp_path / name) for name in "ab"]
    bucket, nothing = Folder(tmp_path / "bucket"), timedelta()
    # By place, the day of each capture that it has heard of, with its verdict.
    heard = {place: {} for place in (*stores, bucket)}
    days = chance.sample(range(40), 14)
    for step, captured in enumerate(days):
        store, other = chance.sample(stores, 2)
        action = chance.choice(["collect", "collect", "prune", "push", "pull"]) if heard[store] else "collect"
        target = chance.choice([bucket, other])
        remote = bucket if target is bucket else Folder(other.folder)
        if action == "collect":
            verdict, at = chance.choice(["pass", "fail"]), START + timedelta(days=captured)
            objects = running("pay", 360 if verdict == "fail" else 12, now=at.replace(tzinfo=UTC))
            spec = DumpSpec(env="prod", paths=(str(dump(tmp_path / "d.json", objects)),), captured_at=at)
            collect([spec], store, START + timedelta(days=41 + step))
            heard[store][captured] = verdict
        elif action == "prune":
            retention = Retention(nothing, nothing, nothing)
            prune(store, expendable(store.snapshots(), attempts_by_snapshot(store), retention, store.now()))
        elif action == "push" and (target is bucket or heard[other]):
            assert "refused" not in {each.fate for each in transfer.push(store, remote)}
            heard[target] |= heard[store]
        elif heard[target]:
            assert "refused" not in {each.fate for each in transfer.pull(store, remote)}
            heard[store] |= heard[target]
        for each in (store, other) if action == "push" else (store,):
            if known := heard[each]:
                assert state(each) == (known[max(known)], 6 * len(known)), (step, action)


def test_a_bucket_that_is_filled_after_pruning_gives_every_boot(trueup, tmp_path):
    store = Store(tmp_path / ".trueup")
    for day in range(3):
        at = START + timedelta(days=day)
        path = dump(tmp_path / "d.json", running("pay", now=at.replace(tzinfo=UTC)))
        collect([DumpSpec(env="prod", paths=(str(path),))], store, at)
    assert "Deleted 2 of 3" in trueup("snapshots", "prune", "--delete").stdout
    assert "history of 2 pruned snapshots" in trueup("snapshots", "push", "bucket").stdout
    assert "pruned snapshots" not in trueup("snapshots", "push", "bucket").stdout
    trueup("snapshots", "pull", "bucket", "--store", "laptop")
    assert state(Store(tmp_path / "laptop")) == state(store) == ("pass", 18)
