"""The autoscalers that a comparison of replicas has to allow for."""

from typing import Any

from trueup.measures.drift.fields import Context
from trueup.store.database import Database
from trueup.tables.drift import Autoscaler


class Scaling:
    """What each environment shows of its autoscalers."""

    def __init__(self, db: Database) -> None:
        listings = db.rows("SELECT env, namespace FROM coverage WHERE kind = 'HorizontalPodAutoscaler'")
        self._read = {(row["env"], row["namespace"]) for row in listings}
        self._by_target = {
            (row["env"], row["namespace"], row["workload_kind"], row["workload"]): Autoscaler(**row)
            for row in db.rows("SELECT * EXCLUDE (source, snapshot) FROM autoscalers ORDER BY name")
        }

    def context(self, env: str, namespace: str | None, kind: str, name: str, **more: Any) -> Context:
        return Context(
            env=env,
            namespace=namespace,
            kind=kind,
            name=name,
            autoscaler=self._by_target.get((env, namespace, kind, name)),
            autoscalers_read=not self._read.isdisjoint({(env, None), (env, namespace)}),
            **more,
        )
