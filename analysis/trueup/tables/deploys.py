"""How workloads replace their pods, and the errors seen while they did."""

from datetime import datetime
from typing import Annotated, Literal

from trueup.tables.schema import Row, Side, table


@table("deploy_settings", fed_by=("repo", "cluster"))
class DeploySetting(Row):
    """How a Deployment, StatefulSet or Rollout replaces its pods, for each container that serves."""

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    kind: Annotated[str, "The workload's kind"]
    name: Annotated[str, "The workload's name"]
    container: Annotated[str, "A container with a port that is not only for metrics, health or debugging"]
    strategy: Annotated[str, "The strategy, in words"]
    stops_all: Annotated[bool | None, "Whether every replica goes at once; NULL where that cannot be told"]
    has_volume_claim: Annotated[bool, "Whether it claims a volume, which may keep two pods from overlapping"]
    gated: Annotated[bool, "Whether a readiness probe, startup probe or readiness gate holds traffic back"]
    has_pre_stop: Annotated[bool, "Whether it has a preStop hook"]
    pre_stop_sleep_s: Annotated[float | None, "How long that hook sleeps; NULL where it cannot be told"]
    grace_s: Annotated[int | None, "`terminationGracePeriodSeconds`, or its default"]
    replicas: Annotated[int | None, "How many it asks for"] = None
    root: Annotated[str | None, "As in `workloads`"] = None
    repo: Annotated[str | None, "Repository"] = None
    path: Annotated[str | None, "File that declares the workload"] = None
    line: Annotated[int | None, "Line in that file"] = None


@table("internal.selections", fed_by=("repo", "cluster"))
class Selection(Row):
    """Whether a Service selects a workload's pods."""

    side: Annotated[Side, "`declared` or `live`"]
    env: Annotated[str | None, "Environment"]
    kind: Annotated[str, "The workload's kind"]
    name: Annotated[str, "The workload's name"]
    namespace: Annotated[str | None, "Namespace"]
    root: Annotated[str | None, "As in `workloads`"]
    is_selected: Annotated[
        bool | None, "NULL where one elsewhere might, or its pods take requests on the node"
    ]
    services: Annotated[int, "How many Services were seen with it"]


@table("commits", fed_by=("repo",))
class RecentCommit(Row):
    """One of the latest 300 commits on the scanned branch's own line. Its author is left out."""

    repo: Annotated[str, "Repository"]
    commit: Annotated[str, "Its id"]
    committed_at: Annotated[datetime, "When it was committed or merged"]
    subject: Annotated[str, "The first line of its message"]
    paths: Annotated[list[str], "The first 200 files that it changed, from the scanned folder"]


@table("error_series", fed_by=("prometheus",))
class ErrorSeries(Row):
    """The answer to the `errors` query of a `[[rollout]]` entry, summed over its series."""

    env: Annotated[str, "Environment"]
    expr: Annotated[str, "The PromQL"]
    outcome: Annotated[Literal["measured", "no data", "failed"], "`measured`, `no data` or `failed`"]
    detail: Annotated[str | None, "Why it failed"] = None
    starts_at: Annotated[datetime, "The time of the first value"]
    rates: Annotated[list[float], "Errors a second, one value a minute; -1 where there is none"]


@table("deploy_errors", fed_by=("cluster", "prometheus"), stored=False)
class DeployErrors(Row):
    """For each workload with an error query: errors during its rollouts, against the hours around them."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    kind: Annotated[str | None, "The workload's kind; NULL where no such workload was seen"]
    name: Annotated[str, "The workload's name"]
    expr: Annotated[str, "The error query"]
    missing: Annotated[str | None, "Why nothing was measured"] = None
    rollouts: Annotated[int, "Rollouts with data in and around them"] = 0
    raised: Annotated[int, "Those with more errors than 95% of the windows around them"] = 0
    chance: Annotated[float | None, "The chance of that many or more, were rollouts harmless"] = None
    errors: Annotated[float | None, "Errors in the rollouts' windows"] = None
    expected: Annotated[float | None, "Errors in as much time around them"] = None
    source: Annotated[str | None, "The source of the series"] = None


@table("internal.troubled_revisions", fed_by=("cluster",), stored=False)
class TroubledRevision(Row):
    """What each revision changed, for the workloads that are in trouble now."""

    env: Annotated[str, "Environment"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    template_hash: Annotated[str | None, "The hash of its pod template"]
    revision: Annotated[int | None, "Its latest number"]
    changed: Annotated[str | None, "What it changed, in words"]
    created_at: Annotated[datetime | None, "When it was made"]
    reused_after: Annotated[datetime | None, "For a rollback, the earliest that it can have happened"]
