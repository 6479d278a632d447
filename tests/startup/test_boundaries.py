"""Each rule of sizing, exactly at its edge, from pods to the patch."""

from datetime import date

import pytest

from tests.defaults.platforms import OVERSIZED, checkout, dump, manifest, running
from tests.support import write
from trueup.fix.sizing import DELAY, THRESHOLD, Boots, DeclaredProbe, Place, Sizing
from trueup.fix.text import NoSafePatch
from trueup.measures.startup.derive import _count_exclusions
from trueup.tables.boot_statistics import BootSummary
from trueup.tables.boots import Exclusion

PROBE = """\
        startupProbe:
          httpGet: {path: /health, port: 8080}
          failureThreshold: 360  # trueup: floor 180s
"""


def test_the_finding_the_table_and_the_patch_agree_on_a_floor(trueup, tmp_path):
    folder = checkout(tmp_path / "shop", {"pay.yaml": manifest("pay", more=PROBE)})
    [result] = trueup.json("scan", folder, "--dump", dump(tmp_path / "d.json", running("pay", 360))).of(
        OVERSIZED
    )
    assert "180 s would do" in result["message"] and "failureThreshold 19" in result["fix"]
    assert trueup("evidence", "show", "probes-against-boots").stdout.count(" 180 |") == 1
    assert trueup.sql("SELECT recommended_threshold AS n FROM budget_evidence") == [{"n": 19}]
    assert "360 -> 19" in trueup("fix").stderr
    write(tmp_path, {"trueup.toml": f'[params."{OVERSIZED}"]\nmin_batches = 20'})
    run = trueup("fix")
    assert (run.stdout, "lowering takes 20 batches" in run.stderr) == ("", True)


@pytest.mark.parametrize(("delay", "kept"), [(239, 239), (240, 0)])
def test_a_delay_goes_once_it_is_as_long_as_the_need(trueup, tmp_path, delay, kept):
    startup = {"tcpSocket": {"port": 80}, "initialDelaySeconds": delay, "failureThreshold": 360}
    trueup("collect", "--dump", dump(tmp_path / "d.json", running("pay", startupProbe=startup)))
    assert trueup.sql("SELECT needed_s, recommended_delay_s FROM boot_summaries") == [
        {"needed_s": 240, "recommended_delay_s": kept}
    ]


def resized(delay, threshold, *, lower):
    boots = Boots(thin=False, slowest_s=20, needed_s=80, killed=False)
    probe = DeclaredProbe("prod", "api", "startup", boots=boots)
    probe.values |= {DELAY: delay, THRESHOLD: threshold}
    probe.places = {name: Place("repo", "a.yaml", line, name) for line, name in enumerate((DELAY, THRESHOLD))}
    edits = Sizing([probe], date(2026, 1, 1), 5).resize(probe, {}, lower=lower)
    return {edit.field: edit.new for edit in edits.values()}


def test_a_patch_drops_a_delay_once_it_is_as_long_as_the_need():
    assert resized(79, 360, lower=True) == {THRESHOLD: 2}
    assert resized(80, 360, lower=True) == {DELAY: 0, THRESHOLD: 9}


def test_a_budget_that_is_already_what_boots_need_is_not_raised():
    assert resized(0, 8, lower=False) == {THRESHOLD: 9}
    with pytest.raises(NoSafePatch, match="ask for no more"):
        resized(0, 9, lower=False)


@pytest.mark.parametrize(("killed_s", "blocks"), [(20, False), (21, True)])
def test_only_a_kill_beyond_the_slowest_boot_blocks_a_reduction(killed_s, blocks):
    summary = BootSummary(
        env="prod",
        subject="s",
        namespace=None,
        workload_kind="Pod",
        workload="w",
        container="c",
        slowest_s=20,
    )
    _count_exclusions(summary, [{"reason": Exclusion.KILLED, "seconds": killed_s, "started_at": None}])
    assert summary.kill_blocks_reduction == blocks
