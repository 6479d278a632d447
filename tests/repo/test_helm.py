import json
import tarfile

import pytest

from tests.repo.harvesting import Collected, deployment
from tests.support import write
from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.helm.render import render_chart
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.releases.guessed import helm_roots
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Release, Root
from trueup.tables.drift import SET_AT_DEPLOY

pytestmark = pytest.mark.usefixtures("lab_path")

ABOUT = "apiVersion: v2\nname: api\nversion: 1.0.0\n"
TEMPLATE = deployment(
    image='"{{ .Values.image.name }}:{{ .Values.image.tag }}"', threshold="{{ .Values.tries }}"
)
TEMPLATE = TEMPLATE.replace(".tries", ".probe.tries")
VALUES = "image:\n  name: shop/api\n  tag: v1\nprobe:\n  other: 30\n  tries: 30\n  period: 10\n"
CHART = {"api/Chart.yaml": ABOUT, "api/values.yaml": VALUES, "api/templates/api.yaml": TEMPLATE}


def flux(kind, spec, name="apps"):
    version = "helm.toolkit.fluxcd.io/v2" if kind == "HelmRelease" else "kustomize.toolkit.fluxcd.io/v1"
    return f"apiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}}}\nspec:\n{spec}"


def pointer(path, more=""):
    return flux(
        "Kustomization", f"  path: {path}\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n{more}"
    )


def test_each_environment_is_rendered_and_each_value_points_to_what_set_it(tmp_path):
    files = CHART | {
        "api/values-prod.yaml": b"\xef\xbb\xbfprobe:\r\n  tries: 60\r\n",
        "api/values-staging.yaml": "image: {tag: v2}",
    }
    found = Collected(write(tmp_path, files))
    assert found.pick("probes", "env", "namespace", "failure_threshold", "path", "line") == [
        ("prod", None, 60, "api/values-prod.yaml", 2),
        ("staging", None, 30, "api/values.yaml", 6),
    ]
    assert found.pick("containers", "image", "path", "line") == [
        ("shop/api:v1", "api/values.yaml", 3),
        ("shop/api:v2", "api/values-staging.yaml", 1),
    ]
    periods = {found.source_of(row) for row in found.tables["probe_settings"] if row["value"] == "10"}
    assert periods == {("api/templates/api.yaml", "periodSeconds: 10")}


@pytest.mark.parametrize(
    ("path", "env"),
    [
        ("api/values.prod.yaml", "prod"),
        ("api/prod-values.yml", "prod"),
        ("api/values/prod-eu.yaml", "prod-eu"),
        ("api/envs/canary/values.yaml", "canary"),
        ("envs/qa/values.yaml", "qa"),
        ("envs/qa/api.yaml", "qa"),
        ("envs/qa/api/values.yaml", "qa"),
        ("values/api-prod.yaml", "prod"),
        ("api/values-live.yaml", "prod"),
        ("envs/qa/redis/values.yaml", None),
        ("api/values-example.yaml", None),
        ("api/values-test.yaml", None),
        ("api/ci/prod-values.yaml", None),
    ],
)
def test_the_usual_layouts_of_values(tmp_path, path, env):
    checkout = Checkout(write(tmp_path, CHART | {path: "a: 1"}), ["Deployment"])
    roots = [
        one
        for one in helm_roots(Renderers(checkout, Layout(checkout.paths, aliases={"live": "prod"})))
        if isinstance(one, Root)
    ]
    assert [(root.env, root.inputs) for root in roots] == [(env, {path} if env else set())]


def test_linked_and_vendored_dependencies_render_and_are_not_roots(tmp_path):
    needs = "[{name: api, version: 1.0.0, repository: 'file://../api'}, {name: db, version: 1.0.0}]"
    db = write(
        tmp_path / "db", {"Chart.yaml": ABOUT.replace("api", "db"), "templates/a.yaml": deployment("db")}
    )
    files = CHART | {
        "shop/Chart.yaml": ABOUT.replace("api", "shop") + f"dependencies: {needs}",
        "shop/values.yaml": "api: {probe: {tries: 7}}",
        "shop/charts/.keep": "",
        "lib/Chart.yaml": ABOUT + "type: library",
    }
    repo = write(tmp_path / "repo", files)
    with tarfile.open(repo / "shop/charts/db-1.0.0.tgz", "w:gz") as package:
        package.add(db, "db")
    before = sorted(repo.rglob("*"))
    found = Collected(repo)
    assert found.pick("probes", "workload", "root", "failure_threshold", "path") == [
        ("api", "shop", 7, "shop/values.yaml"),
        ("db", "shop", 30, "shop/Chart.yaml"),
    ]
    assert found.reasons() == {} and sorted(repo.rglob("*")) == before


