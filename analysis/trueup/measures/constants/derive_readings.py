"""Today's reading of each justified constant, and whether its relation holds."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from trueup.config.constants import ConstantSettings
from trueup.config.measurements import BadMeasurement, Plan, plan_of
from trueup.errors import UsageError
from trueup.measures.constants.derive_in_force import DAYS_TO_BE_OVERSIZED
from trueup.measures.constants.wording import as_quantity
from trueup.measures.environments.names import usual_spelling
from trueup.measures.registry import derives
from trueup.parsers.amounts import BadJustification
from trueup.parsers.relations import holds
from trueup.store import sandbox
from trueup.store.database import Database, Record
from trueup.tables.justifications import ConstantReading
from trueup.units import Quantity, in_unit

_MIN_BATCHES = 3
_BUILT_ON_READINGS = {"constants", "constant_readings", "evidence_verdicts", "results"}


@dataclass(kw_only=True)
class _Observed:
    env: str | None = None
    # The lowest and highest of the answer, or nothing and why.
    amounts: list[Quantity] = field(default_factory=list)
    missing: str | None = None
    basis: str | None = None
    thin: bool = False
    cause: str | None = None
    source: str | None = None


@derives(ConstantReading)
def constant_readings(db: Database) -> Iterator[ConstantReading]:
    justified = db.rows("""
        SELECT * FROM justifications JOIN constant_places USING (repo, path, line, name)
        ORDER BY repo, path, line, name
    """)
    meter = _Meter(db)
    for constant in justified:
        if constant["floor"] is not None:
            yield _against_floor(constant)
        yield from _readings(constant, [db.config.constant[n - 1] for n in constant["entries"]], meter)


def _readings(
    constant: Record, entries: list[ConstantSettings], meter: "_Meter"
) -> Iterator[ConstantReading]:
    """The last entry that has a measurement gives it, and likewise the relation."""
    entry = next((one for one in reversed(entries) if one.measurement or one.promql or one.sql), None)
    relation = next((one.relation for one in reversed(entries) if one.relation), None)
    try:
        plan = plan_of(entry) if entry else None
    except BadMeasurement as error:
        yield _row(constant, "config", _Observed(missing=str(error)), relation or "its relation")
        return
    if entry and plan:
        relation = plan.relation or relation
        for observed in meter.planned(plan, entry.env, constant["env"]):
            row = _row(constant, plan.method, observed, relation)
            row.query = plan.query
            yield row
    elif relation and "reading" not in relation.lower():
        yield _row(constant, "config", _Observed(), relation)
    elif _sized_for_boots(constant):
        yield from (_row(constant, "boots", observed, relation) for observed in meter.boots(constant))
    elif inferred := meter.inferred(constant):
        yield from (_row(constant, "inferred", observed, relation) for observed in inferred)
    elif relation:
        missing = "nothing measures it; give its [[constant]] a `measurement`, `promql` or `sql`"
        yield _row(constant, "config", _Observed(missing=missing), relation)


def _sized_for_boots(constant: Record) -> bool:
    """A probe's timeout may rest on the latency of its endpoint, so there the words must name a boot."""
    if constant["budget_s"] is None:
        return False
    waits = re.search(r"startupProbe\.(?!timeout)|initialDelaySeconds", constant["name"])
    return bool(waits or re.search(r"(?i)boot|start", constant["reason"] or ""))


def _against_floor(constant: Record) -> ConstantReading:
    floor = Quantity(constant["floor"], constant["floor_unit"])
    on_budget = constant["budget_s"] is not None and constant["floor_s"] is not None
    if on_budget or (floor.unit is None and constant["seconds"] is not None):
        floor = Quantity(floor.value, "s")
    least = f"{Decimal(str(floor.value)).normalize():f} {floor.unit or ''}"
    relation = f"{'budget' if on_budget else 'value'} >= {least}"
    return _row(constant, "floor", _Observed(), relation.strip())


