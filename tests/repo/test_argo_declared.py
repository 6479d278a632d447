import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import git, write
from trueup.collectors.repo.argo.comments import ManualClaims
from trueup.collectors.repo.argo.repositories import address
from trueup.collectors.repo.argo.templates import fill
from trueup.collectors.repo.checkout import Unreadable

URL = "https://git.example/team/shop.git"
CHECK = "gitops/sync-policy"


def deployment(name, image="api:1"):
    template = {"spec": {"containers": [{"name": "app", "image": image}]}}
    head = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}}
    return json.dumps(head | {"spec": {"selector": {"matchLabels": {"a": "b"}}, "template": template}})


def spec(*sources, **more):
    listed = [{"repoURL": URL} | source for source in sources]
    return {"sources": listed, "destination": {"name": "in-cluster", "namespace": "shop"}, **more}


def argo(name, body, kind="Application"):
    return json.dumps(
        {"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": body}
    )


def appset(generators, name, path, **more):
    template = {"metadata": {"name": name}, "spec": spec({"path": path}, syncPolicy={"automated": {}})}
    return argo("fleet", {"generators": generators, "template": template, **more}, "ApplicationSet")


def images(trueup):
    rows = trueup.sql("SELECT env, namespace, workload, image FROM containers")
    return sorted(tuple(row.values()) for row in rows)


def apps(trueup):
    return {row["name"]: row["env"] for row in trueup.sql("SELECT name, env FROM argo_apps")}


def reasons(trueup):
    return " ".join(row["reason"] for row in trueup.sql("SELECT reason FROM unread"))


CHART = {
    "chart/Chart.yaml": "{apiVersion: v2, name: api, version: 1.0.0}",
    "chart/values.yaml": "{a: chart, b: chart, c: chart}",
    "chart/templates/api.yaml": deployment(
        "{{ .Release.Name }}", "{{ .Values.a }}/{{ .Values.b }}:{{ .Values.c }}"
    ),
}


@pytest.mark.usefixtures("lab_path")
def test_helm_values_apply_in_argo_cds_order_across_repositories(trueup, tmp_path):
    helm = {
        "valueFiles": ["$config/envs/prod/values.yaml", "missing.yaml"],
        "ignoreMissingValueFiles": True,
        "values": "a: ignored",
        "valuesObject": {"b": "inline", "c": "inline"},
        "parameters": [{"name": "c", "value": "set"}],
    }
    app = argo(
        "api",
        spec({"repoURL": "git@git.example:team/charts", "path": "chart", "helm": helm}, {"ref": "config"}),
    )
    shop = write(tmp_path / "shop", {"api.yaml": app, "envs/prod/values.yaml": "{a: file, b: file, c: file}"})
    charts = write(tmp_path / "elsewhere", CHART)
    git(charts, "init")
    git(charts, "remote", "add", "origin", "https://git.example/team/charts.git")
    trueup("collect", shop, charts)
    found = trueup.sql("SELECT namespace, workload, image FROM containers WHERE env = 'prod'")
    assert found == [{"namespace": "shop", "workload": "api", "image": "file/inline:set"}]


@pytest.mark.usefixtures("lab_path")
def test_kustomize_overrides_replace_the_overlays_own_image(trueup, tmp_path):
    overrides = {
        "images": ["api=mirror/api:3"],
        "nameSuffix": "-x",
        "replicas": [{"name": "api", "count": "4"}],
    }
    files = {
        "app.yaml": argo("api", spec({"path": "api/prod", "kustomize": overrides})),
        "api/prod/kustomization.yaml": "{resources: [api.yaml], images: [{name: api, newName: old/api}]}",
        "api/prod/api.yaml": deployment("api"),
    }
    trueup("collect", write(tmp_path / "shop", files))
    assert images(trueup) == [("prod", "shop", "api-x", "mirror/api:3")]
    assert trueup.sql("SELECT replicas FROM workloads") == [{"replicas": 4}]


