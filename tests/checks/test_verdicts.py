import re
import socket
import textwrap
from datetime import date
from types import SimpleNamespace

import pytest

from tests.checks.tiny import deployment, platform
from tests.fleet.stores import take, workload
from tests.support import write
from trueup.checks.source_states import missing_sources
from trueup.checks.waivers import apply_waivers
from trueup.config.waivers import Waiver

CHECK = "team/replicas"


def closed_port_url():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    ("replicas", "flags", "status"),
    [
        ({"api": 3}, [], 0),
        ({"api": 3, "web": 1}, [], 1),
        ({"api": 3, "web": 1}, ["--fail-on", "critical"], 0),
        ({"api": 3, "web": "null"}, [], 0),
        ({"api": 3, "web": "null"}, ["--strict"], 3),
        ({"web": "null"}, [], 3),
        ({"api": 3}, ["--check", "team/replica"], 2),
        ({"api": 3}, ["--dump", "absent.json"], 3),
        ({"api": 1}, ["--dump", "absent.json"], 1),
        ({"api": 3}, ["--prometheus", ""], 2),
        ({"api": 3}, ["-n", "shop"], 2),
    ],
)
def test_exit_status(trueup, tmp_path, replicas, flags, status):
    platform(tmp_path, **replicas)
    assert trueup("scan", "repo", *flags).status == status


def test_a_result_carries_its_place_and_keeps_its_id_when_the_line_moves(trueup, tmp_path):
    platform(tmp_path, api=1)
    [before] = trueup.json("scan", "repo").of(CHECK)
    (tmp_path / "repo/api.yaml").rename(tmp_path / "repo/my api.yaml")
    [after] = trueup.json("scan", "repo").of(CHECK)
    assert (before["message"], before["path"], before["repo"]) == ("has 1, needs 2", "api.yaml", "repo")
    assert (after["id"], after["confirm"]) == (before["id"], "grep -n replicas 'my api.yaml'")
    explained = trueup("explain", after["id"]).stdout
    assert "has 1, needs 2" in explained
    assert 'subject = "api"' in explained


def test_other_sources_are_collected_when_one_fails(trueup, tmp_path):
    platform(tmp_path, api=3)
    url = closed_port_url().replace("//", "//user:hunter2@")
    report = trueup.json("scan", "repo", "--prometheus", url, "--timeout", "2")
    assert {s["kind"]: s["status"] for s in report.sources} == {
        "repo": "ok",
        "code": "ok",
        "prometheus": "failed",
    }
    assert report.verdicts(CHECK) == {"api": "pass"}
    assert set(report.verdicts("alerts/cannot-fire").values()) == {"unknown"}
    assert report.status == 3
    assert "error: prometheus" in report.stderr
    assert "hunter2" not in f"{report.document}{report.stderr}"


def test_a_failed_attempt_never_falls_back_to_an_older_success(trueup, tmp_path):
    platform(tmp_path, api=3)
    first = trueup.json("scan", "repo").document["snapshot"]
    (tmp_path / "repo/api.yaml").unlink()
    assert trueup("collect", "repo").status == 3
    now = trueup.json("check")
    assert (now.status, now.verdicts(CHECK)) == (3, {"repo:repo": "unknown"})
    assert trueup.json("check", "--at", first).verdicts(CHECK) == {"api": "pass"}
    assert len(trueup.sql("FROM history.workloads")) == 1


def test_scan_judges_only_its_own_sources_and_check_all_of_them(trueup, tmp_path):
    platform(tmp_path, api=1)
    write(tmp_path, {"other/web.yaml": deployment("web", 2)})
    trueup("collect", "repo")
    assert trueup.json("scan", "other").verdicts(CHECK) == {"web": "pass"}
    assert trueup.json("check").verdicts(CHECK) == {"api": "fail", "web": "pass"}


def test_a_live_source_goes_stale(trueup, cluster):
    assert trueup("collect", "--cluster", "--kubeconfig", cluster.kubeconfig, "--env", "prod").status == 0
    report = trueup.json("check", "--at", "2099-01-01")
    assert [source["stale"] for source in report.sources] == [True]
    assert {result["verdict"] for result in report.results} == {"unknown"}
    assert report.status == 3


def waiver(subject, expires="2099-01-01", extra=""):
    keys = f'check = "{CHECK}"\nsubject = "{subject}"\nreason = "known"\nexpires = {expires}'
    return f"[[waiver]]\n{keys}\n{extra}\n"


@pytest.mark.parametrize(
    ("config", "verdict", "state", "status"),
    [
        (waiver("a*"), "waived", "active", 0),
        (waiver("api", "2020-01-01"), "fail", "expired", 1),
        (waiver("web"), "fail", "unused", 1),
        (waiver("api", extra='env = "prod"'), "fail", "unchecked", 1),
    ],
)
def test_waivers(trueup, tmp_path, config, verdict, state, status):
    platform(tmp_path, config, api=1)
    report = trueup.json("scan", "repo")
    assert (report.verdicts(CHECK)["api"], report.document["waivers"][0]["status"]) == (verdict, state)
    assert report.status == status
    assert state in trueup("check", "--all").stdout.split("Waivers")[1]


