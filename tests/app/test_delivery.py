from types import SimpleNamespace

import polars as pl
import pytest

from tests.app.screen import said, tables
from trueup.reports.delivery_charts import objective_chart
from trueup.store.folder import Store

ROUTE = {
    "env": "prod",
    "objective": "delivery",
    "route": "outbox",
    "percentile": "p95",
    "allowed_s": 2.0,
    "reported_s": 0.2,
    "real_at_least_s": 0.5,
    "real_at_most_s": 1.5,
    "paths": 1,
    "missed": 0,
    "undecided": 0,
}


@pytest.mark.parametrize(
    ("section", "headline"),
    [
        ("Objective", "miss their objective: 14 of 15"),
        ("Outboxes", "Stalled relays: 1 of 14"),
        ("Consumer lag", "Stalled consumer groups: 1 of 5"),
        ("Retries", "No dead-letter queue: 1 of 3 (1 more unknown)"),
        ("Dead letters", "left to age: 1 of 2"),
        ("Idempotence", "may harm: 1 of 2 (1 more unknown)"),
    ],
)
def test_each_section_opens_on_its_failures(open_page, demo_store, section, headline):
    app = open_page(demo_store, "delivery", section=section)
    assert headline in app.subheader[0].value
    assert {"Critical", "Warning", "Info"} & set(tables(app)[0][0].values())


def test_a_stalled_relay_stands_beside_its_backlog(open_page, demo_store):
    first = " ".join(tables(open_page(demo_store, "delivery", section="Outboxes"))[0][0].values())
    assert "loyalty" in first and "Critical" in first and " 12 " in first


def test_failure_modes_are_not_seen_without_prometheus(open_page, demo_store):
    assert "no working alert: 8 of 9" in said(
        open_page(demo_store, "alerts", section="Failure modes").subheader
    )
    app = open_page(
        demo_store, "alerts", section="Failure modes", snapshot=Store(demo_store).snapshots()[0].id
    )
    assert "Not seen: no Prometheus" in said(app.info) and "0 of" not in said(app.subheader)


def test_what_was_never_collected_is_not_drawn_as_passing(open_page, dump_store):
    app = open_page(dump_store, "delivery", section="Outboxes")
    assert "no PostgreSQL database has been collected" in app.info[0].value
    assert set(app.radio[0].proto.captions) == {"not seen"}


@pytest.mark.parametrize(
    ("change", "stale", "words"),
    [
        ({}, False, "✓ at most 1.5 s"),
        ({}, True, "? stale"),
        ({"undecided": 1}, False, "? not shown to be met; at least 0.5 s"),
        ({"missed": 1, "undecided": 1, "real_at_least_s": 4.75}, False, "✕ at least 4.75 s"),
    ],
)
def test_an_objective_is_drawn_as_met_only_when_every_path_is(change, stale, words):
    source = SimpleNamespace(stale=stale, trouble="old", attempt=SimpleNamespace(env="prod", kind="postgres"))
    chart = objective_chart(pl.DataFrame([ROUTE | change]), [source])
    assert chart.data["words"].to_list() == ["0.2 s", words]
