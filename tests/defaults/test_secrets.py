import json
import subprocess

import pytest

from tests.defaults.platforms import checkout, dump, manifest, running
from tests.support import write
from trueup.redact import redacted
from trueup.redact.lines import shown_line


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (
            'up{instance="https://mon:pw@shop.example/h?token=abc"} == 0',
            'up{instance="https://shop.example/h"} == 0',
        ),
        ("https://ci:12345/abc@git.example/a.git", "https://git.example/a.git"),
        ("admin:pw@tcp(db:3306)/shop", "tcp(db:3306)/shop"),
        ("host=db password=hunter2 user=app", "host=db password=... user=app"),
        ("https://hooks.slack.com/services/T0/B0/abc", "https://hooks.slack.com/services/..."),
        ("Authorization: Bearer abc123def", "Authorization: Bearer ..."),
        ('up{instance=~"https?://(www)?shop.example/.*", token="input"}', None),
        ("oci://registry.example:5000/app@sha256:abc", None),
        ("https://wiki.example/runbook#restart, or mail ops@example.com", None),
    ],
)
def test_credentials_go_and_the_rest_stays(text, left):
    assert redacted(text) == (left or text)


def test_every_stored_row_is_redacted(trueup, tmp_path):
    url = "https://mon:MARKER@shop.example/h?token=MARKER"
    files = {
        "rules.yaml": f"groups: [{{rules: [{{alert: Down, expr: 'up{{instance=\"{url}\"}} == 0'}}]}}]",
        "docs/runbooks/db.md": f"# Runbook\n\n| Failure | Detection |\n|-|-|\n| {url} | `Down` |\n",
    }
    trueup("collect", write(tmp_path / "shop", files))
    stored = trueup.sql("SELECT expr AS text FROM rules UNION ALL SELECT mode FROM failure_modes")
    assert [("shop.example/h" in row["text"], "MARKER" in row["text"]) for row in stored] == [
        (True, False)
    ] * 2


@pytest.mark.parametrize(
    ("path", "line", "shown"),
    [
        ("a.yaml", "startupProbe: {httpGet: {path: /up, port: 80}, failureThreshold: 3}  # slow", True),
        ("a.yaml", 'args: ["--dsn", "admin:pw@db/shop"]', False),
        ("a.yaml", "value: 4821", False),
        ("a.yaml", "admin: hunter2", False),
        ("a.yaml", "# password: hunter2", False),
        ("a.ts", "connect('admin', 'hunter2')", "connect('...', '...')"),
    ],
)
def test_a_line_is_shown_only_if_its_values_are_harmless(path, line, shown):
    assert shown_line(path, line) == {True: line, False: None}.get(shown, shown)


@pytest.mark.parametrize(
    ("gap", "command"), [("", "git apply --unidiff-zero"), ("          periodSeconds: 10\n", "git apply")]
)
def test_a_patch_leaves_out_a_neighbouring_secret_and_still_applies(trueup, tmp_path, gap, command):
    probe = f"""\
        startupProbe:
          httpGet: {{path: /health, port: 8080}}
          failureThreshold: 360  # trueup: floor 180s
{gap}        env: [{{name: DB, value: MARKER}}]
"""
    folder = checkout(tmp_path / "shop", {"pay.yaml": manifest("pay", more=probe)})
    trueup("collect", folder, "--dump", dump(tmp_path / "d.json", running("pay", 360)))
    run = trueup("fix")
    assert ("MARKER" in run.stdout, "--unidiff-zero" in run.stderr) == (False, not gap)
    subprocess.run(command.split(), input=run.stdout, text=True, cwd=folder, check=True)
    assert "failureThreshold: 360" not in (folder / "pay.yaml").read_text()


@pytest.mark.parametrize(
    ("shared", "live", "verdict"),
    [(False, "4821", "unknown"), (True, "4821", "pass"), (True, "4822", "fail")],
)
def test_digests_are_compared_only_under_one_key(trueup, tmp_path, monkeypatch, shared, live, verdict):
    if shared:
        monkeypatch.setenv("TRUEUP_DIGEST_KEY", "k" * 32)
    declared = running("pay", env=[{"name": "PIN", "value": "4821"}])[0] | {"status": None}
    trueup("collect", write(tmp_path / "shop", {"pay.json": json.dumps(declared)}))
    path = dump(tmp_path / "d.json", running("pay", env=[{"name": "PIN", "value": live}]))
    trueup("collect", "--dump", path, "--store", "cluster")
    trueup("snapshots", "pull", "cluster")
    [result] = trueup.json("check").of("drift/workload")
    assert (result["verdict"], "TRUEUP_DIGEST_KEY" in result["message"]) == (verdict, not shared)


def test_a_new_key_is_no_change_of_a_config_map(trueup, tmp_path, monkeypatch):
    metadata = {"name": "cfg", "namespace": "shop", "uid": "c", "creationTimestamp": "2020-01-01T00:00:00Z"}
    objects = running("pay", days_ago=0.5, envFrom=[{"configMapRef": {"name": "cfg"}}])
    objects.append({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"K": "a"}})
    for key, when in (("a", "2026-01-01"), ("b", "2026-01-02")):
        monkeypatch.setenv("TRUEUP_DIGEST_KEY", key * 32)
        trueup("collect", "--dump", dump(tmp_path / "d.json", objects), "--captured-at", when)
    assert trueup.sql("SELECT seen_to_change FROM config_map_changes") == [{"seen_to_change": False}]
