import functools
import json
import re
import shutil
from datetime import datetime
from pathlib import Path

import duckdb
import nbformat
import papermill
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from tests.support import Trueup
from trueup.errors import TrueupError, UsageError
from trueup.notebook import Study
from trueup.notebook import demo_store as cache
from trueup.notebook.incident import Incident
from trueup.notebook.window import account
from trueup.store.folder import Store

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
INCIDENT, DEAD_ALERTS, DRIFT, ADR = (NOTEBOOKS[number - 1] for number in (2, 4, 6, 8))
CONCLUSIONS = {
    "1-tour": "53 findings to act on",
    "2-incident": "payments in prod",
    "3-stale-constants": "far above their boots: 17 of 51",
    "4-dead-alerts": "Alerts that cannot fire: 9 of 10",
    "5-event-durability": "do so directly: 16 of 17",
    "6-declared-against-observed": "with no cluster: 1 of 4",
    "7-quarterly-review": "Worse than 2026Q1",
    "8-adr-evidence": "The evidence holds",
    "9-own-check": "Deployments with too few replicas: 40 of 60",
}
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def said(*cells):
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return "\n".join(output.get("data", {}).get("text/markdown", "") for output in outputs)


@each_notebook
def test_it_is_committed_with_outputs_that_need_no_script(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert cells[0].metadata.tags == ["parameters"]
    assert CONCLUSIONS[path.stem] in said(cells[-1])
    assert not re.search(r"/tmp/|/home/|/root/|/Users/|\.cache|<script|vnd\.vega|iopub", json.dumps(cells))
    assert path.stat().st_size < 150_000


@pytest.fixture(scope="module")
def stores(demo_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stores")
    dump = demo_store / "demo-platform/prod.json"
    (folder / "cut.json").write_text('{"kind": "List", "items": [')
    for store, path, status in (("dump", dump, 0), ("failed", folder / "cut.json", 3)):
        run = Trueup()("collect", "--env", "prod", "--dump", path, "--store", folder / store)
        assert run.status == status, run.stderr
    captures = Path(__file__).parents[1] / "startup/kubelet"
    at = json.loads((captures / "captures.json").read_text())["times"]["before-restart"]
    capture = ["--dump", captures / "before-restart.json.gz", "--captured-at", at]
    assert Trueup()("collect", "--env", "prod", *capture, "--store", folder / "kubelet").status == 0
    # The demo's sources are recordings, which never go stale.
    left_out = shutil.ignore_patterns("demo-platform", Store(demo_store).cache_folder.name)
    stale = shutil.copytree(demo_store, folder / "stale", ignore=left_out)
    with duckdb.connect(Store(stale).snapshots()[-1].path) as snapshot:
        snapshot.execute("UPDATE sources SET live = true WHERE kind IN ('cluster', 'prometheus')")
    return {"demo": demo_store} | {
        name: folder / name for name in ("dump", "failed", "empty", "stale", "kubelet")
    }


@pytest.fixture(scope="module")
def ran(stores, tmp_path_factory):
    """`ran("demo", path)` gives what each cell showed. A kernel would pay for every import again."""
    cwd = tmp_path_factory.mktemp("cwd")

    @functools.cache
    def run(store, path, **parameters):
        given = parameterize_notebook(
            load_notebook_node(str(path)), {"store": str(stores[store]), **parameters}
        )
        cells, names = [], {}
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(cwd)
            patch.setattr(
                "trueup.notebook.study.display", lambda data, raw: cells[-1]["outputs"].append({"data": data})
            )
            for cell in given.cells:
                if cell.cell_type == "code":
                    cells.append({"outputs": []})
                    exec(cell.source, names)
        names["study"].platform.close()
        assert {path.name for path in cwd.iterdir()} <= {"checks"}
        return cells

    return run


def conclusion(cells):
    return said(cells[-1])


def charts(cells):
    shown = [output["data"] for cell in cells for output in cell["outputs"]]
    return [data["image/svg+xml"] for data in shown if "image/svg+xml" in data]


@each_notebook
def test_it_concludes_on_the_demo(path, ran):
    assert CONCLUSIONS[path.stem] in conclusion(ran("demo", path))


@each_notebook
def test_a_dump_alone_gives_a_conclusion_that_names_its_limits(path, ran):
    concluded = conclusion(ran("dump", path))
    assert re.search("Not seen|No conclusion|Never read", concluded)
    assert "No snapshot is as old" not in said(*ran("dump", path))
    assert "Nothing fails" not in concluded
    expected = {
        "2-incident": "Nothing is known of the last 72 hours",
        "4-dead-alerts": "trueup scan --env ENV --prometheus URL",
        "6-declared-against-observed": "Workloads that differ from git: not judged",
        "9-own-check": "Save a new dump",
    }
    assert expected.get(path.stem, "") in concluded


@each_notebook
def test_a_failed_source_gives_no_conclusion_and_no_chart(path, ran):
    outputs = ran("failed", path)
    assert re.search("No conclusion|Nothing could be judged", conclusion(outputs))
    assert "`trueup " in said(*outputs)
    assert not charts(outputs)


@each_notebook
def test_an_empty_store_stops_it_with_one_sentence(path, ran):
    with pytest.raises(TrueupError) as stopped:
        ran("empty", path)
    [line] = stopped.value._render_traceback_()
    assert re.search("there is no snapshot in .*empty. Run `trueup scan`", line)


@pytest.mark.parametrize(
    ("path", "mark"), [(DEAD_ALERTS, ">✕ no<"), (DRIFT, " same<")], ids=["alerts", "drift"]
)
def test_a_stale_source_is_drawn_as_unknown(path, mark, ran):
    fresh, stale = charts(ran("demo", path))[0], charts(ran("stale", path, at="2026-07-30"))[0]
    assert (mark in fresh, ">? stale<" in fresh) == (True, False)
    assert (mark in stale, ">? stale<" in stale) == (False, True)


def test_delivery_and_documents_reach_the_conclusions(ran):
    assert "miss their delivery objective: 14 of 15" in conclusion(ran("demo", NOTEBOOKS[4]))
    assert "missing or cannot alert: 5 of 7" in conclusion(ran("demo", DEAD_ALERTS))


def test_an_incident_shows_each_finding_once(ran):
    rows = [
        line
        for line in said(*ran("demo", INCIDENT)).splitlines()
        if re.match(r"\| (critical|warning) ", line)
    ]
    found = [tuple(cell.strip() for cell in row.split("|")[2:4]) for row in rows]
    assert all(any(words in name for name, _ in found) for words in ("Application", "Startup budget"))
    assert len(found) == len(set(found))


def test_an_empty_table_is_not_called_unmeasured(ran):
    assert "was measured and has no rows" in conclusion(ran("dump", ADR, table="rollout", holds="true"))
    assert "could not be measured" in conclusion(ran("dump", ADR))


def test_papermill_runs_one_with_its_parameters(demo_store, tmp_path):
    parameters = {"store": str(demo_store), "env": "prod", "least": 99}
    done = papermill.execute_notebook(NOTEBOOKS[-1], None, parameters, cwd=tmp_path, progress_bar=False)
    assert "Deployments with too few replicas: 20 of 20" in said(done.cells[-1])


def test_the_own_check_is_saved_runs_in_a_scan_and_can_be_written_again(
    demo_store, trueup, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("trueup.notebook.study.display", lambda data, raw: None)
    (tmp_path / "own.toml").write_text('checks = "checks"')
    for least, config in ((2, None), (99, "own.toml")):
        given = {"store": str(demo_store), "config": config, "least": least}
        names = {}
        for cell in parameterize_notebook(load_notebook_node(str(NOTEBOOKS[-1])), given).cells:
            exec(cell.source if cell.cell_type == "code" else "", names)
        names["study"].platform.close()
    assert "trueup check --checks checks --check own/few-replicas" in capsys.readouterr().out
    for flags in (
        ["--checks", "checks"],
        ["--config", "own.toml"],
        ["--checks", "checks", "--config", "own.toml"],
    ):
        run = trueup.json("check", *flags, "--check", "own/few-replicas", "--store", demo_store)
        assert [row["verdict"] for row in run.results] == ["fail"] * 60
    assert "least: 2}" in (tmp_path / "checks/own/few-replicas.sql.previous").read_text()


def test_containers_that_are_being_killed_come_first_by_name(ran):
    cells = ran("kubelet", NOTEBOOKS[2])
    assert all(name in said(cells[3]) for name in ("killed-clean", "killed-hard"))
    assert re.search("<desc>killed-by-liveness/app in prod .killed.: 8 of 8; killed-clean", charts(cells)[0])


def test_an_incident_is_reached_in_a_dump_that_was_scanned_later(ran):
    concluded = conclusion(
        ran("kubelet", INCIDENT, at="2026-12-30T04:57:35Z", service="killed-hard", hours=1)
    )
    assert re.search(r"Seen in the last 1 hours: .*at least \d kill", concluded)


def test_the_review_lists_every_regression(ran):
    assert said(*ran("demo", NOTEBOOKS[6])).count("| came back or broke") == 4


def test_an_error_names_the_parameter_and_no_flag(ran):
    with pytest.raises(TrueupError) as stopped:
        ran("demo", NOTEBOOKS[6], period="2020Q1")
    assert stopped.value._render_traceback_()[0].endswith("give `period`.")


def test_the_html_export_shows_tables_and_no_raw_tag():
    exported = BeautifulSoup(HTMLExporter().from_filename(str(DEAD_ALERTS))[0], "html.parser")
    outputs = exported.select(".jp-OutputArea-output")
    assert any(output.select("table td") for output in outputs)
    assert not any(re.search(r"</?(p|strong|table|t[dhr])>", output.text) for output in outputs)


def test_a_store_and_a_config_one_folder_up_are_found(stores, tmp_path, monkeypatch):
    (tmp_path / ".trueup").symlink_to(stores["dump"])
    (tmp_path / "trueup.toml").write_text('[team.ours]\nservices = "*"')
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    assert "ours" in {result.team for result in Study().results()}


def test_quiet_is_claimed_only_for_the_hours_that_were_watched():
    day = functools.partial(datetime, 2026, 6)
    spans = {"rollout": (None, day(9)), "restart": (None, day(1)), "alert": (day(8), day(10))}
    spans |= {"rollback": spans["rollout"], "kill": spans["restart"]}
    assert account([], spans, day(7), day(10)) == (
        "Seen in the last 72 hours: no rollout or rollback up to 2026-06-09 00:00 UTC;"
        " no alert from 2026-06-08 00:00 UTC."
        " **Not seen:** config changes (its ConfigMaps were not read whole);"
        " kills, restarts (last read 2026-06-01 00:00 UTC, before these hours)."
    )
    assert "at least 1 restart; 1 alert; no rollout" in account(["alert", "restart"], spans, day(7), day(10))


def test_the_environment_names_the_store_unless_a_parameter_does(demo_store, tmp_path, monkeypatch):
    monkeypatch.setenv("TRUEUP_STORE", str(demo_store))
    (tmp_path / "own.toml").write_text('max_age = "3h"')
    monkeypatch.setenv("TRUEUP_CONFIG", str(tmp_path / "own.toml"))
    assert Study().platform.db.config.max_age.total_seconds() == 3 * 3600
    monkeypatch.setenv("TRUEUP_STORE", str(tmp_path))
    assert Study(demo_store).platform.db.snapshots == Store(demo_store).snapshots()
    with pytest.raises(UsageError, match="no environment `prd`"):
        Study(demo_store, env="prd")


def test_a_misspelt_service_is_refused(demo_store):
    with pytest.raises(UsageError, match=r"no service `paymnts`.*payments"):
        Incident(Study(demo_store, at="2026-04-01"), "paymnts", 24)


def test_the_demo_is_built_once_and_again_when_it_changes(tmp_path, monkeypatch):
    built = []

    def build(store):
        store.create()
        store.new_snapshot(store.now()).path.touch()
        built.append(store.folder)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("trueup.demo.build.build_demo", build)
    assert [cache.cached_demo(), cache.cached_demo()] == built * 2
    monkeypatch.setattr(cache, "_fingerprint", lambda: "another")
    cache.cached_demo()
    assert built == [tmp_path / "trueup/demo"] * 2


def test_notebooks_are_copied_without_overwriting(trueup, tmp_path):
    assert trueup("notebook", "mine", "--no-launch").status == 0
    copies = sorted((tmp_path / "mine").iterdir())
    assert [copy.stem for copy in copies] == list(CONCLUSIONS)
    assert not any(cell.get("outputs") for copy in copies for cell in nbformat.read(copy, 4).cells)
    copies[0].write_text("my work")
    trueup("notebook", "mine", "--no-launch")
    assert copies[0].read_text() == "my work"