def test_a_known_gap_can_be_waived(trueup, tmp_path, lab_path):
    platform(tmp_path, api=3)
    write(tmp_path, {"repo/overlays/prod/kustomization.yaml": "resources: [missing.yaml]"})
    assert trueup("scan", "repo").status == 3
    platform(tmp_path, waiver("overlays/*").replace(CHECK, "coverage"))
    assert trueup("check").status == 0


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('[env.prod]\ncontxt = "x"', "env.prod: unknown key `contxt`. Did you mean `context`?"),
        ('max_age = "two days"', "not a duration"),
        (
            '[[waiver]]\ncheck = "team/replicas"\nexpires = 2099-01-01',
            "waiver[1].reason: this key is required",
        ),
        (waiver("api").replace(CHECK, "team/replica"), "Did you mean `team/replicas`?"),
        ('[params."team/replicas"]\nlest = 1', "Did you mean `least`?"),
        ("[env", "not valid TOML"),
    ],
)
def test_bad_config_names_the_file_and_the_remedy(trueup, tmp_path, config, words):
    platform(tmp_path, config, api=3)
    run = trueup("scan", "repo")
    assert (run.status, run.stdout) == (2, "")
    assert "trueup.toml" in run.stderr
    assert words in run.stderr


def test_config_sets_parameters_and_survives_a_bom(trueup, tmp_path):
    platform(tmp_path, api=1)
    text = 'checks = "mine"\r\nrepos = "repo"\r\n[params."team/replicas"]\r\nleast = 1\r\n'
    (tmp_path / "trueup.toml").write_bytes(text.encode("utf-8-sig"))
    assert trueup.json("scan").verdicts(CHECK) == {"api": "pass"}


def test_a_broken_check_is_unknown_and_the_rest_still_run(trueup, tmp_path):
    platform(tmp_path, api=3)
    write(tmp_path, {"mine/team/broken.sql": "/* title: Broken */ SELECT nothing FROM workloads"})
    report = trueup.json("scan", "repo")
    assert (report.status, report.verdicts(CHECK)) == (2, {"api": "pass"})
    assert list(report.verdicts("team/broken").values()) == ["unknown"]
    assert "broken.sql" in report.stderr


def test_controls_must_show_both_verdicts(trueup, tmp_path):
    platform(tmp_path)
    failing = "one: {given: {workloads: [{name: api, replicas: 1}]}, expect: {api: fail}}\n"
    passing = "two: {given: {workloads: [{name: api, replicas: 2}]}, expect: {api: pass}}\n"
    outcomes = []
    for controls in (failing, failing + passing, failing + passing.replace("2", "1")):
        write(tmp_path, {"mine/team/replicas.controls.yaml": controls})
        outcomes.append(trueup("checks", "test", "team"))
    assert [run.status for run in outcomes] == [1, 0, 1]
    assert "no control expects `pass`" in outcomes[0].stdout
    assert "api: expected pass, got fail" in outcomes[2].stdout


def test_the_terminal_opens_on_five_findings_unless_asked_for_all(trueup, tmp_path):
    platform(tmp_path, **{f"app{number}": 1 for number in range(13)})
    short = trueup("scan", "repo").stdout
    assert (short.count("FAIL"), trueup("check", "--all").stdout.count("FAIL")) == (5, 13)
    assert short.startswith("13 findings to act on.")
    assert (
        short.index("FAIL")
        < short.index("Read: ")
        < short.index("Add --")
        < short.index("the other 8 findings")
    )
    assert len(short.splitlines()) <= 40


def test_checks_that_did_not_run_are_grouped_by_what_to_add(trueup, tmp_path):
    platform(tmp_path, api=3)
    short, whole = trueup("scan", "repo").stdout, trueup("check", "--all").stdout
    names = re.search(r"(?m)^  add --prometheus: (.*)", whole)[1].split(", ")
    assert re.findall(r"(?m)^Add .*", short) == [f"Add --prometheus URL to run {len(names)} more checks."]


def test_a_source_that_meets_two_needs_is_asked_for_once():
    header = SimpleNamespace(needs=["repo", "repo|prometheus", "cluster"])
    assert missing_sources(header, []) == "a repository and --context or --dump"


@pytest.mark.parametrize(("time", "status"), [("2026-03-03T12:00:00", 0), ("2026-03-03T12:00:01", 3)])
def test_a_source_is_fresh_for_all_of_max_age(trueup, tmp_path, time, status):
    take(tmp_path / ".trueup", "2026-03-01", workload(delay=5))
    assert trueup("check", "--at", time, "--check", "probes/delay-hides-boot").status == status


@pytest.mark.parametrize(("day", "status"), [(1, "unchecked"), (2, "expired")])
def test_a_waiver_holds_through_its_last_day(day, status):
    waiver = Waiver(check=CHECK, subject="api", reason="known", expires=date(2026, 3, 1))
    [state], _ = apply_waivers([waiver], [], [], date(2026, 3, day))
    assert state.status == status


def test_a_check_of_your_own_can_name_its_outcomes(trueup, tmp_path):
    header = """
        title: t
        phrases: {has: "has {n}{? of {wanted}?}{?, and sleeps{sleeps}?}"}
        outcomes: {few: {fail: "{has}", fix: "Run {wanted}."}, enough: {pass: "{has}"}}
    """
    rows = "('a', 'few', 1, 2, true), ('b', 'enough', 3, NULL, false)"
    query = f"SELECT NULL AS env, * FROM (VALUES {rows}) AS t (subject, outcome, n, wanted, sleeps)"
    write(tmp_path, {"own/n.sql": f"/*{textwrap.dedent(header)}*/ {query}"})
    take(tmp_path / ".trueup", "2026-03-01")
    found = trueup.json("check", "--checks", "own", "--check", "n").results
    assert [(each["verdict"], each["message"], each["fix"]) for each in found] == [
        ("fail", "has 1 of 2, and sleeps", "Run 2."),
        ("pass", "has 3", None),
    ]
