"""Put each declared object's fields beside the live one's."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from trueup.measures.drift.fields import compare
from trueup.measures.drift.owners import Owners
from trueup.measures.registry import derives
from trueup.measures.stored import columns_of
from trueup.store.database import Database
from trueup.tables.drift import ComparedValue, WorkloadField

_FIELDS = columns_of(WorkloadField, "f")
_DECLARED = f"""
    SELECT DISTINCT f.source, {_FIELDS} FROM {{}} AS f SEMI JOIN {{}} AS m
        ON m.live_source IS NOT NULL AND f.source = m.declared_source AND f.workload_kind = m.kind
        AND f.workload = m.name AND f.root IS NOT DISTINCT FROM m.root
    WHERE f.side = 'declared'
"""
_LIVE = f"""
    SELECT f.source, {_FIELDS} FROM {{}} AS f SEMI JOIN {{}} AS m
        ON f.source = m.live_source AND f.namespace = m.namespace AND f.workload_kind = m.kind
        AND f.workload = m.name
    WHERE f.side = 'live'
"""


@derives(ComparedValue)
def compared_values(db: Database) -> Iterator[ComparedValue]:
    yield from _compared(db, "workload_fields", "declared_matches")
    yield from _compared(db, "internal.object_fields", "internal.object_matches")


def _compared(db: Database, fields: str, matched: str) -> Iterator[ComparedValue]:
    matches = db.rows(f"SELECT * FROM {matched} WHERE live_source IS NOT NULL")
    if not matches:
        return
    owners = Owners(db)
    declared, live = (_by_workload(db.rows(query.format(fields, matched))) for query in (_DECLARED, _LIVE))
    for match in matches:
        env, namespace, kind, name = (match[column] for column in ("env", "namespace", "kind", "name"))
        disputed = defaultdict(list)
        for entry in match["disputed"] or ():
            disputed[entry["key"]].append(entry["value"])
        context = owners.context(
            env,
            namespace,
            kind,
            name,
            doubt=match["ambiguity"] if match["disputed"] is None else None,
            disputed=disputed,
            **{column: match[column] for column in ("guess", "repo", "path", "line")},
        )
        where = (
            match[column] for column in ("declared_source", "root", "declared_env", "declared_namespace")
        )
        yield from compare(
            declared[(*where, kind, name)],
            live[match["live_source"], None, env, namespace, kind, name],
            context,
        )


def _by_workload(rows: list[dict[str, Any]]) -> dict[tuple[Any, ...], list[WorkloadField]]:
    groups = defaultdict(list)
    for row in rows:
        source, one = row.pop("source"), WorkloadField(**row)
        groups[source, one.root, one.env, one.namespace, one.workload_kind, one.workload].append(one)
    return groups
