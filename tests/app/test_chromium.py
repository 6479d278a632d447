"""The main journeys, on a laptop and on a phone."""

import csv
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.app.browser import chromium, serving, settle

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
expect.set_options(timeout=60_000)

_CUT_OFF = """[...document.querySelectorAll('.tu .card, .tu.tiles b, .tu .steps span')]
    .filter(one => one.scrollWidth > one.clientWidth + 1 || one.getBoundingClientRect().right > innerWidth)
    .map(one => one.innerText)"""


@pytest.fixture(scope="module")
def visit(demo_store):
    """`visit("findings", 390)` opens a page as a new visitor."""
    requested = []
    with serving(demo_store) as url, chromium() as browser:

        def opened(page, width=1024):
            tab = browser.new_page(viewport={"width": width, "height": 900})
            tab.on("request", lambda request: requested.append(request.url))
            tab.goto(f"{url}/{page}")
            return tab

        yield opened
    assert {urlsplit(address).hostname for address in requested} <= {"127.0.0.1", None}


def shows(tab, words):
    expect(tab.get_by_test_id("stMain")).to_contain_text(words)
    settle(tab)
    assert tab.evaluate(_CUT_OFF) == []


@pytest.mark.parametrize("width", [1024, 390])
def test_from_the_overview_to_a_finding_and_a_stale_constant(visit, width):
    tab = visit("", width)
    shows(tab, "53 findings to act on, 5 of them critical")
    tab.get_by_role("link", name="Events wait in an outbox: loyalty").click()
    shows(tab, "Owner: accounts · delivery/relay-stalled")
    shows(tab, "12 rows are waiting")

    tab.go_back()
    tab.get_by_role("link", name="startup threshold of 360").click()
    shows(tab, "failureThreshold: 16")
    assert tab.locator(".tiles b").all_inner_texts() == ["360", "42 s", "180 s"]
    shows(tab, "Set on 2026-05-14 in commit")
    tab.close()


def test_back_from_a_finding_keeps_the_choices_made(visit):
    tab = visit("service")
    settle(tab)
    tab.get_by_role("combobox", name="Service").click()
    tab.keyboard.type("billing")
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="Startup budget far exceeds observed boots: billing").click()
    shows(tab, "failureThreshold: 360")
    expect(tab.get_by_role("link", name="Its boots")).to_be_visible()
    tab.go_back()
    shows(tab, "services/billing in harbourline")
    assert parse_qs(urlsplit(tab.url).query)["service"] == ["billing"]
    tab.close()


def run(tab, query):
    tab.get_by_role("textbox", name="Query").fill(query)
    tab.get_by_role("button", name="Run", exact=True).click()


def test_sql_shows_and_downloads_every_digit_and_a_slow_query_holds_up_nobody(visit):
    tab = visit("sql")
    settle(tab)
    run(tab, "SELECT 25714688 a, 0.99996::DOUBLE b, 1782118800123::DOUBLE c")
    cells = tab.locator("[role=gridcell]")
    expect(cells).to_have_text(["25714688", "0.99996", "1782118800123"])
    tab.get_by_role("textbox", name="Query").fill("SELECT 'never run'")
    with tab.expect_download() as saved:
        tab.get_by_role("button", name="Download CSV").click()
    assert list(csv.reader(saved.value.path().read_text().splitlines()))[1] == cells.all_text_contents()

    run(tab, "SELECT max(hash(range)) FROM range(1e13::BIGINT)")
    running = tab.get_by_text("Running the query")
    expect(running).to_be_visible()
    other = visit("alerts")
    shows(other, "Alerts that cannot fire: 9 of 10")
    assert running.is_visible()
