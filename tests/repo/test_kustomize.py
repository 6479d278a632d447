import json
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.lab.record_kustomize import RECORDING, renders
from tests.repo.harvesting import Collected, deployment
from tests.support import write
from trueup.demo import manifests
from trueup.demo.description import load_platform

BASE = {"base/kustomization.yaml": "resources: [api.yaml]", "base/api.yaml": deployment()}
OVERLAY = "overlays/prod/kustomization.yaml"
PROBE = "/spec/template/spec/containers/0/startupProbe"


def merge_patch(name="api", container="app", **probe):
    spec = {"template": {"spec": {"containers": [{"name": container, "startupProbe": probe}]}}}
    return yaml.safe_dump(
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}
    )


@pytest.mark.usefixtures("lab_path")
def test_each_value_points_to_the_line_that_set_it(tmp_path):
    files = {
        "parts/kustomization.yaml": """
            apiVersion: kustomize.config.k8s.io/v1alpha1
            kind: Component
            patches:
              - {path: slow.yaml, target: {labelSelector: "tier in (backend,edge)"}}
              - {path: other.yaml, target: {labelSelector: tier!=backend}}
        """,
        "parts/slow.yaml": merge_patch("any", failureThreshold=360),
        "parts/other.yaml": merge_patch("any", failureThreshold=360),
        "overlays/prod/timeout.json": f'[{{"op": "add", "path": "{PROBE}/timeoutSeconds",\n"value": 4}}]',
        OVERLAY: f"""
            resources: [../../base]
            components: [../../parts]
            namePrefix: prod-
            namespace: shop
            images:
              - name: shop/api
                newTag: "2"
            patchesJson6902:
              - {{path: timeout.json, target: {{kind: Deployment, name: api, version: v1, group: apps}}}}
            patches:
              - target: {{kind: Deployment}}
                patch: |-
                  - op: add
                    path: {PROBE}/initialDelaySeconds
                    value: 5
        """,
    }
    found = Collected(write(tmp_path, BASE | files))
    assert found.pick("workloads", "env", "namespace", "name", "path") == [
        ("prod", "shop", "prod-api", "base/api.yaml")
    ]
    assert {row["field"]: found.source_of(row) for row in found.tables["probe_settings"]} == {
        "httpGet": ("base/api.yaml", "httpGet: {path: /up, port: 80}"),
        "periodSeconds": ("base/api.yaml", "periodSeconds: 10"),
        "failureThreshold": ("parts/slow.yaml", "failureThreshold: 360"),
        "timeoutSeconds": ("overlays/prod/timeout.json", '"value": 4}]'),
        "initialDelaySeconds": (OVERLAY, "value: 5"),
    }
    assert found.source_of(found.tables["containers"][0]) == (OVERLAY, 'newTag: "2"')


@pytest.mark.usefixtures("lab_path")
@settings(max_examples=15)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 1)), min_size=1, max_size=4))
def test_any_run_of_patches_is_retraced_as_kustomize_applied_it(steps):
    second = "        - {name: side, image: side, startupProbe: {failureThreshold: 31}}\n"
    files, patches = {"api.yaml": deployment() + second}, []
    for number, (is_merge, index) in enumerate(steps, start=100):
        path = f"/spec/template/spec/containers/{index}/startupProbe/failureThreshold"
        merge = merge_patch(container=("app", "side")[index], failureThreshold=number)
        files[f"{number}.yaml"] = merge if is_merge else f"- op: replace\n  path: {path}\n  value: {number}"
        patches.append({"path": f"{number}.yaml", "target": {"name": "api"}})
    files["kustomization.yaml"] = json.dumps({"resources": ["api.yaml"], "patches": patches})
    with tempfile.TemporaryDirectory() as folder:
        found = Collected(write(Path(folder), files))
        assert len(found.tables["probes"]) == 2
        for row in found.tables["probes"]:
            assert f": {row['failure_threshold']}" in found.source_of(row)[1]


@pytest.mark.usefixtures("lab_path")
def test_a_value_set_by_a_replacement_points_to_the_replacements(tmp_path):
    overlay = """
        resources: [../../base]
        replacements:
          - source: {kind: Deployment, fieldPath: metadata.name}
            targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.spec.containers.0.image]}]
    """
    found = Collected(write(tmp_path, BASE | {OVERLAY: overlay}))
    assert found.source_of(found.tables["containers"][0]) == (OVERLAY, "replacements:")


