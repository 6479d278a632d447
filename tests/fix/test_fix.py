"""`trueup fix`, as a user runs it."""

import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from tests.lab.objects import booted_pod, deployment, failed_probes, probe
from tests.support import git, write

OVERSIZED = "probes/startup-budget-oversized"
NOW = datetime.now(UTC)


def dump(path, workload, boots):
    pods = [booted_pod(workload, f"p{n}", NOW - timedelta(hours=n + 1), s) for n, s in enumerate(boots)]
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [workload, *pods]}))
    return path


@pytest.fixture
def scan(trueup, tmp_path, lab_path):
    """Scan a subfolder of a checkout, in which prod and staging inherit one base."""

    def scan(boots, threshold=360, delay=0, note="  # trueup: floor 60s"):
        workload = deployment("api", startup=probe(delay=delay, threshold=threshold))
        text = yaml.dump(workload).replace(f"Threshold: {threshold}", f"Threshold: {threshold}{note}")
        files = {"base/api.yaml": text, "base/kustomization.yaml": "resources: [api.yaml]"}
        files |= {
            f"overlays/{env}/kustomization.yaml": "resources: [../../base]" for env in ("prod", "staging")
        }
        folder = write(tmp_path / "repo" / "my deploy", files)
        git(folder.parent, "init")
        git(folder.parent, "add", ".")
        trueup("collect", folder)
        for env, seconds in boots.items():
            trueup("collect", "--env", env, "--dump", dump(tmp_path / f"{env}.json", workload, seconds))
        return folder

    return scan


def test_a_shared_base_is_sized_for_the_slowest_environment(trueup, scan, tmp_path):
    folder = scan({"prod": [30] * 5, "staging": [50] * 5})
    before = (folder / "base/api.yaml").read_text()
    moved = folder.parent.rename(tmp_path / "moved")
    assert "give --repo" in trueup("fix").stderr

    run = trueup("fix", "--env", "prod", "--repo", moved / "my deploy")

    file = moved / "my deploy/base/api.yaml"
    assert (run.status, file.read_text()) == (0, before)
    git(moved, "apply", stdin=run.stdout)
    assert "failureThreshold: 21  # trueup: measured " in file.read_text()
    assert ": 50s slowest boot; floor 60s\n" in file.read_text()
    assert "no longer holds" in trueup("fix", "--repo", moved / "my deploy").stderr
    trueup("collect", moved / "my deploy")
    assert {"recorded": 50, "floor_s": 60} in trueup.sql("SELECT recorded, floor_s FROM justifications")


@pytest.mark.parametrize(
    ("boots", "note", "reason"),
    [
        ({"staging": [30] * 5}, "  # trueup: floor 60s", "never stand in: shop/Deployment/api/app in prod"),
        ({"prod": [30] * 4, "staging": [30] * 5}, "  # trueup: floor 60s", "lowering takes 5 batches"),
    ],
)
def test_a_reduction_without_evidence_is_refused(trueup, scan, boots, note, reason):
    scan(boots, note=note)
    run = trueup("fix", OVERSIZED)
    assert (run.status, run.stdout) == (1, "")
    assert reason in run.stderr


def test_with_no_floor_a_lowered_budget_allows_for_a_cold_start(trueup, scan):
    scan({"prod": [30] * 5, "staging": [30] * 5}, note="")
    assert "failureThreshold: 37  # measured" in trueup("fix").stdout


def test_fix_is_advised_only_where_it_has_a_patch(trueup, scan):
    scan({"prod": [30] * 5})
    assert "trueup fix" not in trueup.json("check").of(OVERSIZED)[0]["fix"]
    scan({"staging": [30] * 5})
    assert "trueup fix" in trueup.json("check").of(OVERSIZED)[0]["fix"]


def test_a_tight_budget_is_raised(trueup, scan, tmp_path):
    scan({"prod": [85], "staging": [30]}, threshold=10, note="")
    listing = json.loads((tmp_path / "prod.json").read_text())
    listing["items"].append(failed_probes(listing["items"][1], "Startup", 5, 75, count=8))
    (tmp_path / "prod.json").write_text(json.dumps(listing))
    trueup("collect", "--env", "prod", "--dump", "prod.json")
    assert "failureThreshold: 103  # measured" in trueup("fix").stdout


def test_a_delay_goes_and_the_budget_stays(trueup, scan):
    scan({"prod": [125] * 5, "staging": [125] * 5}, threshold=30, delay=120, note="")
    patch = trueup("fix", "probes/delay-hides-boot").stdout
    assert "initialDelaySeconds: 0\n" in patch
    assert "failureThreshold: 42  # measured" in patch


def test_a_check_without_a_patch_is_a_usage_error(trueup, demo_store):
    run = trueup("fix", "alerts", "--store", demo_store)
    assert (run.status, run.stdout) == (2, "")
    assert "has no patch" in run.stderr


def test_the_demos_patch_clears_its_finding_in_the_lab(trueup, demo_store, cluster, lab_path, tmp_path):
    run = trueup("fix", OVERSIZED, "--store", demo_store)
    assert [line for line in run.stdout.splitlines() if line.startswith("+++")] == [
        "+++ b/deploy/environments/prod/startup-probe.yaml"
    ], run.stderr
    (original,) = (path.parent for path in demo_store.glob("demo-platform/*/.git"))
    repository = shutil.copytree(original, tmp_path / "repo")
    query = (
        "SELECT workload, seconds FROM boots WHERE env = 'prod' AND excluded IS NULL ORDER BY started_at DESC"
    )
    rows = trueup.sql(query, "--store", demo_store)
    failed = trueup.json("check", "--check", OVERSIZED, "--store", demo_store).of(OVERSIZED)
    name = next(result["subject"] for result in failed if result["verdict"] == "fail").split("/")[2]
    boots = [row["seconds"] for row in rows if row["workload"] == name][:6]
    namespace = cluster.new_namespace()

    def roll_out(revision):
        overlay = repository / f"deploy/apps/{name}/overlays/prod"
        built = subprocess.run(["kustomize", "build", overlay], check=True, capture_output=True)
        _, workload = yaml.safe_load_all(built.stdout)
        workload["metadata"]["namespace"] = namespace
        cluster.apply(workload)
        for n, seconds in enumerate(boots):
            cluster.apply(booted_pod(workload, f"p{n}", NOW - timedelta(hours=n + 1), seconds, revision))
        sources = ["--kubeconfig", cluster.kubeconfig, "--context", "lab", "-n", namespace, "--env", "prod"]
        return trueup.json("scan", *sources, "--check", OVERSIZED).verdicts(OVERSIZED)

    subject = f"{namespace}/Deployment/{name}/app"
    assert roll_out("5d8f7c9b64") == {subject: "fail"}
    git(repository, "apply", stdin=run.stdout)
    assert roll_out("7c6b5d4f98") == {subject: "pass"}


def test_a_chart_that_cannot_be_rendered_blocks_only_its_own_folder(trueup, scan):
    folder = scan({"prod": [30] * 5, "staging": [30] * 5})
    chart = "apiVersion: v2\nname: other\nversion: 1.0.0\ndependencies: [{name: gone, version: 1.0.0}]"
    write(
        folder, {"other/Chart.yaml": chart, "other/templates/app.yaml": "kind: Deployment\nspec: {{ .a.b }}"}
    )
    trueup("collect", folder)
    assert trueup.sql("SELECT path FROM unrendered") == [{"path": "other"}]
    assert "base/api.yaml" in trueup("fix").stdout
