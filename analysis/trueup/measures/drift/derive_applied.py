"""Compare live workloads with git at the revisions that Argo CD says it has applied."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from trueup.measures.drift.fields import compare, label
from trueup.measures.drift.ignored import explain
from trueup.measures.drift.owners import Owners
from trueup.measures.registry import derives
from trueup.measures.stored import columns_of
from trueup.store.database import Database
from trueup.tables.drift import ComparedValue, WorkloadField
from trueup.tables.revisions import AppliedWorkload

_FIELDS = columns_of(WorkloadField, "f")
_SAME_APP = "{0}.env = a.env AND {0}.app_namespace IS NOT DISTINCT FROM a.app_namespace AND {0}.app = a.app"
_WORKLOADS = f"""
    SELECT
        a.env, a.app_namespace, a.app, a.runs_in, f.namespace, f.workload_kind AS kind, f.workload AS name,
        list(struct_pack({_FIELDS})) AS fields
    FROM internal.revision_fields AS f JOIN applied_apps AS a ON {_SAME_APP.format("f")}
    WHERE a.runs_in IS NOT NULL AND a.commit IS NOT NULL
    GROUP BY ALL
"""
_CIRCUMSTANCES = f"""
    SELECT
        a.*,
        (
            SELECT arg_max(r.ignore_differences, r.snapshot) FROM argo_resources AS r
            WHERE {_SAME_APP.format("r")}
                AND r.namespace = a.namespace AND r.kind = a.kind AND r.name = a.name
        ) AS ignored,
        EXISTS (
            SELECT 1 FROM argo_apps AS p
            WHERE p.side = 'live' AND p.env = a.env AND p.name = a.app AND p.respects_ignored
        ) AS respected,
        EXISTS (
            SELECT 1 FROM coverage AS c
            WHERE c.env = a.runs_in AND c.kind = a.kind AND (c.namespace IS NULL OR c.namespace = a.namespace)
        ) AS looked
    FROM ({_WORKLOADS}) AS a
"""
_LIVE = f"""
    SELECT {_FIELDS} FROM workload_fields AS f SEMI JOIN live_workloads AS w
        ON f.source = w.source AND f.namespace = w.namespace
        AND f.workload_kind = w.kind AND f.workload = w.name
    WHERE f.side = 'live' AND f.workload IN (SELECT workload FROM internal.revision_fields)
"""


@derives(AppliedWorkload)
def applied_workloads(db: Database) -> Iterator[AppliedWorkload]:
    if not db.rows("SELECT 1 FROM internal.revision_fields LIMIT 1"):
        return
    owners, live = Owners(db), defaultdict(list)
    for one in db.rows(_LIVE):
        live[one["env"], one["namespace"], one["workload_kind"], one["workload"]].append(WorkloadField(**one))
    for row in db.rows(_CIRCUMSTANCES):
        key = tuple(row[column] for column in ("runs_in", "namespace", "kind", "name"))
        declared = [WorkloadField(**one) for one in row["fields"]]
        path = min(filter(None, (one.path for one in declared)), default=None)
        values = compare(declared, live[key], owners.context(*key, path=path))
        identity = {
            column: row[column] for column in ("env", "app_namespace", "app", "namespace", "kind", "name")
        }
        yield AppliedWorkload(**identity, **(_compared(values, row) if values else _not_found(row)))


def _not_found(row: dict[str, Any]) -> dict[str, Any]:
    kind, namespace = row["kind"], row["namespace"]
    if not namespace:
        return {"state": "unknown", "detail": "neither it nor the Application names a namespace"}
    if not row["looked"]:
        detail = (
            f"{kind}s were not listed whole in namespace {namespace}. Scan them, or dump them and add --whole"
        )
        return {"state": "unknown", "detail": detail}
    cause = f"declared for {row['runs_in']}, but not found in namespace {namespace}"
    return {"state": "missing", "detail": f"not found in namespace {namespace}", "cause": cause}


def _compared(values: list[ComparedValue], row: dict[str, Any]) -> dict[str, Any]:
    differences = [value for value in values if value.outcome == "differs"]
    if not differences:
        doubt = next((value for value in values if value.outcome == "unknown"), None)
        return {"state": "unknown", "detail": doubt.note} if doubt else {"state": "same"}
    first = differences[0]
    reasons = (explain(one, row["ignored"] or [], respected=row["respected"]) for one in differences)
    return {
        "state": "differs",
        "detail": (first.cause or "").removesuffix(f" ({first.path})"),
        "explanation": "; ".join(dict.fromkeys(filter(None, reasons))) or None,
        "cause": first.cause,
        "declared": ", ".join(
            f"{label(one.container, one.field)} {one.declared or 'absent'}" for one in differences
        ),
        "observed": ", ".join(
            f"{label(one.container, one.field)} {one.observed or 'absent'}" for one in differences
        ),
        "path": first.path,
        "line": first.line,
        "fault_keys": [one.fault_key for one in differences],
    }
