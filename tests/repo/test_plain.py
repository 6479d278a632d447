import json
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.repo.harvesting import Collected, deployment
from tests.support import slots, write
from trueup.collectors.repo.layout import Layout
from trueup.collectors.runtime.harvest import ExpressionRequest

RULES = """\
groups:
  - name: shop
    labels: {team: shop}
    rules:
      - record: job:up
        expr: sum(up)
      - expr: job:up == 0
        alert: Down
        for: 1h30m
        labels: {page: true}
"""


def indented(text, spaces):
    return "".join(" " * spaces + line for line in text.splitlines(keepends=True))


def test_yaml_json_and_lists_are_read_with_their_lines(tmp_path):
    listed = {
        "kind": "List",
        "items": [yaml.safe_load(deployment("till", threshold=7))],
        "note": "\N{ROCKET}",
    }
    files = {"k8s/api.yaml": f"---\n---\n{deployment()}", "k8s/all.json": json.dumps(listed, indent="\t")}
    found = Collected(write(tmp_path, files))
    assert [found.source_of(row) for row in found.tables["probes"]] == [
        ("k8s/all.json", '"failureThreshold": 7'),
        ("k8s/api.yaml", "failureThreshold: 30"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    found = Collected(write(tmp_path, {"api.yaml": deployment().replace("\n", "\r\n").encode(encoding)}))
    assert found.pick("probes", "failure_threshold", "line") == [(30, 18)]


def test_a_repository_of_code_declares_nothing_and_has_no_gap(tmp_path):
    found = Collected(write(tmp_path, {"src/main.ts": "", "tsconfig.json": "{ // kind of JSON\n}"}))
    assert (dict(found.tables), found.out.gaps) == ({}, [])
    assert found.out.summary == "no workloads or rules declared"


def test_templates_patches_and_samples_are_listed_and_are_not_workloads(tmp_path):
    files = {
        "k8s/api.yaml": deployment(),
        "chart/Chart.yaml": "name: shop\ntype: library",
        "chart/templates/web.yaml": deployment("web"),
        "flux/release.yaml": "kind: HelmRelease\nmetadata: {name: web}",
        "ansible/web.yaml.j2": deployment("web"),
        "ansible/web.yaml": deployment("{{ name }}"),
        "ci/web.yaml": deployment("${NAME}"),
        "k8s/slow.yaml": deployment("web", image=""),
        "k8s/secret.yaml": "kind: Secret\ndata: {a: 'ENC[AES256_GCM,data:x]'}",
        "dump.yaml": deployment("web").replace("# no namespace", "uid: a1") + "status: {replicas: 1}",
        "tests/web.yaml": deployment("web"),
        "examples/web.yaml": deployment("web"),
    }
    found = Collected(write(tmp_path, files))
    assert found.pick("workloads", "name") == [("api",)]
    assert set(found.reasons()) == set(list(files)[3:])
    assert "not rendered" in found.reasons()["flux/release.yaml"]
    assert found.out.gaps == []


def test_a_file_that_is_not_text_is_listed(tmp_path):
    files = {
        "locked.yaml": b"\0GITCRYPT\0\x8f\xfe\x01",
        "zeroed.yaml": bytes(400),
        "labels.yaml": "title: Привет".encode("utf-16"),
        "web.yaml": deployment("web"),
    }
    found = Collected(write(tmp_path, files))
    assert found.pick("workloads", "name") == [("web",)]
    assert set(found.reasons()) == {"locked.yaml", "zeroed.yaml"}
    assert "encrypted or damaged" in found.reasons()["locked.yaml"]


def test_examples_are_read_when_there_is_nothing_else(tmp_path):
    assert Collected(write(tmp_path, {"examples/web.yaml": deployment()})).out.summary == "1 workload"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (deployment() + "  bad: [", "line 20"),
        (deployment(threshold="many"), "failureThreshold"),
        (deployment().replace("Deployment", "deployment"), "Write `Deployment`"),
    ],
)
def test_a_broken_manifest_is_a_gap_and_spoils_no_other(tmp_path, text, cause):
    found = Collected(write(tmp_path, {"bad.yaml": text, "web.yaml": deployment("web")}))
    assert found.pick("workloads", "name") == [("web",)]
    assert [(gap.path, cause in gap.reason) for gap in found.out.gaps] == [("bad.yaml", True)]


@pytest.mark.parametrize(
    "text",
    [
        RULES,
        "kind: PrometheusRule\nmetadata: {name: shop}\nspec:\n" + indented(RULES, 2),
        "kind: ConfigMap\nmetadata: {name: shop}\ndata:\n  rules.yml: |\n" + indented(RULES, 4),
    ],
)
def test_rules_are_read_once_and_their_expressions_requested(tmp_path, text):
    found = Collected(write(tmp_path, {"prod/a.yaml": text, "prod/copy.yaml": RULES}))
    assert found.pick("rules", "env", "kind", "name", "for_s", "labels") == [
        ("prod", "alert", "Down", 5400, {"team": "shop", "page": "true"}),
        ("prod", "record", "job:up", 0, {"team": "shop"}),
    ]
    assert found.source_of(found.tables["rules"][1]) == ("prod/a.yaml", "alert: Down")
    assert found.out.requests == {
        ExpressionRequest("prod", "sum(up)"),
        ExpressionRequest("prod", "job:up == 0"),
    }


def test_a_bad_rule_is_named_and_the_rest_are_kept(tmp_path):
    found = Collected(write(tmp_path, {"rules.yml": RULES.replace("1h30m", "soon")}))
    assert found.pick("rules", "name") == [("job:up",)]
    assert "line 8: the rule Down has a `for`" in found.out.gaps[0].reason


@pytest.mark.parametrize(
    "envs",
    [
        {"a/overlays/canary/k.yml": "canary", "a/overlays/common/k.yml": None, "a/base/k.yml": None},
        {"envs/prod-us/api/k.yml": "prod-us", "overlays/api/staging/k.yml": "staging"},
        {"k8s/test/k.yml": "test", "k8s/production/k.yml": "production"},
        {"src/test/k.yml": None, "apps/dev-portal/k.yml": None, "k8s/load-test.yml": None},
        {"k8s/api-prod.yml": "prod", "k8s/api-staging.yml": "staging", "k8s/web.yml": None},
        {"sites/harbour/k.yml": "harbour", "apps/default/k.yml": None},
    ],
)
def test_environments_come_from_the_layout(envs):
    layout = Layout(envs, known_envs=("harbour", "default"))
    assert {path: layout.env_of(path, is_file=True) for path in envs} == envs


@given(
    st.data(),
    st.sampled_from([None, True, -1, 1e99, "", "x", "9" * 30 + "d", [], [None], [[1]], {}, {"a": [1]}]),
)
def test_a_value_of_the_wrong_shape_spoils_no_other_file(data, junk):
    documents = [yaml.safe_load(deployment()), {"kind": "PrometheusRule", "spec": yaml.safe_load(RULES)}]
    holder, key = data.draw(st.sampled_from(list(slots(documents))))
    holder[key] = junk
    with tempfile.TemporaryDirectory() as folder:
        files = {"odd.yaml": yaml.safe_dump_all(documents), "web.yaml": deployment("web")}
        assert ("web",) in Collected(write(Path(folder), files)).pick("workloads", "name")
