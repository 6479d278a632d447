"""The figures, codes and recovery objectives that documents state."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import write
from trueup.measures.runbooks.agreement import agreement
from trueup.measures.runbooks.kinds import Document
from trueup.measures.runbooks.quantities import quantities_in
from trueup.measures.runbooks.recovery import drills_in, objectives_in
from trueup.measures.runbooks.statements import statements_in
from trueup.measures.runbooks.thresholds import thresholds_in
from trueup.parsers.markdown import read_markdown
from trueup.tables.rules import Rule

RATIO = "rate(errors_total[5m]) / rate(requests_total[5m])"
LATENCY = "histogram_quantile(0.99, rate(request_seconds_bucket[5m]))"


def document(text):
    return Document("runbook.md", "runbook", read_markdown(text))


@pytest.mark.parametrize(
    ("says", "expr", "verdicts"),
    [
        ("above 5%", f"{RATIO} > 0.05", ["pass"]),
        ("above 5%", f"100 * ({RATIO}) > 5", ["pass"]),
        ("above 5%", f"{RATIO} > 5", ["fail"]),
        ("p99 > 500ms for 10 minutes", f"{LATENCY} > 0.5", ["pass", "pass"]),
        ("p99 > 2 s for 20m", f"{LATENCY} > 0.5", ["fail", "fail"]),
        ("above 5% for 5m", f"{RATIO} > 0.05", ["pass", "unknown"]),
        ("over 90% full", "free_bytes / size_bytes < 0.1", ["pass"]),
        ("above 2 GB", "used_bytes > 2 * 1024 * 1024 * 1024", ["pass"]),
        ("more than 30 errors/min", "rate(errors_total[1m]) > 0.5", ["pass"]),
        ("older than 1h30m", "time() - last_run > 5400", ["pass"]),
        ("at least 3 restarts", "restarts > 2", ["pass"]),
        ("above 1,000", "depth > 5000", ["fail"]),
        ("above 30 s", "lag > 7", ["unknown"]),
        ("above 9", "a > 1 and b > 2", ["unknown"]),
        ("above 9", "a >", ["unknown"]),
        ("above 9, as it was in May", "a > 1", []),
        ("above 5-10%", f"{RATIO} > 0.2", []),
        ("it is down (critical)", "up == 0", ["fail"]),
        ("it is down (P1)", "up == 0", ["unknown"]),
    ],
)
def test_a_stated_figure_against_a_rule(says, expr, verdicts):
    labels = {"severity": "warning"}
    rule = Rule(
        side="declared", env=None, kind="alert", rule_group="g", name="A", expr=expr, for_s=600, labels=labels
    )
    (sentence,) = statements_in(document(f"`ApiBad` fires when {says}."))
    assert [agreement(one, rule, {}).verdict for one in thresholds_in(sentence, "r", "p")] == verdicts


@given(st.integers(0, 10**9), st.sampled_from([("ms", 0.001), (" s", 1), ("-minute", 60), (" hours", 3600)]))
def test_a_time_reads_back(number, unit):
    (found,) = quantities_in(f"after {number:,}{unit[0]}.")
    assert (found.value, found.unit) == (pytest.approx(number * unit[1]), "s")


def test_a_drill_in_prose_is_no_objective_and_a_plan_is_no_drill():
    read = document(
        "RTO: 1 hour, RPO: 15 minutes.\n\nThe drill of 3 March 2026 took 70 min against an RTO of 1 hour.\n\n"
        "Next drill: 2026-09-01."
    )
    statements = statements_in(read)
    assert [one.seconds for one in objectives_in(statements, read, "r")] == [3600, 900]
    assert [(one.held_on, one.rto_s) for one in drills_in(statements, "r", "p")] == [(date(2026, 3, 3), 4200)]


def platform(backlog, attempts, code, took):
    runbook = f"""\
# Runbook

| Alert | Threshold |
|---|---|
| QueueDeep | > {backlog} |
| QueueDeep | > 7 | ragged |

Dead-lettered after {attempts} attempts (`MAX_RETRIES`), with error `{code}`. See `PAY_GATEWAY_URL`.

## Orders

RTO: 30 minutes.
"""
    return {
        "docs/runbook.md": ("\ufeff" + runbook.replace("\n", "\r\n")).encode(),
        "rules.yaml": "groups:\n- name: g\n  rules:\n  - alert: QueueDeep\n    expr: depth > 100\n",
        "src/consumer.py": "MAX_RETRIES = 4\n",
        "errors.txt": "PAY_DECLINED\n# PAY_REFUSED\n",
        "trueup.toml": f"""
            [runbooks]
            error_codes = {{ registry = "errors.txt" }}
            drill = [{{ of = "orders", on = {date.today() - timedelta(days=9)}, rto = "{took}" }}]
        """,  # noqa: DTZ011
    }


@pytest.mark.parametrize(
    ("stated", "verdict"),
    [((500, 8, "PAY_REFUSED", "45m"), "fail"), ((100, 5, "PAY_DECLINED", "20m"), "pass")],
)
def test_each_check_fails_on_a_fault_and_passes_once_mended(trueup, tmp_path, stated, verdict):
    write(tmp_path, platform(*stated))
    report = trueup.json("scan", ".")
    for check, subjects in {"threshold-mismatch": 2, "unregistered-code": 1, "recovery-unproven": 1}.items():
        assert list(report.verdicts(f"docs/{check}").values()) == [verdict] * subjects, check


def test_the_demo_s_failure_modes_by_what_detects_them(trueup, demo_store):
    query = "SELECT detected_by, count(*) AS n FROM failure_mode_detection GROUP BY ALL"
    counts = {row["detected_by"]: row["n"] for row in trueup.sql(query, "--store", demo_store)}
    assert counts == {"working alert": 1, "dead alert": 5, "nothing checkable": 3}


@pytest.mark.parametrize("label", ["**{}:**", "**{}**:", "{}:"])
def test_fields_on_adjacent_lines_are_read_apart(label):
    text = f"## QueueDeep\n\n{label.format('Severity')} warning\n{label.format('Threshold')} above\n500"
    found = [one for said in statements_in(document(text)) for one in thresholds_in(said, "r", "p")]
    assert [(one.line, one.text) for one in found] == [(3, "warning"), (4, "> 500")]
