"""What git does not show of a deploy never fails, and never passes."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.repo.harvesting import Collected, deployment
from tests.repo.test_helm import ABOUT, CHART, TEMPLATE, flux
from tests.support import write
from trueup.collectors.repo.helm.versions import satisfies

pytestmark = pytest.mark.usefixtures("lab_path")
PROD = CHART | {"api/values-prod.yaml": "a: 1"}
COMMAND = "helm upgrade --install api api -n shop -f api/values-prod.yaml"


@pytest.mark.parametrize(
    ("files", "live", "verdict"),
    [
        ({}, {"image": "shop/api:v9"}, "unknown"),
        ({}, {"image": "shop/api:v1", "threshold": 5}, "fail"),
        ({"api/values-prod.yaml": "image: {tag: v2}"}, {"image": "shop/api:v9"}, "fail"),
        ({"deploy.sh": COMMAND}, {"image": "shop/api:v9"}, "fail"),
        ({"deploy.sh": f"sed -i s/v1/$TAG/ api/values.yaml\n{COMMAND}"}, {"image": "shop/api:v9"}, "unknown"),
        ({"deploy.sh": f"{COMMAND} --set image.tag=$1"}, {"image": "shop/api:v9"}, "pass"),
        ({"deploy.sh": f"{COMMAND} --set image.tag=$1"}, {"image": "other/api:v9"}, "fail"),
        (
            {"deploy.sh": f"kind create cluster\n{COMMAND} --set image.tag=$1"},
            {"image": "shop/api:v9"},
            "unknown",
        ),
        ({"deploy.sh": f"{COMMAND} -f $SECRETS"}, {"image": "shop/api:v1", "threshold": 5}, "unknown"),
        ({"deploy.sh": f"{COMMAND} $FLAGS"}, {"image": "shop/api:v1", "threshold": 5}, "unknown"),
        (
            {"api/secrets-prod.yaml": "image:\n  tag: ENC[AES256_GCM,data:x]\nsops: {}"},
            {"image": "shop/api:v9"},
            "pass",
        ),
    ],
)
def test_a_difference_fails_only_where_git_decides_the_field(trueup, tmp_path, files, live, verdict):
    write(tmp_path / "shop", PROD | files)
    write(tmp_path, {"dump.yaml": deployment(namespace="shop", **live) + "status: {replicas: 1}"})
    report = trueup.json("scan", "shop", "--env", "prod", "--dump", "dump.yaml", "--check", "drift/workload")
    assert report.verdicts("drift/workload") == {"shop/Deployment/api": verdict}


def test_without_a_cluster_guarded_rules_are_read_and_other_guarded_workloads_are_listed(tmp_path):
    rule = "kind: PrometheusRule\nspec: {groups: [{name: a, rules: [{alert: Down, expr: up == 0}]}]}\n"
    guarded = {"monitoring.coreos.com/v1": rule, "route.openshift.io/v1": deployment("router")}
    template = "".join(
        f'{{{{ if .Capabilities.APIVersions.Has "{api}" }}}}\n---\n{text}{{{{ end }}}}\n'
        for api, text in guarded.items()
    )
    found = Collected(write(tmp_path, CHART | {"api/templates/more.yaml": template}))
    assert (found.pick("rules", "name"), found.pick("workloads", "name")) == ([("Down",)], [("api",)])
    assert "a Deployment depends on" in found.reasons()["api"]


@pytest.mark.parametrize(
    ("values", "envs"),
    [
        ({"northprod": "a: 1", "northdev": "b: 1"}, ["northdev", "northprod"]),
        ({"paris": "host: p", "tokyo": "host: t"}, ["paris", "tokyo"]),
        ({"summit": "name: summit", "base": "name: base"}, ["base", "summit"]),
        ({"ha": "replicas: 3", "minimal": "replicas: 1"}, [None]),
        ({"sharded": "a: 1", "cached": "b: 1"}, [None]),
    ],
)
def test_environments_of_any_name_are_told_from_features(tmp_path, values, envs):
    found = Collected(
        write(tmp_path, CHART | {f"api/values-{name}.yaml": text for name, text in values.items()})
    )
    assert found.pick("workloads", "env") == [(env,) for env in envs]
    assert ("api/values-cached.yaml" in found.reasons()) == ("cached" in values)


@pytest.mark.parametrize(
    ("namespaces", "envs"), [(("shop", "shop"), ["paris", "tokyo"]), (("a", "b"), [None, None])]
)
def test_overlays_that_would_collide_are_environments(tmp_path, namespaces, envs):
    files = {"k8s/base/kustomization.yaml": "resources: [api.yaml]", "k8s/base/api.yaml": deployment()}
    for site, namespace in zip(("paris", "tokyo"), namespaces, strict=True):
        files[f"k8s/{site}/kustomization.yaml"] = f"resources: [../base]\nnamespace: {namespace}"
    assert Collected(write(tmp_path, files)).pick("workloads", "env") == [(env,) for env in envs]


def test_a_chart_is_rendered_without_the_dependency_that_it_lacks(tmp_path):
    needs = "dependencies: [{name: redis, version: 1.x}, {name: db, version: 1.x, condition: db.enabled}]"
    found = Collected(
        write(
            tmp_path,
            CHART | {"api/Chart.yaml": ABOUT + needs, "api/values-prod.yaml": "db: {enabled: false}"},
        )
    )
    assert found.pick("workloads", "name") == [("api",)]
    assert "the dependency redis is not in api/charts" in found.reasons()["api"]
    assert "helm dependency build api" in found.reasons()["api"]


@pytest.mark.parametrize(("wanted", "doubted"), [("1.0", [False]), ("1.4", [True]), ("2.0", [])])
def test_another_repositorys_copy_stands_in_as_far_as_its_version_allows(tmp_path, wanted, doubted):
    needs = f"dependencies: [{{name: api, version: '{wanted}', repository: 'https://pages.example/charts'}}]"
    files = {
        "shop/Chart.yaml": ABOUT.replace("api", "shop") + needs,
        "shop/values-prod.yaml": "api: {probe: {tries: 4}}",
    }
    found = Collected(
        write(tmp_path / "shop", files), others=(("charts", write(tmp_path / "charts", CHART)),)
    )
    assert [bool(doubt) for (doubt,) in found.pick("workloads", "doubt")] == doubted
    assert {row["path"] for row in found.tables["workload_fields"]} <= {"shop/values-prod.yaml"}


def test_helmfile_runs_nothing_and_its_charts_defaults_do_not_stand_in(tmp_path):
    release = "releases:\n  - name: api\n    chart: ./api\n    values: [a.yaml.gotmpl]\n"
    hook = f"    hooks: [{{events: [presync], command: touch, args: [{tmp_path}/ran]}}]"
    files = CHART | {
        "helmfile.yaml": release + hook,
        "a.yaml.gotmpl": f'a: {{{{ exec "touch" (list "{tmp_path}/ran") }}}}',
    }
    found = Collected(write(tmp_path / "shop", files))
    assert "a.yaml.gotmpl runs a command" in found.reasons()["helmfile.yaml"]
    assert not found.tables["workloads"] and not (tmp_path / "ran").exists()


def test_a_flux_artifact_leads_to_the_folder_that_it_copies(tmp_path):
    generator = """
        kind: ArtifactGenerator
        metadata: {name: all}
        spec:
          sources: [{alias: repo, kind: GitRepository, name: flux-system}]
          artifacts: [{name: apps, copy: [{from: "@repo/apps/eu/**", to: "@artifact/here/"}]}]
    """
    pointer = flux("Kustomization", "  path: ./here\n  sourceRef: {kind: ExternalArtifact, name: apps}")
    files = {
        "clusters/prod/a.yaml": generator,
        "clusters/prod/b.yaml": pointer,
        "apps/eu/api.yaml": deployment(),
    }
    assert Collected(write(tmp_path, files)).pick("workloads", "env") == [("prod",)]


def test_a_value_points_to_the_values_file_through_an_application_that_a_chart_writes(tmp_path):
    application = """\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: api}
