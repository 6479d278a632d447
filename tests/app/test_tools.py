import gzip
import json
import shutil
import tempfile

import pytest

from tests.app.screen import said, tables, tiles
from trueup.api import open_store
from trueup.app.pages.sql import EXAMPLES
from trueup.reports.schema import columns_of, tables_about
from trueup.store.folder import Store

SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "data": {"key": "aHVudGVyMg=="}}


def test_a_copied_block_verifies(demo_store, open_page, tmp_path):
    app = open_page(demo_store, "evidence", table="probes-against-boots", env="prod", holds="count(*) > 3")
    assert "holds" in said(app.success)
    assert "env: prod\nholds: count(*) > 3" in app.code[0].value
    (tmp_path / "adr.md").write_text(app.code[0].value)
    with open_store(demo_store) as analysis:
        assert [verdict.state for verdict in analysis.verify([tmp_path])] == ["unchanged"]


@pytest.mark.parametrize(("holds", "words"), [("count(*) < 0", "does not hold"), ("nope > 1", "nope")])
def test_a_false_or_faulty_condition_leaves_the_table(holds, words, demo_store, open_page):
    app = open_page(demo_store, "evidence", table="publish-split", holds=holds)
    assert words in said(app.error)
    assert app.dataframe
    assert not app.success


def test_a_parameter_reaches_the_block_and_the_link(demo_store, open_page):
    app = open_page(demo_store, "evidence", table="publish-burn-down")
    app.text_input(key="text-p_service").set_value("payments").run()
    assert 'params: {"service": "payments"}' in app.code[0].value
    assert "payments" in app.query_params["p_service"]


def test_evidence_without_its_source_gives_the_command(dump_store, open_page):
    app = open_page(dump_store, "evidence", table="dead-alerts")
    assert "--prometheus" in app.code[0].value
    assert not app.dataframe


def test_lost_coverage_comes_before_findings(dump, open_page, trueup, tmp_path):
    for path in (dump, tmp_path / "missing.json"):
        trueup("collect", "--dump", path, "--env", "prod", "--store", tmp_path / "store")
    app = open_page(tmp_path / "store", "changes")
    assert [heading.value for heading in app.subheader] == ["Coverage", "Findings"]
    assert "Less is seen" in said(app.warning)
    counts = {name: int(count) for name, count in tiles(app).items()}
    assert counts["No longer observable"] > counts["Fixed"] == counts["Removed"] == 0


def test_a_comparison_with_a_pruned_snapshot_shows_no_other(demo_store, open_page):
    app = open_page(demo_store, "changes", then="20200101T000000Z-00000000")
    assert "trueup snapshots" in said(app.error)
    assert not tiles(app)


def test_a_review_is_built_only_on_request(dump_store, open_page):
    app = open_page(dump_store, "review")
    assert not app.get("download_button")
    app.button(key="build_review").click().run()
    assert [button.label for button in app.get("download_button")] == ["Download HTML", "Download Markdown"]
    assert "reviewed alone" in said(app.warning)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_rows_and_a_link(name, demo_store, open_page):
    app = open_page(demo_store, "sql")
    app.button(key=f"example-{name}").click().run()
    assert app.text_area[0].value == EXAMPLES[name]
    assert "SELECT" in str(app.query_params["q"])
    assert len(app.dataframe[0].value) > 0


@pytest.mark.parametrize(
    ("query", "words"), [("DROP TABLE pods", "only one SELECT"), ("SELECT nope FROM sources", "nope")]
)
def test_bad_sql_gets_a_sentence_and_keeps_the_browser(query, words, dump_store, open_page):
    app = open_page(dump_store, "sql", q=query)
    assert words in said(app.error)
    assert "verdict" in [row["Column"] for row in tables(app)[0]]


def test_any_type_of_answer_is_shown(dump_store, open_page):
    query = "SELECT 9007199254740993 a, 1.5 a, MAP {'k': [1]}, INTERVAL 1 DAY, NULL, 'infinity'::DATE"
    row = open_page(dump_store, "sql", q=query).dataframe[0].value.iloc[0]
    assert list(row[:4]) == ["9007199254740993", 1.5, "k=1", "1 day, 0:00:00"]


