import json
from xml.etree import ElementTree

import pytest

from tests.support import git, write

CHECK = """
    /*
    title: Given verdicts
    needs: [repo]
    params: {late: pass, severity: warning}
    */
    SELECT NULL AS env, *, 'a b,c.yaml' AS path, 3 AS line, $severity AS severity,
        '100% <script>' || chr(10) || '::error::@all {0}' || chr(1) AS message
    FROM (VALUES ('old', 'fail', 'cart', 'shop'), ('late', $late, 'cart', 'shop'),
        ('fine', 'pass', 'mail', 'comms'), ('dark', 'unknown', 'feed', NULL),
        ('let', 'fail', 'cart', 'shop')) AS t(subject, verdict, service, team)
"""
CONFIG = """
checks = "checks"
waiver = [{check = "own/given", subject = "let", reason = "Agreed", expires = 2999-01-01}]
"""


@pytest.fixture
def gate(trueup, tmp_path):
    write(tmp_path, {"repo/README.md": "x", "checks/own/given.sql": CHECK})

    def run(command, *flags, params=""):
        write(tmp_path, {"own.toml": f'{CONFIG}[params."own/given"]\n{params}'})
        repos = [tmp_path / "repo"] if command == "scan" else []
        return trueup(command, *repos, "--config", tmp_path / "own.toml", "--check", "own", *flags)

    return run


def test_a_filter_that_matches_nothing_is_not_green(gate):
    assert gate("scan", "--team", "Comms").status == 0
    assert gate("check", "--service", "cart").status == 1
    assert gate("check", "--team", "unowned").status == 3
    mistyped = gate("check", "--team", "comms", "--team", "shpo")
    assert (mistyped.status, "`shop`" in mistyped.stdout) == (3, True)


def test_only_new_failures_fail_a_run_with_a_baseline(gate, tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_text(gate("scan", "--format", "json").stdout, encoding="utf-16")
    same = gate("check", "--baseline", baseline)
    assert (same.status, "Known from the baseline" in same.stdout) == (0, True)
    assert gate("check", "--baseline", baseline, params='late = "fail"').status == 1
    assert gate("check", "--baseline", baseline, params='severity = "critical"').status == 0
    assert gate("scan", "--baseline", baseline, "--dump", tmp_path / "absent.json").status == 3
    baseline.write_text("[]")
    refused = gate("check", "--baseline", baseline)
    assert (refused.status, "baseline" in refused.stderr) == (2, True)


def test_formats_keep_text_as_text_and_show_a_failed_source(gate, tmp_path):
    [run] = json.loads(gate("scan", "--dump", tmp_path / "absent.json", "--format", "sarif").stdout)["runs"]
    [failed] = run["results"]
    assert run["tool"]["driver"]["rules"][failed["ruleIndex"]]["id"] == failed["ruleId"] == "own/given"
    assert failed["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%20b%2Cc.yaml"
    assert failed["locations"][0]["logicalLocations"] == [{"name": "old"}]
    [invocation] = run["invocations"]
    assert not invocation["executionSuccessful"]
    assert "absent.json" in invocation["toolExecutionNotifications"][0]["message"]["text"]

    suites = ElementTree.fromstring(gate("check", "--format", "junit").stdout)
    assert [suites.get(name) for name in ("failures", "errors", "skipped")] == ["1", "1", "2"]

    commands = gate("check", "--format", "github").stdout.splitlines()
    assert [line.split()[0] for line in commands] == ["::error", "::error", "::notice", "::notice"]
    assert commands[1].startswith("::error file=a b%2Cc.yaml,line=3,title=own/given::old: 100%25")

    comment = gate("check", "--format", "markdown").stdout
    assert "### Not seen" in comment
    assert "<script>" not in comment
    assert "@all" not in comment


def test_a_pushed_branch_alone_is_not_green(trueup, tmp_path):
    origin = write(tmp_path / "origin", {"README.md": "x"})
    for step in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "x"], ["clone", ".", "../clone"]):
        git(origin, *step)
    report = trueup.json("scan", tmp_path / "clone", "--check", "git", "--check", "probes")
    assert (report.status, list(report.verdicts("git/unpushed").values())) == (3, ["pass"])
    assert trueup("check", "--check", "git/unpushed").status == 0