spec:
  source:
    repoURL: https://git.example/shop
    path: api
    helm:
      values: |
        {{- toYaml .Values.api | nindent 8 }}
"""
    files = {"apps/Chart.yaml": ABOUT.replace("api", "apps"), "apps/templates/a.yaml": application}
    files["apps/values-prod.yaml"] = "api:\n  other: 44\n  probe:\n    tries: 44\n"
    found = Collected(write(tmp_path, CHART | files))
    assert found.pick("probes", "path", "line") == [("apps/values-prod.yaml", 4)]


def test_a_word_or_a_switch_points_to_its_values_file_too(tmp_path):
    more = "      hostNetwork: {{ .Values.host }}\n"
    more += '      {{- if eq .Values.dns "Default" }}\n      dnsPolicy: {{ .Values.dns }}\n      {{- end }}\n'
    files = {
        "api/templates/api.yaml": TEMPLATE + more,
        "api/values-prod.yaml": "other: true\nhost: true\ndns: Default",
    }
    found = Collected(write(tmp_path, CHART | files))
    places = {
        row["field"]: found.source_of(row)[1]
        for row in found.tables["workload_fields"]
        if row["path"].endswith("prod.yaml")
    }
    assert places == {"hostNetwork": "host: true", "dnsPolicy": "dns: Default"}


def test_init_drafts_a_release_that_the_config_accepts(trueup, tmp_path):
    write(tmp_path, PROD)
    text = trueup("init", "--print").stdout
    draft = text[text.index("# [[release]]") :].partition("\n\n")[0].replace("# ", "")
    assert tomllib.loads(draft)["release"][0]["values"] == ["api/values-prod.yaml"]
    write(tmp_path, {"trueup.toml": draft})
    trueup("collect")
    assert trueup.sql("SELECT namespace, image FROM containers") == [
        {"namespace": "NAMESPACE", "image": "shop/api:(set at deploy)"}
    ]


@given(*[st.integers(0, 30)] * 3)
def test_a_version_is_within_the_ranges_around_it_and_not_those_above(major, minor, patch):
    version = f"{major}.{minor}.{patch}"
    within = (
        version,
        f"{major}.{minor}",
        f"{major}.x",
        f"~{major}.{minor}.0",
        f"^{version}",
        f">={version} <{major + 1}",
        "*",
    )
    outside = (f"{major}.{minor + 1}", f"^{major + 1}.0.0", f">{version}", f"~{major}.{minor}.{patch + 1}")
    assert [satisfies(version, one) for one in (*within, *outside)] == [True] * 7 + [False] * 4


def test_a_variable_in_a_path_gives_a_helmfile_its_environments(tmp_path):
    release = "releases:\n  - name: api\n    chart: ./api\n    values:\n"
    release += '      - sites/{{ requiredEnv "SITE" }}/api.yaml\n'
    files = {
        "helmfile.yaml": release,
        "sites/east/api.yaml": "probe: {tries: 1}",
        "sites/west/api.yaml": "probe: {tries: 2}",
    }
    found = Collected(write(tmp_path, CHART | files))
    assert found.pick("probes", "env", "failure_threshold") == [("east", 1), ("west", 2)]


def test_an_action_for_helm_is_a_deployer(tmp_path):
    given = "{release: api, namespace: shop, chart: ./api, value-files: '[api/eu.yaml]'}"
    step = f"{{uses: team/helm@v1, with: {given}}}"
    files = {
        ".github/workflows/go.yml": f"jobs: {{go: {{environment: prod, steps: [{step}]}}}}",
        "api/eu.yaml": "probe: {tries: 2}",
    }
    found = Collected(write(tmp_path, CHART | files))
    assert found.pick("probes", "env", "namespace", "failure_threshold") == [("prod", "shop", 2)]


def test_a_release_of_a_chart_that_does_not_exist_is_refused(trueup, tmp_path):
    write(tmp_path, {"trueup.toml": '[[release]]\nchart = "nowhere"'})
    assert (run := trueup("scan")).status == 2 and "nowhere/Chart.yaml" in run.stderr