def _row(constant: Record, method: str, observed: _Observed, relation: str | None) -> ConstantReading:
    row = ConstantReading(
        **{key: constant[key] for key in ("repo", "path", "line", "name")},
        **{key: value for key, value in vars(observed).items() if key != "amounts"},
        method=method,
        relation=relation,
    )
    known = {"value": in_unit(constant["value"], constant["unit"])}
    if constant["budget_s"] is not None:
        known["budget"] = Quantity(constant["budget_s"], "s")
    cases = [known | {"reading": amount} for amount in sorted(observed.amounts, key=lambda one: -one.value)]
    cases = cases or [known]
    shown = cases[0]
    if relation and not observed.missing:
        try:
            broken = [case for case in cases if not holds(relation, case)]
            row.holds, shown = not broken, (broken or cases)[0]
        except BadJustification as error:
            row.unjudged = str(error)
        row.worked = ", ".join(f"{name} is {one}" for name, one in shown.items() if name in relation.lower())
    if reading := shown.get("reading"):
        row.reading, row.unit = reading.value, reading.unit
    return row


class _Meter:
    """Takes each measurement once, however many constants share it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._answers: dict[Plan, list[_Observed]] = {}
        self._inheritors: dict[tuple[str, str, int], list[Record]] | None = None

    def planned(self, plan: Plan, envs: list[str], own_env: str | None) -> list[_Observed]:
        if plan not in self._answers:
            self._answers[plan] = self._sql(plan) if plan.method == "sql" else self._promql(plan)
        answers = self._answers[plan]
        wanted = envs or ([own_env] if own_env else [])
        if not wanted or all(one.env is None for one in answers):
            return answers
        by_env = {usual_spelling(one.env or ""): one for one in answers}
        return [
            by_env.get(usual) or _Observed(env=env, missing=f"it was not measured in {env}")
            for usual, env in {usual_spelling(env): env for env in wanted}.items()
        ]

    def boots(self, constant: Record) -> list[_Observed]:
        if self._inheritors is None:
            self._inheritors = defaultdict(list)
            for row in self._db.rows("""
                SELECT DISTINCT
                    l.*, s.slowest_s, s.median_s, s.batches, s.killed_s, b.source, live, captured_at
                FROM startup_probe_lines AS l
                JOIN startup_budgets AS b USING (env, subject)
                LEFT JOIN boot_summaries AS s USING (env, subject)
                LEFT JOIN sources ON sources.source = b.source
                ORDER BY l.env, l.subject
            """):
                self._inheritors[row["repo"], row["path"], row["line"]].append(row)
        rows = self._inheritors.get((constant["repo"], constant["path"], constant["line"]), [])
        typical = re.search(r"(?i)\b(?:median|p50|typical)", (constant["reason"] or "").split(";")[0])
        return [
            self._boots_in(
                env, [row for row in rows if row["env"] == env], "median" if typical else "slowest"
            )
            for env in dict.fromkeys(row["env"] for row in rows)
        ] or [_Observed(missing="no live workload that was read inherits this line; scan its cluster too")]

    def inferred(self, constant: Record) -> list[_Observed]:
        """The highest reading of any workload that the line tunes, in each environment."""
        rows = self._db.rows(
            """
            SELECT DISTINCT ON (env) *,
                if(state IN ('outgrown', 'oversized'), constant_cause(title, repo, path, line), NULL) AS cause
            FROM constants_in_force
            WHERE (repo, path, line) = ($repo, $path, $line) AND reading IS NOT NULL AND in_git IS NULL
                AND metric IS NOT NULL AND state <> 'unknown'
            ORDER BY env, reading DESC
            """,
            {key: constant[key] for key in ("repo", "path", "line")},
        )
        return [
            _Observed(
                env=row["env"],
                amounts=[as_quantity(row["reading"], row["reading_unit"])],
                basis=f"{row['workload']} {row['observed']}",
                thin=(row["days"] or 0) < DAYS_TO_BE_OVERSIZED,
                cause=row["cause"],
                source=row["source"],
            )
            for row in rows
        ]

    def _boots_in(self, env: str, rows: list[Record], statistic: str) -> _Observed:
        booted = [row for row in rows if row["slowest_s"] is not None]
        if not booted or any(map(self._db.has_timed_out, rows)):
            why = (
                "its cluster's snapshot is stale"
                if booted
                else "no workload that inherits it has a usable boot"
            )
            return _Observed(env=env, missing=why)
        top = max(booted, key=lambda row: row[f"{statistic}_s"])
        batches = max(row["batches"] for row in booted)
        killed = any((row["killed_s"] or 0) > top["slowest_s"] for row in rows)
        return _Observed(
            env=env,
            amounts=[Quantity(top[f"{statistic}_s"], "s")],
            basis=f"{statistic} boot, in {top['subject']}; {len(booted)} of {len(rows)} containers measured",
            thin=batches < _MIN_BATCHES or len(booted) < len(rows) or killed,
            cause=next((row["cause"] for row in rows if row["cause"]), None),
            source=top["source"],
        )

    def _promql(self, plan: Plan) -> list[_Observed]:
        servers = self._db.rows(
            """
            SELECT s.env, s.source, status, live, captured_at, outcome, lowest, highest, m.detail
            FROM sources AS s LEFT JOIN measurements AS m ON m.source = s.source AND m.expr = $expr
            WHERE s.kind = 'prometheus'
            QUALIFY row_number() OVER (
                PARTITION BY s.env ORDER BY captured_at DESC, lowest IS NULL, s.source
            ) = 1
            ORDER BY s.env
            """,
            {"expr": plan.query},
        )
        found = []
        for server in servers:
            observed = _Observed(env=server["env"], basis=plan.basis, source=server["source"])
            if server["status"] == "failed":
                observed.missing = "its Prometheus could not be read"
            elif server["outcome"] is None:
                observed.missing = "its query was never asked; scan again with this trueup.toml"
            elif self._db.has_timed_out(server):
                observed.missing = "its Prometheus snapshot is stale"
            elif server["outcome"] == "failed":
                observed.missing = f"its query failed: {server['detail']}"
            elif server["outcome"] == "no data":
                hint = f", or else {plan.no_data}" if plan.no_data else ""
                observed.missing = f"its query gave no data: no series matches{hint}"
            else:
                observed.amounts = [in_unit(server[end], plan.unit) for end in ("lowest", "highest")]
            found.append(observed)
        return found or [_Observed(missing="its query was never asked; scan with a Prometheus")]

    def _sql(self, plan: Plan) -> list[_Observed]:
        try:
            sandbox.parameters_of(self._db, plan.query)
            if circular := self._db.named_in(plan.query) & _BUILT_ON_READINGS:
                raise UsageError(f"`{min(circular)}` is built from measurements", "Read `found_constants`.")
            # A query that names no table would be given all of them, the ledger included.
            answer = sandbox.ask(
                self._db, f"WITH _ AS (FROM sources) FROM ({plan.query.rstrip().rstrip(';')}\n)"
            )
        except UsageError as error:
            return [_Observed(missing=f"its SQL failed: {error}")]
        columns = ["reading"] if "reading" in answer.columns else [c for c in answer.columns if c != "env"]
        by_env: dict[str | None, _Observed] = {}
        for record in answer.records():
            number, env = record.get(columns[0]) if len(columns) == 1 else "", record.get("env")
            if isinstance(number, bool) or not isinstance(number, int | float | Decimal | None):
                return [_Observed(missing="its SQL must give one column of numbers, or one named `reading`")]
            if number is not None and math.isfinite(number):
                env = None if env is None else str(env)
                by_env.setdefault(env, _Observed(env=env)).amounts.append(in_unit(float(number), plan.unit))
        return list(by_env.values()) or [_Observed(missing="its SQL gave no data")]
