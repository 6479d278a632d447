import json
import shutil
from collections import Counter

import pytest

from tests.checks.tiny import platform
from tests.lab.record_kustomize import Q1_RECORDING, renders
from trueup.api import open_store
from trueup.demo.build import ADR
from trueup.demo.description import load_platform


def test_the_demo_shows_the_audit(trueup, demo_store):
    report = trueup.json("check", "--store", demo_store)
    assert {source["status"] for source in report.sources} == {"ok"}
    assert Counter(report.verdicts("alerts/cannot-fire").values()) == {"fail": 9, "pass": 1}
    oversized = Counter((r["env"], r["verdict"]) for r in report.of("probes/startup-budget-oversized"))
    assert oversized == {("prod", "fail"): 17, ("staging", "pass"): 17, ("test", "pass"): 17}
    teams = {row["subject"]: row["team"] for row in report.of("events/direct-publish")}
    by_config_label_codeowners_and_none = [
        teams[name] for name in ("notifications", "orders", "shipping", "reporting")
    ]
    assert by_config_label_codeowners_and_none == ["accounts", "checkout", "fulfilment", None]
    kinds = trueup.sql(
        "SELECT kind, count(*) AS sites FROM publish_sites GROUP BY kind", "--store", demo_store
    )
    assert {"direct": 195, "outbox": 49}.items() <= {row["kind"]: row["sites"] for row in kinds}.items()


def test_the_quarters_differ_in_every_way(trueup, demo_store):
    run = trueup("diff", "2026-03-31", "2026-06-22", "--store", demo_store, "--format", "json")
    found = {(one["status"], one["subject"]) for one in json.loads(run.stdout)["changes"]}
    assert found >= {
        ("new", "harbourline/lower-startup-budget"),
        ("persisting", "qa"),
        ("fixed", "ledger"),
        ("regressed", "harbourline/Deployment/orders/app"),
        ("waived", "harbourline/Deployment/web-admin"),
        ("removed", "harbourline/Deployment/web-classic"),
        ("no longer observable", "tooling/Deployment/load-generator"),
    }


def test_the_adr_of_the_first_quarter_has_aged(demo_store):
    with open_store(demo_store) as analysis:
        blocks = analysis.verify([demo_store / "demo-platform/harbourline" / ADR])
    assert [block.state for block in blocks] == ["moved", "broken", "unchanged"]


@pytest.mark.usefixtures("lab_path")
def test_the_first_quarters_recording_is_what_kustomize_renders(tmp_path):
    # prod has every kind of overlay, and the rest would only cost time.
    built = renders(tmp_path, load_platform().last_quarter, env="prod")
    assert len(built) == 21
    assert built.items() <= json.loads(Q1_RECORDING.read_text())["renders"].items()


def test_evidence_carries_its_date_source_and_sample_size(trueup, demo_store):
    shown = trueup("evidence", "show", "publish-split", "--store", demo_store).stdout
    assert shown.startswith("| service")
    assert "Measured 2026-06-22 from harbourline at " in shown
    assert "sample size 244 " in shown
    only_prod = trueup(
        "evidence", "show", "probes-against-boots", "--env", "prod", "--store", demo_store
    ).stdout
    assert ("| prod " in only_prod, "staging" in only_prod) == (True, False)


def test_evidence_is_refused_without_its_source(trueup, tmp_path):
    platform(tmp_path, api=1)
    trueup("collect", "repo")
    run = trueup("evidence", "show", "probes-against-boots")
    assert (run.status, run.stdout, "--context or --dump" in run.stderr) == (3, "", True)


def test_the_demo_needs_only_git_and_leaves_other_stores_alone(trueup, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    run = trueup("demo", "--all")
    assert run.status == 0
    assert "trueup app --store .trueup/demo" in run.stdout
    assert "195 direct and 49 outbox" in run.stdout
    platform(tmp_path, api=1)
    assert trueup("collect", "repo", "--store", ".trueup/demo").status == 2
    trueup("collect", "repo")
    assert trueup("demo", "--store", ".trueup").status == 2
