import copy

import pytest

from trueup.app.view import open_view
from trueup.checks.run import finding_id

ORDERS = "prod: harbourline/Deployment/orders/app"


def tally(app):
    return next(each.value for each in app.markdown if "past start" in each.value)


def test_boots_open_on_the_stuck_container_and_the_sliders_are_in_the_link(open_page, demo_store):
    app = open_page(demo_store, "boots")
    assert app.selectbox(key="choose-container").value == "prod: harbourline/Deployment/payments/app"
    assert "today's probe" in tally(app) and "Would be killed: **0**" in tally(app)

    app.slider(key="try-threshold").set_value(16).run()
    assert "Would be killed: **1** · Cannot tell: **3**" in tally(app)
    app.checkbox(key="try-until_ready").check().run()
    assert "Would be killed: **4**" in tally(app)
    assert tally(open_page(demo_store, "boots", **app.query_params)) == tally(app)

    app.selectbox(key="choose-container").select(ORDERS).run()
    assert app.slider(key="try-threshold").value == 360


def test_a_bad_slider_value_in_a_link_is_named(open_page, demo_store):
    app = open_page(demo_store, "boots", period="0", delay="soon")
    assert len(app.warning) == 2 and not app.error
    assert app.slider(key="try-period").value == 10


def test_the_ledger_sets_the_recorded_reading_beside_todays(open_page, demo_store):
    app = open_page(
        demo_store,
        "boots",
        constant="prod:billing:startup threshold:deploy/environments/prod/startup-probe.yaml:11",
    )
    ledger = app.dataframe[-1].value
    row = ledger[ledger["value"] == "360"].iloc[0]
    assert row["recorded"].startswith("900 s on 2026-05-14")
    assert row["age"] == "39 days"
    assert any("is 42 s" in one.value for one in app.markdown)
    assert "works around" in ledger[ledger["constant"].str.endswith("CAPTURE_DELAY_MS")].iloc[0]["recorded"]


def test_a_service_shows_its_code_and_what_watches_it(open_page, demo_store):
    app = open_page(demo_store, "service", service="orders")
    assert not app.error
    assert {metric.label: metric.value for metric in app.metric}["Direct"] == "24 sites"
    assert any(state.startswith("✕") for state in app.dataframe[-1].value["state"])


@pytest.mark.parametrize("page", ["service", "overview", "findings"])
def test_a_verdict_whose_check_is_not_listed_still_shows(page, open_page, demo_store, monkeypatch):
    def unlisted(*given):
        view = copy.copy(open_view(*given))
        view.checks = {}
        return view

    monkeypatch.setattr("trueup.app.main.open_view", unlisted)
    finding = finding_id("probes/startup-budget-oversized", "prod", "harbourline/Deployment/billing/app")
    app = open_page(demo_store, page, service="billing", finding=finding)
    assert not app.error and not app.warning
    assert app.subheader
