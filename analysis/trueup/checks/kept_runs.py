"""Run checks, taking from the store's cache those already run on the same facts, config and code."""

from dataclasses import fields
from operator import attrgetter
from typing import Any

from trueup.checks.catalogue import Check
from trueup.checks.run import CheckRun, run_check
from trueup.checks.source_states import SourceState
from trueup.store.cache import key_of
from trueup.store.database import Database
from trueup.tables.results import Result

_FIELDS = [field.name for field in fields(Result)]
_values = attrgetter(*_FIELDS)


def run_checks(
    checks: list[Check], db: Database, sources: list[SourceState], envs: tuple[str, ...]
) -> list[CheckRun]:
    """Runs are kept before waivers and owners are applied, and one that broke is not kept."""
    name = ("runs", envs, [(source.id, source.trouble) for source in sources])
    kept: dict[str, Any] = db.memo.read(*name) or {}
    runs, added = [], {}
    for check in checks:
        key = key_of(check.id, check.sql, check.header, check.built_in)
        if (entry := kept.get(key)) and db.memo.holds(entry):
            results = [Result(**dict(zip(_FIELDS, row, strict=True))) for row in entry["results"]]
            runs.append(CheckRun(check, results, totals=entry["totals"]))
            continue
        with db.memo.watching() as inputs:
            runs.append(run := run_check(check, db, sources, envs))
        if not (run.error or run.not_run or "user SQL" in inputs):
            added[key] = db.memo.stamp(inputs) | {
                "totals": run.totals,
                "results": [*map(_values, run.results)],
            }
    if added:
        db.memo.write(kept | added, *name)
    return runs
