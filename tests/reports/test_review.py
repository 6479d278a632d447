from datetime import datetime, timedelta
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path

import pytest

from tests.checks.tiny import deployment, platform
from tests.support import write
from trueup.api import open_store
from trueup.reports.review import layout
from trueup.reports.review.blocks import Steps
from trueup.reports.review.periods import MAX_POINTS, parse_period, sample
from trueup.store.folder import Store

HOSTILE = "<script>x|`a`"


@pytest.fixture
def collect(trueup, tmp_path, monkeypatch):
    """Take a snapshot on a day, in a store that is judged by one check."""
    from trueup import api

    load = api.load_checks
    monkeypatch.setattr(api, "load_checks", lambda c, _: {"team/replicas": load(c)["team/replicas"]})

    def at(day, **replicas):
        platform(tmp_path, **replicas)
        monkeypatch.setattr("trueup.cli.collecting.clock", lambda: datetime.fromisoformat(day))
        trueup("collect", "repo")

    return at


def review_of(period):
    with open_store(".trueup") as analysis:
        return analysis.review(period, None, None)


def test_findings_are_classified_and_lost_sight_is_no_fix(collect, tmp_path):
    collect("2025-03-30", kept=1, mended=1, slipped=2, relapsed=1, hidden=1)
    collect("2025-04-20", relapsed=2)
    write(tmp_path, {"repo/hidden.yaml": deployment("hidden", "[1")})
    collect("2025-06-01", mended=2, slipped=1, relapsed=1, added=1)
    review = review_of("2025Q2")
    assert {i.finding.lead.subject: (i.change, i.age_days) for i in (*review.open, *review.closed)} == {
        "kept": ("persisting", 63),
        "slipped": ("regressed", 0),
        "relapsed": ("persisting", 0),
        "added": ("new", 0),
        "mended": ("fixed", None),
        "hidden": ("no longer observable", None),
    }
    document = layout.as_markdown(review)
    assert "**Worse than 2025Q1.**" in document and "1 was fixed. Since then, 2 were added" in document
    assert "The last 30 days of 2025Q2 went unseen" in document
    assert "open at least 63 days" in document


def test_each_team_has_a_page_and_a_file_and_new_findings_hide_no_fix(collect, tmp_path, trueup):
    collect("2025-03-30", mended=1, gone=1)
    (tmp_path / "repo/gone.yaml").unlink()
    collect("2025-06-30", mended=2, a=1, b=1, c=1)
    with (tmp_path / "trueup.toml").open("a") as config:
        config.write('[team.pay]\npaths = ["mended.yaml", "a.yaml"]\n[team.left]\npaths = ["gone.yaml"]\n')
    pages = {page.partition("\n")[0]: page for page in layout.as_markdown(review_of("2025Q2")).split("\n## ")}
    assert "mended" in pages["What was fixed"]
    assert "About the same" in pages["Team pay"] and "1 of 2. In 2025Q1: 1 of 1" in pages["Team pay"]
    assert "Things that fail: not seen" in pages["Team left"]
    assert trueup("review", "--period", "2025Q2", "--team", "pay", "--output", ".").status == 0
    assert "Reliability review, 2025Q2: pay" in Path("review-2025Q2-pay.html").read_text()


def test_a_code_span_is_kept_only_where_it_cannot_become_markup():
    shown = Steps([["Title", "Add `@Inject(<T>)` to http://a.example/`<b>` and ``<i>`"]]).markdown()
    assert shown.endswith(r"Add `@Inject(<T>)` to http://a.example/\`&lt;b&gt;\` and \`\`&lt;i&gt;\`")


def test_a_first_quarter_stands_alone_and_names_stay_text(collect, trueup, tmp_path):
    write(tmp_path, {f"repo/{HOSTILE}.yaml": deployment("odd", 1)})
    collect("2025-03-30", api=1)
    run = trueup("review", "--period", "2025Q1")
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(run.stdout)
    assert (run.status, "2024Q4 has no snapshot" in run.stderr) == (0, True)
    assert "&lt;script&gt;" in run.stdout
    assert not {"script", "link", "img", "src", "href"} & set(tags)
    trueup("review", "--period", "2025q1", "--team", "unowned", "--output", "review.md")
    assert r"&lt;script&gt;x\|\`a\`" in Path("review.md").read_text()
    for arguments, status, words in [
        (["2025Q3"], 3, "It has some from 2025Q1"),
        (["2025Q5"], 2, "is not a period"),
        (["2025Q1", "--against", "2025Q2"], 2, "is not before"),
        (["2025Q1", "--team", "nobody"], 2, "nothing belongs to"),
        (["2025Q1", "--output", "absent/review.html"], 2, "cannot write"),
    ]:
        run = trueup("review", "--period", *arguments)
        assert (run.status, words in run.stderr) == (status, True), run.stderr


def test_a_year_of_snapshots_is_sampled_from_end_to_end():
    year = parse_period("2025")
    snapshots = [Store(Path()).new_snapshot(year.start + timedelta(day)) for day in range(365)]
    chosen = sample(snapshots, year.start, snapshots[-1:])
    assert (len(chosen), chosen[0], chosen[-1]) == (MAX_POINTS, snapshots[0], snapshots[-1])
    assert max(b.taken_at - a.taken_at for a, b in pairwise(chosen)).days <= 92


def test_the_demo_counts_causes_and_burns_down(demo_store):
    with open_store(demo_store) as analysis:
        review = analysis.review(None, None, None)
    assert [
        len(i.finding.results) for i in review.open if i.finding.lead.check_id == "events/direct-publish"
    ] == [16]
    assert review.burn_down[0][1].direct > review.burn_down[-1][1].direct == 195
    assert review.waivers
    assert "9 of 10 alerts cannot fire" in layout.as_html(review)
