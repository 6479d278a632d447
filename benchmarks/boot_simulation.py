"""How safe and how lean recommended budgets are, and how often regimes are seen where there are none.

Run `python -m benchmarks.boot_simulation`. It prints the tables in docs/figures.md.
"""

import random
from math import log
from statistics import NormalDist, median

from trueup.config.model import Config
from trueup.measures.startup.derive import SIZING_CHECK, margins_of
from trueup.measures.startup.statistics import regime_starts
from trueup.store.params import params_of

MEDIAN_S = 120
COLD_FACTOR = 6
TRIALS = 10_000


def draw(rng: random.Random, count: int, sigma: float, cold: float = 0) -> list[float]:
    return [
        rng.lognormvariate(log(MEDIAN_S), sigma) * (COLD_FACTOR if rng.random() < cold else 1)
        for _ in range(count)
    ]


def recommendations(batches: int, sigma: float, cold: float = 0, trials: int = TRIALS) -> tuple[float, float]:
    """The share that would kill over 1% of boots, and their median over the median boot.

    Each boot is a rollout of its own, so that false regimes count against the result.
    """
    rng, usual = random.Random(1), NormalDist(log(MEDIAN_S), sigma)
    margins, budgets = margins_of(Config()), []
    for _ in range(trials):
        boots = draw(rng, batches, sigma, cold)
        last = boots[max(regime_starts(boots), default=0) :]
        budgets.append(margins.cold_s(max(last), median(last), len(last)))
    survived = ((1 - cold) * usual.cdf(log(s)) + cold * usual.cdf(log(s / COLD_FACTOR)) for s in budgets)
    return sum(share < 0.99 for share in survived) / trials, median(budgets) / MEDIAN_S


def oversized_found(budget_ratio: float, batches: int, sigma: float = 0.25, trials: int = TRIALS) -> float:
    """The share of histories in which a budget of so many median boots is called oversized."""
    rng, margins, found = random.Random(3), margins_of(Config()), 0
    ratio = params_of(SIZING_CHECK, Config())["ratio"]
    for _ in range(trials):
        boots = draw(rng, batches, sigma)
        warm_s, needed_s = (
            margins.needed_s(max(boots), batches),
            margins.cold_s(max(boots), median(boots), batches),
        )
        found += budget_ratio * MEDIAN_S >= max(ratio * warm_s, 2 * needed_s)
    return found / trials


def shifts_seen(rollouts: int, sigma: float, factor: float = 1, trials: int = TRIALS) -> float:
    """The share of histories with a shift found, when boots change by `factor` halfway."""
    rng, seen = random.Random(2), 0
    for _ in range(trials):
        medians = [
            median(draw(rng, 3, sigma)) * (factor if 2 * i >= rollouts else 1) for i in range(rollouts)
        ]
        seen += bool(regime_starts(medians))
    return seen / trials


def main() -> None:
    print("| Boots | 5 batches | 10 batches | 59 batches |\n|---|---|---|---|")
    for sigma, cold in ((0.1, 0), (0.25, 0), (0.5, 0), (0.1, 0.02), (0.25, 0.02), (0.5, 0.02), (0.25, 0.1)):
        cells = ["{:.2%}, {:.1f}x".format(*recommendations(n, sigma, cold)) for n in (5, 10, 59)]
        print(f"| sigma {sigma}{f', {cold:.0%} cold' if cold else ''} | {' | '.join(cells)} |")
    print("\n| Budget over the median boot | 5 batches | 10 batches | 59 batches |\n|---|---|---|---|")
    for budget_ratio in (20, 30, 50, 100):
        cells = [f"{oversized_found(budget_ratio, n, trials=2000):.0%}" for n in (5, 10, 59)]
        print(f"| {budget_ratio}x | {' | '.join(cells)} |")
    print("\n| Rollouts | Sigma | No shift | 2x shift | 4x shift |\n|---|---|---|---|---|")
    for rollouts in (6, 20):
        for sigma in (0.25, 0.5):
            cells = [f"{shifts_seen(rollouts, sigma, factor, 2000):.1%}" for factor in (1, 2, 4)]
            print(f"| {rollouts} | {sigma} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
