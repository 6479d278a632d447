"""The other owners of a field that a comparison has to allow for."""

from fnmatch import fnmatchcase
from typing import Any

from trueup.config.drift import IgnoredFields
from trueup.measures.drift.fields import Context
from trueup.measures.environments.names import usual_spelling
from trueup.store.database import Database
from trueup.tables.drift import Autoscaler


class Owners:
    """Autoscalers, Argo Rollouts, and those that the config names."""

    def __init__(self, db: Database) -> None:
        listings = db.rows("SELECT env, namespace FROM coverage WHERE kind = 'HorizontalPodAutoscaler'")
        self._read = {(row["env"], row["namespace"]) for row in listings}
        self._by_target = {
            (row["env"], row["namespace"], row["workload_kind"], row["workload"]): Autoscaler(**row)
            for row in db.rows("SELECT * EXCLUDE (source, snapshot) FROM autoscalers ORDER BY name")
        }
        self._borrowers = {
            (row["env"], row["namespace"], row["value"]): row["workload"]
            for row in db.rows(
                "SELECT env, namespace, value, workload FROM workload_fields "
                "WHERE side = 'live' AND field = 'workloadRef.name'"
            )
        }
        self._ignores = db.config.drift.ignore

    def context(self, env: str, namespace: str | None, kind: str, name: str, **more: Any) -> Context:
        return Context(
            env=env,
            namespace=namespace,
            kind=kind,
            name=name,
            autoscaler=self._by_target.get((env, namespace, kind, name)),
            autoscalers_read=not self._read.isdisjoint({(env, None), (env, namespace)}),
            borrowed_by=self._borrowers.get((env, namespace, name)) if kind == "Deployment" else None,
            ignored={
                glob: entry.owner
                for entry in self._ignores
                if _selects(entry, env, namespace, kind, name)
                for glob in entry.fields
            },
            **more,
        )


def _selects(entry: IgnoredFields, env: str, namespace: str | None, kind: str, name: str) -> bool:
    pairs = (
        (usual_spelling(env), map(usual_spelling, entry.env)),
        (namespace or "", entry.namespace),
        (kind, entry.kind),
        (name, entry.name),
    )
    return all(any(fnmatchcase(value, glob) for glob in globs) for value, globs in pairs)