def test_random_values_are_marked_and_a_schema_is_never_fetched(tmp_path):
    extra = "          args: [steady, {{ randAlpha 20 | quote }}, 'db.{{ .Release.Namespace }}']\n"
    files = CHART | {
        "api/templates/api.yaml": TEMPLATE + extra,
        "api/values.schema.json": '{"$ref": "file:///no/such/schema.json"}',
    }
    (one,) = render_chart(Chart(Checkout(write(tmp_path, files), ["Deployment"]), "api"), Release())
    assert one.obj["spec"]["template"]["spec"]["containers"][0]["args"] == [
        "steady",
        SET_AT_DEPLOY,
        f"db.{SET_AT_DEPLOY}",
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"api/Chart.yaml": ABOUT + "dependencies: [{name: api, repository: 'file://.'}]"}, "on itself"),
        ({"api/secrets-prod.yaml": "$ANSIBLE_VAULT;1.1"}, "secrets-prod.yaml are encrypted"),
        ({"api/templates/b.yaml": 'a: {{ required "give a host" .Values.host }}'}, "give a host"),
        ({"api/values-prod.yaml": "a: ["}, "not valid YAML"),
        ({"api/values-prod.yaml": "- a"}, "not a mapping"),
    ],
)
def test_a_chart_that_cannot_be_rendered_is_a_gap_with_its_cause(tmp_path, files, cause):
    found = Collected(write(tmp_path, CHART | {"api/values-prod.yaml": "a: 1"} | files))
    assert [(gap.env, gap.path) for gap in found.out.gaps] == [("prod", "api")]
    assert cause in found.out.gaps[0].reason and not found.tables["workloads"]


