"""The Python names that docs/safety.md promises."""

import pkgutil

import pytest

import trueup
import trueup.notebook


def test_only_the_public_names_are_exported():
    assert (trueup.__all__, trueup.notebook.__all__) == (["TrueupError", "open"], ["Study"])


def test_the_public_members_are_there(demo_store):
    with trueup.open(store=demo_store, at=None, config=None) as platform:
        evidence = platform.evidence("publish-split")
        with pytest.raises(trueup.TrueupError) as raised:
            platform.table("probs")
        for holder, members in (
            (platform, "sql tables table results evidence evidence_block fill verify review judge close"),
            (evidence, "frame provenance markdown"),
            (raised.value, "message remedy exit_status"),
            (
                trueup.notebook.Study(store=demo_store, at=None, config=None, env=None, checks=()),
                "platform sources source_states query frame evidence draw findings conclude"
                " has measure results say table",
            ),
        ):
            assert [name for name in members.split() if not hasattr(holder, name)] == []


# Names are only ever added here, even when no notebook or page uses one any more.
IMPORTED_BY_EXAMPLES = {
    "checks.controls": "run_controls",
    "measures.boot_replay": "ProbeTiming replay",
    "notebook.incident": "Incident",
    "reports.boot_charts": "boots_chart",
    "reports.charts": "Bar bar_chart line_chart",
    "reports.delivery_charts": "objective_chart",
    "reports.patch": "patch_for",
    "reports.review.layout": "as_html",
    "reports.review.summary": "summary",
    "reports.signal_charts": "alert_ladder_chart burn_down_chart drift_grid failure_modes_chart"
    " publish_split_chart",
    "reports.text": "markdown",
}


@pytest.mark.parametrize("module", IMPORTED_BY_EXAMPLES)
def test_what_examples_import_is_still_there(module):
    for name in IMPORTED_BY_EXAMPLES[module].split():
        assert callable(pkgutil.resolve_name(f"trueup.{module}:{name}"))
