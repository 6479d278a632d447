"""A synthetic checkout with the store, baseline, waivers and ADR block that commit c89835b wrote for it.

Never regenerate the archive. It was made in a folder called `shop`, and is opened in one called `build`.
"""

import tarfile
from pathlib import Path

import pytest

from tests.defaults.platforms import checkout


@pytest.fixture(autouse=True)
def build(trueup, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("first-release.tar.xz")) as archive:
        archive.extractall(tmp_path / "build", filter="data")
    monkeypatch.chdir(checkout(tmp_path / "build", {}, "git@git.example:acme/shop.git"))


def test_its_store_is_continued_and_its_block_holds(trueup):
    assert trueup("check").status == 1
    trueup("collect")
    assert trueup.sql("SELECT source FROM sources ORDER BY 1") == [
        {"source": "code:shop"},
        {"source": "repo:shop"},
    ]
    assert (trueup("diff").status, trueup("evidence", "verify", "docs").status) == (0, 0)


def test_its_baseline_matches_by_id_and_asks_to_be_written_again(trueup):
    run = trueup("scan", "--baseline", "baseline.json")
    assert (run.status, "Write it again" in run.stderr) == (0, True)


def test_its_waivers_match(trueup):
    assert (trueup("scan").status, trueup("scan", "--config", "waivers.toml").status) == (1, 0)
