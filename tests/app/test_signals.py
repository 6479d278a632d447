from types import SimpleNamespace

import polars as pl
import pytest

from tests.app.screen import cards, said, tables
from trueup.reports import signal_charts


@pytest.mark.parametrize(
    ("page", "section", "headline"),
    [
        ("alerts", "From scrape to person", "cannot fire: 9 of 10"),
        ("alerts", "Silent services", "of 17 services are silent"),
        ("alerts", "Metrics", "have no series"),
        ("events", "Direct or outbox", "195 of 244 publish sites"),
        ("events", "Call chains", "Call chain"),
        ("events", "Outboxes", "never swept: 14 of 14"),
        ("events", "Errors", "swallow their error"),
        ("environments", "Declared and found", "1 of 4 environments"),
        ("environments", "Sync policy", "How 82 Argo CD"),
        ("environments", "Drift", "values differ from git"),
    ],
)
def test_each_section_opens_from_its_link(open_page, demo_store, page, section, headline):
    app = open_page(demo_store, page, section=section)
    assert not [error.value for error in app.error]
    assert headline in app.subheader[0].value


def test_the_inventory_is_searched_by_words_not_patterns(open_page, demo_store):
    app = open_page(demo_store, "alerts", section="Metrics", metric_text="BACKLOG outbox")
    assert [row["Metric"] for row in tables(app)[0]] == ["messaging_outbox_backlog"]
    app = open_page(demo_store, "alerts", section="Metrics", metric_text=".*(")
    assert "match these filters" in app.info[0].value


def test_a_search_says_how_many_alerts_it_hides(open_page, demo_store):
    app = open_page(demo_store, "alerts", alert_text="DeadLetters")
    [card] = cards(app)
    assert "Has series ✕ no Loaded ✓ yes" in card
    assert "hide 9 of 10 rows" in said(app.caption)


def test_drift_without_a_repository_says_what_to_collect(open_page, dump_store):
    app = open_page(dump_store, "environments", section="Drift")
    assert "no repository has been collected" in app.info[0].value


def test_a_large_grid_keeps_its_one_silent_cell_and_says_what_it_left_out():
    expected = (
        pl.DataFrame({"service": [f"s{n:03}" for n in range(500)]})
        .join(pl.DataFrame({"definition": [f"m{n:03}" for n in range(100)]}), how="cross")
        .with_columns(
            standing=pl.when(service="s499", definition="m099")
            .then(pl.lit("silent"))
            .otherwise(pl.lit("exported")),
            doubt=pl.lit(None, pl.String),
            exporters=499,
            expecters=500,
        )
    )
    chart = signal_charts.silence_grid(expected)
    assert len(chart.data) == signal_charts.MAX_ROWS * signal_charts.MAX_COLUMNS
    assert chart.data.filter(word="✕")["column"].to_list() == ["s499"]
    assert "of 100 metrics" in chart.title.text
    assert "of 500 services" in chart.title.text


@pytest.mark.parametrize(
    ("kind", "env", "stale", "tone"),
    [
        ("prometheus", "prod", True, "doubt"),
        ("prometheus", None, True, "doubt"),
        ("prometheus", "prod", False, "good"),
        ("prometheus", "qa", True, "good"),
        ("aws", "prod", True, "good"),
    ],
)
def test_a_cell_is_not_green_on_a_stale_source(kind, env, stale, tone):
    row = {"env": "prod", "service": "a", "definition": "m", "standing": "exported", "doubt": ""}
    expected = pl.DataFrame([row | {"exporters": 1, "expecters": 1}])
    source = SimpleNamespace(stale=stale, trouble="old", attempt=SimpleNamespace(kind=kind, env=env))
    assert signal_charts.silence_grid(expected, [source]).data["tone"].to_list() == [tone]


@pytest.mark.parametrize(
    ("stale", "seen_by", "word"),
    [
        ("cluster", "cluster", "? stale"),
        ("aws", "aws", "? stale"),
        ("cluster", "aws", "✓ present"),
        ("prometheus", "cluster", "✓ present"),
    ],
)
def test_an_environment_seen_only_by_a_stale_source_is_unknown(stale, seen_by, word):
    standing = pl.DataFrame(
        {"env": ["prod", "qa"], "presence": "present", "observed": "3 nodes", "source": [seen_by, "qa"]}
    )
    declarations = pl.DataFrame({"env": ["prod"], "kind": "overlay", "path": "envs/prod"})
    sources = [
        SimpleNamespace(id=kind, stale=kind == stale, trouble="old")
        for kind in ("cluster", "aws", "prometheus")
    ]
    cells = signal_charts.environment_grid(standing, declarations, sources).data.filter(
        column="Cluster found"
    )
    assert dict(cells.select("row", "word").rows()) == {"prod": word, "qa": "✓ present"}
    assert (cells.filter(row="prod")["tone"].item() == "doubt") == (word == "? stale")
