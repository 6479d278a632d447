"""Evidence tables: a measurement with its date, sources and sample size."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trueup.checks.query_file import Header, QueryFile, load_query_files
from trueup.checks.source_states import SourceState, missing_sources, needed_sources, source_states
from trueup.config.model import Config
from trueup.config.section import suggestion
from trueup.errors import SourceError, UsageError
from trueup.evidence.inputs import unread_by
from trueup.reports import text
from trueup.reports.sources import describe
from trueup.reports.tabular import as_markdown, cell
from trueup.store.database import Database
from trueup.store.frames import frame
from trueup.store.sandbox import Answer, ask
from trueup.wording import counted, some_of

if TYPE_CHECKING:
    import polars as pl

_MANY = 10**6
_IN_DOCUMENT = Path("sql")


class EvidenceHeader(Header):
    sample: str = "count(*)"
    """An SQL aggregate over the table that gives the sample size."""
    unit: str = "rows"
    """What the sample counts."""
    unit_of_one: str | None = None
    """Its singular, where dropping the last `s` of `unit` does not give it."""
    at_least: dict[str, str] = {}
    """Columns that are lower bounds in each row where the other column named is above zero."""

    def counting(self, size: object) -> str:
        return (self.unit_of_one or self.unit.removesuffix("s")) if size == 1 else self.unit


@dataclass(frozen=True)
class Evidence:
    name: str
    title: str
    answer: Answer
    sample: str
    sources: list[SourceState]
    not_seen: list[str]
    db: Database
    sql: str
    params: dict[str, Any]
    # With those that failed.
    needed: list[SourceState]
    env: str | None
    commits: list[str]
    # The table as it would be if every lower bound in it were far too low; None where it has none.
    at_most: Answer | None = None

    @property
    def measured_at(self) -> datetime:
        return max(source.attempt.captured_at for source in self.sources)

    @property
    def frame(self) -> pl.DataFrame:
        return frame(self.db, self.sql, self.params)

    @property
    def provenance(self) -> str:
        read = dict.fromkeys(describe(source.attempt) for source in self.sources)
        beside = [commit for commit in self.commits if commit not in read]
        named = not self.env or any(source.attempt.env for source in self.sources)
        parts = [
            f"Measured {self.measured_at:%Y-%m-%d} from {', '.join(read)}",
            *([] if named else [f"environment {self.env}"]),
            *([f"repository {some_of(beside)}"] if beside else []),
            f"sample size {self.sample}",
            f"snapshot {max(source.snapshot for source in self.sources)}",
            *([f"not seen: {', '.join(self.not_seen)}"] if self.not_seen else []),
        ]
        return "; ".join(parts) + "."

    def markdown(self) -> str:
        return f"{as_markdown(self.answer)}\n{text.markdown(self.provenance)}\n"

    def _repr_markdown_(self) -> str:
        return self.markdown()


def evidence_tables(config: Config) -> dict[str, QueryFile[EvidenceHeader]]:
    return load_query_files("evidence", config.evidence, EvidenceHeader)


def evidence_table(config: Config, name: str) -> QueryFile[EvidenceHeader]:
    tables = evidence_tables(config)
    if name not in tables:
        raise UsageError(f"there is no evidence table `{name}`", suggestion(name, list(tables)))
    return tables[name]


def own_table(db: Database, query: str, params: dict[str, Any]) -> QueryFile[EvidenceHeader]:
    """SQL from a document. It rests on whatever feeds the tables that it reads."""
    named = db.named_in(query)
    if "evidence_verdicts" in named:
        raise UsageError("a block cannot read evidence_verdicts", "It would rest on itself.")
    needs = sorted(name for name in named if not name.startswith("config."))
    header = EvidenceHeader(title="", needs=needs, params=params)
    return QueryFile("the SQL", _IN_DOCUMENT, header, query, built_in=False)


def rounded(answer: Answer) -> Answer:
    """To twelve digits, so that noise in the last of them does not read as a figure that moved."""

    def steady(value: Any) -> Any:
        return float(f"{value:.12g}") if isinstance(value, float) and not value.is_integer() else value

    return Answer(answer.columns, [tuple(map(steady, row)) for row in answer.rows])


def measure(db: Database, name: str, env: str | None, overrides: Mapping[str, Any]) -> Evidence:
    return measure_table(db, evidence_table(db.config, name), env, overrides)


def measure_table(
    db: Database,
    table: QueryFile[EvidenceHeader],
    env: str | None,
    overrides: Mapping[str, Any],
    where: str | None = None,
) -> Evidence:
    params = table.params(overrides)
    asked = [s for s in source_states(db) if env is None or s.attempt.env in (None, env)]
    cannot = f"{table.id} cannot be measured" + (f" for {env}" if env else "")
    if missing := missing_sources(table.header, asked):
        raise SourceError(f"{cannot}: its source was never collected", f"Collect with {missing}.")
    needed = needed_sources(table.header, asked)
    read = [source for source in needed if source.attempt.status != "failed"]
    if not read or missing_sources(table.header, read):
        failed = (f"{source.id}: {source.trouble}" for source in needed if source not in read)
        raise SourceError(f"{cannot}: {next(failed, 'no source describes it')}")

    query, answer, trusted = table.sql.rstrip(";"), table.ask(db, params), table.built_in
    if env and "env" in answer.columns:
        query, params = f"FROM ({query}\n) WHERE coalesce(env = $only_env, true)", params | {"only_env": env}
        answer = ask(db, query, params, trusted=trusted)
    if where:
        narrowed = f"FROM ({query}\n) WHERE ({where}\n)"
        if db.named_in(narrowed) - db.named_in(query):
            raise UsageError("`where` reads another table", "Give the block its own `sql:`.")
        query, answer, trusted = narrowed, ask(db, narrowed, params), False
    if table.path == _IN_DOCUMENT and (idle := unread_by(db, query, params, answer, read)):
        needed, read = ([source for source in listed if source not in idle] for listed in (needed, read))
    size = len(answer.rows)
    if table.header.sample != "count(*)":
        [(size,)] = ask(db, f"SELECT {table.header.sample} FROM ({query}\n)", params, trusted=trusted).rows
    not_seen = [f"{describe(source.attempt)} ({source.status})" for source in needed if source.status != "ok"]
    unread = db.rows("SELECT source FROM unread WHERE coalesce(env = $env, true)", {"env": env})
    if count := sum(any(row["source"] == source.id for source in read) for row in unread):
        not_seen.append(f"{counted(count, 'item')} in the unread table")
    at_most = _at_most(answer, table.header.at_least)
    if at_most:
        doubts = " and ".join(dict.fromkeys(table.header.at_least.values()))
        not_seen.append(f"what lies behind the {doubts} ones, so each count is at least that")
    sample = f"{'at least ' * bool(at_most)}{cell(size or 0)} {table.header.counting(size)}"
    commits = [describe(s.attempt) for s in asked if s.attempt.kind == "repo" and s.attempt.revision]
    return Evidence(
        table.id,
        table.header.title,
        rounded(answer),
        sample,
        read,
        not_seen,
        db,
        query,
        params,
        needed,
        env,
        commits,
        at_most,
    )


def _at_most(answer: Answer, bounds: dict[str, str]) -> Answer | None:
    rows = [
        tuple(_MANY if row.get(bounds.get(column, "")) else row[column] for column in answer.columns)
        for row in (answer.records() if bounds else ())
    ]
    return Answer(answer.columns, rows) if bounds and rows != list(map(tuple, answer.rows)) else None
