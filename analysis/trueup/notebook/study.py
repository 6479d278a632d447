"""One store, shown in a notebook. Whatever could not be seen gets a sentence in place of its table."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from IPython.display import display
from markdown_it import MarkdownIt

from trueup.api import Analysis, config_for
from trueup.checks.findings import findings
from trueup.checks.gate import within
from trueup.checks.judgement import require_environments
from trueup.checks.source_states import source_states
from trueup.errors import SourceError
from trueup.evidence.tables import Evidence, evidence_table
from trueup.notebook import wording
from trueup.notebook.finding_the_store import config_near, store_near
from trueup.reports.drawing import svg_of
from trueup.reports.sources import describe
from trueup.reports.text import markdown
from trueup.store.folder import Store
from trueup.store.sandbox import Answer, ask
from trueup.tables.results import Result
from trueup.times import brief, to_the_minute
from trueup.wording import counted

if TYPE_CHECKING:
    import altair as alt
    import polars as pl

ROWS = 12
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


class Study:
    """Opens `store`, else the one nearby, else the synthetic demo. `platform` is the Python API."""

    def __init__(
        self,
        store: str | Path | None = None,
        at: str | date | None = None,
        config: str | Path | None = None,
        env: str | None = None,
        checks: Sequence[Path] = (),
    ) -> None:
        self._store = Store(Path(store).expanduser()) if store else store_near()
        # papermill reads 2026-03-31 in a YAML file as a date.
        moment = at if at is None or isinstance(at, datetime) else str(at)
        settings = config_for(self._store, config or config_near(self._store))
        *_, self.until = self._reached = self._store.reaching(moment)
        first = self._reached[0][0]
        self._is_early = moment is not None and self.until < first.taken_at
        then = self._store.as_of(first.id if self._is_early else moment)
        self.platform = Analysis(*then, settings, drafts=checks)
        self._envs = [env] if env else []
        self.narrow(env)

    def narrow(self, env: str | None) -> None:
        """From here on, show one environment and what belongs to none."""
        if env and (known := self.platform.table("environments")["env"].to_list()):
            require_environments([env], known)
        self.env = env
        self.source_states = [
            source
            for source in source_states(self.platform.db)
            if not env or source.attempt.env in (None, env)
        ]

    def say(self, text: str) -> None:
        """Show Markdown. Pass any name from a source through `trueup.reports.text.markdown` first."""
        # Jupyter's HTML export garbles Markdown in an output. The classes keep a `$` from being maths.
        rendered = re.sub("<(t[dh])>", r'<\1 style="text-align:left">', _MARKDOWN.render(text))
        shown = f'<div class="tex2jax_ignore mathjax_ignore">{rendered}</div>'
        _show({"text/markdown": text, "text/html": shown})

    def draw(self, chart: str | alt.TopLevelMixin, width: int = 520) -> None:
        """Show an SVG or an Altair chart as a picture, which needs no script to be seen."""
        if not isinstance(chart, str):
            chart = svg_of(chart.properties(width=width))
        _show({"image/svg+xml": str(chart)})

    def table(
        self,
        columns: list[str],
        data: list[tuple[Any, ...]],
        empty: str = "There are no rows.",
        rows: int = ROWS,
    ) -> None:
        self._table(Answer(columns, data), empty, rows)

    def witness(self) -> Analysis:
        """The store as of the first snapshot that can tell of `until`. Use it in a `with` block."""
        return Analysis(self._reached[0], self._reached[1], self.platform.db.config)

    def command(self, words: str) -> str:
        """A command on this store, with its config."""
        is_demo, config = self._store.clock_file.exists(), self.platform.db.config.file
        store = ".trueup/demo" if is_demo else shlex.quote(os.path.relpath(self._store.folder))
        own = f" --config {shlex.quote(os.path.relpath(config))}" if config and not is_demo else ""
        return f"trueup {words} --store {store}{own}"

    def sources(self) -> None:
        """Show what was read, and how old it is."""
        db = self.platform.db
        flags = markdown(self.command("").removeprefix("trueup").strip())
        name, advice = "The store", f"add {flags}"
        if self._store.clock_file.exists():
            name, advice = "The synthetic demo", f"run `trueup demo` first and add {flags}"
        early = f" No snapshot is as old as {to_the_minute(self.until)}, so this is the first."
        rows = [
            (read.kind, describe(read), source.status, read.captured_at, brief(db.now - read.captured_at))
            for source in self.source_states
            for read in [source.attempt]
        ]
        self.say(
            f"{name}, as of {to_the_minute(db.now)} (snapshot {db.snapshots[-1].id})."
            f"{early * self._is_early} For any command below, {advice}."
        )
        self._table(
            Answer(["kind", "source", "status", "read (UTC)", "age"], rows), "No source describes it."
        )

    def has(self, *needs: str) -> bool:
        """Whether these kinds of source were read. If not, say how to read them."""
        if missing := wording.unread(needs, self.source_states):
            self.say(f"**Not seen.** {' '.join(missing)}")
        return not missing

    def query(self, sql: str, /, *, needs: str, empty: str, rows: int = ROWS, **params: Any) -> None:
        """Show a SELECT, which may use `$env`. `empty` is said when the source was read and no row fits."""
        if self.has(needs):
            self._table(ask(self.platform.db, sql, {"env": self.env, **params}), empty, rows)
            self._doubt(needs)

    def frame(self, sql: str, /, *, needs: str, empty: str, **params: Any) -> pl.DataFrame | None:
        """Like `query`, but return the rows, or None after saying why there are none."""
        if not self.has(needs):
            return None
        rows = self.platform.sql(sql, env=self.env, **params)
        if rows.is_empty():
            self.say(empty)
        self._doubt(needs)
        return None if rows.is_empty() else rows

    def measure(self, name: str, keep_empty: bool = False) -> Evidence | None:
        """Measure an evidence table, or say why it has no rows. An empty one is None too, unless kept."""
        if not self.has(*evidence_table(self.platform.db.config, name).header.needs):
            return None
        try:
            evidence = self.platform.evidence(name, self.env)
        except SourceError as error:
            self.say(f"**Not seen.** {markdown(str(error))}")
            return None
        if not evidence.answer.rows:
            self.say(f"{markdown(name)} has no rows in what was read. {markdown(evidence.provenance)}")
            return evidence if keep_empty else None
        return evidence

    def evidence(
        self, name: str, chart: Callable[[pl.DataFrame], alt.TopLevelMixin] | None = None, rows: int = ROWS
    ) -> None:
        """Show an evidence table and its provenance. With `rows=0`, its chart stands in for it."""
        if evidence := self.measure(name):
            if chart:
                self.draw(chart(evidence.frame))
            shown = wording.table(evidence.answer, rows) if rows else ""
            self.say(f"{shown}\n{markdown(evidence.provenance)}")

    def results(self, *checks: str, service: str | None = None) -> list[Result]:
        """Return the verdicts of these checks or areas; with none, of all."""
        here = within(self.platform.judge(checks, self._envs), envs=[self.env] if self.env else []).results
        return [result for result in here if service in (None, result.service)]

    def worst(self, *checks: str, service: str | None = None) -> None:
        """Name the three worst findings, or say that there is none."""
        runs = self.platform.judge(checks, self._envs).runs
        self.say(wording.worst(self.results(*checks, service=service), runs))

    def findings(self, *checks: str, service: str | None = None, rows: int = ROWS) -> None:
        """Show failures grouped by cause, worst first."""
        self.show_findings(self.results(*checks, service=service), rows)

    def show_findings(self, results: list[Result], rows: int = ROWS) -> None:
        judged = sum(result.verdict != "unknown" for result in results)
        empty = (
            f"No open finding among {counted(judged, 'verdict')}." if judged else "Nothing could be judged."
        )
        found = wording.findings_table(findings(results), self.platform.checks)
        self._table(found, f"{empty} The conclusion says what was not seen.", rows)

    def conclude(
        self, *checks: str, service: str | None = None, answers: Mapping[str, str] | None = None
    ) -> None:
        """Say what fails, where to start, and what was not seen."""
        judgement = replace(self.platform.judge(checks, self._envs), sources=self.source_states)
        if service:
            # What these checks lack says nothing about a service.
            runs = [run for run in judgement.runs if not run.check.id.startswith("environments/")]
            judgement = replace(judgement, runs=runs)
        self.say(wording.conclusion(judgement, self.results(*checks, service=service), answers or {}))

    def _doubt(self, needs: str) -> None:
        if doubts := wording.doubts(self.source_states, [needs]):
            self.say(f"**May be incomplete.** {' '.join(doubts)}")

    def _table(self, answer: Answer, empty: str, rows: int = ROWS) -> None:
        self.say(wording.table(answer, rows) if answer.rows else empty)


def _show(bundle: dict[str, str]) -> None:
    display(bundle, raw=True)  # type: ignore[no-untyped-call]
