"""Group each container's boots into batches and regimes, and size its budget by the last regime."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import fields
from itertools import groupby
from math import ceil, floor
from statistics import median

from trueup.config.model import Config
from trueup.measures.registry import derives
from trueup.measures.startup import statistics
from trueup.store.database import Database, Record
from trueup.store.params import params_of
from trueup.tables.boot_statistics import BatchedBoot, BootRegime, BootSummary
from trueup.tables.boots import Exclusion

SIZING_CHECK = "probes/startup-budget-oversized"


def margins_of(config: Config) -> statistics.Margins:
    given = params_of(SIZING_CHECK, config)
    return statistics.Margins(**{field.name: given[field.name] for field in fields(statistics.Margins)})


@derives(BatchedBoot)
def boot_batches(db: Database) -> Iterator[BatchedBoot]:
    usable = db.rows(
        """
        SELECT env, subject, pod, started_at, seconds, bound, at_least_s, ready_s, image, template_hash,
            scheduling_s, pull_and_init_s, coalesce(node_age_s < $fresh_s, false) AS cold
        FROM usable_boots
        WHERE started_at IS NOT NULL AND seconds IS NOT NULL
        ORDER BY env, subject, started_at, pod
        """,
        {"fresh_s": statistics.FRESH_NODE_S},
    )
    for _, group in groupby(usable, key=lambda boot: (boot["env"], boot["subject"])):
        boots = list(group)
        batches = statistics.number_batches([boot["started_at"] for boot in boots])
        rollouts = statistics.number_rollouts([(b["image"], b["template_hash"]) for b in boots], batches)
        readings = defaultdict(list)
        for boot, rollout in zip(boots, rollouts, strict=True):
            readings[rollout].append(boot["seconds"])
        shifts = statistics.regime_starts([median(seconds) for seconds in readings.values()])
        for boot, batch, rollout in zip(boots, batches, rollouts, strict=True):
            passed = sum(rollout > shift for shift in shifts)
            yield BatchedBoot(
                **boot, batch=batch, rollout=rollout, regime=passed + 1, in_last_regime=passed == len(shifts)
            )


@derives(BootRegime)
def boot_regimes(db: Database) -> Iterator[BootRegime]:
    for row in db.rows("""
        SELECT env, subject, regime, in_last_regime AS is_last, min(started_at) AS began_at,
            max(started_at) AS last_boot_at, arg_min(image, started_at) AS first_image,
            count(DISTINCT rollout) AS rollouts, count(DISTINCT batch) AS batches, count(*) AS boots,
            median(seconds) AS median_s, max(seconds) AS slowest_s
        FROM boot_batches
        GROUP BY ALL
    """):
        yield BootRegime(**row)


@derives(BootSummary)
def boot_summaries(db: Database) -> Iterator[BootSummary]:
    margins = margins_of(db.config)
    for row in db.rows("""
        WITH seen AS (
            SELECT env, subject_of(namespace, workload_kind, workload, container) AS subject,
                namespace, workload_kind, workload, container,
                list({reason: excluded, seconds: seconds, at_least_s: at_least_s, started_at: started_at})
                    FILTER (excluded IS NOT NULL) AS left_out
            FROM boots
            GROUP BY ALL
        ),
        last_boots AS (
            SELECT env, subject, count(*) FILTER (bound = 'at_most') AS at_most, bool_or(cold) AS cold,
                max(at_least_s) AS at_least_s, max(ready_s) AS ready_s
            FROM boot_batches
            WHERE in_last_regime
            GROUP BY ALL
        )
        SELECT seen.*, r AS regime, earlier.median_s AS earlier_median_s, at_most, cold, at_least_s, ready_s,
            b.initial_delay_s, b.period_s, f.floor_s
        FROM seen
        LEFT JOIN last_boots USING (env, subject)
        LEFT JOIN startup_budgets AS b USING (env, subject)
        LEFT JOIN startup_floors AS f USING (env, subject)
        LEFT JOIN boot_regimes AS r ON r.env = seen.env AND r.subject = seen.subject AND r.is_last
        LEFT JOIN boot_regimes AS earlier
            ON earlier.env = r.env AND earlier.subject = r.subject AND earlier.regime = r.regime - 1
    """):
        names = ("env", "subject", "namespace", "workload_kind", "workload", "container")
        summary = BootSummary(**{name: row[name] for name in names})
        if row["at_most"] is not None:
            _size(summary, row, margins)
        _count_exclusions(summary, row["left_out"] or [])
        yield summary


def _size(summary: BootSummary, row: Record, margins: statistics.Margins) -> None:
    last = row["regime"]
    summary.boots, summary.batches, summary.at_most = last["boots"], last["batches"], row["at_most"]
    summary.median_s, summary.slowest_s = last["median_s"], last["slowest_s"]
    summary.regimes, summary.regime_began_at = last["regime"], last["began_at"]
    summary.last_boot_at, summary.earlier_median_s = last["last_boot_at"], row["earlier_median_s"]
    summary.cold_start_seen = row["cold"]
    summary.percentile = floor(100 * statistics.bounded_quantile(summary.batches) + 1e-9)
    summary.margin = margins.margin(summary.batches)
    summary.at_least_s, summary.slowest_ready_s = row["at_least_s"], row["ready_s"]
    needed_s = max(margins.needed_s(last["slowest_s"], summary.batches), ceil(row["floor_s"] or 0))
    summary.warm_s = needed_s
    if row["floor_s"] is None:
        needed_s = margins.cold_s(last["slowest_s"], last["median_s"], summary.batches)
    summary.needed_s = needed_s
    if row["period_s"]:
        delay_s = row["initial_delay_s"] if row["initial_delay_s"] < needed_s else 0
        summary.recommended_delay_s = delay_s
        summary.recommended_threshold = statistics.threshold_for(needed_s, delay_s, row["period_s"])


def _count_exclusions(summary: BootSummary, starts: list[Record]) -> None:
    if summary.regimes > 1:
        starts = [s for s in starts if s["started_at"] is None or s["started_at"] >= summary.regime_began_at]

    def longest(reason: Exclusion) -> float | None:
        return max((s["seconds"] or 0 for s in starts if s["reason"] == reason), default=None)

    counts = sorted(Counter(s["reason"] for s in starts).items(), key=lambda item: (-item[1], item[0]))
    summary.excluded = len(starts)
    summary.exclusions = ", ".join(f"{reason}: {count}" for reason, count in counts) or None
    summary.killed_s, summary.starting_s = longest(Exclusion.KILLED), longest(Exclusion.STARTING)
    summary.suspected_kills = sum(s["reason"] == Exclusion.MAYBE_KILLED for s in starts)
    floors = [summary.at_least_s, *(s["at_least_s"] for s in starts if s["reason"] != Exclusion.KILLED)]
    summary.at_least_s = max(filter(None, floors), default=None)
    summary.kill_blocks_reduction = (summary.killed_s or 0) > (summary.slowest_s or 0)
