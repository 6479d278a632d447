"""Batches, regimes and margins, against distributions whose answers are known."""

import random
from datetime import timedelta
from math import log
from statistics import NormalDist, median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cluster.harvests import START
from trueup.config.model import Config
from trueup.measures.startup.derive import margins_of
from trueup.measures.startup.statistics import (
    bounded_quantile,
    number_batches,
    number_rollouts,
    regime_starts,
    threshold_for,
)


def test_a_steady_trickle_of_starts_does_not_chain_into_one_batch():
    assert number_batches([START + timedelta(minutes=m) for m in (0, 6, 10, 12, 18, 24)]) == [
        1,
        1,
        1,
        2,
        2,
        3,
    ]


def test_a_rollback_is_a_rollout_but_a_straggler_is_not():
    assert number_rollouts("ababa", [1, 2, 2, 2, 3]) == [1, 2, 1, 2, 3]


def test_margins_narrow_with_the_sample_and_keep_a_minute():
    assert [margins_of(Config()).needed_s(100, n) for n in (9, 10, 58, 59)] == [400, 300, 300, 200]
    assert margins_of(Config()).needed_s(2, 9) == 60
    assert bounded_quantile(58) < 0.95 < bounded_quantile(59)
    assert bounded_quantile(298) < 0.99 < bounded_quantile(299)


@given(st.integers(1, 9999), st.integers(0, 999), st.integers(1, 99))
def test_the_threshold_is_the_lowest_that_gives_the_budget(needed, delay, period):
    threshold = threshold_for(needed, delay, period)
    assert delay + (threshold - 1) * period >= needed
    assert threshold == 1 or delay + (threshold - 2) * period < needed


@pytest.mark.parametrize(
    ("medians", "starts"),
    [
        ([880, 900, 860] + [33, 35, 31] * 4, [3]),
        ([880, 900] + [33, 35, 31] * 4, []),
        ([30, 31, 32, 90, 95, 92], [3]),
        ([100] * 6 + [140] * 6, []),
        ([30] * 6 + [180] + [30] * 6, []),
        ([900] * 5 + [200] * 5 + [0] * 5, [5, 10]),
    ],
)
def test_regimes(medians, starts):
    assert regime_starts(medians) == starts


@pytest.mark.parametrize("rollouts", [6, 20])
def test_regimes_are_rarely_imagined_and_a_large_shift_is_found(rollouts):
    rng = random.Random(rollouts)

    def history(sigma):
        return [median(rng.lognormvariate(5, sigma) for _ in range(3)) for _ in range(rollouts)]

    assert sum(bool(regime_starts(history(0.5))) for _ in range(1000)) < 10
    slow_first = ([s * (8 if i < 3 else 1) for i, s in enumerate(history(0.25))] for _ in range(100))
    assert sum(regime_starts(medians) == [3] for medians in slow_first) > 90


@pytest.mark.parametrize("batches", [5, 10, 59])
def test_recommendations_are_safe_and_lean_for_lognormal_boots(batches):
    rng, p99 = random.Random(batches), NormalDist(log(120), 0.5).inv_cdf(0.99)
    slowest = (max(rng.lognormvariate(log(120), 0.5) for _ in range(batches)) for _ in range(2000))
    budgets = [margins_of(Config()).needed_s(seconds, batches) for seconds in slowest]
    assert sum(log(budget) < p99 for budget in budgets) < 20
    assert median(budgets) < 8 * 120
