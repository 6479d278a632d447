import json

from tests.defaults.platforms import OVERSIZED, changes, dump, manifest, running
from tests.support import write


def test_a_baseline_holds_a_fault_and_not_its_subject(trueup, tmp_path):
    folder = write(tmp_path / "shop", {"pay.yaml": manifest("pay", "Recreate")})
    write(tmp_path, {"known.json": trueup("scan", folder, "--format", "json").stdout})
    write(folder, {"pay.yaml": "# Moved down.\n" + manifest("pay", "Recreate")})
    assert trueup("scan", folder, "--baseline", "known.json").status == 0
    write(folder, {"pay.yaml": manifest("pay").replace("readinessProbe", "ignored")})
    run = trueup("scan", folder, "--baseline", "known.json")
    assert (run.status, "it has another fault: app no-readiness" in run.stdout) == (1, True)


def test_a_worse_fault_is_new_and_a_milder_one_is_not(trueup, tmp_path):
    found = []
    for threshold in (360, 200, 200, 720):
        trueup("collect", "--dump", dump(tmp_path / "d.json", running("pay", threshold)))
        found += changes(trueup, "--check", OVERSIZED)[1].values() if threshold != 360 else ()
    assert found == ["persisting", "persisting", "new"]


def test_a_hand_edit_is_new_beside_an_old_difference(trueup, tmp_path):
    folder = write(tmp_path / "shop", {"pay.json": json.dumps(running("pay")[0] | {"status": None})})
    edits = [{"image": "registry.example/app:2"}, {"image": "registry.example/app:3"}]
    edits.append(edits[-1] | {"resources": {"limits": {"cpu": "200m"}}})
    statuses = []
    for edit in edits:
        trueup("collect", folder, "--dump", dump(tmp_path / "d.json", running("pay", **edit)))
        statuses.append(trueup("diff", "--check", "drift/workload").status)
    assert statuses[1:] == [0, 1]


def test_a_block_rests_on_the_sources_that_its_query_reads(trueup, tmp_path):
    def block(sql, holds):
        return f"<!-- trueup:evidence\nsql: {sql}\nholds: {holds}\n-->\n<!-- /trueup:evidence -->\n\n"

    blocks = [
        block("SELECT seconds FROM constants WHERE name = 'api.timeout'", "seconds <= 120"),
        block("SELECT count(*) AS n FROM probes WHERE side = 'declared'", "n = 1"),
        block("SELECT count(*) AS n FROM probes WHERE failure_threshold > 500", "n = 0"),
    ]
    files = {"adr.md": "".join(blocks), "pay.yaml": manifest("pay"), "application.yml": "api: {timeout: 2m}"}
    folder = write(tmp_path / "shop", files)
    trueup("collect", folder, "--dump", dump(tmp_path / "d.json", running("pay")))
    assert trueup("evidence", "fill", folder / "adr.md").status == 0
    report = trueup.json("scan", write(folder, {"application.yml": "api: {timeout: 4m}"}), "--store", "ci")
    found = sorted(report.of("docs/evidence-broken"), key=lambda result: result["line"])
    assert (report.status, [result["verdict"] for result in found]) == (1, ["fail", "pass", "unknown"])


def test_a_finding_is_newly_visible_if_anything_was_unread_before(trueup, tmp_path):
    folder = write(tmp_path / "shop", {"api.yaml": manifest("api"), "old.yaml": manifest("pay") + "["})
    trueup("collect", folder)
    (folder / "old.yaml").unlink()
    trueup("collect", write(folder, {"pay.yaml": manifest("pay", "Recreate")}))
    [change] = json.loads(trueup("diff", "--format", "json").stdout)["changes"]
    assert (change["status"], change["newly_visible"]) == ("new", True)


def test_a_block_holds_with_more_repositories_than_it_was_filled_from(trueup, tmp_path):
    block = (
        "<!-- trueup:evidence\nsql: SELECT count(*) >= 0 FROM unrendered\n-->\n<!-- /trueup:evidence -->\n"
    )
    trueup("collect", write(tmp_path / "shop", {"adr.md": block}))
    trueup("evidence", "fill", "shop/adr.md")
    trueup("collect", write(tmp_path / "other", {"a.txt": "a"}))
    assert trueup("evidence", "verify", "shop/adr.md").status == 0