def test_without_helm_a_chart_is_a_gap(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "helm is not on PATH" in Collected(write(tmp_path, CHART)).out.gaps[0].reason


def test_kustomize_outranks_helm_which_outranks_plain_files(tmp_path):
    files = CHART | {"plain/api.yaml": deployment()}
    assert Collected(write(tmp_path, files)).pick("workloads", "renderer") == [("helm",)]
    write(tmp_path, {"base/kustomization.yaml": "resources: [api.yaml]", "base/api.yaml": deployment()})
    found = Collected(tmp_path)
    assert found.pick("workloads", "renderer") == [("kustomize",)]
    assert found.pick("workload_copies", "renderer") == [("helm",), ("plain",)]


def test_flux_gives_a_folder_its_environment_namespace_patches_and_variables(tmp_path):
    more = """\
  targetNamespace: shop
  postBuild:
    substitute: {TAG: v7}
    substituteFrom: [{kind: ConfigMap, name: vars}]
  patches:
    - target: {kind: Deployment}
      patch: |
        - op: replace
          path: /spec/template/spec/containers/0/startupProbe/periodSeconds
          value: 3
"""
    files = {
        "clusters/prod/self.yaml": pointer("./clusters/prod").replace("apps", "flux-system"),
        "clusters/prod/apps.yaml": pointer("./apps", more),
        "clusters/prod/vars.yaml": "kind: ConfigMap\nmetadata: {name: vars}\ndata: {TRIES: '9'}",
        "clusters/qa/apps.yaml": pointer("./apps", "  postBuild: {substitute: {A: b}}"),
        "clusters/qa/other.yaml": pointer("./elsewhere"),
        "apps/api/kustomization.yaml": "resources: [api.yaml]",
        "apps/api/api.yaml": deployment(image="api:${TAG:=v1}", threshold="${TRIES:=5}"),
    }
    found = Collected(write(tmp_path, files))
    assert found.pick("probes", "env", "namespace", "failure_threshold") == [
        ("prod", "shop", 9),
        ("qa", None, 5),
    ]
    assert found.pick("containers", "image") == [("api:v1",), ("api:v7",)]
    (patched,) = (row for row in found.tables["probe_settings"] if row["value"] == "3")
    assert found.source_of(patched) == ("clusters/prod/apps.yaml", "value: 3")
    assert list(found.reasons()) == ["clusters/qa/other.yaml"]


def test_a_helm_release_of_a_chart_in_the_repository_replaces_its_defaults(tmp_path):
    local = "  chart: {spec: {chart: ./api, sourceRef: {kind: GitRepository, name: flux-system}}}\n"
    files = CHART | {
        "clusters/prod/api.yaml": flux(
            "HelmRelease", local + "  targetNamespace: shop\n  values:\n    probe: {tries: 4}"
        ),
        "clusters/qa/api.yaml": flux("HelmRelease", local + "  valuesFrom: [{kind: Secret, name: keys}]"),
        "clusters/qa/db.yaml": flux("HelmRelease", "  chartRef: {kind: OCIRepository, name: db}"),
    }
    found = Collected(write(tmp_path, files))
    assert found.pick("probes", "env", "namespace", "failure_threshold", "path", "line") == [
        ("prod", "shop", 4, "clusters/prod/api.yaml", 8)
    ]
    assert "Secret keys" in found.reasons()["clusters/qa/api.yaml"]
    assert "remote chart" in found.reasons()["clusters/qa/db.yaml"]


def test_an_alias_names_workloads_and_rules_by_their_environment(trueup, tmp_path):
    rules = "groups: [{name: a, rules: [{alert: Down, expr: up == 0}]}]"
    files = {"sites/live/api.yaml": deployment(), "sites/live/rules.yaml": rules}
    write(tmp_path, files | {"trueup.toml": '[env.prod]\naliases = ["live"]'})
    trueup("scan", tmp_path)
    assert trueup.sql("SELECT env FROM workloads UNION ALL SELECT env FROM rules") == [{"env": "prod"}] * 2


def test_a_target_outranks_the_declaration_of_another_repository(trueup, tmp_path):
    files = {
        "app/prod/api.yaml": deployment(namespace="shop", threshold=1),
        "fleet/apps/api.yaml": deployment(namespace="shop"),
        "fleet/clusters/prod/apps.yaml": pointer("./apps"),
        "dump.yaml": deployment(namespace="shop") + "status: {replicas: 1}",
    }
    write(tmp_path, files)
    trueup("scan", "app", "fleet", "--dump", "dump.yaml", "--env", "prod")
    assert trueup.sql("SELECT repo, ambiguity FROM declared_matches") == [
        {"repo": "fleet", "ambiguity": None}
    ]


def test_values_that_a_template_reads_for_another_chart_are_not_its_own(tmp_path):
    files = CHART | {
        "api/templates/tempo.yaml": '# {{ .Files.Get (printf "tempo-values-%s.yaml" .Values.env) }}',
        "api/tempo-values-prod.yaml": "a: 1",
        "api/tempo-values-staging.yaml": "a: 1",
        "api/values-prod.yaml": "env: prod",
    }
    checkout = Checkout(write(tmp_path, files), ["Deployment"])
    roots = [one for one in helm_roots(Renderers(checkout, Layout(checkout.paths))) if isinstance(one, Root)]
    assert [(root.env, root.inputs) for root in roots] == [("prod", {"api/values-prod.yaml"})]


def test_a_workload_with_a_random_name_is_listed_as_unread(tmp_path):
    template = TEMPLATE.replace("name: api", "name: api-{{ randAlpha 12 | lower }}", 1)
    found = Collected(write(tmp_path, CHART | {"api/templates/api.yaml": template}))
    ((path, reason),) = found.pick("unread", "path", "reason")
    assert path == "api/templates/api.yaml" and "name is set at deploy" in reason
    assert not found.tables["workloads"] and not found.out.gaps


def test_values_that_exactly_fill_helms_buffer_still_apply(tmp_path):
    values = json.dumps({"image": {"tag": "v2"}, "pad": ""})
    values = values.replace('""', f'"{"x" * (4096 - len(values))}"')
    found = Collected(write(tmp_path, CHART | {"api/values-prod.yaml": values}))
    assert found.pick("containers", "env", "image") == [("prod", "shop/api:v2")]
