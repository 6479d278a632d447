import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt

import trueup as package
from tests.app.screen import cards, said, tables, tiles
from trueup import api
from trueup.app import view as views
from trueup.app.text import literal
from trueup.checks.run import finding_id
from trueup.errors import SourceError
from trueup.reports.source_line import source_line
from trueup.store.folder import Store

OVERSIZED = "probes/startup-budget-oversized"
BILLING = finding_id(OVERSIZED, "prod", "harbourline/Deployment/billing/app")


def test_the_overview_opens_on_what_to_do_what_is_stale_what_changed_and_what_was_not_seen(
    demo_store, open_page
):
    app = open_page(demo_store, "overview")
    shown = cards(app)
    assert shown[0].startswith("Critical") and "Do: Add" in shown[0] and "Owner: platform" in shown[0]
    for words in (
        "Oversized startup threshold of 360",
        "33 new or regressed",
        "2 fixed in part",
        "40 results could not be judged",
    ):
        assert any(words in card for card in shown), words


def test_what_could_not_be_judged_is_not_zero(failed_store, open_page):
    shown = tiles(open_page(failed_store, "overview"))
    assert (shown["To act on"], shown["Stale constants"]) == ("Not seen", "Not seen")


def test_a_finding_comes_with_its_sql_line_command_patch_and_waiver(demo_store, open_page):
    code = [block.value for block in open_page(demo_store, "finding", id=BILLING).code]
    for start in ("failureThreshold: 360", "kubectl", "[[waiver]]"):
        assert any(start in block for block in code), start
    assert any("SELECT" in block for block in code)
    assert any("\n+++ " in block for block in code)


def test_filters_come_from_the_link_go_back_into_it_and_say_what_they_hide(demo_store, open_page):
    app = open_page(demo_store, "findings", team="checkout", verdict="fail")
    app.selectbox(key="choose-env").select("prod").run()
    assert app.query_params["env"] in ("prod", ["prod"])
    assert {row["Environment"] for row in tables(app)[0]} <= {"prod", ""}
    assert re.search(
        r"hide \d+ failing results. Of those shown, \d+ belong to no environment", said(app.caption)
    )


def test_a_link_to_what_is_gone_gets_a_sentence(demo_store, open_page):
    app = open_page(demo_store, "findings", team="gone")
    assert "match these filters" in app.info[0].value
    assert "no finding gone" in open_page(demo_store, "finding", id="gone").warning[0].value
    app = open_page(demo_store, "overview", snapshot="gone")
    assert (
        "no snapshot gone" in app.error[0].value
        and app.code[0].value == f"trueup snapshots --store {demo_store}"
    )


def test_a_collection_succeeds_beside_readers_and_is_offered(
    dump, dump_store, tmp_path, open_page, trueup, monkeypatch
):
    store = shutil.copytree(dump_store, tmp_path / "store")
    [first] = Store(store).snapshots()
    judged, judge = [], api.judge
    monkeypatch.setattr(api, "judge", lambda *given: judged.append(1) or judge(*given))
    app = open_page(store, "overview")
    open_page(store, "findings")
    assert len(judged) == 1

    with package.open(store) as notebook:
        workloads = len(notebook.table("workloads"))
        assert trueup("collect", "--dump", dump, "--env", "prod", "--store", store).status == 0
        assert len(notebook.table("workloads")) == workloads > 0
    app.run()
    assert app.selectbox(key="pinned").value == first.id
    assert "newer snapshot" in app.info[0].value
    app.button[0].click().run()
    assert app.selectbox(key="pinned").value == Store(store).snapshots()[-1].id != first.id


def test_an_open_app_sees_its_collector_die(dump_store, open_page, monkeypatch, tmp_path):
    store = shutil.copytree(dump_store, tmp_path / "store")
    rows = api.Database.rows

    def as_live(db, query, params=None):
        found = rows(db, query, params)
        live = {"live": True, "capture_inferred": False}
        return [
            row | live | {"collected_at": row["captured_at"]} if "collected_at" in row else row
            for row in found
        ]

    monkeypatch.setattr(api.Database, "rows", as_live)
    with package.open(store) as analysis:
        captured = analysis.table("sources")["captured_at"][0]
        limit = captured + analysis.db.config.max_age
    for now, stale in ((limit - timedelta(seconds=1), False), (limit + timedelta(seconds=1), True)):
        (store / "clock").write_text(now.isoformat())
        assert any("stale" in warning.value for warning in open_page(store, "overview").warning) == stale
        app = open_page(store, "environments")
        assert ("Not seen" in app.subheader[0].value) == stale
        assert (b"? stale" in app.get("vega_lite_chart")[0].proto.SerializeToString()) == stale


def test_threads_sharing_a_view_each_get_their_own_answer(dump_store):
    store = Store(dump_store)
    view = views.View(store, store.snapshots(), api.config_for(store, None), newest=True)
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda n: view.rows("SELECT $n AS n FROM workloads LIMIT 1", n=n), range(64))
    assert [rows[0]["n"] for rows in answers] == list(range(64))


@pytest.mark.parametrize(
    "name", ["**a** _b_", "![a](b.png)", "<img src=a>", "# a", "a|b $c$", ":red[a]", "www.a.example", "1. a"]
)
def test_a_name_stays_text(name):
    _, inline, _ = MarkdownIt().parse(literal(name))
    assert {token.type for token in inline.children} <= {"text", "code_inline"}
    assert "".join(token.content for token in inline.children) == name


@pytest.mark.parametrize(
    ("path", "line", "reason"),
    [
        ("../outside", 1, "outside"),
        ("link", 1, "outside"),
        ("gone", 1, "not in the checkout"),
        ("a.yaml", 9, "no longer"),
        ("a.yaml", 2, "secret"),
        ("binary", 1, "UTF-8"),
    ],
)
def test_a_source_line_is_shown_only_when_that_is_safe(path, line, reason, tmp_path):
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    (tmp_path / "outside").write_text("private")
    (checkout / "link").symlink_to(tmp_path / "outside")
    (checkout / "binary").write_bytes(b"\xff\x00")
    (checkout / "a.yaml").write_bytes(b"\xef\xbb\xbfreplicas: 3\r\npassword: made-up\r\n")
    sources = [SimpleNamespace(kind="repo", target="r", location=str(checkout))]
    assert source_line(SimpleNamespace(repo="r", path="a.yaml", line=1), sources) == "replicas: 3"
    with pytest.raises(SourceError, match=reason):
        source_line(SimpleNamespace(repo="r", path=path, line=line), sources)


def test_code_in_a_fix_is_shown_as_code(demo_store, open_page):
    store = Store(demo_store)
    view = views.open_view(store, store.snapshots(), api.config_for(store, None), newest=True)
    result = next(result for result in view.results.values() if "`" in (result.fix or ""))
    app = open_page(demo_store, "finding", id=result.id)
    _, inline, _ = MarkdownIt().parse(
        next(m.value for m in app.markdown if m.value.startswith("**What to do."))
    )
    assert result.fix.split("`")[1] in [t.content for t in inline.children if t.type == "code_inline"]
    assert not any("`" in token.content for token in inline.children)
