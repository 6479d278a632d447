"""Whether a signal that a document names is there: by a server's answers, or by the repository alone."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from trueup.measures.alerts.inventory import Inventory
from trueup.measures.alerts.naming import counts_failures
from trueup.tables.alerts import AlertReach
from trueup.tables.promises import NamedSignal, Standing

_PARTS = ("", "_bucket", "_count", "_sum", "_total")
# What charts, mixins, exporters and client libraries bring, which a repository need not spell.
_UPSTREAM_ALERT = re.compile(
    r"Kube|Node|Prometheus|Alertmanager|[Ee]tcd|Target|Watchdog|InfoInhibitor|CPUThrottling|ConfigReloader|CertManager"
)
_UPSTREAM_METRIC = re.compile(
    r"(?:kube|kubelet|node|container|apiserver|etcd|process|go|jvm|nodejs|python|dotnet|http|grpc|rpc|db|pg|mysql"
    r"|redis|kafka|rabbitmq|nats|nginx|envoy|istio|prometheus|probe|aws|hikaricp|spring|tomcat|resilience4j|system"
    r"|workqueue|rest|controller|cache|executor|messaging|otelcol|celery)_"
)
_NO_SERVER = "without Prometheus, whether it works is not known"


@dataclass(frozen=True)
class Finding:
    standing: Standing
    observed: str
    alerts: tuple[str, ...] = ()
    cause: str | None = None


class Readers:
    """Which alerts read a metric, directly or through recording rules."""

    def __init__(self, alerts: Iterable[tuple[str | None, str]], records: Iterable[tuple[str | None, str]]):
        """Each pair is a metric and the rule that reads it. None stands for a metric that is not named."""
        self._alerts: dict[str | None, set[str]] = defaultdict(set)
        self._records: dict[str | None, set[str]] = defaultdict(set)
        for pairs, index in ((alerts, self._alerts), (records, self._records)):
            for metric, rule in pairs:
                index[metric].add(rule)
        self.incomplete = None in self._alerts

    def of(self, metric: str) -> list[str]:
        stem = re.sub(r"_(?:bucket|count|sum)$", "", metric)
        carriers = {metric, *(stem + part for part in _PARTS)}
        while more := {made for one in carriers for made in self._records.get(one, ())} - carriers:
            carriers |= more
        return sorted({alert for one in carriers for alert in self._alerts.get(one, ())})


class Server:
    """One environment's Prometheus sources. `readers` gives the subjects of `alerts`."""

    def __init__(self, inventories: list[Inventory], alerts: list[AlertReach], readers: Readers) -> None:
        self._inventories, self._readers = inventories, readers
        self._by_subject = {alert.subject: alert for alert in alerts}
        self._by_name = defaultdict(list)
        for alert in alerts:
            self._by_name[alert.name].append(alert)
        # A server that loads no alert at all leaves them to a ruler or to Grafana.
        self._knows_alerts = all(one.rules_listed for one in inventories) and any(
            one.is_loaded for one in alerts
        )

    def judge(self, signal: NamedSignal) -> Finding | None:
        """None for a name that nothing shows to be a signal."""
        return self._alert(signal) if signal.kind == "alert" else self._metric(signal)

    def _alert(self, signal: NamedSignal) -> Finding | None:
        if alerts := self._by_name.get(signal.name):
            return _best_of(alerts)
        if not signal.certain:
            return None
        if not self._knows_alerts:
            return Finding(
                "unknown", "no rule of that name was seen, but the server listed no alerts, or not all"
            )
        if signal.written_in:
            return Finding("unknown", f"the server has no such rule, but {signal.written_in} spells the name")
        return Finding("missing", "no alert of that name is declared or loaded")

    def _metric(self, signal: NamedSignal) -> Finding | None:
        names = [signal.name + part for part in (_PARTS if signal.certain else _PARTS[:2])]
        held = [one.metrics[name] for one in self._inventories for name in names if name in one.metrics]
        alerts = [self._by_subject[subject] for subject in self._readers.of(signal.name)]
        if not held:
            return self._absent(signal, alerts) if signal.certain or alerts else None
        best = _best_of(alerts) if alerts else None
        if best and (signal.wants_alert or best.standing == "alerted"):
            return best
        if not signal.wants_alert:
            if all(metric.series == 0 for metric in held):
                return Finding("unknown", "it has had series, but has none now")
            return Finding("exists", "the server holds it")
        if not self._knows_alerts:
            return Finding("unknown", "it exists, but the server listed no alerts, or not all")
        if self._readers.incomplete:
            return Finding("unknown", "no alert names it, but some do not say which metrics they read")
        return Finding("unalerted", "it exists, but no alert reads it")

    def _absent(self, signal: NamedSignal, alerts: list[AlertReach]) -> Finding:
        best = _best_of(alerts) if alerts else Finding("unknown", "")
        unseen = f"it has no series in {self._inventories[0].window}"
        if best.standing == "dead":
            return Finding(
                "dead", f"{unseen}, and {', '.join(best.alerts)} cannot fire", best.alerts, best.cause
            )
        if not all(one.complete and one.metrics for one in self._inventories):
            return Finding("unknown", "the server did not list all its metrics", best.alerts)
        if any(signal.name in one.announced for one in self._inventories):
            return Finding("unknown", f"{unseen}, but a target announces it", best.alerts)
        has_kin = any(one.relatives(signal.name) for one in self._inventories)
        if counts_failures(signal.name) and (signal.written_in or (has_kin and alerts)):
            return Finding("unknown", f"{unseen}, but it may appear with the first failure", best.alerts)
        return Finding("missing", unseen, best.alerts)


