"""What is in force for each workload. The live value counts, and git gives its line and history."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any

from trueup.measures.constants.wording import as_written, history_in_words
from trueup.measures.environments.names import usual_spelling
from trueup.store.database import Database, Record

_SETTINGS = """
SELECT s.*, c.set_at, c.set_subject, c.previous, c.rose
FROM internal.settings AS s
LEFT JOIN (
    SELECT DISTINCT ON (repo, path, line, text) * FROM found_constants ORDER BY repo, path, line, text, name
) AS c USING (repo, path, line, text)
WHERE s.side = 'declared' OR s.workload_kind = 'PostgreSQL' OR EXISTS (
    FROM live_workloads AS w
    WHERE (w.source, w.namespace, w.kind, w.name) = (s.source, s.namespace, s.workload_kind, s.workload)
)
ORDER BY s.env, s.namespace, s.workload_kind, s.workload, s.root,
    s.container, s.kind, s.item, s.name, s.path, s.line
"""
_MATCHES = "FROM declared_matches WHERE live_source IS NOT NULL AND ambiguity IS NULL"


@dataclass(frozen=True, slots=True)
class Value:
    kind: str
    container: str | None
    item: str | None
    name: str
    text: str
    value: float
    basis: str
    database: str | None
    repo: str | None
    path: str | None
    line: int | None
    set_at: datetime | None
    set_subject: str | None
    previous: str | None
    rose: bool | None
    # What the line says, where another value runs.
    in_git: str | None = None

    @property
    def is_default(self) -> bool:
        return self.basis in ("default", "class default", "exported")

    @property
    def history(self) -> str | None:
        if self.in_git:
            return f"where git says {self.in_git}"
        return history_in_words(self.set_at, self.previous, self.rose, self.set_subject)

    def in_words(self, unit: str) -> str:
        return as_written(self.text, self.value, unit) + " (the default)" * self.is_default


@dataclass
class Holder:
    """A workload, a queue, a database, or a part of a chart's values."""

    env: str | None
    namespace: str | None
    kind: str
    name: str
    source: str
    is_live: bool
    declared_env: str | None
    values: list[Value] = field(default_factory=list)

    @property
    def subject(self) -> str:
        return "/".join(filter(None, (self.namespace, self.kind, self.name)))

    def seen_from(self, container: str | None) -> dict[str, list[Value]]:
        """By kind, a container's values and those of the whole."""
        found = defaultdict(list)
        for one in self.values:
            if one.container in (None, container):
                found[one.kind].append(one)
        return dict(found)


def holders(db: Database) -> list[Holder]:
    by_key: dict[tuple[Any, ...], Holder] = {}
    for row in db.rows(_SETTINGS):
        identity = row["env"], row["namespace"], row["workload_kind"], row["workload"], row["source"]
        holder = by_key.get(key := (*identity, row["root"])) or by_key.setdefault(
            key, Holder(*identity, row["side"] == "live", row["env"])
        )
        holder.values.append(_value(row))
    live = {key[:4]: one for key, one in by_key.items() if one.is_live}
    merged, running = set(), set()
    for row in db.rows(_MATCHES) if live else ():
        key = (
            row["declared_env"],
            row["declared_namespace"],
            row["kind"],
            row["name"],
            row["declared_source"],
            row["root"],
        )
        if (declared := by_key.get(key)) and (
            own := live.get((row["env"], row["namespace"], row["kind"], row["name"]))
        ):
            own.values, own.declared_env = list(_merged(own.values, declared.values)), declared.env
            merged.add(key[:4])
            running.add(id(own))
    parts = [one for one in by_key.values() if one.kind == "values"]
    for own in live.values() if parts else ():
        if id(own) not in running:
            _place_from_values(own, parts)
    return [one for key, one in by_key.items() if one.values and (one.is_live or key[:4] not in merged)]


_COLUMNS = [one.name for one in fields(Value) if one.name != "in_git"]


def _value(row: Record) -> Value:
    return Value(**{name: row[name] for name in _COLUMNS})


def _merged(live: list[Value], declared: list[Value]) -> Iterator[Value]:
    by_kind: dict[tuple[str | None, str], list[Value]] = defaultdict(list)
    for one in declared:
        by_kind[one.container, one.kind].append(one)
    for one in live:
        same = by_kind.get((one.container, one.kind), [])
        own = next((other for other in same if (other.item, other.name) == (one.item, one.name)), None)
        own = own or (same[0] if len(same) == 1 and same[0].item == one.item else None)
        if own and own.value == one.value:
            yield own
        else:
            yield (
                replace(
                    own,
                    text=one.text,
                    value=one.value,
                    basis=one.basis,
                    in_git=own.text,
                    rose=None,
                    set_at=None,
                )
                if own
                else one
            )
    seen = {(one.container, one.kind) for one in live}
    # No cluster shows what is inside an image, and an autoscaler hides the count that git applies.
    yield from (
        one
        for one in declared
        if (one.container, one.kind) not in seen
        and (one.basis in ("image", "config") or one.kind == "replicas")
    )


def _place_from_values(live: Holder, parts: list[Holder]) -> None:
    """A remote chart names its workloads after its release, and the same figure confirms the line."""
    near = [
        part
        for part in parts
        if part.namespace in (None, live.namespace)
        and (live.name == part.name or (part.namespace and f"{live.name}-".startswith(f"{part.name}-")))
        and (part.env is None or usual_spelling(part.env) == usual_spelling(live.env or ""))
    ]
    for index, one in enumerate(live.values if near else ()):
        alike = [
            (part, other)
            for part in near
            for other in part.values
            if (other.kind, other.value) == (one.kind, one.value)
        ]
        if alike:
            _, other = max(alike, key=lambda found: (found[0].env is not None, len(found[0].name)))
            live.values[index] = replace(other, container=one.container, item=one.item)
