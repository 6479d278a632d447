"""Every kind of source under every fault: nothing that rests on it passes."""

import shutil
from contextlib import chdir, contextmanager
from datetime import timedelta
from typing import get_args

import pytest

from tests.faults.sources import SOURCES
from tests.support import Trueup
from trueup.tables.schema import SourceKind
from trueup.times import clock

FAULTS = ("refused", "hanging", "denied", "cut off", "empty", "garbage")
# A checkout may hold any file, so the source is sound, and there is merely nothing to judge.
ONLY_A_FILE = {(kind, fault) for kind in ("repo", "code") for fault in ("empty", "garbage")} | {
    ("code", "cut off")
}


def passes(report):
    return [(row["check_id"], row["subject"]) for row in report.results if row["verdict"] == "pass"]


@pytest.fixture(scope="module", params=SOURCES, ids=lambda build: build.__name__)
def source(request, tmp_path_factory):
    """A source, with a folder whose store holds one healthy reading of it."""
    with contextmanager(request.param)(tmp_path_factory.mktemp("source"), request) as source:
        source.folder = tmp_path_factory.mktemp("healthy")
        source.only = [f"--check={check}" for check in source.checks]
        (source.folder / "trueup.toml").write_text(source.config)
        with chdir(source.folder):
            source.healthy = Trueup().json("scan", *source.flags, *source.only)
        source.kind = SOURCES[request.param]
        yield source


@pytest.fixture
def trueup(trueup, source, tmp_path):
    """The command line, over a store with a success that must not stand in for a failure."""
    shutil.copytree(source.folder, tmp_path, dirs_exist_ok=True)
    return trueup


def test_the_table_covers_every_kind_of_source():
    assert set(SOURCES.values()) == set(get_args(SourceKind))


def test_a_healthy_source_passes_until_it_is_stale(trueup, source):
    assert (source.healthy.status, bool(passes(source.healthy))) == (0, True), source.healthy.document
    [state] = [state for state in source.healthy.sources if state["kind"] == source.kind]
    assert state["status"] == "ok"
    later = trueup.json("check", *source.only, "--at", (clock() + timedelta(days=30)).isoformat())
    [live] = trueup.sql(f"SELECT live FROM sources WHERE kind = '{source.kind}'")
    assert (later.status, passes(later)) == (
        (3, []) if live["live"] else (3 * (source.kind not in ("repo", "code")), passes(source.healthy))
    )


@pytest.mark.parametrize("fault", FAULTS)
def test_nothing_that_rests_on_a_faulty_source_passes(trueup, source, fault):
    patience = ["--deadline", "0.3"] if fault == "hanging" else []
    with source.faults[fault]():
        scanned = trueup.json("scan", *source.flags, *source.only, *patience)
    # `check` chooses among snapshots alike whatever the fault, so two faults suffice.
    later = [trueup.json("check", *source.only)] if fault in ("refused", "denied") else []
    # Under TRUEUP_DEBUG, which every test sets, an error that has no wording of its own is raised.
    for report in (scanned, *later):
        assert (report.status, passes(report)) == (3, []), report.sources
        assert "Traceback" not in report.stderr
    [state] = [state for state in scanned.sources if state["kind"] == source.kind]
    assert (state["status"] == "ok") == ((source.kind, fault) in ONLY_A_FILE), state
