"""`snapshots forget`."""

import json
from pathlib import Path

import pytest

from tests.fleet.stores import day, files, take, workload
from tests.support import write
from trueup.api import open_store
from trueup.collect import collect
from trueup.config.sources import DumpSpec
from trueup.store.folder import Store

HERE = Path(".trueup")
OWN = ("--checks", "own", "--check", "mine/slow")
HEADER = """
    /*
    title: A probe waits long
    why: It hides the boot.
    fix: Shorten it.
    severity: warning
    needs: [cluster]
    message: waits
    */
"""
EACH = (
    "SELECT env, workload AS subject, source, if(initial_delay_s < 60, 'pass', 'fail') AS verdict FROM probes"
)
ALL = """
    SELECT NULL AS env, 'fleet' AS subject, if(max(initial_delay_s) < 60, 'pass', 'fail') AS verdict
    FROM probes
"""


@pytest.fixture(autouse=True)
def two_clusters(trueup):
    write(Path(), {"own/mine/slow.sql": HEADER + f"{EACH} UNION ALL BY NAME {ALL}"})
    write(Path(), {"trueup.toml": 'max_age = "999w"'})
    take(HERE, "2025-03-01", workload("slow", 60), workload("quick"), env="old")
    take(HERE, "2025-03-02", workload("orders"))


def break_down(env, when):
    collect([DumpSpec(env=env, paths=("absent.json",))], Store(HERE), day(when))


def diff(trueup, *sides):
    run = trueup("diff", *sides, *OWN, "--format", "json")
    report = json.loads(run.stdout)
    return run.status, {change["subject"]: change["status"] for change in report["changes"]}, report


def test_a_dead_source_stops_counting_here_and_after_a_pull_until_it_is_collected_again(trueup):
    break_down("old", "2025-03-03")
    before = files(HERE)
    assert trueup.json("check", *OWN).status == 3
    assert "forgot cluster:old:dump" in trueup("snapshots", "forget", "cluster:old:dump").stdout
    assert "Already forgotten" in trueup("snapshots", "forget", "--env", "old").stdout
    assert len(files(HERE)) == len(before) + 1 and before.items() <= files(HERE).items()
    assert trueup.json("check", *OWN, "--at", "2025-03-02").verdicts("mine/slow")["slow"] == "fail"

    trueup("snapshots", "push", "shared")
    trueup("snapshots", "pull", "shared", "--store", "laptop")
    trueup("snapshots", "prune", "--keep-all", "0d", "--delete", "--store", "laptop")
    report = trueup.json("check", *OWN, "--store", "laptop")
    assert (report.status, report.verdicts("mine/slow")) == (0, {"orders": "pass", "fleet": "pass"})

    assert trueup("collect", "--dump", ".trueup.json", "--env", "old").status == 0
    assert len(trueup.sql("FROM sources")) == 2


def test_its_findings_are_removed_and_never_fixed(trueup):
    Store(HERE).clock_file.write_text("2025-04-10T00:00:00")
    trueup("snapshots", "forget", "--env", "old", "--reason", "migrated")
    status, classes, report = diff(trueup)
    # `fleet` passes now, but only because the slow workload is out of sight.
    assert (status, classes) == (0, {"slow": "removed", "fleet": "removed"})
    [change] = [change for change in report["coverage"] if change["what"] == "forgotten"]
    assert (change["detail"], change["loss"]) == ("retired on 2025-04-10: migrated", False)
    with open_store(HERE, check_folders=[Path("own")]) as analysis:
        closed = analysis.review("2025Q2").closed
    assert {item.change for item in closed} == {"removed"}
    assert {"slow", "fleet"} <= {item.finding.lead.subject for item in closed}


def test_forgetting_one_source_does_not_excuse_the_loss_of_another(trueup):
    take(HERE, "2025-03-03", workload("orders", 60))
    break_down("prod", "2025-03-04")
    trueup("snapshots", "forget", "--env", "old")
    status, classes, _ = diff(trueup, "2025-03-03")
    lost = "no longer observable"
    assert (status, classes) == (3, {"slow": "removed", "orders": lost, "fleet": lost})


def test_forgetting_everything_is_not_green(trueup):
    Store(HERE).clock_file.write_text("2025-01-01T00:00:00")
    trueup("snapshots", "forget", "--env", "old", "--env", "prod")
    assert trueup.sql("FROM sources") == [] and trueup.json("check", *OWN).status == 3


def test_a_wrong_name_forgets_nothing(trueup):
    run = trueup("snapshots", "forget", "cluster:prod:dump", "cluster:olde:dump")
    assert run.status == 2 and "cluster:old:dump" in run.stderr
    assert trueup("snapshots", "forget").status == trueup("snapshots", "forget", "--env", "x").status == 2
    assert len(files(HERE)) == 2


def test_a_line_that_git_alone_still_fails_persists(trueup):
    placed = """
        SELECT env, coalesce(env || '-table', 'relay') AS subject, 'fail' AS verdict, 'shop' AS repo,
            'relay.ts' AS path, 17 AS line
        FROM (SELECT max(env) FILTER (env = 'old') AS env FROM sources)
        UNION ALL SELECT NULL, 'elsewhere', 'fail', 'shop', 'relay.ts', 18
        WHERE 'old' NOT IN (SELECT env FROM sources)
    """
    write(Path(), {"own/mine/slow.sql": HEADER + placed})
    Store(HERE).clock_file.write_text("2025-04-10T00:00:00")
    trueup("snapshots", "forget", "--env", "old")
    assert diff(trueup)[1] == {"relay": "persisting", "elsewhere": "new"}
    Store(HERE).clock_file.write_text("2025-04-12T00:00:00")
    take(HERE, "2025-04-11", env="old")
    assert diff(trueup)[1] == {"old-table": "persisting", "elsewhere": "removed"}
