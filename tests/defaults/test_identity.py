import shutil

import pytest

from tests.defaults.platforms import DROPS, changes, checkout, manifest
from tests.support import git, write

FILES = {"docs/runbooks/r.md": "# Runbook\n\nRun `scripts/drain.sh`.\n", "scripts/a.sh": "x"}


def names(trueup):
    return [row["target"] for row in trueup.sql("FROM sources WHERE kind = 'repo' ORDER BY source")]


@pytest.mark.parametrize(
    "remote", ["https://ci:a/b@git.example/acme/shop.git", "git@git.example:acme/shop", None]
)
def test_a_copy_under_another_name_is_the_same_repository(trueup, tmp_path, remote):
    first = trueup.json("scan", checkout(tmp_path / "shop", FILES, remote))
    shutil.copytree(tmp_path / "shop", tmp_path / "build")
    git(tmp_path, "clone", "-q", "shop", "workspace")
    for folder in ("build", "workspace"):
        again = trueup.json("scan", folder, "--store", f"{folder}-store")
        assert again.of("docs/missing-script")[0]["id"] == first.of("docs/missing-script")[0]["id"]
        trueup("collect", folder)
    [name] = names(trueup)
    assert name == ("shop" if remote else f"repo-{git(tmp_path / 'shop', 'rev-parse', 'HEAD')[:8]}")
    assert first.verdicts("docs/missing-script") == {f"{name}/docs/runbooks/r.md#scripts/drain.sh": "fail"}


@pytest.mark.parametrize(
    ("remotes", "inside", "expected"),
    [
        (("h.example/a.git", "h.example/b.git"), "deploy", ["a/deploy", "b/deploy"]),
        (("h.example/a/deploy", "h.example/b/deploy"), ".", ["b/deploy", "deploy"]),
        ((None, None), ".", ["b/deploy", "deploy"]),
    ],
)
def test_namesakes_stay_apart(trueup, tmp_path, remotes, inside, expected):
    for team, remote, strategy in zip("ab", remotes, ("Recreate", "RollingUpdate"), strict=True):
        folder, files = tmp_path / team / "deploy", {f"{inside}/app.yaml": manifest(team, strategy)}
        checkout(folder, files, f"https://{remote}") if remote else write(folder, files)
    for team in "abab":
        trueup("collect", f"{team}/deploy/{inside}")
    assert names(trueup) == expected
    assert trueup.json("check").verdicts(DROPS) == {"shop/Deployment/a": "fail", "shop/Deployment/b": "pass"}
    assert changes(trueup)[1] == {"shop/Deployment/a": "persisting"}


def test_a_repository_that_gains_a_remote_takes_its_own_place(trueup, tmp_path):
    folder = checkout(tmp_path / "work", {"app.yaml": manifest("pay", "Recreate")})
    trueup("collect", folder)
    git(folder, "remote", "add", "origin", "https://git.example/acme/shop.git")
    trueup("collect", write(folder, {"app.yaml": manifest("pay")}))
    assert (names(trueup), changes(trueup)) == (["shop"], (0, {"shop/Deployment/pay": "fixed"}))