def test_an_app_of_apps_that_manages_itself_ends(trueup, tmp_path):
    directory = {"recurse": True, "exclude": "{skip/*,other.yaml}"}
    files = {
        "clusters/prod/root.yaml": argo("root", spec({"path": "clusters/prod"})),
        "clusters/prod/api.yaml": argo("api", spec({"path": "api", "directory": directory})),
        "api/deep/api.yaml": deployment("api"),
        "api/skip/web.yaml": deployment("web"),
    }
    trueup("collect", write(tmp_path / "shop", files))
    assert trueup.sql("SELECT count(*) AS n FROM argo_apps") == [{"n": 2}]
    assert trueup.sql("SELECT namespace, name FROM workloads WHERE env = 'prod'") == [
        {"namespace": "shop", "name": "api"}
    ]


def test_a_matrix_feeds_its_second_generator(trueup, tmp_path):
    directories = [{"path": "apps/*/{{env}}"}, {"path": "apps/old/*", "exclude": True}]
    children = [
        {"list": {"elements": [{"env": "qa"}, {"env": "prod"}]}},
        {"git": {"repoURL": URL, "directories": directories}},
    ]
    files = {f"apps/{app}/api.yaml": deployment("api") for app in ("api/qa", "api/prod", "old/qa", "a/b/qa")}
    files["set.yaml"] = appset(
        [{"matrix": {"generators": children}}, {"clusters": {}}], "{{path[1]}}-{{ env }}", "{{path}}"
    )
    trueup("collect", write(tmp_path / "shop", files))
    assert apps(trueup) == {"api-qa": "qa", "api-prod": "prod"}
    assert "ApplicationSet fleet not expanded: the clusters generator" in reasons(trueup)


def test_a_template_patch_decides_automation_from_git_files(trueup, tmp_path):
    patch = "{{- if not .auto }}\nspec: {syncPolicy: {automated: null}}\n{{- end }}"
    generators = [{"git": {"repoURL": URL, "files": [{"path": "teams/**/app.json"}]}}]
    files = {
        "set.yaml": appset(
            generators, "{{ .path.basename | lower }}", "{{.path.path}}", goTemplate=True, templatePatch=patch
        ),
        "teams/x/Api/app.json": '{"auto": true, "env": "production"}',
        "teams/x/Web/app.json": '{"auto": false, "env": "production"}',
    }
    write(tmp_path, {"trueup.toml": '[[sync]]\nenv = "prod"\nmode = "manual"'})
    report = trueup.json("scan", write(tmp_path / "shop", files))
    assert report.verdicts(CHECK) == {"Application/api": "fail", "Application/web": "pass"}


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (
            {"repoURL": "https://me:hunter2@git.example/other", "path": "api"},
            "its source is in https://git.example/other",
        ),
        ({"chart": "redis"}, "the chart redis is in"),
        ({"path": "api", "plugin": {}}, "plugin"),
        ({"path": "api/../../beside"}, "not rendered"),
    ],
)
def test_a_source_that_cannot_be_rendered_says_why(trueup, tmp_path, source, reason):
    trueup("collect", write(tmp_path / "shop", {"app.yaml": argo("api", spec(source)), "api/notes.txt": "x"}))
    assert reason in reasons(trueup)
    assert "hunter2" not in str(trueup.sql("FROM argo_apps"))


