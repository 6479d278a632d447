"""Batches, regimes and the budget that boots need. docs/startup.md gives the method and its limits."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from math import ceil, log, sqrt
from statistics import fmean, median

BATCH_WINDOW = timedelta(minutes=10)
FRESH_NODE_S = 600
CONFIDENCE = 0.95
ROLLOUTS_A_SIDE = 3
SHIFT_RATIO = 1.5


@dataclass(frozen=True)
class Margins:
    """The parameters of `probes/startup-budget-oversized` that size a budget."""

    floor_s: float
    margin_few: float
    margin_some: float
    margin_many: float
    some_batches: float
    many_batches: float
    cold_factor: float

    def margin(self, batches: int) -> float:
        if batches >= self.many_batches:
            return self.margin_many
        return self.margin_some if batches >= self.some_batches else self.margin_few

    def needed_s(self, slowest_s: float, batches: int) -> int:
        return ceil(max(self.floor_s, self.margin(batches) * slowest_s))

    def cold_s(self, slowest_s: float, median_s: float, batches: int) -> int:
        """With room for a cold start. A boot far above the median was probably one, and is not multiplied."""
        cold_s = self.cold_factor * min(slowest_s, 2 * median_s)
        return self.needed_s(max(slowest_s, cold_s), batches)


def threshold_for(needed_s: float, delay_s: int, period_s: int) -> int:
    """The lowest failureThreshold whose earliest kill is not before `needed_s`."""
    return max(0, ceil((needed_s - delay_s) / period_s)) + 1


def bounded_quantile(batches: int) -> float:
    """The quantile that the slowest of so many batches bounds with 95% confidence."""
    return float((1 - CONFIDENCE) ** (1 / batches))


def number_batches(starts: Sequence[datetime]) -> list[int]:
    """Number ascending starts from 1. A batch is the starts within ten minutes of its first."""
    numbers: list[int] = []
    batch, opened = 0, None
    for start in starts:
        if opened is None or start - opened > BATCH_WINDOW:
            batch, opened = batch + 1, start
        numbers.append(batch)
    return numbers


def number_rollouts(revisions: Sequence[Hashable], batches: Sequence[int]) -> list[int]:
    """Number boots, in start order, by rollout. A revision that returns in a later batch is a new one."""
    numbers: list[int] = []
    rollout_of: dict[Hashable, int] = {}
    newest, newest_batch = 0, 0
    for revision, batch in zip(revisions, batches, strict=True):
        known = rollout_of.get(revision)
        if known is None or (known != newest and batch > newest_batch):
            newest, newest_batch = newest + 1, batch
            rollout_of[revision] = newest
        numbers.append(rollout_of[revision])
    return numbers


def regime_starts(rollout_medians: Sequence[float]) -> list[int]:
    """The index of each rollout at which boot time shifted."""
    # Times are whole seconds, so a quick boot can read 0.
    levels = [log(max(seconds, 1)) for seconds in rollout_medians]
    found, spans = [], [(0, len(levels))]
    while spans:
        first, end = spans.pop()
        if split := _clearest_shift(levels[first:end]):
            found.append(first + split)
            spans += [(first, first + split), (first + split, end)]
    return sorted(found)


def _clearest_shift(levels: Sequence[float]) -> int | None:
    count = len(levels)
    steps = [(after - before) ** 2 for before, after in pairwise(levels)]
    shifts = []
    for split in range(ROLLOUTS_A_SIDE, count - ROLLOUTS_A_SIDE + 1):
        before, after = levels[:split], levels[split:]
        if not _stand_apart(before, after):
            continue
        # Noise comes from the steps between neighbours, which a second shift barely inflates.
        noise = sqrt(fmean(steps[: split - 1] + steps[split:]) / 2)
        contrast = abs(fmean(after) - fmean(before)) * sqrt(len(before) * len(after) / count)
        # Four standard errors allow for trying every split; a short history knows its noise less well.
        if contrast > noise * (4 + 16 / (count - 2)):
            shifts.append((contrast, split))
    return max(shifts)[1] if shifts else None


def _stand_apart(before: Sequence[float], after: Sequence[float]) -> bool:
    """Whether the levels differ enough, and the rollouts beside the split each belong to their own side."""
    old, new = median(before), median(after)
    return (
        abs(new - old) >= log(SHIFT_RATIO) - 1e-9
        and all(abs(level - old) < abs(level - new) for level in before[-ROLLOUTS_A_SIDE:])
        and all(abs(level - new) < abs(level - old) for level in after[:ROLLOUTS_A_SIDE])
    )
