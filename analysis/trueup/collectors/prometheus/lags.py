"""The backlogs of Kafka groups and Pub/Sub subscriptions, from their exporters' metrics."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

from trueup.collectors.prometheus.api import Api
from trueup.collectors.prometheus.failures import Unanswered
from trueup.collectors.prometheus.window import Window
from trueup.measures.alerts.scope import matchers_text
from trueup.measures.delivery.dead_letters import is_dead_letter
from trueup.tables.schema import Row
from trueup.tables.streams import Broker, DeadLetters, ExportedLag

WINDOW_S = 900
# These tell apart two Kafka clusters that have the same topics.
_CLUSTER = ("cluster_name", "cluster", "job")
_BACKLOG = "pubsub_googleapis_com_subscription_num_undelivered_messages"
_AGE = "pubsub_googleapis_com_subscription_oldest_unacked_message_age"
_PUBSUB_PREFIXES = ("stackdriver_pubsub_subscription_", "gcp_pubsub_subscription_", "")
_SILENT = "{} has no current series. Check that its exporter is scraped."

Key = tuple[str, ...]


@dataclass(frozen=True)
class _KafkaExporter:
    lag: str
    offset: str
    group_label: str


_KAFKA = (
    # kafka_exporter, which Strimzi ships too.
    _KafkaExporter("kafka_consumergroup_lag", "kafka_consumergroup_current_offset", "consumergroup"),
    # kafka-lag-exporter.
    _KafkaExporter("kafka_consumergroup_group_lag", "kafka_consumergroup_group_offset", "group"),
)


def read_lags(api: Api, window: Window, names: Collection[str]) -> Iterator[Row]:
    """Nothing is asked of a server without these metrics. A query that fails leaves the source whole."""
    readers: list[tuple[Broker, str, Callable[[], Iterator[Row]]]] = [
        *(("kafka", each.lag, partial(_kafka, api, window, each)) for each in _KAFKA),
        *(("pubsub", each + _BACKLOG, partial(_pubsub, api, window, each)) for each in _PUBSUB_PREFIXES),
    ]
    for broker, metric, read in readers:
        if metric not in names:
            continue
        try:
            rows, doubt = list(read()), _SILENT.format(metric)
        except Unanswered as error:
            rows, doubt = [], str(error)
        unseen = ExportedLag(
            env=window.env, broker=broker, subject=f"{broker}/{metric}", metric=metric, doubt=doubt
        )
        yield from rows or [unseen]


def _by(api: Api, window: Window, labels: Key, operator: str, expr: str) -> dict[Key, float]:
    answer = api.instant(f"{operator} by ({', '.join(labels)}) ({expr})", window.end)
    if answer.doubt:
        raise answer.doubt
    return {tuple(one.labels.get(label, "") for label in labels): one.value for one in answer.value}


def _kafka(api: Api, window: Window, exporter: _KafkaExporter) -> Iterator[Row]:
    labels = ("topic", exporter.group_label, *_CLUSTER)
    ask = partial(_by, api, window, labels)
    # `max` folds replicas of the exporter, and the member labels that change with each rebalance.
    each, past = f"max by ({', '.join(labels)}, partition)", f"[{WINDOW_S}s:1m]"
    # A partition without a commit has a lag of -1 or NaN.
    lag, offset = f"{each} ({exporter.lag} >= 0)", f"{each} ({exporter.offset} >= 0)"
    least, moved = f"min_over_time({lag}{past})", f"changes({offset}{past})"
    watched = f"{each} ({exporter.offset} offset {WINDOW_S}s)"
    groups = ask("count", exporter.lag)
    lags = ask("sum", lag)
    unproven = ask("count", f"{lag} unless ({least} == 0 or {moved} > 0)")
    # A transaction's marker takes an offset, and leaves a lag of 1 on a group that has read everything.
    stuck = ask("count", f"{lag} and {least} > 1 and {moved} == 0 and {watched}")
    repeats = Counter(key[:2] for key in groups)
    for key in groups:
        cluster = "@" + ",".join(filter(None, key[2:])) if repeats[key[:2]] > 1 else ""
        row = ExportedLag(
            env=window.env,
            broker="kafka",
            subject=f"kafka/{key[0]}/{key[1]}{cluster}",
            metric=exporter.lag,
            selector=_selector(exporter.lag, labels, key),
            window_s=WINDOW_S,
        )
        if key not in lags:
            row.doubt = "the group has committed no offset, so its lag is not known"
        elif key in unproven and key not in stuck:
            row.lag = int(lags[key])
            row.doubt = (
                f"no commit was seen, but {exporter.offset} covers less than {WINDOW_S // 60} minutes, "
                "or the lag is 1, which a transaction's marker also leaves"
            )
        else:
            row.lag, row.stuck_partitions = int(lags[key]), int(stuck.get(key, 0))
        yield row


def _pubsub(api: Api, window: Window, prefix: str) -> Iterator[Row]:
    labels = ("project_id", "subscription_id")
    # Cloud Monitoring's samples arrive minutes late, with their own timestamps.
    backlogs, ages = (
        _by(api, window, labels, "max", f"last_over_time({prefix}{name}[{WINDOW_S}s]) >= 0")
        for name in (_BACKLOG, _AGE)
    )
    for key, backlog in backlogs.items():
        subject, oldest_s = "/".join(filter(None, ("pubsub", *key))), ages.get(key)
        doubt = _SILENT.format(prefix + _AGE) if backlog and oldest_s is None else None
        if is_dead_letter(key[1]):
            yield DeadLetters(
                env=window.env,
                broker="pubsub",
                subject=subject,
                depth=int(backlog),
                oldest_s=oldest_s,
                doubt=doubt,
            )
        else:
            yield ExportedLag(
                env=window.env,
                broker="pubsub",
                subject=subject,
                metric=prefix + _BACKLOG,
                selector=_selector(prefix + _AGE, labels, key),
                lag=int(backlog),
                oldest_s=oldest_s,
                doubt=doubt,
            )


def _selector(metric: str, labels: Key, key: Key) -> str:
    present = {name: value for name, value in zip(labels, key, strict=True) if value}
    return f"{metric}{{{matchers_text(present)}}}"