def _best_of(alerts: list[AlertReach]) -> Finding:
    names = tuple(sorted({alert.name for alert in alerts}))
    if working := next((one for one in alerts if one.ability == "can_fire" and one.is_loaded), None):
        return Finding("alerted", f"{working.name} is loaded and can fire", names)
    if possible := next((one for one in alerts if one.ability != "cannot_fire"), None):
        why = "the server has not loaded it" if possible.ability == "can_fire" else possible.observed
        return Finding("unknown", f"{possible.name} is not known to work: {why}", names)
    return Finding("dead", f"{alerts[0].name} cannot fire: {alerts[0].observed}", names, alerts[0].cause)


class Repository:
    """What rules and code declare. That can show a broken promise, but never a kept one."""

    def __init__(self, alerts: set[str], metrics: set[str], readers: Readers, *, whole: bool) -> None:
        """`whole` says that every rule file was read."""
        self._alerts, self._metrics, self._readers, self._whole = alerts, metrics, readers, whole
        self._alert_families = set(map(_first_word, alerts))
        self._metric_families = set(map(_first_word, metrics))

    def judge(self, signal: NamedSignal) -> Finding | None:
        return self._alert(signal) if signal.kind == "alert" else self._metric(signal)

    def _alert(self, signal: NamedSignal) -> Finding | None:
        if signal.name in self._alerts:
            return Finding("unknown", f"a rule declares it; {_NO_SERVER}", (signal.name,))
        if not signal.certain:
            return None
        family = _first_word(signal.name)
        if family in self._alert_families and not _UPSTREAM_ALERT.match(signal.name):
            return self._unspelled(signal, f"the repository declares other {family}* alerts")
        return self._unspelled(signal, None)

    def _metric(self, signal: NamedSignal) -> Finding | None:
        alerts = tuple(self._readers.of(signal.name))
        if any(signal.name + part in self._metrics for part in _PARTS):
            all_seen = self._alerts and self._whole and not self._readers.incomplete
            if signal.wants_alert and signal.certain and all_seen and not alerts and not signal.queried_in:
                return Finding("unalerted", "it is defined, but none of the repository's alerts reads it")
            return Finding("unknown", f"the repository defines it; {_NO_SERVER}", alerts)
        if alerts:
            return Finding("unknown", f"{alerts[0]} reads it; {_NO_SERVER}", alerts)
        if not signal.certain:
            return None
        family = _first_word(signal.name)
        is_ours = family in self._metric_families and not _UPSTREAM_METRIC.match(signal.name)
        if is_ours and ":" not in signal.name and not signal.queried_in:
            return self._unspelled(signal, f"the repository defines other {family}_* metrics")
        return self._unspelled(signal, None)

    def _unspelled(self, signal: NamedSignal, why_here: str | None) -> Finding:
        if signal.written_in:
            return Finding("unknown", f"{signal.written_in} may define it; {_NO_SERVER}")
        if why_here:
            return Finding("missing", f"only documents spell it, though {why_here}")
        return Finding("unknown", "it may be defined outside the repository; add Prometheus to find out")


def _first_word(name: str) -> str:
    return re.split(r"[_:]|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", name)[0]
