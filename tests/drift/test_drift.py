import json

import pytest
import yaml

from tests.repo.harvesting import deployment
from tests.support import write

pytestmark = pytest.mark.usefixtures("lab_path")


@pytest.fixture
def scan(trueup, tmp_path):
    def run(files, *live, env="prod"):
        items = [yaml.safe_load(text) for text in live]
        for item in items:
            item["metadata"] |= {"uid": item["metadata"]["name"], "creationTimestamp": "2026-01-01T00:00:00Z"}
        write(tmp_path, {"dump.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": items})})
        return trueup.json(
            "scan", write(tmp_path / "shop", files), "--dump", "dump.json", "--whole", "--env", env
        )

    return run


def overlay(*names):
    files = {f"overlays/prod/{name}.yaml": deployment(name) for name in names}
    resources = json.dumps([f"{name}.yaml" for name in names])
    return files | {"overlays/prod/kustomization.yaml": f"namespace: shop\nresources: {resources}"}


def test_drift_shows_declared_beside_observed_at_the_line_that_set_it(scan, trueup):
    live = deployment(namespace="shop", threshold=200), deployment("web", namespace="shop")
    report = scan(overlay("api", "web", "till"), *live, env="production")
    assert report.verdicts("drift/workload") == {
        "shop/Deployment/api": "fail",
        "shop/Deployment/web": "pass",
        "shop/Deployment/till": "fail",
    }
    (api,) = [row for row in report.of("drift/workload") if row["subject"].endswith("api")]
    assert (api["declared"], api["observed"], api["path"], api["line"]) == (
        "app startupProbe.failureThreshold 30",
        "app startupProbe.failureThreshold 200",
        "overlays/prod/api.yaml",
        18,
    )
    assert report.status == 1
    assert "30 in git, 200 live" in trueup("evidence", "show", "drift").stdout


def test_zeros_and_defaults_are_not_drift(scan):
    declared = deployment().replace("periodSeconds: 10", "initialDelaySeconds: 0")
    live = deployment(namespace="shop") + "            timeoutSeconds: 1\n            successThreshold: 1\n"
    assert scan({"api.yaml": declared}, live).verdicts("drift/workload") == {"shop/Deployment/api": "pass"}


def test_a_namespace_that_the_dump_lacks_is_unknown(scan):
    report = scan(overlay("api"), deployment("web", namespace="other"))
    assert report.verdicts("drift/workload") == {"shop/Deployment/api": "unknown"}


def test_an_overlay_that_fails_is_unknown_and_no_copy_stands_in_for_it(scan):
    files = {"overlays/prod/kustomization.yaml": "resources: [gone.yaml]", "release/api.yaml": deployment()}
    report = scan(files, deployment(namespace="shop", threshold=9))
    assert report.verdicts("drift/workload") == {
        "shop:overlays/prod": "unknown",
        "shop/Deployment/api": "unknown",
    }
    assert report.status == 3
