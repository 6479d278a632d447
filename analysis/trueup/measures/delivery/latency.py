"""Bounds on percentiles. The percentile of a sum is not the sum of percentiles, but it can be fenced in."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Latency:
    """What is known of a distribution of times, as pairs of a share and a time."""

    # The quantile at that share, and any higher one, is at least this time.
    floors: list[tuple[float, float]] = field(default_factory=list)
    # At least that share takes no longer than this time.
    ceilings: list[tuple[float, float]] = field(default_factory=list)

    def at_least(self, quantile: float) -> float | None:
        return max((time for share, time in self.floors if share <= quantile + _ROUNDING), default=None)

    def at_most(self, quantile: float) -> float | None:
        return min((time for share, time in self.ceilings if share >= quantile - _ROUNDING), default=None)


def from_quantiles(times: Mapping[float, float], unfinished: float = 0) -> Latency:
    """`unfinished` is the share that was counted with its time so far, and may yet take any time."""
    return Latency(list(times.items()), [(share - unfinished, time) for share, time in times.items()])


def from_buckets(counts: Mapping[float, float]) -> Latency:
    """Cumulative counts by upper edge, infinity included. Nothing is assumed inside a bucket."""
    shares = [(count / counts[math.inf], edge) for edge, count in counts.items() if edge < math.inf]
    beyond = [(share + 2 * _ROUNDING, math.nextafter(edge, math.inf)) for share, edge in shares]
    return Latency([(0, 0), *beyond], shares)


def interpolated(counts: Mapping[float, float], quantile: float) -> float:
    """What `histogram_quantile` answers: linear inside a bucket, and the last edge beyond it."""
    rank, start, below = quantile * counts[math.inf], 0.0, 0.0
    for edge, count in sorted(counts.items())[:-1]:
        if count >= rank:
            return start + (edge - start) * (rank - below) / (count - below)
        start, below = edge, count
    return start


def sum_at_least(first: Latency, second: Latency, quantile: float) -> float | None:
    """An event takes no less than either of its legs."""
    bounds = (first.at_least(quantile), second.at_least(quantile))
    return max((bound for bound in bounds if bound is not None), default=None)


def sum_at_most(first: Latency, second: Latency, quantile: float) -> float | None:
    """If 1% are slower than a on one leg and 4% than b on the other, at most 5% are slower than a + b."""
    rests = ((time, second.at_most(1 + quantile - share)) for share, time in first.ceilings)
    return min((time + rest for time, rest in rests if rest is not None), default=None)


def poll_wait(interval_s: float, quantile: float) -> Latency:
    """Events fall evenly between two polls. A backlog only adds to that, so there is no ceiling."""
    return Latency(floors=[(quantile, round(quantile * interval_s, 9))])


def fewest_samples(quantile: float) -> int:
    """With fewer, not one sample lies beyond the quantile."""
    return math.ceil(1 / (1 - quantile) - _ROUNDING)
