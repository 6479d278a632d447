"""Count once what is declared several ways."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from trueup.collectors.repo.roots import Root
from trueup.measures.drift.fields import ABSENT, label
from trueup.tables.drift import ObjectField, WorkloadField
from trueup.tables.environments import WorkloadCopy
from trueup.tables.rules import Rule
from trueup.tables.schema import Row
from trueup.tables.workloads import Renderer, Workload

PREFERENCE: tuple[Renderer, ...] = ("kustomize", "helm", "plain")


@dataclass(frozen=True)
class Candidate:
    """One declaration of a workload, with all its rows. For any other object, `workload` only names it."""

    workload: Workload
    rows: list[Row]
    root: Root

    @property
    def rank(self) -> int:
        return -1 if self.root.target else PREFERENCE.index(self.workload.renderer or "plain")


def one_of_each_workload(candidates: list[Candidate]) -> Iterator[Row]:
    """Keep a deployer's target, else the best renderer's; among equals, that of the largest root."""
    sizes = Counter(candidate.workload.root for candidate in candidates)
    for group in _same_workloads(candidates):
        group = [one for one in group if not any(_overrules(other.root, one.root) for other in group)]
        chosen, *others = sorted(group, key=lambda one: (one.rank, -sizes[one.workload.root]))
        if isinstance(chosen.rows[0], ObjectField):
            yield from _with_doubts(chosen, [other for other in others if other.rank == chosen.rank])
            continue
        yield from chosen.rows
        for other in others:
            ours, theirs = _values(chosen), _values(other)
            differences = {
                field: theirs.get(field, "absent")
                for field in ours | theirs
                if ours.get(field) != theirs.get(field)
            }
            yield WorkloadCopy(
                env=chosen.workload.env,
                namespace=chosen.workload.namespace,
                kind=chosen.workload.kind,
                name=chosen.workload.name,
                renderer=other.workload.renderer or "plain",
                root=other.workload.root or "",
                rival=other.rank == chosen.rank and bool(differences),
                differs_in=differences,
                repo=other.workload.repo or "",
                path=other.workload.path,
                line=other.workload.line,
            )


def _overrules(one: Root, other: Root) -> bool:
    return one.target == other.target and one.position > other.position


def _with_doubts(chosen: Candidate, rivals: list[Candidate]) -> Iterable[Row]:
    """Either of two equal declarations may be the one deployed, so what they dispute cannot fail."""
    rows = {row.field: row for row in chosen.rows if isinstance(row, ObjectField)}
    ours = _values(chosen)
    for rival in rivals:
        theirs, doubt = _values(rival), f"whether {chosen.root.path} or {rival.root.path} is deployed"
        for row in (*chosen.rows, *rival.rows):
            if isinstance(row, ObjectField) and ours.get(row.field) != theirs.get(row.field):
                first = next(iter(rows.values()))
                absent = replace(
                    first, field=row.field, value=ABSENT, part_of=row.part_of, default_value=row.default_value
                )
                rows[row.field] = replace(rows.get(row.field, absent), doubt=doubt)
    return rows.values()


def _same_workloads(candidates: list[Candidate]) -> Iterator[list[Candidate]]:
    by_name: dict[object, dict[str | None, list[Candidate]]] = defaultdict(lambda: defaultdict(list))
    for candidate in candidates:
        workload = candidate.workload
        by_name[workload.env, workload.kind, workload.name][workload.namespace].append(candidate)
    for by_namespace in by_name.values():
        if None in by_namespace and len(by_namespace) == 2:
            yield [candidate for group in by_namespace.values() for candidate in group]
            continue
        if None in by_namespace:
            yield from _separate_apps(by_namespace.pop(None))
        yield from by_namespace.values()


def _separate_apps(candidates: list[Candidate]) -> Iterable[list[Candidate]]:
    """An environment's apps may use one name, and leave it to the deployer to give each a namespace."""
    best = min(candidates, key=lambda one: one.rank)
    apps: dict[str | None, list[Candidate]] = defaultdict(list)
    for one in candidates:
        apps[(one if one.workload.env and one.rank == best.rank else best).workload.path].append(one)
    return apps.values()


def _values(candidate: Candidate) -> dict[str, str]:
    """The values that drift compares, named as it names them."""
    rows = (row for row in candidate.rows if isinstance(row, WorkloadField))
    return {label(row.container, row.field): row.value for row in rows if row.value != row.default_value}


def one_of_each_rule(rules: Iterable[Rule]) -> list[Rule]:
    """Keep the first of the rules that say the same in one environment."""
    kept: dict[object, Rule] = {}
    for rule in rules:
        said = "".join(rule.expr.split()), rule.for_s, frozenset(rule.labels.items())
        kept.setdefault((rule.env, rule.rule_group, rule.kind, rule.name, said), rule)
    return list(kept.values())