@pytest.mark.usefixtures("lab_path")
def test_copies_count_once_but_apps_and_environments_do_not_merge(tmp_path):
    files = {
        OVERLAY: "resources: [../staging]",
        "overlays/staging/kustomization.yaml": "resources: [../../base]",
        "release/prod/all.yaml": deployment(threshold=5),
        "till/overlays/prod/kustomization.yml": "resources: [api.yaml]",
        "till/overlays/prod/api.yaml": deployment(),
    }
    found = Collected(write(tmp_path, BASE | files))
    assert found.pick("workloads", "env", "root") == [
        ("prod", "overlays/prod"),
        ("prod", "till/overlays/prod"),
        ("staging", "overlays/staging"),
    ]
    assert found.pick("workload_copies", "root", "rival", "differs_in") == [
        ("release/prod/all.yaml", False, {"app startupProbe.failureThreshold": "5"})
    ]


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """A stand-in that only notes that it was run, so that no test can fetch anything."""
    stand_in = (
        write(tmp_path / "bin", {"kustomize": f'#!/bin/sh\necho "$2" >> {tmp_path}/calls\n'}) / "kustomize"
    )
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", str(stand_in.parent))
    return tmp_path / "calls"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("resources: ['https://me:hunter2@git.invalid/x.yaml']", "remote https://git.invalid/x.yaml"),
        ("Bases: [git@git.invalid:a/b]", "remote"),
        ("components: [git.invalid/a/b?ref=v1]", "no file or kustomization"),
        ("patches: [{path: 'https://git.invalid/p.yaml'}]", "remote"),
        ("configMapGenerator: [{name: a, files: ['k=https://git.invalid/f']}]", "remote"),
        (
            "transformers: ['{apiVersion: builtin, kind: PatchTransformer, path: \"https://git.invalid/p\"}']",
            "remote",
        ),
        ("generators: ['{apiVersion: viaduct.ai/v1, kind: ksops}']", "SOPS"),
        ("helmCharts: [{name: web}]", "Helm"),
        ("resources: [", "not valid YAML"),
    ],
)
def test_what_needs_the_network_or_a_plugin_is_refused_before_kustomize_runs(tmp_path, calls, text, cause):
    files = {OVERLAY: "resources: [../../base]", "base/kustomization.yaml": text}
    files["overlays/qa/kustomization.yaml"] = "resources: []"
    found = Collected(write(tmp_path / "repo", files))
    assert [(gap.env, gap.path) for gap in found.out.gaps] == [("prod", "overlays/prod")]
    assert cause in found.out.gaps[0].reason
    assert [Path(line).name for line in calls.read_text().splitlines()] == ["qa"]


def test_without_kustomize_an_overlay_is_a_gap_and_kubectl_will_do(tmp_path, monkeypatch, lab_path):
    repo = write(tmp_path / "repo", BASE | {OVERLAY: "resources: [../../base]"})
    monkeypatch.setenv("PATH", str(tmp_path))
    missing = Collected(repo)
    assert "neither kustomize nor kubectl" in missing.out.gaps[0].reason
    assert (missing.tables["workloads"], missing.pick("declared_environments", "rendered")) == (
        [],
        [(False,)],
    )
    (tmp_path / "kubectl").symlink_to(lab_path / "kubectl")
    assert Collected(repo).pick("workloads", "env", "name") == [("prod", "api")]


@pytest.mark.usefixtures("lab_path")
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {OVERLAY: "resources: [../../base]", "base/kustomization.yaml": "resources: [../overlays/prod]"},
            "cycle",
        ),
        ({OVERLAY: "resources: [../../base]\npatches: [{path: p.yaml}]"}, "no matches"),
    ],
)
def test_a_failed_build_is_a_gap_with_kustomizes_cause(tmp_path, files, cause):
    found = Collected(write(tmp_path, BASE | {"overlays/prod/p.yaml": merge_patch("gone")} | files))
    assert [(gap.env, cause in gap.reason) for gap in found.out.gaps] == [("prod", True)]


@pytest.mark.usefixtures("lab_path")
def test_the_recording_is_what_kustomize_renders_and_the_demo_describes(tmp_path):
    recorded = json.loads(RECORDING.read_text())["renders"]
    assert recorded == renders(tmp_path), "Run `python -m tests.lab.record_kustomize`."
    platform = load_platform()
    for key, objects in recorded.items():
        _, _, name, _, env = key.partition("@")[0].split("/")
        assert objects == [
            manifests.service(name, namespace=platform.namespace),
            manifests.workload(platform, name, env, platform.clock),
        ]


def test_the_recording_needs_no_program_and_answers_only_for_unchanged_files(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    platform = load_platform()
    files = manifests.files(platform, platform.clock) | {"src/main.ts": ""}
    files["deploy/apps/mail-catcher/base/deployment.yaml"] += "# edited\n"
    found = Collected(write(tmp_path, files), recording=RECORDING)
    assert found.out.summary == "81 workloads, 4 environments, 1 not rendered"
    startup = [row for row in found.tables["probes"] if row["type"] == "startup"]
    assert {(row["env"], row["failure_threshold"], row["path"]) for row in startup} == {
        ("prod", 360, "deploy/environments/prod/startup-probe.yaml"),
        ("qa", 30, "deploy/components/backend/probes.yaml"),
        ("staging", 18, "deploy/environments/staging/startup-probe.yaml"),
        ("test", 18, "deploy/environments/test/startup-probe.yaml"),
    }
