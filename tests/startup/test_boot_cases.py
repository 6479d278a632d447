"""Known probe faults, from a dump to the finding."""

from datetime import timedelta

from tests.cluster.harvests import START
from tests.lab.objects import booted_pod, deployment, probe, stamp
from tests.startup.test_budgets import dump

OVERSIZED, TIGHT = "probes/startup-budget-oversized", "probes/startup-budget-tight"
DELAY, WEDGED = "probes/delay-hides-boot", "probes/wedged-pod"


def daily(workload, *readings):
    """One rollout a day."""
    return [
        booted_pod(workload, "a", START + timedelta(days=day), seconds, template_hash=f"5d8f7c9b{day}")
        for day, seconds in enumerate(readings)
    ]


def never_ready(workload, started_at, **status):
    pod = booted_pod(workload, "z", started_at, 0)
    for condition in pod["status"]["conditions"][2:]:
        condition["status"] = "False"
    pod["status"]["containerStatuses"][0].update(ready=False, started=False, **status)
    return pod


def scan(trueup, folder, *objects):
    report = trueup.json("scan", "--check", "probes", "--dump", dump(folder, *objects))
    return {(r["check_id"], r["subject"].split("/")[2]): r for r in report.results}


def test_budgets_that_are_tight_stretched_slack_or_hidden(trueup, tmp_path):
    tight = deployment("tight", startup=probe(0, 5, 6))
    ended = {"startedAt": stamp(START), "finishedAt": stamp(START + timedelta(seconds=30)), "exitCode": 137}
    killed = never_ready(
        tight,
        START,
        restartCount=7,
        state={"waiting": {"reason": "CrashLoopBackOff"}},
        lastState={"terminated": ended},
    )
    hanging = deployment("hanging", startup=probe(0, 2, 15, timeout=6))
    slack, thin = (deployment(name, startup=probe(0, 10, 240)) for name in ("slack", "thin"))
    delayed = deployment("delayed", readiness=probe(90, 5, 3))
    found = scan(
        trueup,
        tmp_path,
        *(tight, *daily(tight, 11, 12, 14), killed),
        *(hanging, *daily(hanging, 24)),
        *(slack, *daily(slack, *[12, 16, 14, 13] * 5), thin, *daily(thin, 15)),
        *(delayed, *daily(delayed, 91, 92, 94)),
    )
    failed = {key: result["message"] for key, result in found.items() if result["verdict"] == "fail"}
    assert failed == {
        (TIGHT, "tight"): "its startup probe killed a start that outlasted the budget of 25 to 31 s, "
        "last on 2026-06-01 (told by its timing); the boots that finished are survivors, "
        "and do not show it is safe",
        (OVERSIZED, "slack"): "allows 2400 s to start where 144 s would do",
        (OVERSIZED, "thin"): "allows 2400 s to start where 180 s would do (thin evidence: 1 boot in 1 batch)",
        (DELAY, "delayed"): "boots in at most 94 s, and its delay of 90 s hides how much less; "
        "each step of a rollout loses up to 90 s",
    }
    assert found[TIGHT, "hanging"]["verdict"] == "unknown"
    assert found[OVERSIZED, "hanging"]["message"].startswith("allows 90 s")
    assert "bounds p86 " in found[OVERSIZED, "slack"]["observed"]
    assert "killed by its probe: 1" in trueup("evidence", "show", "boot-phases").stdout


def test_only_the_last_regime_counts_and_a_stuck_pod_is_told_from_a_booting_one(trueup, tmp_path):
    stuck, booting = (deployment(name, startup=probe(0, 10, 360)) for name in ("stuck", "booting"))
    readings, capture = (880, 900, 860, 33, 35, 31, 34, 32), START + timedelta(days=8)
    found = scan(
        trueup,
        tmp_path,
        *(stuck, *daily(stuck, *readings), never_ready(stuck, capture - timedelta(seconds=1200))),
        *(booting, *daily(booting, *readings), never_ready(booting, capture)),
    )
    assert found[WEDGED, "stuck"]["message"].endswith("for 1200 s; the kubelet will wait up to 2400 s more")
    assert (found[WEDGED, "stuck"]["verdict"], found[WEDGED, "booting"]["verdict"]) == ("fail", "pass")
    assert found[OVERSIZED, "booting"]["message"] == "allows 3600 s to start where 420 s would do"
    assert "when the median moved from 880 s" in found[OVERSIZED, "booting"]["observed"]

    (tmp_path / "trueup.toml").write_text(f'[params."{OVERSIZED}"]\nmargin_few = 6\n')
    assert trueup.sql("SELECT DISTINCT needed_s, recommended_threshold FROM boot_summaries") == [
        {"needed_s": 630, "recommended_threshold": 64}
    ]
