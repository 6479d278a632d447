"""Both checks from the command line, with and without a real Prometheus."""

import pytest

from tests.lab.prometheus import DAY, HOUR, History, Prometheus
from tests.support import write

RULES = """
groups:
  - name: outbox
    rules:
      - {record: 'job:outbox_backlog:sum', expr: sum(outbox_backlog)}
      - {alert: OutboxFull, expr: 'job:outbox_backlog:sum > 1000'}
      - {alert: OutboxStalled, expr: relay_heartbeat_age > 60}
"""
MODES = """
# Failure modes

| Mode | Detection | Recovery |
|---|---|---|
| Full | `outbox_backlog > 1000` | `scripts/replay.sh` |
| Full | Alert `OutboxFull` | `scripts/drain.sh` |
| Stalled | Alert `OutboxStalled` | Restart |
| Slow | Alert `OutboxSlow` | Restart |
| Old | `outbox_oldest_seconds > 60` | Watch the metric `outbox_sends_total` |
| Gone | `outbox_wait_seconds > 5`, `pg_stat_activity` | Reset `retry_count` |
| Ragged | `outbox_hidden_total` |
"""
FILES = {"rules.yaml": RULES, "modes.md": MODES, "scripts/replay.sh": "true"}


def verdicts(report, check):
    return {subject.rpartition("#")[2]: verdict for subject, verdict in report.verdicts(check).items()}


def test_promises_are_held_against_a_server(trueup, tmp_path):
    history = History()
    for name in ("up", "outbox_backlog", "outbox_oldest_seconds", "outbox_sends_total"):
        history.add(name, {"job": "relay"}, since=3 * DAY)
    repo = write(tmp_path / "shop", FILES)
    with Prometheus(tmp_path / "prometheus", history, rules={"rules.yaml": RULES}) as server:
        server.wait_for_rules().wait_for("job:outbox_backlog:sum")
        report = trueup.json("scan", repo, "--env", "prod", "--prometheus", server.url)
    assert verdicts(report, "docs/promised-signal") == {
        "outbox_backlog": "pass",
        "OutboxFull": "pass",
        "outbox_sends_total": "pass",
        "OutboxStalled": "fail",
        "OutboxSlow": "fail",
        "outbox_oldest_seconds": "fail",
        "outbox_wait_seconds": "fail",
        "shop/modes.md:11": "unknown",
    }
    broken = trueup.sql("SELECT standing FROM promised_signals WHERE verdict = 'fail' ORDER BY line")
    assert [row["standing"] for row in broken] == ["dead", "missing", "unalerted", "missing"]


def test_the_repository_alone_passes_no_signal(trueup, tmp_path):
    files = FILES | {"runbook.md": "# Runbook".encode("utf-16-le")}
    report = trueup.json("scan", write(tmp_path / "shop", files))
    signals = verdicts(report, "docs/promised-signal")
    assert {name: verdict for name, verdict in signals.items() if verdict != "unknown"} == {
        "OutboxSlow": "fail"
    }
    assert verdicts(report, "docs/missing-script") == {
        "scripts/replay.sh": "pass",
        "scripts/drain.sh": "fail",
        "shop/modes.md:11": "unknown",
        "shop/runbook.md": "unknown",
    }
    messages = " ".join(result["message"] for result in report.of("docs/missing-script"))
    assert "the row has 2 cells and its table has 3 columns" in messages
    assert "Save it as UTF-8" in messages
    assert trueup("check", "--check", "docs/missing-script", "--all").stdout.count("modes.md:11") == 1


CATALOGUE = """
# Failure modes

| Mode | Detection | Recovery |
|---|---|---|
| Full | `OutboxFull` | Drain |
| Old | `outbox_oldest_seconds > 60` | Drain |
| Slow | OutboxSendsSlow | Restart |
| Drift | A customer calls | Wait for `OutboxFull` to clear |
| Lost | None. `OutboxFull` does not fire for this | Replay |
| Doubled | Not caught by `OutboxFull` | Refund |
"""
MENDED = """\
      - {alert: OutboxOld, expr: outbox_oldest_seconds > 60}
      - {alert: OutboxSendsSlow, expr: outbox_backlog > 10}
"""


@pytest.mark.parametrize(
    ("rules", "verdict", "detected_by"),
    [(RULES, "fail", "dead alert"), (RULES + MENDED, "pass", "working alert")],
    ids=["broken", "mended"],
)
def test_a_catalogue_fails_until_its_alerts_are_loaded(trueup, tmp_path, rules, verdict, detected_by):
    history = History()
    for name in ("up", "outbox_backlog", "outbox_oldest_seconds"):
        history.add(name, {"job": "relay"}, since=HOUR)
    repo = write(tmp_path / "shop", {"rules.yaml": rules, "modes.md": CATALOGUE})
    with Prometheus(tmp_path / "prometheus", history, rules={"rules.yaml": rules}) as server:
        server.wait_for_rules().wait_for("job:outbox_backlog:sum")
        report = trueup.json("scan", repo, "--env", "prod", "--prometheus", server.url, "--check", "docs")
    assert verdicts(report, "docs/promised-signal") == {
        "OutboxFull": "pass",
        "outbox_oldest_seconds": verdict,
        "OutboxSendsSlow": verdict,
    }
    modes = trueup.sql("SELECT detected_by FROM failure_mode_detection ORDER BY line")
    assert [row["detected_by"] for row in modes] == [
        "working alert",
        *[detected_by] * 2,
        *["nothing checkable"] * 3,
    ]


def test_a_comment_can_make_a_script_optional(trueup, tmp_path):
    runbook = "```sh\n# Replay, if available\nscripts/a.sh\nscripts/b.sh  # TODO\n# Drain\nscripts/c.sh\n```"
    report = trueup.json("scan", write(tmp_path / "shop", {"runbook.md": runbook, "scripts/d.sh": "true"}))
    assert verdicts(report, "docs/missing-script") == {"scripts/c.sh": "fail"}
