"""Everything that one run of the checks concludes, and the exit status that follows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import get_args

from trueup.checks.catalogue import Check
from trueup.checks.kept_runs import run_checks
from trueup.checks.owners import assign_owners, subfolders
from trueup.checks.run import CheckRun
from trueup.checks.source_states import SourceState, source_states
from trueup.checks.waivers import WaiverState, apply_waivers
from trueup.config.section import suggestion
from trueup.errors import UsageError
from trueup.store.database import Database, Record
from trueup.tables.results import Result, Severity

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
_SHADOWED = """
    SELECT
        w.env, NULL AS repo, concat_ws('/', w.namespace, w.kind, w.name) AS path, true AS gap, w.source,
        'not judged: ' || newer.source || ' has a workload of this name. Give each its own --env' AS reason
    FROM workloads AS w JOIN live_workloads AS newer USING (side, env, namespace, kind, name)
    WHERE w.created_at <> newer.created_at AND w.source IN (SELECT source FROM sources WHERE live)
        AND newer.source IN (SELECT source FROM sources WHERE live)
    ORDER BY ALL
"""


@dataclass(frozen=True)
class Judgement:
    now: datetime
    snapshot: str
    sources: list[SourceState]
    unread: list[Record]
    # Rows of `unread` that were asked for and are not waived.
    gaps: list[Record]
    runs: list[CheckRun]
    waivers: list[WaiverState]
    # By repository, the way from its git root to the scanned folder.
    subfolders: dict[str, str] = field(default_factory=dict)
    # Ids of the failures that the baseline holds; None without one.
    known: frozenset[str] | None = None
    # Filters for which nothing was judged.
    unmatched: tuple[str, ...] = ()
    # How many failures the filters leave out, where that was counted.
    hidden: int = 0
    platform_team: str | None = None

    @property
    def results(self) -> list[Result]:
        return [result for run in self.runs for result in run.results]

    @property
    def incomplete(self) -> bool:
        return bool(self.gaps) or any(source.problem for source in self.sources)

    @property
    def unjudged(self) -> str | None:
        """Say why the lack of findings shows nothing."""
        if self.unmatched:
            return f"nothing was judged for {', '.join(self.unmatched)}"
        judged = [result for result in self.results if result.verdict != "unknown"]
        if not judged:
            return "nothing could be judged"
        if any(result.verdict != "pass" or result.severity != "info" for result in judged):
            return None
        # Passes of advice say nothing of the platform, unless advice is all that was asked for.
        if all(run.count("pass") or run.check.header.severity == "info" for run in self.runs):
            return None
        return "nothing could be judged above severity info"

    def is_new(self, result: Result) -> bool:
        """Whether it is a failure that no baseline holds."""
        return result.verdict == "fail" and result.id not in (self.known or ())

    def blocks(self, result: Result, fail_on: Severity | None) -> bool:
        counted = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on else ()
        return self.is_new(result) and result.severity in counted

    def outcome(self, fail_on: Severity | None = "warning", strict: bool = False) -> tuple[int, str]:
        """Return the exit status and its reason."""
        results = self.results
        if any(run.error for run in self.runs):
            return 2, "a check could not be run"
        if any(self.blocks(result, fail_on) for result in results):
            return 1, "there are findings" if self.known is None else "there are new findings"
        if self.incomplete:
            return 3, "a source failed, is stale or was read only in part"
        if self.unjudged:
            return 3, self.unjudged
        unknown = sum(result.verdict == "unknown" for result in results)
        if strict and unknown:
            return 3, "some verdicts are unknown (--strict)"
        reason = f"nothing found at {fail_on} or above" if fail_on else "findings do not fail this run"
        if self.known and fail_on:
            reason += f" apart from {len(self.known):,} known from the baseline"
        return 0, f"{reason}, but {unknown:,} of {len(results):,} could not be judged" if unknown else reason


def require_environments(wanted: Iterable[str], known: list[str]) -> None:
    for env in wanted:
        if env not in known:
            raise UsageError(f"there is no environment `{env}`", suggestion(env, known))


def _shadowed(db: Database, sources: list[SourceState]) -> list[Record]:
    """Within an environment the newer of two namesakes counts, so a second cluster would hide the first."""
    clusters = {
        each.attempt.target for each in sources if each.attempt.kind == "cluster" and each.attempt.live
    }
    return db.rows(_SHADOWED) if len(clusters) > 1 else []


def judge(db: Database, checks: list[Check], envs: tuple[str, ...] = ()) -> Judgement:
    """With `envs`, keep those environments and what belongs to none."""
    if envs:
        require_environments(envs, [row["env"] for row in db.rows("SELECT env FROM environments")])
    sources = [source for source in source_states(db) if not envs or source.attempt.env in (None, *envs)]
    unread = [
        row
        for row in [
            *db.rows("SELECT * EXCLUDE (snapshot) FROM unread ORDER BY source, path, env"),
            *_shadowed(db, sources),
        ]
        if not envs or row["env"] in (None, *envs)
    ]
    runs = run_checks(checks, db, sources, envs)
    gaps = [row for row in unread if row["gap"]]
    waivers, gaps = apply_waivers(db.config.waiver, runs, gaps, db.now.date())
    platform = assign_owners(db, [result for run in runs for result in run.results])
    judged = (db.now, db.snapshots[-1].id, sources, unread, gaps, runs, waivers, subfolders(db))
    return Judgement(*judged, platform_team=platform)
