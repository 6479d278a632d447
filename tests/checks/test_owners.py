import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import git, write
from trueup.collectors.repo.codeowners import find_code_owners
from trueup.parsers.codeowners import CodeOwners, parse_codeowners

EVERY_WORKLOAD = """
    /*
    title: Every workload
    needs: [repo]
    */
    SELECT env, subject_of(namespace, kind, name, NULL) AS subject, 'fail' AS verdict, repo, path
    FROM workloads
"""


def team(text, path, gitlab=False):
    return CodeOwners(parse_codeowners(text, "r", "CODEOWNERS", gitlab=gitlab)).team(path)


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("* @a\n*.js @b # not @c/d", "x/y.js", "b"),
        ("*.js @b\n* @a", "x/y.js", "a"),
        ("docs/* @a", "docs/x.md", "a"),
        ("docs/* @a", "docs/deep/x.md", None),
        ("docs/* @a", "x/docs/x.md", None),
        ("apps/ @a", "x/apps/y/z", "a"),
        ("apps/ @a", "apps", None),
        ("**/logs @a", "x/y/logs/z", "a"),
        ("/apps/ @a\n/apps/github", "apps/github/x", None),
        ("a\\ b/ @ann @acme/pay", "a b/x", "pay"),
        ("/app/[id]/ @a", "app/[id]/x", "a"),
        ("[Docs][2] @writers\r\ndocs/x.md\r\n", "ee/docs/x.md", "writers"),
        ("* @a\n^[Ruby]\n!old.rb\n*.rb @b", "old.rb", "a"),
        ("[One]\n* @@maintainer", "x", None),
    ],
)
def test_codeowners(text, path, expected):
    assert team(text, path) == expected


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("*/[]!^\\ a@#\n?-", max_size=40), st.booleans())
def test_a_last_catch_all_wins_over_any_text(text, gitlab):
    assert team(f"{text}\n[Last]\n* @last", "a/a", gitlab) == "last"


def test_a_scanned_subfolder_takes_the_roots_file(tmp_path):
    write(tmp_path, {".github/CODEOWNERS": b"\xef\xbb\xbf* @a\r\n", "CODEOWNERS": "* @b", "deploy/x": "x"})
    git(tmp_path, "init")
    subfolder, rule = find_code_owners(tmp_path / "deploy", "r")
    assert (subfolder.prefix, rule.pattern, rule.owners) == ("deploy/", "*", ["@a"])


def test_config_then_labels_then_codeowners(trueup, tmp_path):
    def workload(name, labels="", namespace="shop"):
        return (
            f"apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}, namespace: {namespace}, "
            f"labels: {{{labels}}}}}\nspec: {{template: {{spec: {{containers: [{{name: c, image: i}}]}}}}}}\n"
        )

    files = {
        "repo/owned/cart.yaml": workload("cart", "team: label"),
        "repo/owned/bank.yaml": workload("bank", "team: label", "money"),
        "repo/owned/mail.yaml": workload("mail", "acme.example/team: label"),
        "repo/owned/feed.yaml": workload("feed"),
        "repo/stray.yaml": workload("stray"),
        "repo/CODEOWNERS": "/owned/ @acme/feed-eng\n",
        "checks/own/all.sql": EVERY_WORKLOAD,
        "own.toml": """
            checks = "checks"
            service.cart.owner = "carts"
            team.treasury.namespaces = "mon*"
            team.feeds.aliases = "@acme/feed-eng"
        """,
    }
    write(tmp_path, files)
    report = trueup.json("scan", tmp_path / "repo", "--config", tmp_path / "own.toml", "--check", "own")
    assert {result["service"]: result["team"] for result in report.results} == {
        "cart": "carts",
        "bank": "treasury",
        "mail": "label",
        "feed": "feeds",
        "stray": None,
    }
