"""Dumps of the lab's workloads under a real kubelet, before and after its restart."""

import gzip
import json
from pathlib import Path

import pytest

from tests.lab.node_workloads import ROLLED_BACK
from tests.startup import truth

FOLDER = Path(__file__).parent / "kubelet"
TIMES = json.loads((FOLDER / "captures.json").read_text())["times"]
CHECKS = ("--check", "probes", "--check", truth.FAILING)


def collect(trueup, capture, *, events=True):
    dump = json.loads(gzip.decompress((FOLDER / f"{capture}.json.gz").read_bytes()))
    if not events:
        # As plain `kubectl get` gives it, an hour later.
        dump["items"] = [item for item in dump["items"] if item["kind"] != "Event"]
        for item in dump["items"]:
            item["metadata"].pop("managedFields", None)
    Path("dump.json").write_text(json.dumps(dump))
    arguments = ("--dump", "dump.json", "--whole", "--env", "lab", "--captured-at", TIMES[capture])
    assert trueup("collect", *arguments).status == 0
    return trueup.json("check", *CHECKS)


@pytest.mark.parametrize("events", [True, False])
@pytest.mark.parametrize("capture", ["before-restart", "after-restart"])
def test_readings_are_true(trueup, capture, events):
    report = collect(trueup, capture, events=events)
    assert len(truth.assert_intervals_hold(trueup)) >= 14
    truth.assert_every_kill_is_found(trueup)
    truth.assert_failures_are_explained(report, restarted=capture == "after-restart")
    truth.assert_no_tight_budget_passes(report)
    killed = {key for key, one in truth.containers().items() if one.killed_when == "during_start"}
    assert killed <= truth.called_tight(report) <= truth.really_tight()


def test_a_kubelet_restart_does_not_lose_an_oversized_budget(trueup):
    report = collect(trueup, "after-restart")
    assert report.verdicts("probes/startup-budget-oversized")["shop/Deployment/steady/app"] == "fail"


def test_one_loose_reading_does_not_pass_an_oversized_budget(trueup):
    report = collect(trueup, "after-restart", events=False)
    assert report.verdicts("probes/startup-budget-oversized")["shop/Deployment/steady/app"] == "unknown"


def test_a_later_looser_reading_replaces_nothing(trueup):
    query = (
        "SELECT pod, container, at_least_s, seconds FROM usable_boots WHERE workload = 'steady' ORDER BY pod"
    )
    collect(trueup, "before-restart")
    before = trueup.sql(query)
    collect(trueup, "after-restart", events=False)
    assert len(before) == 3
    assert trueup.sql(query) == before


def test_an_adr_that_says_boots_fit_fails_while_starts_are_killed(trueup):
    collect(trueup, "before-restart")
    rows = json.loads(trueup("evidence", "show", "probes-against-boots", "--format", "json").stdout)
    killed = next(row for row in rows if "killed-clean" in row["container"])
    assert killed["slowest_s"] >= killed["budget_s"]


@pytest.mark.parametrize("name", ROLLED_BACK)
def test_a_timeline_shows_a_rollback(trueup, name):
    collect(trueup, "before-restart")
    rows = json.loads(trueup("timeline", name, "--format", "json").stdout)
    assert [row["kind"] for row in rows] == ["rollout", "rollout", "rollback"]
    assert rows[2]["detail"] == "revision 3: image of app: localhost/box:2 to localhost/box:1"
    assert rows[0]["happened_at"] < rows[1]["happened_at"] < rows[2]["happened_at"]


def test_a_timeline_names_the_probe_that_killed(trueup):
    collect(trueup, "before-restart")
    assert "by its liveness probe, exit code 137" in trueup("timeline", "shop/hangs-later").stdout
    unknown = trueup("timeline", "hangs-latr")
    assert (unknown.status, "hangs-later" in unknown.stderr) == (2, True)
