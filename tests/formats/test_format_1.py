"""Every release must open this store of snapshot format 1.

Never regenerate the archive or its pins: a failure here means that users' stores would break too.
A new format gets an archive of its own.

It is synthetic: two of the demo's snapshots and what outlived a pruned third. The tables that the demo
leaves empty have one placeholder row in the older snapshot.
"""

import hashlib
import json
import tarfile
from pathlib import Path

import pytest

from trueup.api import open_store

ARCHIVE = Path(__file__).with_name("format-1.tar.xz")
PINS = json.loads(ARCHIVE.with_name("format-1.json").read_text())


def digest(db, name, columns):
    """Of the columns that there were then, so that more may be added."""
    rows = sorted(
        json.dumps([row[column] for column in columns], default=str) for row in db.rows(f"FROM {name}")
    )
    return len(rows), hashlib.sha256("\n".join(rows).encode()).hexdigest()[:16]


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    with open_store(folder) as opened:
        yield opened


def test_the_archive_is_the_one_first_committed():
    assert hashlib.sha256(ARCHIVE.read_bytes()).hexdigest()[:16] == "3be693855ade46c8"


def test_every_row_reads_as_it_was_written(analysis):
    found = {name: digest(analysis.db, name, pin["columns"].split()) for name, pin in PINS.items()}
    assert found == {name: (pin["rows"], pin["digest"]) for name, pin in PINS.items()}


def test_every_check_runs_and_plain_verdicts_stand(analysis):
    judgement = analysis.judge()
    assert [run.error for run in judgement.runs if run.error] == []
    assert [source.status for source in judgement.sources] == ["ok"] * 9
    verdicts = {(result.check_id, result.env, result.subject): result.verdict for result in judgement.results}
    pinned = {
        ("alerts/always-firing", "prod", "messaging/MessagingOutboxBacklog{severity=warning}"): "pass",
        ("alerts/cannot-fire", "prod", "messaging/MessagingConsumerLagging{severity=warning}"): "fail",
        ("code/optional-interface-injection", None, "messaging/KafkaService.metrics"): "fail",
        ("code/silent-catch", None, "catalogue/src/cache.service.ts#CacheService.read"): "pass",
        ("dashboards/empty-panel", "prod", "Messaging/Consumer lag"): "fail",
        ("delivery/consumer-stalled", "prod", "redis/orders/notifications"): "fail",
        ("delivery/consumer-stalled", "prod", "redis/payments/ledger"): "pass",
        ("docs/unregistered-code", None, "harbourline/docs/failure-modes.md#PAY-2004"): "fail",
        ("drift/workload", "prod", "harbourline/Deployment/search"): "fail",
        ("drift/workload", "prod", "harbourline/Deployment/shipping"): "pass",
        ("environments/no-cluster", "qa", "qa"): "fail",
        ("events/direct-publish", None, "billing"): "fail",
        ("events/direct-publish", None, "ledger"): "pass",
        ("git/unpushed", None, "harbourline/lower-startup-budget"): "fail",
        ("gitops/sync-policy", "prod", "argocd/Application/billing-prod"): "fail",
        ("gitops/sync-policy", "staging", "argocd/Application/billing-staging"): "pass",
        ("metrics/never-emitted", "prod", "messaging_consumed_total"): "fail",
        ("probes/delay-hides-boot", "prod", "harbourline/Deployment/billing/app"): "fail",
        ("probes/delay-hides-boot", "prod", "harbourline/Deployment/web-admin/app"): "pass",
        ("readiness/policy", "prod", "harbourline/Deployment/payments"): "fail",
        # Its Services were not collected.
        ("rollout/drops-requests", "prod", "harbourline/Deployment/web-admin"): "unknown",
        ("rollout/drops-requests", "prod", "harbourline/Deployment/web-partners"): "pass",
    }
    assert {key: verdicts.get(key) for key in pinned} == pinned