def test_a_views_columns_take_their_meaning_from_under_it():
    meanings = {column.name: column.doc for column in columns_of("usable_boots")}
    assert meanings["env"] == "As in `boots`: Environment"
    assert "probes" in tables_about("Failure_Threshold")


@pytest.fixture
def upload(open_page, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))

    def uploaded(name, content):
        app = open_page(tmp_path / "store", "sql")
        app.file_uploader[0].set_value([(name, content, "application/octet-stream")]).run()
        assert not (tmp_path / "store").exists()
        app.button(key="collect_upload").click().run()
        assert not app.exception
        assert not list((tmp_path / "scratch").glob("trueup-*"))
        return app

    return uploaded


def test_an_upload_is_collected_once_and_not_kept(dump, upload, tmp_path):
    listing = json.loads(dump.read_text())
    listing["items"].append(SECRET)
    app = upload("my dump.json.gz", gzip.compress(json.dumps(listing).encode())).run()
    assert app.header[0].value == "SQL"
    [snapshot] = Store(tmp_path / "store" / "upload").snapshots()
    kept = [path for path in (tmp_path / "store").rglob("*") if path.is_file() and path.name != ".gitignore"]
    assert [
        path for path in kept if path.parent.name not in ("snapshot-cache", "digest-key", "made-in-the-app")
    ] == [snapshot.path]
    for path in kept:
        content = path.read_bytes()
        assert b"aHVudGVyMg" not in (gzip.decompress(content) if path.suffix == ".gz" else content)


def test_pods_alone_give_workloads_and_a_first_run_can_be_added_to_and_started_again(
    dump, upload, open_page, tmp_path
):
    pods = [item for item in json.loads(dump.read_text())["items"] if item["kind"] == "Pod"]
    content = json.dumps({"kind": "List", "items": pods}).encode()
    upload("pods.json", content)
    assert "20 workloads" in tables(open_page(tmp_path / "store", "sources"))[0][0]["What was read"]
    assert tiles(open_page(tmp_path / "store", "constants"))["In force"] == "3630 s"
    app = open_page(tmp_path / "store", "service", service="billing")
    assert any(row.get("Probe") == "startup" for table in tables(app) for row in table)

    app = open_page(tmp_path / "store", "sources")
    app.file_uploader[0].set_value(
        [(name, content, "application/json") for name in ("a.json", "b.json")]
    ).run()
    for position, env in enumerate(("staging", "test")):
        app.text_input(key=f"upload_env_{position}").set_value(env)
    app.button(key="collect_upload").click().run()
    assert len(tables(app)[0]) == 3
    app.checkbox(key="sure").check().run()
    app.button(key="start_again").click().run()
    assert app.title[0].value == "Welcome to trueup"


def test_starting_again_keeps_what_a_terminal_collected(dump, upload, open_page, trueup, tmp_path):
    upload("dump.json", dump.read_bytes())
    assert "store/upload; give that as --store" in trueup("check", "--store", "store").stderr
    store = Store(tmp_path / "store/upload")
    trueup("collect", "--dump", dump, "--env", "prod", "--store", store.folder)
    _, from_terminal = store.snapshots()
    app = open_page(tmp_path / "store", "sources")
    app.checkbox(key="sure").check().run()
    app.button(key="start_again").click().run()
    assert store.snapshots() == [from_terminal]


@pytest.mark.parametrize(
    "content", [b"", b'{"kind": "List", "items": [', b"\x89PNG\0", json.dumps(SECRET).encode()]
)
def test_a_bad_upload_gets_a_sentence_and_leaves_nothing(content, upload, tmp_path):
    app = upload("cut.json", content)
    assert said(app.error).startswith("cut.json ")
    assert "kubectl get" in said(app.code)
    assert not (tmp_path / "store").exists()


def test_the_demo_is_built_on_a_click(demo_store, open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "trueup.app.welcome.build_demo",
        lambda store: shutil.copytree(
            demo_store, store.folder, ignore=shutil.ignore_patterns("snapshot-cache")
        ),
    )
    app = open_page(tmp_path, "sql")
    assert not list(tmp_path.iterdir())
    app.button(key="build_demo").click().run()
    assert "synthetic" in said(app.sidebar.caption)
