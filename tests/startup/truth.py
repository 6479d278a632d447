"""Hold trueup's readings against what is true of the node's workloads by construction."""

from tests.lab.node_workloads import WORKLOADS

TIGHT, FAILING = "probes/startup-budget-tight", "rollout/failing"
# A status has whole seconds.
ROUNDING_S = 1
_SAYS = {
    "probe_kill": "before it has started",
    "crash": "crash loop",
    "image": "cannot be pulled",
    "config": "cannot be created",
    "unschedulable": "no node matches its selector",
    "deadline": "progress deadline",
}


def containers():
    return {
        (workload.name, name): container
        for workload in WORKLOADS.values()
        for name, container in workload.containers.items()
    }


def assert_intervals_hold(trueup):
    """Returns the workloads that have an upper bound."""
    truths, bounded = containers(), set()
    for boot in trueup.sql("FROM boots"):
        if (truth := truths.get((boot["workload"], boot["container"]))) is None:
            continue
        if boot["excluded"] is None:
            assert truth.boot_s is not None and truth.boot_s <= boot["seconds"] + ROUNDING_S, boot
            bounded.add(boot["workload"])
        if boot["at_least_s"] is not None and truth.boot_s is not None:
            assert boot["at_least_s"] <= truth.boot_s + ROUNDING_S, boot
    return bounded


def called_tight(report):
    failed = {subject for subject, verdict in report.verdicts(TIGHT).items() if verdict == "fail"}
    return {tuple(subject.split("/")[2:]) for subject in failed}


def really_tight():
    return {key for key, container in containers().items() if container.tight}


def assert_no_tight_budget_passes(report):
    passed = {s for s, verdict in report.verdicts(TIGHT).items() if verdict == "pass"}
    assert not {tuple(subject.split("/")[2:]) for subject in passed} & really_tight()


def assert_every_kill_is_found(trueup):
    exits = trueup.sql("FROM container_exits")
    for (workload, _), truth in containers().items():
        if truth.killed_by:
            found = {(e["cause"], e["while_starting"]) for e in exits if e["workload"] == workload}
            assert found == {(f"{truth.killed_by} probe", truth.killed_when == "during_start")}, workload


def assert_failures_are_explained(report, *, restarted):
    """A kubelet that restarts calls every pod ready for a moment, which ends a stalled rollout.

    It also starts each pull again.
    """
    too_soon = ("unschedulable", "crash", *(["deadline", "image"] if restarted else []))
    results = {result["subject"].split("/")[2]: result for result in report.of(FAILING)}
    for name, workload in WORKLOADS.items():
        result = results[name]
        if workload.failure:
            assert _SAYS[workload.failure] in result["message"] or result["verdict"] == "unknown", result
            assert result["verdict"] == "fail" or workload.failure in too_soon, result
        elif all(container.exit_code is None for container in workload.containers.values()):
            assert result["verdict"] != "fail", result
