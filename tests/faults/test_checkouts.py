"""One unreadable part of a checkout, beside parts that pass."""

import pytest

from tests.checks.tiny import deployment, platform
from tests.faults.sources import unreadable
from tests.support import git, write

SCAN = ("scan", "repo", "--check", "team/replicas")


@pytest.fixture
def repo(tmp_path):
    platform(tmp_path, api=3)
    return write(tmp_path / "repo", {"k8s/prod/web.yaml": deployment("web", 3), "pay.ts": "pay();"})


@pytest.mark.parametrize("tracked", [False, True])
@pytest.mark.parametrize("closed", ["k8s/prod", "k8s/prod/web.yaml", "pay.ts"])
def test_what_cannot_be_opened_is_a_gap(trueup, repo, closed, tracked):
    if tracked:
        for command in (["init", "-q"], ["add", "."]):
            git(repo, *command)
    with unreadable(repo / closed):
        report = trueup.json(*SCAN)
    assert (report.status, report.verdicts("team/replicas")["api"]) == (3, "pass")
    assert any(f"not read: {closed}:" in source["detail"] for source in report.sources), report.sources


def test_a_closed_folder_that_git_ignores_is_none(trueup, repo):
    write(repo, {".gitignore": "volume/", "volume/data": ""})
    git(repo, "init", "-q")
    with unreadable(repo / "volume"):
        assert trueup(*SCAN).status == 0


def test_a_source_file_cut_short_is_unknown_and_fails_only_a_strict_run(trueup, repo):
    handler = "function pay() { try { send(); } catch (error) { console.error(error); } }\n"
    write(repo, {"pay.ts": handler + handler[:-20]})
    report = trueup.json("scan", "repo", "--check", "code/silent-catch")
    assert (report.status, report.verdicts("code/silent-catch")["repo"]) == (0, "unknown")
    assert trueup("check", "--check", "code/silent-catch", "--strict").status == 3
