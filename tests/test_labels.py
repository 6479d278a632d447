import json
from datetime import datetime

import trueup as package
from trueup.app.markup import safe
from trueup.evidence.tables import EvidenceHeader
from trueup.reports.boot_charts import timeline_chart
from trueup.reports.watched import watched

ONE = "<!-- trueup:evidence\nsql: SELECT count(*) AS n FROM workloads\n-->\n<!-- /trueup:evidence -->\n"


def test_a_sample_of_one_is_singular():
    header = EvidenceHeader(title="", needs=[], unit="environments")
    assert [header.counting(size) for size in (0, 1, 2)] == ["environments", "environment", "environments"]
    assert EvidenceHeader(title="", needs=[], unit="retries", unit_of_one="retry").counting(1) == "retry"


def test_a_document_filled_with_the_plural_still_verifies(trueup, tmp_path, demo_store, monkeypatch):
    document = tmp_path / "adr.md"
    document.write_text(ONE)
    with monkeypatch.context() as earlier:
        earlier.setattr(EvidenceHeader, "counting", lambda self, size: self.unit)
        trueup("evidence", "fill", document, "--store", demo_store)
    assert "sample size 1 rows" in document.read_text()
    run = trueup("evidence", "verify", document, "--store", demo_store)
    assert (run.status, "unchanged" in run.stdout) == (0, True)


def test_only_a_watched_lane_says_none_seen(demo_store):
    db = package.open(demo_store).db
    assert "alert" not in watched(db, "no-prometheus", "api")
    event = {"kind": "rollout", "happened_at": datetime.fromisoformat("2026-01-01"), "subject": "api"}
    event |= dict.fromkeys(["ended_at", "env", "detail"])
    drawn = json.dumps(timeline_chart([event], {"rollout", "restart"}).to_dict())
    assert all(lane in drawn for lane in ("Rollouts (1)", "Restarts (none seen)", "Alerts (unknown)"))


def test_a_cell_shows_code_and_no_other_markup():
    assert safe("see `a <b>`, <i> or a lone `") == "see <code>a &lt;b&gt;</code>, &lt;i&gt; or a lone `"


def test_a_control_names_the_table_that_a_check_misspells(trueup, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/ours.sql").write_text(
        "/* title: Ours */ SELECT env, name AS subject, 'pass' AS verdict FROM worklods"
    )
    (tmp_path / "own/ours.controls.yaml").write_text(
        "one: {given: {workloads: [{name: a}]}, expect: {a: pass}}"
    )
    assert 'Did you mean "workloads"' in trueup("checks", "test", "own").stdout
