"""How long a CronJob's runs took."""

from collections.abc import Iterator

from trueup.collectors.cluster.rows.objects import KubeObject, dig, timestamp
from trueup.collectors.cluster.rows.owners import controller_of
from trueup.collectors.cluster.rows.status import conditions, text
from trueup.tables.in_force import Usage


def job_usage(obj: KubeObject, env: str) -> Iterator[Usage]:
    owner, failure = controller_of(obj), conditions(obj).get("Failed")
    exceeded = dig(failure, "reason") == "DeadlineExceeded"
    started_at = timestamp(dig(obj, "status", "startTime"))
    ended_at = timestamp(
        dig(failure, "lastTransitionTime") if exceeded else dig(obj, "status", "completionTime")
    )
    if owner and owner.kind == "CronJob" and started_at and ended_at:
        for figure, value in (
            ("seconds", (ended_at - started_at).total_seconds()),
            ("exceeded", float(exceeded)),
        ):
            yield Usage(
                env=env,
                reading="jobs",
                query=figure,
                namespace=text(dig(obj, "metadata", "namespace")),
                workload_kind=owner.kind,
                workload=owner.name,
                lowest=value,
                highest=value,
                total=value,
            )
