"""Opt-in, as it takes a gigabyte to install: `pytest --trino tests/export/test_trino.py`."""

import duckdb

from tests.lab.trino import Trino


def test_trino_takes_every_definition_and_counts_the_same_rows(trueup, demo_store, tmp_path):
    lake = tmp_path / "lake"
    run = trueup(
        "snapshots",
        "export",
        lake,
        "--format",
        "parquet",
        "--location",
        f"file://{lake}",
        "--store",
        demo_store,
    )
    assert run.status == 0, run.stderr
    tables = sorted((lake / "tables").iterdir())

    with Trino(tmp_path / "trino") as trino:
        for statement in (lake / "trino.sql").read_text().splitlines():
            if not statement.startswith("--"):
                trino.rows(statement.rstrip(";"))
        # Whole rows, so that Trino decodes every column.
        theirs = {one.name: len(trino.rows(f'SELECT * FROM trueup."{one.name}"')) for one in tables}

    def count(table):
        files = [str(path) for path in table.rglob("*.parquet")]
        return duckdb.read_parquet(files).count("*").fetchall()[0][0] if files else 0

    assert theirs == {one.name: count(one) for one in tables}
    assert sum(theirs.values()) > 1000
