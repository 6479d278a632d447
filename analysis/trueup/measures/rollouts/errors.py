"""Compare errors during rollouts with the hours around them. docs/rollouts.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from statistics import fmean

STEP = timedelta(minutes=1)
NO_DATA = -1.0
# Near enough to have like traffic: deploys happen in busy hours.
_AROUND = timedelta(hours=4) // STEP
_MIN_WINDOWS = 10
_MIN_SEEN = 0.8
_QUANTILE = 0.95
# The chance that a harmless rollout is raised: at most 1/11 with ten windows, and nearer 5% with more.
_BY_CHANCE = 0.1


@dataclass(frozen=True)
class Comparison:
    errors: float
    expected: float
    raised: bool


def compare(rates: Sequence[float], rollouts: Sequence[range]) -> list[Comparison]:
    """One comparison for each rollout that has data in and around it. A rollout is a range of minutes."""
    merged: list[range] = []
    for rollout in sorted(rollouts, key=lambda minutes: minutes.start):
        if merged and rollout.start < merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, rollout.stop))
        else:
            merged.append(rollout)
    busy = {minute for rollout in merged for minute in rollout}
    comparisons = []
    for rollout in merged:
        size = len(rollout)
        starts = (rollout.start + step * size for step in range(-(_AROUND // size), _AROUND // size + 1))
        windows = (range(start, start + size) for start in starts)
        sums = (_errors(rates, window) for window in windows if busy.isdisjoint(window))
        usual = sorted(errors for errors in sums if errors is not None)
        errors = _errors(rates, rollout)
        if errors is not None and len(usual) >= _MIN_WINDOWS:
            high = usual[math.ceil(_QUANTILE * len(usual)) - 1]
            # Half a request more, since `rate` extrapolates and one error may read as 0.9.
            comparisons.append(Comparison(errors, fmean(usual), errors > high + 0.5))
    return comparisons


def chance_of(raised: int, rollouts: int) -> float:
    """The binomial chance that at least this many harmless rollouts are raised."""
    return sum(
        math.comb(rollouts, count) * _BY_CHANCE**count * (1 - _BY_CHANCE) ** (rollouts - count)
        for count in range(raised, rollouts + 1)
    )


def _errors(rates: Sequence[float], window: range) -> float | None:
    seen = [rates[minute] for minute in window if 0 <= minute < len(rates) and rates[minute] >= 0]
    return fmean(seen) * len(window) * STEP.total_seconds() if len(seen) >= _MIN_SEEN * len(window) else None
