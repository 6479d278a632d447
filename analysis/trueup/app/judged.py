"""Pages whose sections each stand on some checks: their standing, and facts beside their verdicts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
import streamlit as st

from trueup.app import markup as m
from trueup.app import widgets
from trueup.app.cards import finding_href
from trueup.app.signal_widgets import show_section
from trueup.app.view import View
from trueup.checks.counts import Tally
from trueup.tables.results import Result

_ORDER = list(m.VERDICTS)


@dataclass(frozen=True)
class Section:
    checks: tuple[str, ...]
    show: Callable[[View], None]


def show_sections(view: View, sections: Mapping[str, Section]) -> None:
    """Each section's name carries its standing, and the page opens on the first that fails."""
    standings = [standing(results_of(view, *one.checks)) for one in sections.values()]
    first = next((n for mark in "✕?✓" for n, words in enumerate(standings) if mark in words), 0)
    show_section(view, {name: section.show for name, section in sections.items()}, standings, first)


def standing(results: list[Result]) -> str:
    tally = Tally.of(results)
    if tally.failing:
        return f":red[**✕ {tally.share} fail**]"
    if tally.unknown:
        return f":orange[**? {tally.unknown:,} of {tally.total:,} unknown**]"
    return f":green[✓ {tally.passing:,} of {tally.total:,} pass]" if tally.judged else "not seen"


def results_of(view: View, *checks: str) -> list[Result]:
    return [result for run in view.judgement.runs if run.check.id in checks for result in run.results]


def share(view: View, label: str, check: str) -> str:
    """`Relays that have stalled: 1 of 14`. A waiver does not make a failure go away."""
    tally = Tally.of(results_of(view, check))
    return f"{label}: {tally.share}" + f" ({tally.unknown:,} more unknown)" * bool(
        tally.unknown and tally.judged
    )


def headline(view: View, labels: Mapping[str, str]) -> None:
    """`labels` words each check's failures."""
    st.subheader(" · ".join(share(view, label, check) for check, label in labels.items()), anchor=False)


def beside_verdicts(
    view: View, facts: pl.DataFrame, checks: Mapping[str, str], columns: widgets.Columns, noun: str
) -> None:
    """Show rows that have an `env` and a `subject`, worst first. `checks` labels each check's column.

    A verdict with no row, such as a failed source's, is listed below.
    """
    left = {(one.check_id, one.env, one.subject): one for one in results_of(view, *checks)}
    rows = []
    for fact in facts.to_dicts():
        found = {check: left.pop((check, fact["env"], fact["subject"]), None) for check in checks}
        if judged := sorted(filter(None, found.values()), key=lambda one: _ORDER.index(one.verdict)):
            words = {
                check: one and m.anchor(m.verdict_tag(one), finding_href(view, one))
                for check, one in found.items()
            }
            lead = {"rank": _ORDER.index(judged[0].verdict), "said": judged[0].message}
            doubts = (one.message for one in judged if one.verdict == "unknown")
            rows.append(fact | words | lead | {"why_unknown": next(doubts, None)})
    if rows:
        _show_rows(sorted(rows, key=lambda row: row["rank"]), {**checks, **columns}, noun)
    if left:
        widgets.results_table(view, left.values())


def _show_rows(rows: list[dict[str, Any]], columns: dict[str, str], noun: str) -> None:
    words = widgets.words_typed(f"Find among {len(rows):,} {noun}", f"find_{noun}") if len(rows) > 20 else []
    shown = [row for row in rows if all(word in f"{row['env']} {row['subject']}".lower() for word in words)]
    if not shown:
        widgets.filtered_out(len(rows), noun)
        return
    widgets.say_hidden(len(shown), len(rows), noun)
    wanted = columns | ({} if "said" in columns else {"why_unknown": "Why unknown"})
    st.caption("A verdict leads to its evidence and its fix.")
    widgets.table(
        shown, {name: label for name, label in wanted.items() if any(row[name] is not None for row in shown)}
    )


def verdicts(view: View, labels: Mapping[str, str], empty: str, columns: widgets.Columns) -> None:
    """A headline, then the checks' own words. `columns` chooses among a verdict's fields and details."""
    if not (results := results_of(view, *labels)):
        st.info(empty)
        return
    headline(view, labels)
    for check, label in labels.items():
        if own := [one for one in results if one.check_id == check]:
            if len(labels) > 1:
                st.markdown(f"**{label}**")
            facts = pl.DataFrame([_fields(one, columns) for one in own], infer_schema_length=None)
            beside_verdicts(view, facts, {check: "Verdict"}, columns, f"verdicts of {check}")


def _fields(result: Result, columns: widgets.Columns) -> dict[str, str | None]:
    own = {
        "place": result.location,
        "declared": result.declared,
        "observed": result.observed,
        "service": result.service,
        "team": result.team,
    }
    texts = {name: own.get(name) or result.details.get(name) for name in columns}
    return texts | {"env": result.env, "subject": result.subject}
