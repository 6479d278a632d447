import json
from datetime import timedelta

import pytest

from tests.defaults.platforms import DROPS, OVERSIZED, changes, dump, manifest, running
from tests.support import write
from trueup.collect import collect
from trueup.config.sources import RepoSpec
from trueup.store.folder import Store
from trueup.store.snapshot_file import write_snapshot
from trueup.tables.sources import Source
from trueup.tables.spool import Spool
from trueup.tables.workloads import Workload
from trueup.times import clock

PAY = "shop/Deployment/pay/app"


def test_an_old_dump_is_judged_but_is_not_todays_answer(trueup, tmp_path):
    old = dump(tmp_path / "old.json", running("pay", days_ago=700))
    report = trueup.json("scan", "--dump", old)
    assert (report.status, report.verdicts(OVERSIZED)) == (3, {PAY: "pass"})
    assert "--captured-at" in report.stderr
    assert trueup("scan", "--dump", old, "--captured-at", clock().isoformat()).status == 0


def test_an_old_dump_does_not_displace_a_newer_one(trueup, tmp_path):
    trueup("collect", "--dump", dump(tmp_path / "new.json", running("pay", 360)))
    run = trueup("collect", "--dump", dump(tmp_path / "old.json", running("pay", days_ago=700)))
    assert "the store holds a newer dump" in run.stderr
    assert trueup.json("check").verdicts(OVERSIZED) == {PAY: "fail"}
    assert changes(trueup, "--check", OVERSIZED)[1] == {PAY: "persisting"}


@pytest.mark.parametrize("ahead", [timedelta(minutes=20), timedelta(days=365)])
def test_a_snapshot_from_a_fast_clock_hides_nothing(trueup, tmp_path, ahead):
    folder = write(tmp_path / "shop", {"pay.yaml": manifest("pay")})
    collect([RepoSpec(folder=folder, name="shop")], Store(tmp_path / ".trueup"), clock() + ahead)
    assert trueup("check").status == (3 if ahead.days else 0)
    trueup("collect", write(folder, {"pay.yaml": manifest("pay", "Recreate")}))
    assert trueup.json("check").verdicts(DROPS) == {"shop/Deployment/pay": "fail"}
    assert changes(trueup) == (1, {"shop/Deployment/pay": "regressed"})


def test_a_pass_that_only_time_brought_is_no_fix(trueup, tmp_path):
    verdict = f"if(as_of() < '{clock() + timedelta(hours=1)}', 'fail', 'pass')"
    sql = f"/*\ntitle: t\nneeds: [cluster]\n*/ SELECT NULL env, 's' subject, {verdict} verdict"
    write(tmp_path, {"checks/own.sql": sql})
    trueup("collect", "--dump", dump(tmp_path / "d.json", running("pay")))
    times = [(clock() + timedelta(hours=hours)).isoformat() for hours in (0, 2)]
    assert changes(trueup, *times, "--checks", "checks", "--check", "own") == (
        3,
        {"s": "no longer observable"},
    )


@pytest.mark.parametrize(
    ("flags", "drift", "change"),
    [((), "unknown", (3, "no longer observable")), (("--whole",), "fail", (0, "removed"))],
)
def test_only_a_whole_dump_shows_absence(trueup, tmp_path, flags, drift, change):
    api, pay = running("api"), running("pay", 360)
    for groups in ((api, pay), (api,)):
        trueup("collect", "--dump", dump(tmp_path / "d.json", *groups), *flags)
    status, found = changes(trueup, "--check", OVERSIZED)
    assert (status, found[PAY]) == change
    folder = write(tmp_path / "shop", {"pay.json": json.dumps(pay[0] | {"status": None})})
    [result] = trueup.json("scan", folder, "--dump", "d.json", *flags).of("drift/workload")
    assert (result["verdict"], "--whole" in result["message"]) == (drift, not flags)


def test_the_config_can_say_that_a_dump_is_whole(trueup, tmp_path):
    dump(tmp_path / "d.json", running("api"))
    write(tmp_path, {"trueup.toml": 'repos = []\n[env.prod]\ndump = "d.json"\nwhole = true'})
    trueup("collect")
    assert trueup.sql("SELECT kind FROM coverage ORDER BY kind") == [{"kind": "Deployment"}, {"kind": "Pod"}]


def test_a_second_cluster_in_one_environment_hides_no_workload(trueup, tmp_path):
    for number, name in enumerate(("east", "west")):
        now = clock() - timedelta(minutes=2 - number)
        shared = {"env": "prod", "kind": "cluster", "target": name, "location": name, "detail": ""}
        shared |= {"scope": None, "revision": None}
        spool = Spool(tmp_path / name)
        spool.add(Source(**shared, status="ok", live=True, captured_at=now, collected_at=now))
        place = {"side": "live", "env": "prod", "namespace": "shop", "kind": "Deployment", "name": "pay"}
        spool.add(Workload(**place, created_at=now, labels={}))
        (store := Store(tmp_path / ".trueup")).create()
        write_snapshot(store.new_snapshot(now), {f"cluster:prod:{name}": spool.close()})
    [gap] = trueup.json("check").document["unread"]
    assert (gap["source"], gap["path"], gap["gap"]) == ("cluster:prod:east", "shop/Deployment/pay", True)