@pytest.mark.parametrize(
    "encode",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_a_comment_speaks_for_its_own_document(trueup, tmp_path, encode):
    policies = {"on": {}, "off": {"enabled": False}, "quiet": {}}
    on, off, quiet = (
        argo(name, spec({"chart": "x"}, syncPolicy={"automated": one})) for name, one in policies.items()
    )
    text = f"# Manual sync only\n{on}\n---\n# Manual sync only\n{off}\n---\n{quiet}\n"
    report = trueup.json("scan", write(tmp_path / "shop", {"apps.yaml": encode(text)}))
    assert report.verdicts(CHECK) == {"Application/on": "fail", "Application/off": "pass"}


def test_the_demo_promises_manual_sync_for_twenty_automated_applications(trueup, demo_store):
    failed = [
        one for one in trueup.json("check", "--store", demo_store).of(CHECK) if one["verdict"] == "fail"
    ]
    assert len(failed) == 20
    assert len({(one["env"], one["cause"], one["path"], one["line"]) for one in failed}) == 1


@pytest.mark.parametrize(
    ("comment", "claims"),
    [
        ("Production syncs manually, after approval", True),
        ("prod: manual sync after approval", True),
        ("NOTE: auto-sync is disabled for production.", True),
        ("No auto-sync in prod", True),
        ("Production requires manual approval before sync", True),
        ("Staging syncs automatically; prod is synced manually", True),
        ("ledger is synced manually", True),
        ("orders is synced manually", False),
        ("Staging syncs manually", False),
        ("No manual sync needed", False),
        ("Manual sync is not required", False),
        ("Secrets are synced manually", False),
        ("Manual sync for CRDs", False),
        ("If this fails, sync manually", False),
        ("Remove this block\n# for manual sync", False),
        ("To sync manually: argocd app sync ledger", False),
        ("Was manual sync until March", False),
        ("selfHeal reverts manual changes", False),
        ("TODO: switch to manual sync", False),
    ],
)
def test_only_a_plain_statement_is_a_claim(comment, claims):
    found = ManualClaims(f"# {comment}\nkind: Application\n").line_for(2, "prod", "ledger-prod")
    assert (found is not None) == claims


def test_spellings_of_one_repository_agree():
    urls = [
        URL,
        "git@git.example:team/shop",
        "ssh://git@git.example:22/Team/shop.git/",
        "git@git.example/team/shop",
    ]
    assert {tuple(address(url)) for url in urls} == {("git.example", "team", "shop")}


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ('{{ printf "%s-%s" .a (index .list 1) | upper }}', "X-Q"),
        ('{{ .missing | default "d" }}', "d"),
        ('{{ if eq .a "y" }}1{{ else if .a -}} 2 {{- else }}3{{ end }}', "2"),
    ],
)
def test_go_templates(template, text):
    assert fill(template, {"a": "x", "list": ["p", "q"]}, go=True) == text


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [
                "{{",
                "}}",
                "if",
                "else",
                "end",
                ".a",
                ".",
                "(",
                ")",
                "|",
                "index",
                "trunc",
                '"x"',
                "1",
                "-",
                "range",
                "`",
                "eq",
                "printf",
            ]
        ),
        max_size=12,
    )
)
def test_any_template_gives_text_or_a_reason(tokens):
    try:
        outcome = fill(" ".join(["{{", *tokens, "}}"]), {"a": "x"}, go=True)
    except Unreadable as error:
        assert "not expanded" in str(error)
    else:
        assert isinstance(outcome, str)


def test_a_source_pinned_to_other_content_is_not_declared_from_the_work_tree(trueup, tmp_path):
    pins = {"moved": "stable", "same": "stable", "absent": "v9.9.9", "branch": "main"}
    files = {f"prod/{name}/api.yaml": deployment(name) for name in pins} | {
        f"{name}.yaml": argo(name, spec({"path": f"prod/{name}", "targetRevision": pin}))
        for name, pin in pins.items()
    }
    shop = write(tmp_path / "shop", files)
    for command in ("init -q", "add .", "commit -qm one", "tag stable"):
        git(shop, *command.split())
    write(shop, {"prod/moved/api.yaml": deployment("moved", "api:2")})
    git(shop, "commit", "-qam", "two")
    trueup("collect", shop)
    assert [row[2] for row in images(trueup)] == ["branch", "same"]
    assert trueup.sql("SELECT env, path FROM unrendered ORDER BY path") == [
        {"env": "prod", "path": "prod/absent"},
        {"env": "prod", "path": "prod/moved"},
    ]
    assert "pinned to stable, where its files differ" in reasons(trueup)
