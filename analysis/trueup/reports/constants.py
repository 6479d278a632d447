"""Each constant with what all the checks say of it, for the terminal, the app and the notebook."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from trueup.checks.findings import findings
from trueup.checks.judgement import SEVERITIES
from trueup.checks.run import finding_id
from trueup.measures.constants.wording import span_in_words
from trueup.store.database import Database, Record
from trueup.tables.results import Result
from trueup.wording import counted, some_of

STALE = (
    "outgrown",
    "conflict",
    "no-effect",
    "temporary",
    "oversized",
    "misfit",
    "reading-moved",
    "justification-lapsed",
)
_OF_BUDGETS = {"probes/startup-budget-tight": "outgrown", "probes/startup-budget-oversized": "oversized"}
# The checks that a ledger needs.
CHECKS = ("constants", *_OF_BUDGETS)
_ORDER = (*STALE, "waived", "fits", "agrees", "unknown", "not measured")
_STATED = """
    SELECT repo, path, line, coalesce(problem, concat_ws(
        '; ', format('{:g}', recorded) || coalesce(' ' || recorded_unit, '')
        || coalesce(' on ' || recorded_on, ''),
        reason, 'works around ' || defect, 'owner ' || owner, 'review ' || review_on
    )) AS words
    FROM justifications
"""
_LINES = """
    SELECT repo, path, line, env, workload, container, subject, title AS constant, written AS value, set_at,
        is_default, state, observed, kind, text, constants_in_force.value AS number, unit, in_git,
        reading, reading_unit, days, proposed
    FROM constants_in_force
    UNION ALL BY NAME
    SELECT repo, path, line, env, coalesce(workload, service) AS workload, subject, name AS constant,
        text AS value, set_at, false AS is_default, 'unmeasured' AS state
    FROM constant_places
    ANTI JOIN constants_in_force USING (repo, path, line)
    UNION ALL BY NAME
    SELECT repo, path, line, name AS constant, text AS value, false AS is_default, 'unmeasured' AS state
    FROM internal.dead_settings
    ANTI JOIN constant_places USING (repo, path, line)
    ORDER BY env, workload, subject, path, line
