"""When each alert fired, from the series `ALERTS`."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from trueup.collectors.prometheus.api import Api, Series
from trueup.collectors.prometheus.failures import QueryRefused, Unanswered
from trueup.collectors.prometheus.window import Window
from trueup.collectors.runtime.harvest import Harvest
from trueup.parsers.selectors import label_text
from trueup.redact import redacted
from trueup.tables.rules import AlertFiring, Rule
from trueup.tables.sources import Coverage, Unread

# 8,640 points in 30 days; the server allows 11,000.
_FINE = timedelta(minutes=5)
_COARSE = timedelta(hours=1)
# Not `pod` or `instance`: they would multiply the answer by every restart.
_WHERE = {"namespace", "job", "service", "app", "deployment", "statefulset", "daemonset", "container"}


def read_firings(api: Api, window: Window, rules: list[Rule], out: Harvest) -> set[str] | None:
    """Return the names of the alerts that fired, or None if that is not known."""
    which = {"alertname", "severity"} | _telling_namesakes_apart(rules)
    try:
        try:
            firings = _firings(api, window, which | _WHERE, _FINE)
        except QueryRefused:
            firings = _firings(api, window, which, _COARSE)
    except Unanswered as error:
        out.add(Unread(env=window.env, path="firings", reason=str(error)))
        return None
    out.extend(firings)
    out.add(Coverage(env=window.env, kind="firings", items=len(firings)))
    return {one.name for one in firings}


def _telling_namesakes_apart(rules: list[Rule]) -> set[str]:
    values = defaultdict(set)
    for rule in rules:
        for label, value in rule.labels.items():
            if rule.kind == "alert" and "{{" not in value:
                values[rule.name, label].add(value)
    return {label for (_, label), seen in values.items() if len(seen) > 1}


def _firings(api: Api, window: Window, labels: set[str], step: timedelta) -> list[AlertFiring]:
    # Each point covers its whole step, so that no short firing falls between two of them.
    fired = f'last_over_time(ALERTS{{alertstate="firing"}}[{step.seconds}s])'
    query = f"count by({','.join(map(label_text, sorted(labels)))})({fired})"
    answer = api.over(query, window.start + step, window.end, step)
    if answer.doubt:
        raise answer.doubt
    return [firing for series in answer.value for firing in _stretches(series, window, step.seconds)]


def _stretches(series: Series, window: Window, step_s: int) -> Iterator[AlertFiring]:
    labels = {name: redacted(value) for name, value in series.labels.items()}
    name = labels.pop("alertname", "")
    runs: list[list[float]] = []
    for at in sorted(series.points):
        if runs and at - runs[-1][1] < 1.5 * step_s:
            runs[-1][1] = at
        else:
            runs.append([at - step_s, at])
    for start, end in runs:
        yield AlertFiring(
            env=window.env,
            name=name,
            labels=labels,
            started_at=datetime.fromtimestamp(start, UTC),
            ended_at=datetime.fromtimestamp(end, UTC),
            step_s=step_s,
            # A caching frontend may move the steps back to whole multiples.
            ongoing=window.end.timestamp() - end < step_s,
        )
