import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.checks.tiny import platform
from tests.support import write


@pytest.mark.parametrize("flags", [["--config", "my own.toml"], ["--checks", "mine"]])
def test_the_suggested_explain_command_runs_as_printed(trueup, tmp_path, flags):
    platform(tmp_path, api=1)
    (tmp_path / "trueup.toml").rename(tmp_path / "my own.toml")
    [command] = re.findall(r"trueup (explain .*)", trueup("scan", "repo", *flags).stdout)
    assert "has 1, needs 2" in trueup(*shlex.split(command)).stdout


def test_the_suggested_command_looks_back_as_far_as_the_report_did(trueup, tmp_path):
    platform(tmp_path, api=1)
    trueup("collect", "repo")
    [then] = trueup.sql("SELECT DISTINCT snapshot FROM sources")
    [command] = re.findall(r"trueup (explain .*)", trueup("check", "--at", then["snapshot"]).stdout)
    assert command.endswith(f"--at {then['snapshot']}")
    assert "has 1, needs 2" in trueup(*shlex.split(command)).stdout


def test_a_green_run_says_how_much_it_could_not_judge(trueup, tmp_path):
    platform(tmp_path, api=3, web="null")
    run = trueup("scan", "repo", "--check", "team")
    assert run.stdout.endswith("but 1 of 2 could not be judged (exit status 0).\n")


def test_unknowns_are_counted_first_and_listed_on_request(trueup, tmp_path):
    platform(tmp_path, a=1, b=1, c=2)
    check = """
        /* title: Unsure */
        SELECT env, name AS subject, NULL AS verdict, 'reason ' || replicas AS message FROM workloads
    """
    write(tmp_path, {"mine/unsure.sql": check})
    report = trueup("scan", "repo", "--check", "unsure").stdout
    assert "Not seen: 3 unknown results, the most in unsure." in report
    whole = trueup("check", "--check", "unsure", "--all").stdout
    assert "c: reason 2" in whole
    assert "none judged, 3 unknown" in whole


def test_an_ascii_locale_does_not_end_the_report(trueup, tmp_path):
    platform(tmp_path, api=1)
    trueup("collect", "repo")
    run = subprocess.run(
        [sys.executable, "-c", "from trueup.cli.main import main; main()", "sql", "SELECT chr(235)"],
        env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        capture_output=True,
        check=True,
    )
    assert "ë" in run.stdout.decode()


def test_sql_is_not_cut_short_at_a_nul(trueup, tmp_path):
    platform(tmp_path, api=1)
    trueup("collect", "repo")
    run = trueup("sql", "-", stdin=b"FROM workloads \0 WHERE false")
    assert (run.status, "NUL" in run.stderr) == (2, True)


def test_a_failed_source_is_explained_once(trueup, tmp_path):
    (tmp_path / "repo").mkdir()
    brief, whole = trueup("scan", "repo"), trueup("check", "--all")
    assert brief.status == 3
    # One folder is two sources: its manifests and its code.
    assert brief.stdout.count("holds no files") <= 2 < whole.stdout.count("holds no files")
    assert brief.stdout.startswith("Nothing could be judged.")