"""


@dataclass
class Line:
    verdict: str
    env: str | None
    workload: str | None
    constant: str
    value: str
    set_at: datetime | None
    age: str | None
    place: str | None
    reading: str | None
    is_default: bool
    # What its comment and its [[constant]] entries say.
    recorded: str | None = None
    results: list[Result] = field(default_factory=list)
    # Its figures, as `constants_in_force` has them.
    row: Record = field(default_factory=dict)

    @property
    def id(self) -> str:
        return finding_id(self.constant, self.row["env"], f"{self.row['subject']}:{self.place}")

    @property
    def name(self) -> str:
        return f"{self.constant} of {self.value}" if self.value else self.constant

    @property
    def is_stale(self) -> bool:
        return self.verdict in STALE

    @property
    def severity(self) -> str | None:
        failing = {one.severity for one in self.results if one.verdict == "fail"}
        return next((one for one in SEVERITIES if one in failing), None)

    @property
    def is_judged(self) -> bool:
        return self.verdict not in ("unknown", "not measured")

    @property
    def is_listed(self) -> bool:
        return self.is_stale or (self.verdict == "fits" and not self.is_default)


@dataclass(frozen=True)
class Ledger:
    lines: list[Line]

    @classmethod
    def of(cls, db: Database, results: Iterable[Result]) -> "Ledger":
        results = list(results)
        ranks = {one.id: rank for rank, finding in enumerate(findings(results)) for one in finding.results}
        at_place: dict[object, list[Result]] = defaultdict(list)
        for result in results:
            if result.check_id.startswith("constants/") and result.check_id != "constants/unjustified":
                at_place[result.env, result.subject].append(result)
                for place in _places(result):
                    at_place[result.repo, place].append(result)
            elif result.check_id in _OF_BUDGETS and result.verdict != "unknown":
                at_place[result.env, f"{result.subject}/startup_tries"].append(result)
        stated = {(row["repo"], row["path"], row["line"]): row["words"] for row in db.rows(_STATED)}
        lines = [
            _line(row | {"recorded": stated.get((row["repo"], row["path"], row["line"]))}, at_place, db.now)
            for row in db.rows(_LINES)
        ]
        listed = {one.id for line in lines for one in line.results}
        failing = {one.id: one for some in at_place.values() for one in some if one.verdict == "fail"}
        lines += [_line_of(result) for result in failing.values() if result.id not in listed]
        return cls(sorted(lines, key=lambda line: _rank(line, ranks)))

    def within(self, envs: list[str]) -> "Ledger":
        return Ledger([line for line in self.lines if not envs or line.env in (None, *envs)])

    def folded(self) -> list[Line]:
        """One line for the workloads that inherit a stale value in the same way."""
        groups: dict[object, list[Line]] = defaultdict(list)
        for line in self.lines:
            groups[
                (line.verdict, line.place, line.value) if line.is_stale and line.place else id(line)
            ].append(line)
        return [
            replace(
                lines[0],
                env=some_of(sorted({one.env for one in lines if one.env}), 2) or None,
                workload=some_of(sorted({one.workload for one in lines if one.workload}), 1) or None,
            )
            for lines in groups.values()
        ]

    def stale(self) -> list[Line]:
        return [line for line in self.folded() if line.is_stale]

    def summary(self) -> Iterator[str]:
        if not self.lines:
            yield "No tuning constant was found in what was scanned."
            return
        judged, stale = sum(line.is_judged for line in self.lines), len(self.stale())
        total = counted(len(self.lines), "constant")
        yield f"{judged:,} of {total} could be judged. Stale values: {stale:,}."
        unknown = (line for line in self.lines if line.verdict == "unknown" and not line.is_default)
        for reason, count in Counter(line.reading for line in unknown if line.reading).most_common(3):
            yield f"{count:,} unknown: {reason}."


def _rank(line: Line, ranks: dict[str, int]) -> tuple[float, int, bool]:
    """Stale values follow the ranking of their findings."""
    return (
        min((ranks.get(one.id, math.inf) for one in line.results), default=math.inf),
        _ORDER.index(line.verdict),
        line.is_default,
    )


def _places(result: Result) -> set[str]:
    own = f"{result.path}:{result.line}" if result.path and result.line else None
    return set(filter(None, (own, result.details.get("other"))))


def _line(row: Record, at_place: dict[object, list[Result]], now: datetime) -> Line:
    place = ":".join(str(part) for part in (row["path"], row["line"]) if part) or None
    shared = [
        result
        for result in ([] if row["is_default"] else at_place.get((row["repo"], place), []))
        if (result.env in (None, row["env"]) or not row["env"])
        and (
            result.details.get("workload") in (None, row["workload"])
            or result.details.get("pair") == "pools-connections"
        )
        and result.check_id not in ("constants/outgrown", "constants/oversized")
    ]
    results = list(
        {one.id: one for one in (*at_place.get((row["env"], row["subject"]), []), *shared)}.values()
    )
    failures = sorted(
        (one for one in results if one.verdict == "fail"),
        # A budget that is far too long lets a stuck pod run up to it, and conflicts with other limits.
        key=lambda one: (one.check_id != "probes/startup-budget-oversized", _ORDER.index(_name(one))),
    )
    passes = [one for one in results if one.verdict == "pass" and _name(one) != "temporary"]
    verdict, reading = ("not measured" if row["state"] == "unmeasured" else "unknown"), row["observed"]
    if failures:
        verdict = _name(failures[0])
        reading = reading if verdict == row["state"] else failures[0].message.partition("; the other side")[0]
    elif any(one.verdict == "waived" for one in results):
        verdict = "waived"
    elif row["state"] in ("fits", "oversized"):
        verdict = "fits"
    elif passes and row["state"] == "unmeasured":
        measured = [one for one in passes if one.check_id in _OF_BUDGETS]
        verdict, reading = ("fits", measured[0].observed) if measured else ("agrees", passes[0].message)
    age = span_in_words((now.replace(tzinfo=None) - row["set_at"]).total_seconds()) if row["set_at"] else None
    return Line(
        verdict,
        row["env"],
        row["workload"],
        row["constant"],
        row["value"],
        row["set_at"],
        age,
        place,
        reading,
        row["is_default"],
        row["recorded"] or None,
        results,
        row,
    )


def _line_of(result: Result) -> Line:
    """For a failure whose values have no line of their own, as in a dump of pods alone."""
    is_budget = result.check_id in _OF_BUDGETS
    row: Record = dict.fromkeys(("repo", "path", "line", "unit", "number", "reading", "observed"))
    row |= {"env": result.env, "kind": "startup_tries" if is_budget else None}
    row["subject"] = f"{result.subject}/startup_tries" if is_budget else result.subject
    name, value = result.declared or result.subject, ""
    if is_budget:
        name, value = "startup budget", name.partition(":")[0]
    return Line(
        _name(result),
        result.env,
        result.service or result.subject,
        name,
        value,
        set_at=None,
        age=None,
        place=result.location,
        reading=result.message,
        is_default=False,
        results=[result],
        row=row,
    )


def _name(result: Result) -> str:
    name = _OF_BUDGETS.get(result.check_id, result.check_id.removeprefix("constants/"))
    return name if name in STALE else "misfit"
