"""The two ends of an alert: the scrape that feeds it, and the route that takes it to a person."""

from typing import Annotated, Literal

from trueup.tables.schema import Row, Side, table


@table("internal.routings", fed_by=("repo", "alertmanager"))
class StoredRouting(Row):
    """One Alertmanager's routes. Of its receivers, only the names and the kinds of integration are kept."""

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment"]
    name: Annotated[str, "What to call the Alertmanager"]
    routing: Annotated[str, "The routes, inhibitions and silences, as JSON"]
    doubt: Annotated[str | None, "Why the Alertmanager may route otherwise"] = None
    is_plain_file: Annotated[bool, "`amtool` can read its file as it stands"] = False
    is_for_development: Annotated[bool, "Its path says that it runs on a developer's machine"] = False
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that declares it"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("internal.alert_senders", fed_by=("repo", "prometheus"))
class AlertSender(Row):
    """What a Prometheus does with the alerts that it raises."""

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment"]
    name: Annotated[str, "What to call the Prometheus"]
    has_alertmanager: Annotated[bool | None, "It sends them somewhere; NULL if that was not seen"]
    external_labels: Annotated[dict[str, str] | None, "Added where an alert lacks them; NULL if not seen"]
    rewritten_labels: Annotated[list[str], "Labels that its alert relabelling sets or removes; `*` for any"]
    dropped_when: Annotated[list[str], "A matcher for each kind of alert that its relabelling drops"]
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that declares it"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("internal.series_labels", fed_by=("prometheus",))
class SeriesLabels(Row):
    """One combination of values that a selector's series have. A selector has all its rows, or none."""

    env: Annotated[str, "Environment"]
    selector: Annotated[str, "The selector, as in `selectors`"]
    purpose: Annotated[Literal["buckets", "routing"], "Whether `le` was asked for, or what routes match on"]
    labels: Annotated[dict[str, str], "Each label that was asked for; empty where the series lack it"]


@table("internal.pending_spells", fed_by=("prometheus",))
class PendingSpells(Row):
    """How an alert that never fired was pending in the last week, for the labels with which it was most."""

    env: Annotated[str, "Environment"]
    name: Annotated[str, "The alert's name"]
    expr: Annotated[str, "Its loaded expression"]
    for_s: Annotated[float, "Its `for`"]
    label_sets: Annotated[int, "With how many sets of labels it was pending"]
    spells: Annotated[int, "How many times it went pending"]
    longest_s: Annotated[float, "The longest of them"]
    usual_gap_s: Annotated[float, "The median time between two of them"]
    is_regular: Annotated[bool, "They come at even intervals"]
    samples_between: Annotated[int | None, "Samples of its one series in the gaps; NULL if not counted"]


@table("alert_routes", fed_by=("repo", "prometheus", "alertmanager"), stored=False)
class AlertRoute(Row):
    """Where each alert goes, and each fault of the routing itself."""

    env: Annotated[str | None, "Environment"]
    subject: Annotated[str, "An alert as in `alert_reach`, or a route, an Alertmanager or a Prometheus"]
    outcome: Annotated[str, "`delivered`, `dropped_on_purpose`, `unknown`, or the kind of fault"]
    reaches: Annotated[bool | None, "It reaches a receiver that has an integration"]
    receivers: Annotated[list[str], "The receivers that it goes to"]
    explanation: Annotated[str, "The reasoning, in a sentence"]
    cause: Annotated[str | None, "What it shares with other faults"] = None
    is_minor: Annotated[bool, "The fault may well be meant"] = False
    is_covered: Annotated[bool, "Another row reports its fault or doubt, for all alerts at once"] = False
    labels: Annotated[dict[str, str], "Labels that show it to `amtool config routes test`"]
    config_file: Annotated[str | None, "The file to give that command, if there is one"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "The file to change"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("internal.monitors", fed_by=("repo",))
class Monitor(Row):
    """A ServiceMonitor or PodMonitor, beside what its environment declares."""

    env: Annotated[str | None, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    kind: Annotated[str, "Its kind"]
    name: Annotated[str, "Its name"]
    selector: Annotated[str, "Its label selector, as `kubectl -l` takes it"]
    selected: Annotated[list[str], "The Services or workloads that it selects"]
    near_miss: Annotated[str | None, "How it fails to select the one that it was evidently written for"]
    ports: Annotated[list[str], "The ports that it names"]
    missing_ports: Annotated[list[str], "Those of them that nothing selected has"]
    offered_ports: Annotated[list[str], "The port names of what it selects"]
    jobs: Annotated[list[str], "The `job` labels that its series would get"]
    servers: Annotated[int, "How many Prometheus servers are declared beside it"]
    passed_over: Annotated[str | None, "What they ask of a monitor, if none of them selects this one"]
    doubt: Annotated[str | None, "Why git cannot settle what it selects"]
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that declares it"] = None
    line: Annotated[int | None, "Line in that file"] = None
    selector_line: Annotated[int | None, "The line of its selector, in that file"] = None
    port_line: Annotated[int | None, "The line of its first missing port, in that file"] = None


@table("internal.scrape_pools", fed_by=("prometheus",))
class ScrapePool(Row):
    """A scrape config that a server has loaded, or a job that is known only from its targets."""

    env: Annotated[str, "Environment"]
    pool: Annotated[str, "Its `job_name`, which for the operator is `serviceMonitor/NAMESPACE/NAME/0`"]
    is_configured: Annotated[bool, "It was read from the server's configuration"]
    may_be_empty: Annotated[bool, "It is sharded, or discovers whatever happens to exist"]
    jobs: Annotated[list[str], "The `job` labels of its targets"]
    targets: Annotated[int, "Its active targets"]
    targets_up: Annotated[int, "Those whose last scrape succeeded"]
    targets_down: Annotated[int, "Those whose last scrape failed"]
    was_up: Annotated[bool | None, "A scrape of its jobs succeeded in the last 15 minutes"]
    last_error: Annotated[str | None, "Why one of its scrapes failed"]
