"""Measure what a block asks for, and write it as Markdown."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

from trueup.config.section import suggestion
from trueup.errors import UsageError
from trueup.evidence.chart import chart_of
from trueup.evidence.filling import Entry, read_entry, stamp
from trueup.evidence.request import SETTINGS, Request
from trueup.evidence.tables import Evidence, evidence_table, measure_table, own_table, rounded
from trueup.reports import text
from trueup.reports.tabular import as_markdown, cell
from trueup.store.database import Database
from trueup.store.sandbox import Answer, ask_over, parameters_of
from trueup.tables.sources import Source

MAX_ROWS = 2_000


@dataclass(frozen=True)
class Measurement:
    request: Request
    evidence: Evidence
    # The part of the table that the document shows; one cell for a figure.
    shown: Answer
    # None when there is no condition, no row, or NULL.
    holds: bool | None
    # The stem of the document's name, with which a chart's begins.
    stem: str

    @cached_property
    def chart(self) -> tuple[str, bytes] | None:
        """The file's name and content. Named by its content, a chart never replaces another file."""
        if not self.request.chart or not self.evidence.answer.rows:
            return None
        svg = chart_of(self.evidence.answer, self.request.chart, self._title).encode()
        return chart_name(self.stem, svg), svg

    @cached_property
    def entry(self) -> Entry:
        return self._entry(self._text())

    def written(self, previous: str = "") -> str:
        """With the digest of the entry above it, it is written as an addendum."""
        shown = f"**Addendum**\n\n{self._text()}" if previous else self._text()
        sealed = stamp(self._entry(shown), previous, self._hidden)
        return f"{shown}{sealed}" if self.request.is_figure else f"{shown}\n\n{sealed}"

    @property
    def _title(self) -> str:
        return self.request.title or self.evidence.title or self.request.chart or ""

    @property
    def _hidden(self) -> str:
        """A sentence has no room for provenance, so a figure's stands in its stamp."""
        safe = re.sub(r"[<>|`]|-(?=-)", "", text.printable(self.evidence.provenance))
        return safe if self.request.is_figure else ""

    def _entry(self, shown: str) -> Entry:
        sources = sorted(source_key(source.attempt) for source in self.evidence.sources)
        return read_entry(shown, sources, self._hidden, self.request.is_figure)

    def _text(self) -> str:
        if self.request.is_figure:
            is_bound = self.request.value and _is_open(self.evidence, "value", self.request.value)
            return "at least " * bool(is_bound) + text.markdown(cell(self.shown.rows[0][0]))
        picture = f"![{text.markdown(self._title)}]({quote(self.chart[0])})\n\n" if self.chart else ""
        return f"{picture}{as_markdown(self.shown)}\n{text.markdown(self.evidence.provenance)}"


def chart_name(stem: str, svg: bytes) -> str:
    return f"{stem}-{hashlib.sha256(svg).hexdigest()[:10]}.svg"


def source_key(source: Source) -> str:
    """Name a source so that another store knows it: a checkout's folder or a context's name may differ."""
    namespace = source.scope if source.kind == "cluster" else None
    return "/".join(quote(part, safe="") for part in (source.kind, source.env, namespace) if part)


def take_reading(db: Database, request: Request, stem: str = "chart") -> Measurement:
    if request.name:
        table = evidence_table(db.config, request.name)
    else:
        table = own_table(db, request.sql or "", _own_params(db, request))
    for name in set(request.params) - set(table.header.params):
        known = [*SETTINGS, *table.header.params]
        raise UsageError(f"`{name}` is no setting or parameter of {table.id}", suggestion(name, known))
    evidence = measure_table(db, table, request.env, request.params, request.where)
    answer = evidence.answer
    limited = "env" in (*answer.columns, *table.header.params) or f"'{request.env}'" in table.sql
    if request.sql and request.env and not limited:
        raise UsageError("`env` limits nothing in this SQL", "Select an `env` column, or use $env.")
    shown = _figure(evidence, request) if request.is_figure else _chosen(answer, request.columns)
    if len(shown.rows) > MAX_ROWS:
        raise UsageError(
            f"the table has over {MAX_ROWS:,} rows", "Narrow it with `where:`, or give `value:`."
        )
    return Measurement(request, evidence, shown, _holds(evidence, request.holds), stem)


def _own_params(db: Database, request: Request) -> dict[str, Any]:
    used = parameters_of(db, request.sql or "")
    given = request.params | ({"env": request.env} if request.env else {})
    return {name: value for name, value in given.items() if name in used}


def _chosen(answer: Answer, columns: str | None) -> Answer:
    if not columns:
        return answer
    names = [name.strip() for name in columns.strip("[]").split(",")]
    for name in set(names) - set(answer.columns):
        raise UsageError(f"the table has no column `{name}`", suggestion(name, answer.columns))
    places = [answer.columns.index(name) for name in names]
    return Answer(names, [tuple(row[place] for place in places) for row in answer.rows])


def _figure(evidence: Evidence, request: Request) -> Answer:
    answer = evidence.answer
    if request.value:
        answer = Answer(["value"], [(value,) for value in _values(evidence, "value", request.value)])
    if len(answer.columns) > 1 or len(answer.rows) > 1:
        remedy = (
            "Give `value:` one figure, such as `sum(direct)`. For a table, give each marker its own line."
        )
        raise UsageError("a block in a sentence must come to one figure", remedy)
    return rounded(Answer(["value"], answer.rows if answer.rows and evidence.answer.rows else [(None,)]))


def _holds(evidence: Evidence, condition: str | None) -> bool | None:
    if not condition:
        return None
    values = _values(evidence, "holds", condition)
    if not all(value is None or isinstance(value, bool) for value in values):
        raise UsageError("`holds` is not true or false", "Write a condition, such as `sum(direct) <= 195`.")
    if not evidence.answer.rows or not values or _is_open(evidence, "holds", condition):
        return None
    return False if False in values else None if None in values else True


def _is_open(evidence: Evidence, setting: str, expression: str) -> bool:
    """Whether it would be otherwise if the table's lower bounds were too low."""
    most = evidence.at_most and replace(evidence, answer=evidence.at_most)
    return bool(most and _values(most, setting, expression) != _values(evidence, setting, expression))


def _values(evidence: Evidence, setting: str, expression: str) -> list[Any]:
    try:
        return ask_over(evidence.db, evidence.answer, expression, evidence.params)
    except UsageError as error:
        raise UsageError(f"`{setting}`: {error.message}", error.remedy) from None
