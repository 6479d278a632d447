import duckdb
import pytest

import trueup as api
from tests.checks.tiny import platform
from trueup.store import sandbox


@pytest.fixture
def snapshot(trueup, tmp_path):
    platform(tmp_path, api=3, web=1)
    trueup("collect", "repo")
    [path] = (tmp_path / ".trueup/snapshots").glob("*.duckdb")
    return path


def test_a_snapshot_is_one_plain_file_that_reading_never_changes(trueup, snapshot):
    before = snapshot.read_bytes()
    with api.open() as held:
        assert trueup("scan", "repo").status == 1
        assert held.table("history.workloads").height == 2
    assert snapshot.read_bytes() == before
    with duckdb.connect(snapshot, read_only=True) as connection:
        assert connection.sql("SELECT count(*) FROM workloads").fetchall() == [(2,)]
    assert (snapshot.parent.parent / ".gitignore").read_text() == "*\n"
    assert len(trueup("snapshots").stdout.splitlines()) == 4


def test_a_store_may_have_any_name(trueup, tmp_path):
    platform(tmp_path, api=3)
    assert trueup("scan", "repo", "--store", "it's [a] st*re=1").status == 0


def test_a_column_of_a_later_release_is_no_obstacle(trueup, snapshot):
    with duckdb.connect(snapshot) as connection:
        connection.sql("ALTER TABLE workloads ADD COLUMN later INTEGER")
    assert len(trueup.sql("FROM workloads")) == 2


def test_an_empty_store_is_not_green(trueup):
    run = trueup("check")
    assert (run.status, "trueup scan" in run.stderr) == (3, True)


@pytest.mark.parametrize(
    "query",
    [
        "FROM read_text('trueup.toml')",
        "FROM glob('*')",
        "COPY workloads TO 'out.csv'",
        "SELECT 1; SELECT 2",
        "DROP TABLE workloads",
        "SET enable_external_access = true",
        "SELECT count(*) FROM range(10000000000000)",
    ],
)
def test_sql_only_reads_the_tables(trueup, snapshot, tmp_path, monkeypatch, query):
    monkeypatch.setattr(sandbox, "TIME_LIMIT_S", 0.3)
    run = trueup("sql", query)
    assert (run.status, run.stdout) == (2, "")
    assert not (tmp_path / "out.csv").exists()


def test_sql_sees_every_kind_of_relation(trueup, snapshot):
    assert {"workloads", "results", "environments"} <= {row["name"] for row in trueup.sql("SHOW TABLES")}
    pivoted = trueup.sql("PIVOT (SELECT verdict FROM results) ON verdict USING count(*)")
    assert pivoted == [{"fail": 1, "pass": 1}]
    assert 'Did you mean "workloads"' in trueup("sql", "FROM workload").stderr


def test_the_api_gives_polars_frames(snapshot):
    with api.open(snapshot.parent.parent) as analysis:
        total = analysis.sql(
            "SELECT sum(replicas) AS n, INTERVAL 2 HOUR AS span FROM workloads WHERE name = $n", n="api"
        )
        assert (total["n"][0], total["span"][0].total_seconds()) == (3, 7200)
        assert sorted(analysis.results()["verdict"]) == ["fail", "pass"]
