"""`trueup diff`, from collection to exit status."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.lab.objects import booted_pod, deployment, probe
from tests.support import write
from trueup.api import open_store
from trueup.changes.ages import failing_since, spread
from trueup.changes.coverage import Sight
from trueup.store.folder import Store

# A probe that waits a minute or more fails; one of exactly 7 s cannot be judged.
CHECK = """
    /*
    title: A probe waits long
    why: It hides the boot.
    fix: Shorten it.
    severity: warning
    needs: [NEEDS]
    message: "waits {delay} s"
    */
    SELECT env, subject_of(namespace, workload_kind, workload, container) AS subject,
        source, repo, path, initial_delay_s AS delay,
        CASE WHEN delay >= 60 THEN 'fail' WHEN delay <> 7 THEN 'pass' END AS verdict,
        CASE WHEN delay = 99 THEN 'one <b>template</b> | for all' END AS cause
    FROM probes
"""
OWN = ("--checks", "own", "--check", "mine/slow")
LOST = "no longer observable"


@pytest.fixture(autouse=True)
def own_check(tmp_path):
    write(tmp_path, {"own/mine/slow.sql": CHECK.replace("NEEDS", "repo|cluster")})


def waiting(name, delay, namespace="shop"):
    return deployment(name, namespace, readiness=probe(delay=delay))


def collect_dump(trueup, *objects, **delays):
    items = [*objects, *(waiting(name, delay) for name, delay in delays.items())]
    items = [item | {"status": item.get("status", {"replicas": 1})} for item in items]
    Path("dump.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    assert trueup("collect", "--dump", "dump.json", "--whole", "--env", "prod").status == 0


def diff(trueup, *arguments):
    run = trueup("diff", *arguments, *OWN, "--format", "json")
    assert run.stdout, run.stderr
    report = json.loads(run.stdout)
    assert report["exit_status"] == run.status
    report["by_name"] = {change["subject"].split("/")[2]: change for change in report["changes"]}
    report["classes"] = {name: change["status"] for name, change in report["by_name"].items()}
    report["losses"] = {change["what"] for change in report["coverage"] if change["loss"]}
    return report


def test_a_cause_that_still_fails_elsewhere_is_fixed_in_part(trueup):
    collect_dump(trueup, one=99, two=99, alone=60)
    collect_dump(trueup, one=1, two=99, alone=1)
    assert "Findings: 1 fixed, 1 fixed in part, 1 persisting" in trueup("diff", *OWN).stdout


def test_every_class_in_every_format(trueup):
    collect_dump(trueup, stays=60, mended=60, broke=1, excused=60, deleted=60, blurred=60, cleared=7)
    collect_dump(trueup, stays=70, mended=1, broke=60, excused=60, blurred=7, cleared=60, one=99, two=99)
    Path("trueup.toml").write_text(
        '[[waiver]]\ncheck = "mine/slow"\nsubject = "shop/Deployment/excused/app"\n'
        'reason = "agreed"\nexpires = 2999-01-01\n'
    )
    report = diff(trueup)
    assert report["classes"] == {
        "stays": "persisting",
        "mended": "fixed",
        "broke": "regressed",
        "excused": "waived",
        "deleted": "removed",
        "blurred": LOST,
        **dict.fromkeys(("cleared", "one", "two"), "new"),
    }
    assert [name for name, change in report["by_name"].items() if change["newly_visible"]] == ["cleared"]
    assert (report["exit_status"], report["coverage"]) == (1, [])
    shown = trueup("diff", *OWN).stdout
    assert shown.index("Coverage") < shown.index("New: 2 findings on 3 subjects") < shown.index("waits 70 s")
    assert "then:     absent" in shown and "not seen" not in shown
    page = trueup("diff", *OWN, "--format", "markdown").stdout
    assert r"one &lt;b&gt;template&lt;/b&gt; \| for all" in page


def test_sides_exit_statuses_and_ages(trueup):
    collect_dump(trueup, old=60, young=1, other=1)
    assert "only one snapshot" in trueup("diff").stderr
    collect_dump(trueup, old=7, young=60, other=60)
    collect_dump(trueup, old=60, young=60, other=60)
    collect_dump(trueup, old=60, young=60, other=1)
    snapshots = Store(Path(".trueup")).snapshots()
    first, second, *_ = (snapshot.id for snapshot in snapshots)
    assert diff(trueup)["exit_status"] == 0
    assert diff(trueup, first)["classes"] == {"old": "persisting", "young": "regressed"}
    assert diff(trueup, first, "2999-01-01")["exit_status"] == 1
    assert "is later than" in trueup("diff", second, first).stderr
    assert "no environment `prd`" in trueup("diff", "--env", "prd", *OWN).stderr

    def sight(snapshot):
        with open_store(".trueup", snapshot.id, check_folders=[Path("own")]) as analysis:
            return Sight.of(analysis.db, analysis.judge(["mine/slow"]))

    now, *earlier = map(sight, spread(snapshots))
    since = failing_since(now, earlier)
    ages = {r.subject.split("/")[2]: since[r.id] for r in now.judgement.results if r.id in since}
    assert {name: (age.at, age.at_least) for name, age in ages.items()} == {
        "old": (snapshots[0].taken_at, True),
        "young": (snapshots[1].taken_at, False),
    }
    assert spread(range(100), 5) == [99, 97, 90, 68, 0]


def test_a_pass_that_turns_unknown_is_not_green(trueup):
    collect_dump(trueup, api=1, web=1)
    collect_dump(trueup, api=7, web=1)
    report = diff(trueup)
    assert (report["exit_status"], len(report["passes_lost"])) == (3, 1)
    collect_dump(trueup, api=60, web=1)
    assert diff(trueup)["classes"] == {"api": "regressed"}


def test_a_dump_that_lacks_a_kind(trueup):
    api = waiting("api", 60)
    pod = booted_pod(api, "a", datetime.now(UTC) - timedelta(hours=1), seconds=70)
    collect_dump(trueup, api, pod)
    collect_dump(trueup, pod)
    report = diff(trueup)
    assert (report["classes"], report["losses"], report["exit_status"]) == (
        {"api": LOST},
        {"no longer read"},
        3,
    )
    collect_dump(trueup, api, pod)
    assert diff(trueup)["by_name"]["api"]["newly_visible"]
    collect_dump(trueup, api=1)
    assert "passes on less evidence" in diff(trueup)["by_name"]["api"]["note"]


def test_an_unread_file_and_a_failed_repository(trueup, tmp_path, monkeypatch):
    files = {f"{name}.yaml": json.dumps(waiting(name, 60), indent=1) for name in ("api", "web")}
    repo = write(tmp_path / "repo", files)
    trueup("collect", repo)
    write(repo, {"api.yaml": "apiVersion: apps/v1\nkind: Deployment\nspec: [\n"})
    trueup("collect", repo)
    report = diff(trueup)
    assert report["classes"] == {"api": LOST, "web": "persisting"}
    assert "api.yaml" in report["by_name"]["api"]["note"]
    shutil.rmtree(repo)
    Path("trueup.toml").write_text('repos = ["repo"]\n')
    trueup("collect")
    report = diff(trueup)
    assert (report["classes"], report["losses"], report["exit_status"]) == ({"web": LOST}, {"failed"}, 3)


def test_lost_access_to_a_real_cluster(trueup, cluster):
    kept, dropped = cluster.new_namespace(), cluster.new_namespace()
    cluster.apply(waiting("near", 60, kept), waiting("far", 60, dropped), waiting("gone", 60, kept))

    def collect(kubeconfig, *namespaces):
        trueup(
            "collect", "--cluster", "--env", "prod", "--kubeconfig", kubeconfig, "-n", ",".join(namespaces)
        )

    collect(cluster.kubeconfig, kept, dropped)
    cluster.request("DELETE", f"/apis/apps/v1/namespaces/{kept}/deployments/gone")
    collect(cluster.kubeconfig, kept)
    report = diff(trueup)
    assert report["classes"] == {"near": "persisting", "far": LOST, "gone": "removed"}
    assert (report["losses"], report["exit_status"]) == ({"narrowed"}, 3)

    collect(cluster.restricted(["pods"], namespace=kept), kept)
    report = diff(trueup)
    assert (report["classes"]["near"], report["exit_status"]) == (LOST, 3)
    assert {"partial", "no longer read"} <= report["losses"]

    collect(cluster.kubeconfig, kept)
    near = diff(trueup)["by_name"]["near"]
    assert (near["status"], near["newly_visible"]) == ("new", True)

    newest = Store(Path(".trueup")).snapshots()[-1].id
    report = diff(trueup, newest, "2999-01-01")
    assert (report["classes"]["near"], report["losses"]) == (LOST, {"stale"})


def test_the_demos_quarter_by_service_team_and_environment(trueup, demo_store):
    def run(*filters):
        arguments = ("2026-03-31", "--store", demo_store, "--check", "rollout/drops-requests", *filters)
        report = json.loads(trueup("diff", *arguments, "--format", "json").stdout)
        return report["exit_status"], report["changes"]

    status, changes = run("--env", "staging")
    classes = {change["subject"].rpartition("/")[2]: change["status"] for change in changes}
    assert (status, classes["load-generator"]) == (3, LOST)
    assert {change["env"] for change in changes} == {"staging"}
    _, changes = run("--service", "web-admin")
    assert {change["status"] for change in changes} == {"waived"}
    assert run("--team", "nobody") == (3, [])
