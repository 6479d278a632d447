"""How alerts that never fired went pending, from the samples of `ALERTS`."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from statistics import median

from trueup.collectors.prometheus.api import Api, Series
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.window import Window
from trueup.measures.alerts.lasting import compared_series, may_not_last
from trueup.parsers.selectors import Matcher, Selector
from trueup.tables.alert_delivery import PendingSpells
from trueup.tables.rules import Rule

SPAN = timedelta(days=7)
MAX_ALERTS = 20
_RANGE = f"[{SPAN.days}d]"
_EVEN_WITHIN = 0.25


def read_pending(
    api: Api, window: Window, rules: list[Rule], fired: Collection[str]
) -> Iterator[PendingSpells]:
    suspects = [one for one in rules if one.kind == "alert" and one.name not in fired and may_not_last(one)]
    if not suspects:
        return
    with suppress(Unanswered):
        samples = f'count_over_time(ALERTS{{alertstate="pending"}}{_RANGE})'
        found = api.instant(f"count by(alertname)({samples})", window.end).value
        label_sets = {one.labels.get("alertname"): int(one.value) for one in found}
        for rule in [one for one in suspects if one.name in label_sets][:MAX_ALERTS]:
            fixed = {label: value for label, value in rule.labels.items() if "{{" not in value}
            own = _exactly("ALERTS", fixed | {"alertname": rule.name, "alertstate": "pending"})
            for most in api.instant(f"topk(1,count_over_time({own}{_RANGE}))", window.end).value:
                times = api.sample_times(_exactly("ALERTS", most.labels), SPAN, window.end)
                if spells := _spells(times, rule.interval_s or 0):
                    between = _samples_between(api, window, rule, most, spells)
                    yield _row(window.env, rule, label_sets[rule.name], spells, between)


def _exactly(metric: str | None, labels: dict[str, str]) -> Selector:
    return Selector(metric).only(Matcher(label, "=", value) for label, value in labels.items())


def _spells(times: list[float], interval_s: float) -> list[tuple[float, float]]:
    spacing = [later - earlier for earlier, later in pairwise(times)]
    step_s = max(interval_s, min(median(spacing or [0]), 60))
    spells: list[tuple[float, float]] = []
    for at in times:
        if spells and at - spells[-1][1] < 1.9 * step_s:
            spells[-1] = spells[-1][0], at
        else:
            spells.append((at, at))
    return spells


def _samples_between(
    api: Api, window: Window, rule: Rule, alert: Series, spells: list[tuple[float, float]]
) -> int | None:
    if len(spells) < 2 or not (selector := compared_series(rule.expr)):
        return None
    own = {
        k: v
        for k, v in alert.labels.items()
        if k not in (*rule.labels, "alertname", "alertstate", "__name__")
    }
    narrowed = selector.only([*selector.matchers, *_exactly(None, own).matchers])
    if not (times := api.sample_times(narrowed, SPAN, window.end)):
        return None
    # A sample is scraped up to an evaluation before the alert shows it, or after it last did.
    slack_s = max(rule.interval_s or 0, 1) + 1
    gaps = ((end + slack_s, start - slack_s) for (_, end), (start, _) in pairwise(spells))
    return sum(max(0, bisect_left(times, until) - bisect_right(times, since)) for since, until in gaps)


def _row(
    env: str, rule: Rule, label_sets: int, spells: list[tuple[float, float]], between: int | None
) -> PendingSpells:
    periods = [later[0] - earlier[0] for earlier, later in pairwise(spells)] or [0]
    usual_s = median(periods)
    even = sum(abs(period - usual_s) <= _EVEN_WITHIN * usual_s for period in periods)
    return PendingSpells(
        env=env,
        name=rule.name,
        expr=rule.expr,
        for_s=rule.for_s,
        label_sets=label_sets,
        spells=len(spells),
        longest_s=max(end - start for start, end in spells),
        usual_gap_s=median([later[0] - earlier[1] for earlier, later in pairwise(spells)] or [0]),
        is_regular=even >= 0.8 * len(periods),
        samples_between=between,
    )
