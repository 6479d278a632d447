"""Boots against the kill deadline, and another probe tried on them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import streamlit as st

from trueup.app import markup as m
from trueup.app import widgets
from trueup.app.cards import show_verdicts
from trueup.app.commands import command
from trueup.app.text import literal
from trueup.app.view import View
from trueup.measures.boot_replay import Fate, ProbeTiming, replay
from trueup.measures.startup.derive import margins_of
from trueup.reports.boot_charts import boots_chart, phases_chart, reading_in_words
from trueup.store.database import Record
from trueup.wording import counted

TITLE = "Startup"
ORDER = 35

# By link parameter: the field, its label, and the slider's ends, which a larger value stretches.
_SLIDERS = {
    "delay": ("initial_delay_s", "Initial delay (s)", 0, 300),
    "period": ("period_s", "Period (s)", 1, 60),
    "threshold": ("failure_threshold", "Failure threshold", 1, 120),
}
_TRIAL_PARAMS = (*_SLIDERS, "until_ready", "tried_on")
_OF_CONTAINER = "WHERE env = $env AND subject = $subject"


def show(view: View) -> None:
    if widgets.needs(view, "cluster"):
        _boots(view)


def _boots(view: View) -> None:
    ranked = {f"{row['env']}: {row['subject']}": row for row in view.rows("FROM boot_ranking ORDER BY rank")}
    name = widgets.choose("Container", ranked, "container") if ranked else None
    if name is None:
        st.info(
            "No pod, and no container with a startup or liveness probe, was seen. Collect while pods run."
        )
        st.code(command("scan --context CONTEXT"), language="shell")
        return
    key = {"env": ranked[name]["env"], "subject": ranked[name]["subject"]}
    budget = next(iter(view.rows(f"FROM budget_evidence {_OF_CONTAINER}", **key)), None)
    boots = view.rows(f"FROM boot_points {_OF_CONTAINER} ORDER BY started_at DESC", **key)
    st.caption(f"Number {ranked[name]['rank']} of {counted(len(ranked), 'container')}, worst first.")
    if budget:
        m.show_tiles(_tiles(view, budget))
    else:
        st.info(
            "No startup or liveness probe was seen on it today, so the sliders start at Kubernetes' defaults."
        )
    if any(boot["seconds"] is not None for boot in boots):
        _replay(view, name, key, boots, budget)
        _phases(view, key)
    else:
        reason = budget["unmeasured"] if budget else ranked[name]["exclusions"]
        st.info(literal(f"There is no boot to draw: {reason}."))
    results = [r for r in view.judgement.results if (r.env, r.subject) == (key["env"], key["subject"])]
    if results := [result for result in results if result.check_id.startswith("probes/")]:
        st.subheader("What the checks say of it", anchor=False)
        show_verdicts(view, results)


def _tiles(view: View, budget: Record) -> Iterator[m.Tile]:
    yield m.Tile(
        "Its probe allows",
        f"{budget['earliest_kill_s']:,} to {budget['latest_kill_s']:,} s",
        budget["settings"],
    )
    if not budget["boots"]:
        yield from (m.Tile("Slowest boot", "Not seen"), m.Tile("Boots need", "Not seen"))
        return
    bounded = "at most " if budget["at_most"] == budget["boots"] else ""
    since = (
        f", since boot time shifted on {budget['regime_began_at']:%Y-%m-%d}" if budget["regimes"] > 1 else ""
    )
    yield m.Tile("Slowest boot", f"{bounded}{budget['slowest_s']:,} s", f"of {budget['sample_size']}{since}")
    if budget["kill_blocks_reduction"]:
        yield m.Tile(
            "Boots need", "Unknown", "A start was killed, so those that finished are only the survivors."
        )
    else:
        yield m.Tile("Boots need", f"{budget['needed_s']:,} s", _why_needed(view, budget))


def _why_needed(view: View, budget: Record) -> str:
    if budget["needed_s"] == budget["declared_floor_s"]:
        return "the floor that is declared for it"
    if budget["needed_s"] == margins_of(view.config).floor_s:
        return f"the minimum of {budget['needed_s']:,} s that trueup proposes, however quick the boots"
    cold = "" if budget["declared_floor_s"] else ", after allowing for a cold start"
    return f"{budget['margin']:g} times the slowest{cold}"


def _replay(view: View, name: str, key: dict[str, str], boots: list[Record], budget: Record | None) -> None:
    live = ProbeTiming.of(budget) if budget else ProbeTiming()
    chart, controls = st.columns([3, 1], gap="medium")
    with controls:
        probe = _tried_probe(name, live, boots)
    replayed = replay(boots, probe)
    fates = Counter(boot["fate"] for boot in replayed)
    tally = " · ".join(f"{fate}: **{fates[fate]}**" for fate in Fate if fates[fate] or fate == Fate.KILLED)
    which = "today's probe" if budget and probe == live else "the probe on the sliders"
    killed = sum(boot["excluded"] == "killed by its probe" for boot in boots)
    in_fact = f" Its probe did kill {killed:,} of them." * bool(killed)
    chart.markdown(f"**{counted(len(boots), 'past start')} under {which}.{in_fact}** {tally}")
    regimes = view.rows(f"FROM boot_regimes {_OF_CONTAINER} ORDER BY regime", **key)
    chart.altair_chart(boots_chart(boots, probe, regimes), width="stretch")
    chart.caption(
        'A hollow mark is an "at most" reading, which is never counted as killed. '
        "A dashed line starts a regime, a stretch of rollouts with like boot times."
    )
    order = list(Fate)
    rows = [
        {**boot, "reading": reading_in_words(boot)}
        for boot in sorted(replayed, key=lambda boot: order.index(boot["fate"]))
    ]
    columns = {
        "fate": "Outcome",
        "started_at": "Started (UTC)",
        "reading": "Reading",
        "regime": "Regime",
        "excluded": "Left out of the sizing because",
        "pod": "Pod",
        "image": "Image",
    }
    with st.expander("Every start, and its outcome"):
        widgets.table(rows, columns)


def _tried_probe(name: str, live: ProbeTiming, boots: list[Record]) -> ProbeTiming:
    """The link holds the sliders. Choosing another container puts them back at its own probe."""
    if st.query_params.get("tried_on", name) != name:
        _forget_trial()

    def keep(param: str) -> None:
        st.query_params.update({param: str(int(st.session_state[f"try-{param}"])), "tried_on": name})

    st.markdown("**Try another probe**")
    values = {}
    for param, (field, label, lowest, highest) in _SLIDERS.items():
        value = _linked_number(param, lowest, getattr(live, field))
        st.session_state[f"try-{param}"] = value
        highest = max(highest, value, getattr(live, field))
        values[field] = st.slider(
            label, min(lowest, value), highest, key=f"try-{param}", on_change=keep, args=(param,)
        )
    assumed = False
    if any(boot["unready_s"] != boot["at_least_s"] for boot in boots):
        st.session_state["try-until_ready"] = st.query_params.get("until_ready") == "1"
        assumed = st.checkbox(
            "Until ready",
            key="try-until_ready",
            on_change=keep,
            args=("until_ready",),
            help="Assume that this probe fails until the pod is ready. Boots end at readiness. "
            "This probe asks something else and may pass sooner, "
            'so without this assumption a slow boot only "may be killed".',
        )
    probe = replace(live, **values, fails_until_ready=assumed)
    st.button("Reset", on_click=_forget_trial, disabled=probe == live)
    return probe


def _forget_trial() -> None:
    for param in _TRIAL_PARAMS:
        st.query_params.pop(param, None)


def _linked_number(param: str, lowest: int, default: int) -> int:
    given = st.query_params.get(param)
    if given is None:
        return default
    if given.isdecimal() and len(given) <= 6 and int(given) >= lowest:
        return int(given)
    st.warning(f"The link's {param} is not a whole number from {lowest} to 999,999, so {default} is used.")
    return default


def _phases(view: View, key: dict[str, str]) -> None:
    rows = view.evidence_frame("boot-phases").filter(env=key["env"], container=key["subject"]).to_dicts()
    if rows and rows[0]["boots"]:
        st.subheader("The phases of a start", anchor=False)
        st.caption(
            f"Medians of {counted(rows[0]['boots'], 'boot')}. The deadline covers only the last phase."
        )
        st.altair_chart(phases_chart(rows[0]), width="stretch")
