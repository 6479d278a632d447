"""Which words of a document are taken for signals and scripts."""

import pytest

from tests.support import write
from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.repo.runbooks.documents import read_documents
from trueup.collectors.repo.runbooks.promises import find_promises
from trueup.tables.promises import NamedScript, NamedSignal

DETECTION = "| Mode | Detection |\n|---|---|\n| Down | {} |"


def rows_of(folder, kind, files):
    checkout = Checkout(write(folder, files), ["Deployment"])
    rows = find_promises(checkout, read_documents(checkout, "shop")[0], "shop")
    return [row for row in rows if isinstance(row, kind)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "It exports the gauges `outbox_backlog` and `outbox_oldest_age`.",
            "outbox_backlog outbox_oldest_age",
        ),
        ("The gauge\xa0`outbox_backlog` is watched.", "outbox_backlog"),
        ("The `RelayStalled` alert pages.", "RelayStalled"),
        ("**Alert**: RelayStalled", "RelayStalled"),
        ("## 2. RelayStalled (critical)", "RelayStalled"),
        ("Watch `sum by (job_name) (rate(sends_total[5m]))`.", "sends_total"),
        ("```promql\nrate(a_total[5m])\nrate(b_total[5m])\n```", "a_total b_total"),
        ("## Metrics\n- `outbox_backlog`: what waits", "outbox_backlog"),
        (DETECTION.format("`outbox_backlog > 1000`"), "outbox_backlog"),
        (DETECTION.format("relay_errors_total rises; RelayStalled fires"), "relay_errors_total RelayStalled"),
        (DETECTION.format("`pg_stat_activity` shows waits; `pg_is_in_recovery()`"), ""),
        (DETECTION.format("`retry_count > 5`, `published_at IS NULL`, `orders.line_item_total`"), ""),
        (DETECTION.format("the `line_item_total` column; `lock_timeout_seconds` is passed"), ""),
        (DETECTION.format("alert on `CrashLoopBackOff` or `TimeoutException` in PostgreSQL"), ""),
        ("Read the metrics `pg_stat_user_tables` and `connected_clients`.", ""),
        ("Set the `metrics_flush_seconds` option, the metric label `error_type`, and `scrape_every: 5`.", ""),
        ("The metric `old_sends_total` was removed.", ""),
        ("## Alternatives considered\nThe metric `sends_total`.", ""),
        ("The CloudWatch metric `sends_total`, and ~~the metric `drops_total`~~.", ""),
    ],
)
def test_what_is_taken_for_a_signal(tmp_path, text, names):
    rows = rows_of(tmp_path, NamedSignal, {"runbooks/relay.md": f"# The relay\n\n{text}\n"})
    assert {row.name for row in rows if row.certain} == set(names.split())


@pytest.mark.parametrize(
    ("opening", "promises"),
    [
        ("# 4. Relay\n\nStatus: Accepted, supersedes ADR 2", True),
        ("# 4. Relay\n\n## Status\n\nSuperseded by [9](9.md)", False),
        ("---\nstatus: rejected\n---\n# 4. Relay", False),
        ("# 4. Relay\n\n* **Status:** Proposed", False),
        ("# 4. Relay\n\n> Superseded by ADR 9.", False),
    ],
)
def test_only_a_decision_in_force_promises(tmp_path, opening, promises):
    text = f"{opening}\n\n## Decision\n\nWe export the metric `sends_total`.\n"
    assert bool(rows_of(tmp_path, NamedSignal, {"adr/4.md": text})) == promises


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Run `./scripts/replay.sh --all`.", "pass"),
        ("```sh\ncd scripts\nbash replay.sh\n```", "pass"),
        ("[Replay](../scripts/replay.sh#L3)", "pass"),
        ("[Replay](replay.sh)", "fail"),
        ("```console\n$ FORCE=1 python scripts/gone.py\nscripts/output.sh\n```", "fail"),
        ("## Look\nssh to the host.\n## Mend\nRun `scripts/gone.sh`.", "fail"),
        ("In the tooling repository, run `scripts/gone.sh`.", "unknown"),
        ("```sh\ncurl -o scripts/gone.sh $URL\n./scripts/gone.sh\n```", "unknown"),
        ("Run `./gone.sh`.", "unknown"),
        ("Run `../../../scripts/gone.sh`.", "unknown"),
        ("Run `kubectl exec api -- scripts/gone.sh`, `/opt/gone.sh` or `scripts/<name>.sh`.", None),
        ("The bug is in `src/gone.py`.", None),
    ],
)
def test_what_is_taken_for_a_script(tmp_path, text, verdict):
    files = {"runbooks/relay.md": f"# The relay\n\n{text}\n", "scripts/replay.sh": "true"}
    rows = rows_of(tmp_path, NamedScript, files)
    verdicts = ["pass" if row.found_at else "unknown" if row.doubt else "fail" for row in rows]
    assert verdicts == [verdict] * bool(verdict)


def test_a_name_that_code_puts_together_is_spelled(tmp_path):
    files = {
        "runbook.md": "Metrics `shop_api_db_failed_total`, `shop_sends_total`, `shop_api_mq_failed_total`.",
        "db.go": 'Opts{Namespace: ns, Subsystem: "db", Name: "failed_total"}',
        "Sends.java": 'registry.counter("shop.sends")',
    }
    assert [row.written_in for row in rows_of(tmp_path, NamedSignal, files)] == ["db.go", "Sends.java", None]
