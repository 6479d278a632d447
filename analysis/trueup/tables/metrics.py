"""What a Prometheus server holds, and what it answered when asked for particular series."""

from datetime import datetime
from typing import Annotated, Literal

from trueup.tables.schema import Row, table

Outcome = Literal["present", "past", "never", "unanswered"]


@table("metrics", fed_by=("prometheus",))
class Metric(Row):
    """A metric name that the server lists for the look-back window."""

    env: Annotated[str, "Environment"]
    name: Annotated[str, "The name, as a query would spell it"]
    type: Annotated[str | None, "`counter`, `gauge`, `histogram` and so on, if a target announces it"] = None
    series: Annotated[int | None, "Series with a current sample; NULL if they were not counted"] = None
    jobs: Annotated[list[str] | None, "The `job` labels of those series; NULL if not counted"] = None
    last_seen_at: Annotated[datetime | None, "Its newest sample, to the hour; NULL if none was found"] = None


@table("metric_jobs", fed_by=("prometheus",))
class MetricJob(Row):
    """Who exports a metric now. Complete for each metric whose `series` is not NULL in `metrics`."""

    env: Annotated[str, "Environment"]
    metric: Annotated[str, "Metric"]
    job: Annotated[str | None, "The `job` label"] = None
    namespace: Annotated[str | None, "The `namespace` label"] = None
    service: Annotated[str | None, "The `service` label"] = None
    labels: Annotated[dict[str, str], "Those three, and others that may name a service, such as `app`"]
    series: Annotated[int, "Series with a current sample"]


@table("targets", fed_by=("prometheus",))
class Target(Row):
    """Something that is scraped. `coverage` has the kind `targets` when the list is whole."""

    env: Annotated[str, "Environment"]
    job: Annotated[str | None, "The `job` label"] = None
    instance: Annotated[str | None, "The `instance` label"] = None
    namespace: Annotated[str | None, "The `namespace` or `kubernetes_namespace` label"] = None
    service: Annotated[str | None, "The `service` or `kubernetes_name` label"] = None
    pod: Annotated[str | None, "The `pod` or `kubernetes_pod_name` label"] = None
    labels: Annotated[dict[str, str], "All the labels that its series get"]
    health: Annotated[str, "`up`, `down`, or `unknown` before the first scrape"]
    scrape_interval_s: Annotated[float | None, "As configured, or else as measured on `up`"] = None
    last_error: Annotated[str | None, "Why the last scrape failed"] = None
    seen_in: Annotated[Literal["targets", "up"], "The server's list of `targets`, or the series `up`"]
    pool: Annotated[str | None, "The scrape config that found it, where the server lists it"] = None


@table("announced_metrics", fed_by=("prometheus",))
class AnnouncedMetric(Row):
    """A name that a target declares with `# TYPE`, whether or not it has series yet."""

    env: Annotated[str, "Environment"]
    name: Annotated[str, "A series name; a histogram has one row for each of its suffixes"]
    type: Annotated[str, "The declared type"]


@table("metric_history", fed_by=("prometheus",))
class MetricHistory(Row):
    """How far back a server was searched, which bounds every "never"."""

    env: Annotated[str, "Environment"]
    evaluated_at: Annotated[datetime, "The time at which every query was evaluated (UTC)"]
    lookback_s: Annotated[int, "How far back trueup asked"]
    retention: Annotated[str | None, "The configured retention, if the server tells"] = None
    oldest_sample_at: Annotated[datetime | None, "The first scrape found in the look-back (UTC)"] = None
    speaks_metricsql: Annotated[bool | None, "True for VictoriaMetrics"] = None


@table("selectors", fed_by=("prometheus",))
class SelectorLookup(Row):
    """A series selector that was looked up. One without a row was never asked, and is unknown."""

    env: Annotated[str, "Environment"]
    selector: Annotated[str, "The selector with its matchers sorted, and without range or offset"]
    metric: Annotated[str | None, "Its metric name; NULL if it has none, or a pattern"]
    outcome: Annotated[Outcome, "`present` now, only in the `past`, `never` in the window, or `unanswered`"]
    series: Annotated[int | None, "Matching series now (`present`)"] = None
    first_seen_at: Annotated[datetime | None, "End of the first hour with a sample (`past`)"] = None
    last_seen_at: Annotated[datetime | None, "End of the last hour with a sample (`past`)"] = None
    longest_gap_s: Annotated[int | None, "The longest silence between those two (`past`)"] = None
    reason: Annotated[str | None, "Why there is no answer (`unanswered`)"] = None
    outside_scope: Annotated[bool | None, "True if it has series outside the source's scope (`never`)"] = None


@table("label_values", fed_by=("prometheus",))
class LabelValues(Row):
    """The real values of a label on which a rule's matcher found nothing."""

    env: Annotated[str, "Environment"]
    metric: Annotated[str, "Metric"]
    label: Annotated[str, "Label"]
    examples: Annotated[list[str], "Up to 200 of its current values"]
