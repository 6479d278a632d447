"""A judgement as JSON. Scripts depend on these fields: add, but never rename."""

from typing import Any

from trueup.checks.counts import Standing
from trueup.checks.judgement import Judgement
from trueup.checks.run import CheckRun
from trueup.checks.source_states import SourceState
from trueup.tables.spool import fields


def source_record(source: SourceState) -> dict[str, Any]:
    return {"id": source.id, **fields(source.attempt), "stale": source.stale, "snapshot": source.snapshot}


def check_record(run: CheckRun) -> dict[str, Any]:
    return {
        "check_id": run.check.id,
        "status": "not_run" if run.not_run else "error" if run.error else "ran",
        "detail": f"needs {run.not_run}" if run.not_run else run.error or run.totals,
    }


def report(judgement: Judgement, exit_status: int) -> dict[str, Any]:
    standing = Standing.of(judgement.results)
    return {
        "at": judgement.now,
        "snapshot": judgement.snapshot,
        "exit_status": exit_status,
        "sources": [source_record(source) for source in judgement.sources],
        "unread": judgement.unread,
        "checks": [check_record(run) for run in judgement.runs],
        "results": [fields(result) for result in judgement.results],
        "findings": [[one.id for one in finding.results] for finding in standing.findings],
        "counts": standing.counts,
        "known": None if judgement.known is None else sorted(judgement.known),
        "waivers": [
            {**state.waiver.model_dump(), "status": state.status, "matched": state.matched}
            for state in judgement.waivers
        ],
    }
