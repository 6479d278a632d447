"""A judgement as metrics. Alert rules depend on these names: add, but never rename.

Only gauges, and no sample has a timestamp, so the text is also valid in Prometheus's older format.
That is the one which node_exporter's textfile collector and the Pushgateway read.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import get_args

from trueup.checks.judgement import Judgement
from trueup.store.database import Database
from trueup.store.folder import CLOCK_SKEW
from trueup.tables.results import Verdict

Sample = tuple[Mapping[str, str | None], float]
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def as_openmetrics(judgement: Judgement, exit_status: int, db: Database) -> str:
    max_age_s = db.config.max_age.total_seconds()
    return "".join(
        [
            _gauge("judged_timestamp_seconds", "When the store was judged.", [({}, _epoch(judgement.now))]),
            _gauge("max_age_seconds", "The configured max_age.", [({}, max_age_s)]),
            _gauge(
                "exit_status",
                "0 nothing found, 1 findings, 2 broken check, 3 could not look.",
                [({}, exit_status)],
            ),
            *_of_checks(judgement),
            *_of_sources(judgement, db, max_age_s),
            "# EOF\n",
        ]
    )


def _of_checks(judgement: Judgement) -> list[str]:
    groups: dict[tuple[str, str, str], Counter[str]] = {}
    for result in judgement.results:
        groups.setdefault((result.check_id, result.env or "", result.severity), Counter())[
            result.verdict
        ] += 1
    verdicts = [
        ({"check": check, "env": env, "severity": severity, "verdict": verdict}, counts[verdict])
        for (check, env, severity), counts in sorted(groups.items())
        for verdict in get_args(Verdict)
    ]
    runs = [({"check": run.check.id}, run) for run in judgement.runs]
    return [
        _gauge("verdicts", "Subjects with this verdict.", verdicts),
        _gauge(
            "check_ran",
            "0 when the check lacks a source or is broken.",
            [(labels, not (run.not_run or run.error)) for labels, run in runs],
        ),
        _gauge(
            "check_broken",
            "1 when the check's SQL could not be run.",
            [(labels, bool(run.error)) for labels, run in runs],
        ),
    ]


def _of_sources(judgement: Judgement, db: Database, max_age_s: float) -> list[str]:
    query = (
        "SELECT source, max(least(captured_at, collected_at)) AS last FROM history.sources "
        "WHERE status IN ('ok', 'partial') AND collected_at <= $latest GROUP BY 1"
    )
    successes = db.rows(query, {"latest": db.now + CLOCK_SKEW})
    last_success = {row["source"]: _epoch(row["last"]) for row in successes}
    gaps = Counter(row["source"] for row in judgement.gaps)
    sources = [
        ({"source": source.id, "kind": source.attempt.kind, "env": source.attempt.env}, source)
        for source in judgement.sources
    ]
    return [
        _gauge(
            "source_up",
            "0 when the newest attempt failed or is stale.",
            [(labels, not source.problem) for labels, source in sources],
        ),
        _gauge(
            "source_gaps",
            "Parts that were asked for, not read and not waived.",
            [(labels, gaps[source.id]) for labels, source in sources],
        ),
        # A missing series would never alert, so a source that was never read gets 0.
        _gauge(
            "source_last_success_timestamp_seconds",
            "When it was last read, whole or in part; 0 for never.",
            [(labels, last_success.get(source.id, 0)) for labels, source in sources],
        ),
        # Repeated for each source, so that a rule matches one to one whatever labels the scrape adds.
        _gauge(
            "source_max_age_seconds",
            "How old its last success may be.",
            [(labels, max_age_s) for labels, _ in sources],
        ),
    ]


def _gauge(name: str, meaning: str, samples: Iterable[Sample]) -> str:
    lines = [f"# HELP trueup_{name} {meaning}\n", f"# TYPE trueup_{name} gauge\n"]
    for labels, value in samples:
        pairs = ",".join(f'{label}="{(text or "").translate(_ESCAPES)}"' for label, text in labels.items())
        braces = f"{{{pairs}}}" if pairs else ""
        lines.append(f"trueup_{name}{braces} {int(value)}\n")
    return "".join(lines)


def _epoch(time: datetime) -> float:
    return time.replace(tzinfo=UTC).timestamp()
