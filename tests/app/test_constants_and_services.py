import copy
import json
import re
import subprocess
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

import pytest

import trueup as package
from tests.app.screen import cards, links, tables, tiles
from tests.lab.objects import booted_pod, deployment, probe
from tests.support import write
from trueup.app.view import open_view
from trueup.checks.run import finding_id

BILLING = finding_id("probes/startup-budget-oversized", "prod", "harbourline/Deployment/billing/app")
ORDERS = "prod: harbourline/Deployment/orders/app"


def tally(app):
    return next(each.value for each in app.markdown if "past start" in each.value)


def test_boots_open_on_the_stuck_container_and_the_sliders_are_in_the_link(open_page, demo_store):
    app = open_page(demo_store, "startup")
    assert app.selectbox(key="choose-container").value == "prod: harbourline/Deployment/payments/app"
    assert "today's probe" in tally(app) and "Would be killed: **0**" in tally(app)

    app.slider(key="try-threshold").set_value(16).run()
    assert "Would be killed: **1** · Cannot tell: **3**" in tally(app)
    app.checkbox(key="try-until_ready").check().run()
    assert "Would be killed: **4**" in tally(app)
    assert tally(open_page(demo_store, "startup", **app.query_params)) == tally(app)

    app.selectbox(key="choose-container").select(ORDERS).run()
    assert app.slider(key="try-threshold").value == 360


def test_a_bad_slider_value_in_a_link_is_named(open_page, demo_store):
    app = open_page(demo_store, "startup", period="0", delay="soon")
    assert len(app.warning) == 2 and not app.error
    assert app.slider(key="try-period").value == 10


def test_a_stale_budget_is_drawn_against_its_boots_with_its_commit(open_page, demo_store):
    link = links(open_page(demo_store, "finding", id=BILLING))["Its value against its reading →"]
    app = open_page(demo_store, "constants", **dict(parse_qsl(urlsplit(link).query)))
    assert tiles(app) == {"In force": "360", "Slowest boot": "42 s", "Needs": "180 s"}
    assert re.search(
        r"Set on 2026-05-14 in commit \w{8}, 39 days ago.* 900 s on 2026-05-14", " ".join(cards(app))
    )
    assert b"commit " in app.get("vega_lite_chart")[0].proto.SerializeToString()


def test_a_recorded_defect_is_shown_beside_its_constant(open_page, demo_store):
    link = next(
        to for name, to in links(open_page(demo_store, "constants")).items() if "CAPTURE_DELAY" in name
    )
    app = open_page(demo_store, "constants", **dict(parse_qsl(urlsplit(link).query)))
    assert "works around" in cards(app)[0]


def test_a_short_boot_names_the_minimum_that_decides_its_budget(open_page, trueup, tmp_path):
    api = deployment("api", startup=probe(threshold=90))
    pods = [booted_pod(api, "a", datetime(2026, 6, 1, tzinfo=UTC), seconds=1)]
    (tmp_path / "dump.json").write_text(json.dumps({"kind": "List", "items": [api, *pods]}))
    trueup("collect", "--dump", "dump.json")
    app = open_page(tmp_path / ".trueup", "startup")
    assert tiles(app)["Boots need"] == "60 s"
    assert "minimum" in "".join(element.proto.body for element in app.get("html"))


def test_a_service_shows_its_owner_its_code_and_what_watches_it(open_page, demo_store):
    app = open_page(demo_store, "service", service="orders")
    assert (tiles(app)["Owner"], tiles(app)["Direct"]) == ("checkout", "24 sites")
    assert any(row["State"].startswith("✕") for row in tables(app)[-1])


def test_no_rollout_is_newer_than_the_pods_that_it_would_have_replaced(demo_store):
    with package.open(demo_store) as analysis:
        [(rolled, oldest)] = analysis.sql(
            "SELECT (SELECT max(happened_at) FROM service_timeline"
            " WHERE (service, env, kind) = ('billing', 'prod', 'rollout')),"
            " (SELECT min(created_at) FROM pods WHERE (workload, env) = ('billing', 'prod'))"
        ).rows()
    assert rolled <= oldest


def test_plain_manifests_give_a_service_its_file_and_its_commits(open_page, trueup, tmp_path):
    api = deployment("api", "shop")
    repo = write(tmp_path / "repo", {"api.json": json.dumps(api)})
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the api"]):
        subprocess.run(
            ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words], cwd=repo, check=True
        )
    (tmp_path / "dump.json").write_text(json.dumps({"kind": "List", "items": [api]}))
    trueup("collect", repo, "--dump", "dump.json", "--env", "prod")
    rows = [row for table in tables(open_page(tmp_path / ".trueup", "service")) for row in table]
    assert [row["Declared in"] for row in rows if "Declared in" in row] == ["api.json"]
    assert any("Add the api" in row.get("Detail", "") for row in rows)


@pytest.mark.parametrize("page", ["service", "overview", "finding"])
def test_a_verdict_whose_check_is_not_listed_still_shows(page, open_page, demo_store, monkeypatch):
    def unlisted(*given):
        view = copy.copy(open_view(*given))
        view.checks = {}
        return view

    monkeypatch.setattr("trueup.app.main.open_view", unlisted)
    app = open_page(demo_store, page, service="billing", id=BILLING)
    assert not app.error and not app.warning
    assert cards(app)
