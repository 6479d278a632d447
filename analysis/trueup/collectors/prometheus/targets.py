"""What is scraped, how often, and whether it answers."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from trueup.collectors.prometheus.api import Api, expected_shape
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.window import Window
from trueup.collectors.runtime.harvest import Harvest
from trueup.redact import redacted
from trueup.tables.metrics import Target
from trueup.tables.sources import Coverage, Unread
from trueup.units import prometheus_seconds

# The shortest distance between two scrapes, so that an outage does not read as a slow scrape.
_INTERVALS = "min by(job)(min_over_time((timestamp(up)-timestamp(up offset 5s)>0)[10m:5s]))"


def read_targets(api: Api, window: Window, out: Harvest) -> list[Target]:
    """The server's own targets, and from `up` those that are scraped elsewhere and written to it."""
    targets: list[Target] = []
    # Stores that do not scrape have no such list.
    with suppress(Unanswered), expected_shape():
        active = api.get("targets?state=active").value["activeTargets"] or ()
        targets = [_listed(window.env, target) for target in active]
        api.lists_targets = True
    try:
        up = api.instant("up", window.end)
        known = set(map(_identity, targets))
        for series in up.value:
            health = "up" if series.value else "down"
            target = _target(window.env, series.labels, health=health, seen_in="up")
            if _identity(target) not in known:
                targets.append(target)
        if up.doubt:
            raise up.doubt
        out.add(Coverage(env=window.env, kind="targets", items=len(targets)))
    except Unanswered as error:
        out.add(Unread(env=window.env, path="targets", reason=str(error)))
    if untimed := [target for target in targets if target.scrape_interval_s is None]:
        with suppress(Unanswered):
            measured = {one.labels.get("job"): one.value for one in api.instant(_INTERVALS, window.end).value}
            for target in untimed:
                target.scrape_interval_s = round(measured.get(target.job, 0)) or None
    out.extend(targets)
    return targets


def _identity(target: Target) -> tuple[str | None, ...]:
    return target.job, target.instance, target.namespace, target.pod


def _listed(env: str, target: dict[str, Any]) -> Target:
    return _target(
        env,
        target["labels"],
        health=str(target["health"]),
        scrape_interval_s=prometheus_seconds(str(target.get("scrapeInterval"))),
        last_error=redacted(str(target.get("lastError") or "")) or None,
        seen_in="targets",
        pool=redacted(str(target.get("scrapePool") or "")) or None,
    )


def _target(env: str, given: Mapping[str, Any], **state: Any) -> Target:
    # A probe's instance is a URL, which may hold a password.
    labels = {name: redacted(str(value)) for name, value in given.items() if name[:2] != "__"}
    return Target(
        env=env,
        job=labels.get("job"),
        instance=labels.get("instance"),
        namespace=labels.get("namespace") or labels.get("kubernetes_namespace"),
        service=labels.get("service") or labels.get("kubernetes_name"),
        pod=labels.get("pod") or labels.get("kubernetes_pod_name"),
        labels=labels,
        **state,
    )
