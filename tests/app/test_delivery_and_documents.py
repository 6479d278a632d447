from types import SimpleNamespace

import polars as pl
import pytest

from trueup.reports.delivery_charts import objective_chart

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
    ("page", "section", "headline"),
    [
        ("delivery", "Objective", "miss their objective: 14 of 15"),
        ("delivery", "Outboxes", "Stalled relays: 1 of 14"),
        ("delivery", "Consumer lag", "Stalled consumer groups: 1 of 5"),
        ("delivery", "Retries", "No dead-letter queue: 1 of 3 (1 more unknown)"),
        ("delivery", "Dead letters", "left to age: 1 of 2"),
        ("delivery", "Idempotence", "may harm: 1 of 2 (1 more unknown)"),
        ("documents", "Failure modes", "no working alert: 8 of 9"),
        ("documents", "Metrics and alerts", "cannot alert: 5 of 7"),
        ("documents", "Thresholds", "real ones: 3 of 13 (1 more unknown)"),
        ("documents", "Scripts", "are gone: 1 of 2"),
        ("documents", "Error codes", "registry lacks: 1 of 2"),
        ("documents", "Recovery", "no drill has met: 3 of 4"),
        ("documents", "ADR evidence", "no longer hold: 1 of 3"),
    ],
)
def test_each_section_opens_on_its_failures(open_page, demo_store, page, section, headline):
    app = open_page(demo_store, page, section=section)
    assert headline in app.subheader[0].value
    assert any("✕" in str(cell) for cell in app.dataframe[0].value.iloc[0])
    # A second table with these columns holds verdicts that found no row of facts.
    assert not [table for table in app.dataframe if "message" in table.value.columns]


def test_a_stalled_relay_stands_beside_its_backlog(open_page, demo_store):
    first = open_page(demo_store, "delivery", section="Outboxes").dataframe[0].value.iloc[0]
    assert (first["delivery/relay-stalled"], first["backlog"]) == ("✕ Fail", 12)
    assert "loyalty" in first["subject"]


def test_what_was_never_collected_is_not_drawn_as_passing(open_page, dump_store):
    app = open_page(dump_store, "delivery", section="Outboxes")
    assert "No PostgreSQL database has been collected" in app.info[0].value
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
