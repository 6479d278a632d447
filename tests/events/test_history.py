from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import git, write
from trueup.collectors.git.commit_files import CommitTree
from trueup.collectors.git.commits import Commit, spread_over_time
from trueup.collectors.git.files import list_files

GREW = "events/direct-publish-grew"


def commit(folder, files, day=1):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Change", GIT_COMMITTER_DATE=f"2026-01-{day:02}T12:00:00Z")


def service(name, *topics):
    sends = "".join(f"  await producer.send({{ topic: '{topic}', messages: [] }});\n" for topic in topics)
    head = "import { Kafka } from 'kafkajs';\nconst producer = new Kafka({}).producer();\n"
    code = f"{head}export async function place() {{\n{sends}}}\n"
    return {f"apps/{name}/package.json": "{}", f"apps/{name}/main.ts": code}


@pytest.fixture
def shop(tmp_path):
    folder = tmp_path / "shop"
    git(tmp_path, "init", "-b", "main", folder)
    git(folder, "remote", "add", "upstream", "https://git.example/shop.git")
    commit(folder, service("orders", "placed"))
    git(folder, "switch", "-c", "work")
    return folder


def ratchet(trueup, folder, ref="main"):
    return trueup.json("scan", folder, "--against", ref, "--check", GREW)


def test_new_sites_are_named_from_the_merge_base(trueup, shop):
    git(shop, "switch", "main")
    commit(shop, service("orders", "placed", "a", "b"))
    git(shop, "switch", "work")
    assert ratchet(trueup, shop).status == 0
    write(shop, service("orders", "paid", "placed") | service("billing", "placed"))
    report = ratchet(trueup, shop)
    found = {(result["verdict"], result["path"], result["line"]) for result in report.of(GREW)}
    assert found == {("fail", "apps/orders/main.ts", 4), ("fail", "apps/billing/main.ts", 4)}
    assert report.status == 1
    assert "from 1 to 2" in report.of(GREW)[1]["message"]


def test_a_renamed_service_did_not_grow_and_a_subfolder_is_compared_with_itself(trueup, shop):
    assert ratchet(trueup, shop / "apps/orders").verdicts(GREW) == {"orders": "pass"}
    git(shop, "mv", "apps/orders", "apps/sales")
    report = ratchet(trueup, shop)
    assert (report.status, report.verdicts(GREW)) == (0, {"sales": "pass"})


def test_no_sites_pass_and_no_ref_gives_no_rows(trueup, shop):
    commit(shop, {"apps/orders/main.ts": "export {};\n", "legacy/Gemfile": "", "legacy/a.rb": "1"})
    report = ratchet(trueup, shop, "HEAD")
    assert (report.status, report.verdicts(GREW)) == (0, {"shop": "pass"})
    write(shop, {"legacy/a.rb": "2"})
    assert ratchet(trueup, shop, "HEAD").verdicts(GREW) == {"legacy": "unknown"}
    assert trueup.json("scan", shop).of(GREW) == []


@pytest.mark.parametrize(
    ("options", "ref", "remedy"),
    [
        ([], "origin/mian", "git fetch origin mian"),
        (["--depth=1", "--no-single-branch"], "origin/main", "--unshallow"),
        (["--filter=blob:none"], "origin/main", "without --filter"),
    ],
)
def test_a_past_that_is_not_there_is_never_green_and_never_fetched(trueup, shop, options, ref, remedy):
    commit(shop, service("orders", "renamed"))
    git(shop, "config", "uploadpack.allowFilter", "true")
    clone = shop.parent / "clone"
    git(shop, "clone", *options, shop.as_uri(), clone)
    before = {path: path.stat().st_mtime_ns for path in clone.rglob("*")}
    report = ratchet(trueup, clone, ref)
    assert (report.status, remedy in report.of(GREW)[0]["message"]) == (3, True)
    assert trueup("collect", clone, "--history", 5).status == (3 if options else 0)
    assert {path: path.stat().st_mtime_ns for path in clone.rglob("*")} == before


def test_history_accumulates_and_keeps_commits_with_no_sites(trueup, shop):
    commit(shop, service("orders", "a", "b") | service("billing", "c"), day=10)
    commit(shop, service("orders") | service("billing"), day=20)
    assert trueup("collect", shop, "--since", "2026-01-15").status == 0
    assert trueup("collect", shop, "--history", 2).status == 0
    trueup("collect", shop)
    counts = trueup.sql("SELECT sum(direct) AS n FROM publish_history GROUP BY position ORDER BY position")
    assert [row["n"] for row in counts] == [1, 3, 0]
    assert "sample size 3 commits" in trueup("evidence", "show", "publish-burn-down").stdout


def test_a_commit_reads_like_its_checkout_and_runs_no_filter(shop):
    (shop / "link.ts").symlink_to("apps/orders/main.ts")
    (shop / "loop").symlink_to("loop")
    git(shop, "init", "lib")
    commit(shop / "lib", {"inner.ts": "inner"})
    commit(shop, {"é\tb.ts": "x" * 3_000_000, "empty": "", ".gitattributes": "* filter=mark"})
    git(shop, "config", "filter.mark.smudge", "echo filtered")
    with CommitTree(shop, "HEAD") as tree:
        assert tree.paths() == list_files(shop)
        for path in reversed(tree.paths()):
            assert tree.read(path, 50) == (shop / path).read_bytes()[:50]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, 99), min_size=1, max_size=30), st.integers(2, 12))
def test_a_sample_has_its_size_and_both_ends(days, count):
    line = [
        Commit(str(n), datetime(2026, 1, 1, tzinfo=UTC) + timedelta(day), n) for n, day in enumerate(days, 1)
    ]
    taken = spread_over_time(line, count)
    assert (len(set(taken)), taken[0], taken[-1]) == (min(count, len(line)), line[0], line[-1])


def test_the_demo_has_a_history_that_ends_at_its_present(trueup, demo_store):
    query = "SELECT sum(direct) AS n FROM publish_history GROUP BY position ORDER BY position"
    counts = trueup.sql(query, "--store", demo_store)
    present = trueup.sql("SELECT sum(direct) AS n FROM service_publishing", "--store", demo_store)
    assert (len(counts) > 1, counts[-1:]) == (True, present)


def test_the_config_names_the_ref_and_the_flag_wins(trueup, shop, tmp_path):
    commit(shop, service("orders", "placed", "paid"))
    write(tmp_path, {"trueup.toml": 'against = "main"'})
    assert trueup.json("scan", shop).verdicts(GREW) == {"orders": "fail"}
    assert ratchet(trueup, shop, "HEAD").verdicts(GREW) == {"orders": "pass"}
