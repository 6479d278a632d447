"""Judge each pair of constants that must agree."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product

from trueup.config.kinds import Catalogue, Pair
from trueup.measures.constants.figures import Gauges
from trueup.measures.constants.holders import Holder, Value
from trueup.parsers.relations import is_met, names_in, worked_out
from trueup.store.database import Database
from trueup.tables.in_force import Conflict
from trueup.wording import some_of

_MAX_COMBINATIONS = 200
Sides = dict[str, Value]


class Pairs:
    def __init__(self, db: Database) -> None:
        self._catalogue: Catalogue = db.config.catalogue
        self._gauges = Gauges(db)
        self._ignores_replicas = {
            (row["env"], row["namespace"], row["kind"], row["name"])
            for row in db.rows("FROM internal.unapplied_replicas")
        }

    def judged(self, found: list[Holder]) -> list[Conflict]:
        rows = [
            row
            for name, pair in self._catalogue.pair.items()
            for row in (self._summed if pair.each else self._within)(name, pair, found)
        ]
        # One workload may be declared twice. It passes only if both declarations do.
        broken = {(row.env, row.subject) for row in rows if not row.holds}
        rows = [row for row in rows if not row.holds or (row.env, row.subject) not in broken]
        return list({(row.env, row.subject, row.holds or (row.path, row.line)): row for row in rows}.values())

    def _within(self, name: str, pair: Pair, found: list[Holder]) -> Iterator[Conflict]:
        kinds = list(names_in(f"{pair.holds} {pair.when or ''}"))
        for holder in found:
            for container in {one.container for one in holder.values if one.kind in kinds} - {None} or {None}:
                cases = [
                    one
                    for one in _cases(pair, kinds, holder.seen_from(container))
                    if self._applies(pair, holder, one)
                ]
                if not cases:
                    continue
                # Of several Ingresses or volumes, it is not known which one matters.
                sides = max(cases, key=lambda one: bool(is_met(pair.holds, _numbers(pair, one))))
                row = self._judged(name, pair, holder, container, sides, _numbers(pair, sides))
                if not (row.holds and pair.quiet):
                    yield row

    def _summed(self, name: str, pair: Pair, found: list[Holder]) -> Iterator[Conflict]:
        kinds, clients = list(names_in(pair.each or "")), defaultdict(list)
        for holder in found:
            for value in (one for one in holder.values if one.database):
                for sides in islice(_cases(pair, kinds, holder.seen_from(value.container)), 1):
                    clients[holder.declared_env, value.database].append(
                        (holder, sides, worked_out(pair.each or "", _numbers(pair, sides)) or 0)
                    )
        limits = [one for one in names_in(pair.holds) if one != "total"]
        for database in found if clients else ():
            some = clients.get((database.declared_env, database.subject), [])
            limit = {one.kind: one for one in database.values if one.kind in limits}
            for env in {holder.env for holder, _, _ in some} if len(limit) == len(limits) else ():
                own = sorted((one for one in some if one[0].env == env), key=lambda one: -one[2])
                words = {
                    "parts": some_of(
                        [
                            f"{holder.name}: {' x '.join(one.text for one in sides.values())}"
                            for holder, sides, _ in own
                        ]
                    )
                }
                numbers = _numbers(pair, limit) | {"total": sum(one[2] for one in own)}
                row = self._judged(name, pair, database, None, own[0][1] | limit, numbers, words)
                row.env = env
                yield row

    def _applies(self, pair: Pair, holder: Holder, sides: Sides) -> bool:
        defaults = [one.is_default for one in sides.values()]
        if (
            all(defaults)
            or (pair.explicit and any(defaults))
            or is_met(pair.when, _numbers(pair, sides)) is False
        ):
            return False
        is_ignored = (
            holder.declared_env,
            holder.namespace,
            holder.kind,
            holder.name,
        ) in self._ignores_replicas
        applied = sides.get(pair.applied or "")
        return not pair.applied or bool(
            applied and applied.basis == "template" and applied.path and not is_ignored
        )

    def _judged(
        self,
        name: str,
        pair: Pair,
        holder: Holder,
        container: str | None,
        sides: Sides,
        numbers: dict[str, float],
        words: dict[str, str] | None = None,
    ) -> Conflict:
        is_broken = not is_met(pair.holds, numbers)
        holds = not is_broken and is_met(pair.advised, numbers) is not False
        is_urgent = (
            is_broken
            and pair.severity == "warning"
            and all(one.basis != "class default" for one in sides.values())
        )
        if not holds and (pair.urgent or pair.calm):
            beside = {kind: some[0].value for kind, some in holder.seen_from(container).items()}
            known = beside | self._figures(holder, container, sides) | numbers
            is_urgent = bool(is_met(pair.urgent, known)) or (is_urgent and not is_met(pair.calm, known))
        words = (words or {}) | {kind: f"{number:g}" for kind, number in numbers.items()}
        words |= {kind: one.in_words(self._catalogue.kind[one.kind].unit) for kind, one in sides.items()}
        for kind, one in sides.items():
            words[kind] += f" (its {self._catalogue.kind[one.kind].title})" * (
                one.kind != kind and not pair.each
            )
        first, *others = sorted(sides.values(), key=lambda one: not one.path)
        other = next((one for one in reversed(others) if one.path and one.line), None)
        return Conflict(
            env=holder.env,
            subject="/".join(filter(None, (holder.subject, container, name))),
            pair=name,
            workload=holder.name,
            holds=holds,
            is_urgent=is_urgent,
            is_close=not is_broken and not holds,
            what=re.sub(r"\{(\w+)\}", lambda found: words.get(found[1], found[0]), _said(pair.says, sides)),
            harm=pair.harm,
            history=self._last_move(sides),
            texts=[one.text for one in sides.values()],
            repo=first.repo,
            path=first.path,
            line=first.line,
            other_path=other.path if other else None,
            other_line=other.line if other else None,
            source=holder.source,
        )

    def _figures(self, holder: Holder, container: str | None, sides: Sides) -> dict[str, float]:
        values = (one for some in holder.seen_from(container).values() for one in some)
        return {
            name: number
            for value in values
            for reading in self._catalogue.kind[value.kind].reading
            if value.kind in sides or reading.cluster
            for name, number in self._gauges.read(holder, value, reading).known.items()
        }

    def _last_move(self, sides: Sides) -> str | None:
        dated = sorted((one for one in sides.values() if one.set_at), key=lambda one: one.set_at or 0)
        if not dated:
            return None
        last = dated[-1]
        title = self._catalogue.kind[last.kind].title
        if len(dated) > 1 and dated[0].set_at == last.set_at:
            return f"they were set in one commit, in {last.set_at:%Y-%m}"
        return (
            f"the {title} moved last, {last.history}" if len(dated) > 1 else f"the {title} was {last.history}"
        )


def _cases(pair: Pair, kinds: list[str], seen: dict[str, list[Value]]) -> Iterator[Sides]:
    options = {kind: seen.get(pair.instead.get(kind, "")) or seen.get(kind) for kind in kinds}
    present = {kind: some for kind, some in options.items() if some}
    if seen.keys().isdisjoint(pair.unless) and options.keys() <= present.keys() | pair.optional.keys():
        for values in islice(product(*present.values()), _MAX_COMBINATIONS):
            yield dict(zip(present, values, strict=True))


def _numbers(pair: Pair, sides: Sides) -> dict[str, float]:
    return pair.optional | {kind: one.value for kind, one in sides.items()}


def _said(template: str, sides: Sides) -> str:
    """Words in square brackets are left out where the kind that they name is not set."""
    return re.sub(r"\[(.*?\{(\w+)\}.*?)\]", lambda found: found[1] if found[2] in sides else "", template)
