"""Batched look-ups against one query per selector: `python -m benchmarks.prometheus_selectors`."""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.lab.prometheus import HOUR, History, Prometheus
from trueup.collectors.prometheus.api import Api
from trueup.collectors.prometheus.lookups import Lookups
from trueup.collectors.prometheus.session import ApiSession
from trueup.collectors.prometheus.window import Window
from trueup.config.prometheus import PrometheusSettings
from trueup.config.prometheus_address import parse_address
from trueup.parsers.selectors import Matcher, Selector

METRICS, JOBS, PODS, SELECTORS = 700, 20, 5, 2000
ROUNDS = 3


def history():
    """One metric in twenty vanished two days ago."""
    series = History()
    for metric in range(METRICS):
        ago = 48 * HOUR if metric % 20 == 0 else 1
        for job in range(JOBS):
            for pod in range(PODS):
                series.add(f"metric_{metric}", {"job": f"job-{job}", "pod": f"p{pod}"}, since=ago, until=ago)
    return series


def selectors():
    """All distinct, so that deduplication earns nothing. About a tenth have a wrong name or value."""
    dice, chosen = random.Random(1), set()
    while len(chosen) < SELECTORS:
        job = Matcher("job", "=", f"job-{dice.randrange(JOBS + 1)}")
        pods = [Matcher("pod", "=~", "p[0-2]")] if dice.random() < 0.3 else []
        chosen.add(Selector(f"metric_{dice.randrange(METRICS + 35)}", (job, *pods)))
    return chosen


def batched(api, window, wanted):
    lookups = Lookups(api, window, set(api.names(window.start, window.end).value), lambda _text: None)
    lookups.look_up(wanted)
    return {one: (lookups.rows[one].outcome, lookups.rows[one].series or 0) for one in wanted}


def one_by_one(api, window, wanted):
    def ask(selector):
        if now := api.instant(f"count({selector})", window.end).value:
            return "present", int(now[0].value)
        return "past" if api.instant(
            f"count(last_over_time({selector}[30d]))", window.end
        ).value else "never", 0

    return {one: ask(one) for one in wanted}


def timed(way, url, wanted):
    settings = PrometheusSettings(url=url, max_requests=10 * SELECTORS)
    with ApiSession(parse_address(url), 60, settings) as session:
        session.trust_env = False
        api = Api(session)
        window, started = Window("prod", api.clock()), time.perf_counter()
        answers = way(api, window, wanted)
        took = time.perf_counter() - started
    print(f"{way.__name__}: {took:.2f} s, {session.sent:,} requests")
    return answers, took, session.sent


def main():
    wanted, ratios, same = selectors(), [], True
    with tempfile.TemporaryDirectory() as folder, Prometheus(Path(folder), history()) as server:
        for _ in range(ROUNDS):
            ours, quick, requests = timed(batched, server.url, wanted)
            theirs, slow, _ = timed(one_by_one, server.url, wanted)
            ratios.append(slow / quick)
            same &= ours == theirs
    ratio = statistics.median(ratios)
    print(f"{METRICS * JOBS * PODS:,} series, {SELECTORS:,} selectors")
    print(f"median of {ROUNDS} rounds: {ratio:.1f} times faster; same answers: {same}")
    return 0 if same and requests <= 100 and ratio >= 10 else 1


if __name__ == "__main__":
    sys.exit(main())
