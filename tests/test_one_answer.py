"""The terminal, JSON, the app, the review and the notebooks give the same counts."""

import json
import re
from pathlib import Path

import pytest

import trueup as package
from tests.app.conftest import open_page, views_kept  # noqa: F401
from tests.app.screen import links, said, tiles
from tests.support import Trueup
from trueup.notebook import Study
from trueup.reports.review import layout
from trueup.store.folder import Store

KUBELET = Path(__file__).parent / "startup/kubelet"
HEADLINE = re.compile(
    r"(\d+|No) findings? to act on(?:, (\d+) of them critical)?(?:, and (\d+) for information)?"
)


def counts_in(text):
    return tuple(int(figure) if figure.isdigit() else 0 for figure in HEADLINE.search(text).groups(""))


@pytest.fixture(scope="module")
def kubelet_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("kubelet")
    at = json.loads((KUBELET / "captures.json").read_text())["times"]["before-restart"]
    dump = ["--dump", KUBELET / "before-restart.json.gz", "--captured-at", at, "--env", "prod"]
    assert Trueup()("collect", *dump, "--store", store).status == 0
    Store(store).config_file.write_text(
        '[team.probes]\nservices = "killed-*"\n[team.shop]\nnamespaces = "shop"'
    )
    return store


@pytest.fixture
def shown(monkeypatch):
    texts = []
    monkeypatch.setattr(
        "trueup.notebook.study.display", lambda data, raw: texts.append(data["text/markdown"])
    )
    return texts


@pytest.mark.parametrize(("name", "least_teams"), [("demo_store", 6), ("kubelet_store", 2)])
def test_for_each_team_and_environment(name, least_teams, request, trueup, open_page, shown):  # noqa: F811
    store = request.getfixturevalue(name)
    everything = trueup.json("check", "--store", store).results
    teams = sorted({row["team"] or "unowned" for row in everything if row["verdict"] == "fail"})
    envs = sorted({row["env"] for row in everything if row["env"]})
    assert len(teams) >= least_teams and envs
    with package.open(store) as analysis:
        review = analysis.review()
    pages = {page.partition("\n")[0]: page for page in layout.as_markdown(review).split("\n## ")}

    for choice in [{}, *({"team": team} for team in teams), *({"env": env} for env in envs)]:
        flags = [f"--{key}={value}" for key, value in choice.items()]
        counts = trueup.json("check", "--store", store, *flags).document["counts"]
        app = open_page(store, "findings", **choice)
        texts = {"terminal": trueup("check", "--store", store, *flags).stdout, "app": said(app.subheader)}
        if team := choice.get("team"):
            texts["review"] = pages["Without an owner" if team == "unowned" else f"Team {team}"]
        else:
            study = Study(store, env=choice.get("env"))
            study.conclude()
            study.platform.close()
            texts["notebook"] = shown[-1]
        if not choice:
            texts["review"] = next(iter(pages.values()))
        expected = (counts["to_act_on"], counts["critical"], counts["for_information"])
        assert {where: counts_in(text) for where, text in texts.items()} == dict.fromkeys(texts, expected), (
            choice
        )
        if env := choice.get("env"):
            assert review.environments[env].counts == counts
        for verdict in ("fail", "unknown", "pass"):
            assert any(link.endswith(f"{verdict.capitalize()}: {counts[verdict]:,}") for link in links(app))


@pytest.mark.parametrize("choice", [{}, {"team": "checkout"}, {"env": "staging"}], ids=str)
def test_for_what_changed(choice, demo_store, trueup, open_page):  # noqa: F811
    then, *_, now = (snapshot.id for snapshot in Store(demo_store).snapshots())
    flags = [f"--{key}={value}" for key, value in choice.items()]
    counts = json.loads(trueup("diff", then, now, "--store", demo_store, "--format=json", *flags).stdout)[
        "finding_counts"
    ]
    page = tiles(open_page(demo_store, "changes", then=then, **choice))
    assert {name.lower(): int(count) for name, count in page.items()} == counts
    if not choice:
        assert (counts["fixed"], counts["fixed in part"]) == (2, 2)
    if "env" in choice:
        assert counts["removed"] == 0
    else:
        with package.open(demo_store) as analysis:
            review = analysis.review(team=choice.get("team"))
        assert {name: len(review.changed(name)) for name in counts} == counts


def test_a_result_belongs_to_its_services_team_and_an_environment_to_the_platform(demo_store, trueup):
    failures = [
        row for row in trueup.json("check", "--store", demo_store).results if row["verdict"] == "fail"
    ]
    teams = {row["check_id"]: row["team"] for row in failures}
    assert (teams["delivery/relay-stalled"], teams["environments/no-cluster"]) == ("accounts", "platform")
    others = {
        row["check_id"] for row in failures if row["service"] == "loyalty" and row["team"] != "accounts"
    }
    # That constant names its own owner.
    assert others == {"constants/conflict"}
