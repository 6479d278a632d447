"""Whether an alert can fire on one server, following the rules that it reads down to scraped series."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import promql_parser as ast

from trueup.measures.alerts.diagnosis import diagnose
from trueup.measures.alerts.inventory import Inventory
from trueup.measures.alerts.joins import join_of, mismatch
from trueup.measures.alerts.labels import ABSENT, shape
from trueup.measures.alerts.obstacles import DOUBTFUL, UNSEEN, Kind, Obstacle
from trueup.measures.alerts.pairing import form, slot
from trueup.measures.alerts.ranges import Ranges
from trueup.measures.alerts.reach import SOMETIMES, Evaluation, Reach, Returns, either, nothing
from trueup.parsers.promql import Unparseable, parse
from trueup.parsers.selectors import Selector
from trueup.tables.alerts import Ability
from trueup.tables.rules import Rule

_ALERT_METRICS = ("ALERTS", "ALERTS_FOR_STATE")
_MAX_CHAIN = 20


@dataclass(frozen=True)
class Firing:
    ability: Ability
    # Why it cannot fire or cannot be judged. Empty when it can fire.
    obstacles: tuple[Obstacle, ...] = ()
    # The selectors whose series were seen.
    seen: tuple[Selector, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def obstacle_keys(self) -> list[str]:
        """By metric where there is one, since a series that vanished is later one that was never seen."""
        return sorted({(one.selector and one.selector.metric) or one.kind.value for one in self.obstacles})


@dataclass(frozen=True)
class _Result:
    reach: Reach
    # What could not be looked at, wherever in the expression it stands.
    unseen: tuple[Obstacle, ...] = ()
    seen: tuple[Selector, ...] = ()
    remarks: tuple[str, ...] = ()


class Judge:
    """Judges alerts as the server stands or, with `as_declared`, as it would with every rule loaded."""

    def __init__(self, inventory: Inventory, rules: list[Rule], *, as_declared: bool) -> None:
        producers = _producers(rules, as_declared)
        self._sceptic = _Reading(inventory, producers, as_declared, hopeful=False)
        self._optimist = _Reading(inventory, producers, as_declared, hopeful=True)

    def judge(self, expr: str) -> Firing:
        """An alert fails only if it is dead even when every doubtful series turns up."""
        try:
            worst, best = self._sceptic.of(expr), self._optimist.of(expr)
        except RecursionError:
            return Firing("unknown", (Obstacle(Kind.UNPARSEABLE, "its rules are nested too deeply"),))
        if worst.unseen:
            return Firing("unknown", worst.unseen)
        if best.reach.never:
            return Firing("cannot_fire", best.reach.obstacles)
        if worst.reach.never:
            doubts_first = sorted(worst.reach.obstacles, key=lambda found: found.kind not in DOUBTFUL)
            return Firing("unknown", tuple(doubts_first))
        return Firing("can_fire", seen=worst.seen, remarks=worst.remarks)


def _producers(rules: list[Rule], as_declared: bool) -> dict[str, list[Rule]]:
    """Rules by the metric that they write. A `declared` one among them is not loaded in that form."""
    live = [rule for rule in rules if rule.side == "live"]
    declared = [rule for rule in rules if rule.side == "declared"]
    loaded = set(map(form, live))
    pending = [rule for rule in declared if form(rule) not in loaded]
    if as_declared:
        kept, replaced = set(map(form, declared)), set(map(slot, pending))
        live = [rule for rule in live if form(rule) in kept or slot(rule) not in replaced]
    producers = defaultdict(list)
    for rule in live + pending:
        for metric in _ALERT_METRICS if rule.kind == "alert" else (rule.name,):
            producers[metric].append(rule)
    return producers


class _Reading:
    """Evaluates expressions with doubtful series taken as present (`hopeful`) or as missing."""

    def __init__(
        self, inventory: Inventory, producers: dict[str, list[Rule]], as_declared: bool, *, hopeful: bool
    ) -> None:
        self._inventory = inventory
        self._producers = producers
        self._as_declared = as_declared
        self._hopeful = hopeful
        self._results: dict[str, _Result] = {}
        self._open: set[str] = set()
        self._ranges = Ranges(inventory.bucket_edges, self._recorded)

    def _recorded(self, selector: Selector) -> list[str]:
        rules = self._producers.get(selector.metric or "", [])
        return [rule.expr for rule in rules if rule.kind == "record" and _may_write(rule, selector)]

    def of(self, expr: str) -> _Result:
        if expr in self._results:
            return self._results[expr]
        if expr in self._open or len(self._open) > _MAX_CHAIN:
            return self._blocked(Obstacle(Kind.UNPROVEN, "its rules form a loop or too long a chain"))
        self._open.add(expr)
        try:
            self._results[expr] = self._evaluate(expr)
        except (Unparseable, OverflowError) as error:
            why = Obstacle(Kind.UNPARSEABLE, f"the expression does not parse: {error}")
            self._results[expr] = self._blocked(why)
        finally:
            self._open.remove(expr)
        return self._results[expr]

    def _evaluate(self, expr: str) -> _Result:
        parts: list[_Result] = []

        def select(selector: Selector, back_s: float) -> Reach:
            parts.append(self._select(selector, back_s))
            return parts[-1].reach

        evaluation = Evaluation(select, self._match, self._ranges.unreachable)
        reach = evaluation.of(parse(expr))
        return _Result(
            reach,
            tuple(dict.fromkeys(obstacle for part in parts for obstacle in part.unseen)),
            tuple(dict.fromkeys(selector for part in parts for selector in part.seen)),
            tuple(dict.fromkeys(self._remarks(evaluation, reach))),
        )

    def _match(self, node: ast.BinaryExpr) -> Reach:
        join = join_of(node)
        lookup = self._inventory.joins.get(join.past) if join else None
        if join is None or lookup is None:
            return SOMETIMES
        for selector in join.selectors:
            rules = self._producers.get(selector.metric or "", [])
            # Today's series say nothing of alerts yet to fire, or of a rule that is about to change.
            if selector.metric in _ALERT_METRICS or (
                self._as_declared and any(rule.side == "declared" for rule in rules)
            ):
                return SOMETIMES
        obstacle = mismatch(str(node.op), join, lookup, self._inventory.window)
        if obstacle is None:
            return SOMETIMES
        if not lookup.labels_differ and any(one.metric in self._producers for one in join.selectors):
            obstacle = replace(obstacle, kind=Kind.UNPROVEN)  # A rule may record only what passes a test.
        return self._blocked(obstacle).reach

    def _select(self, selector: Selector, back_s: float) -> _Result:
        rules = [
            rule for rule in self._producers.get(selector.metric or "", []) if _may_write(rule, selector)
        ]
        obstacle = diagnose(selector, self._inventory, back_s)
        if obstacle and obstacle.kind in UNSEEN:
            return self._blocked(obstacle)
        if selector.metric in _ALERT_METRICS:
            return self._alert_series(selector, rules)
        running = [rule for rule in rules if self._as_declared or rule.side == "live"]
        if obstacle is None:
            return self._existing(selector, running, back_s)
        if not running:
            return self._blocked(_not_loaded(rules[0], selector) if rules else obstacle)
        written = self._written_by(running)
        if not (written.reach.never or written.unseen) and (label := _dropped_label(running, selector)):
            # Not certain, since a query layer may add external labels.
            summary = f"the rule {selector.metric} drops the label {label} that {selector} asks for"
            return self._blocked(Obstacle(Kind.UNPROVEN, summary, selector))
        if written.reach.never or written.unseen or any(rule.side == "declared" for rule in running):
            return written
        if self._inventory.outcome(selector.only([])) == "present":
            return self._blocked(obstacle)
        summary = f"{selector.metric} has no series, although the inputs of its recording rule exist"
        return self._blocked(Obstacle(Kind.UNPROVEN, summary, selector))

    def _existing(self, selector: Selector, rules: list[Rule], back_s: float) -> _Result:
        """Recorded series can exist and still be only a fallback, or what is left of a dead input."""
        written = self._written_by(rules).reach if rules else SOMETIMES
        if written.never and self._inventory.outcome(selector) != "present" and not back_s:
            return _Result(written)
        if written.never or not written.obstacles:
            written = SOMETIMES
        return _Result(written, seen=(selector,))

    def _alert_series(self, selector: Selector, rules: list[Rule]) -> _Result:
        if self._inventory.outcome(selector) == "present":
            return _Result(SOMETIMES, seen=(selector,))
        if rules and not any(m.label == "alertname" and m.positive and m.choices for m in selector.matchers):
            return _Result(SOMETIMES)
        if running := [rule for rule in rules if self._as_declared or rule.side == "live"]:
            written = self._written_by(running)
            return written if written.reach.never else replace(written, reach=SOMETIMES)
        if rules:
            return self._blocked(_not_loaded(rules[0], selector))
        kind = Kind.RULE_MISSING if self._inventory.rules_listed else Kind.UNPROVEN
        return self._blocked(Obstacle(kind, f"no alert rule that was read matches {selector}", selector))

    def _written_by(self, rules: list[Rule]) -> _Result:
        results = [(rule.name, self.of(rule.expr)) for rule in rules]
        reach = either(
            replace(result.reach, obstacles=_through(name, result.reach.obstacles))
            for name, result in results
        )
        return _Result(
            # A rule can stop, so its series are never certain to be there.
            reach if reach.never else replace(reach, returns=Returns.SOMETIMES),
            tuple(found for name, result in results for found in _through(name, result.unseen)),
            tuple(dict.fromkeys(selector for _, result in results for selector in result.seen)),
        )

    def _blocked(self, obstacle: Obstacle) -> _Result:
        if obstacle.kind in UNSEEN:
            return _Result(SOMETIMES, unseen=(obstacle,))
        return _Result(SOMETIMES if self._hopeful and obstacle.kind in DOUBTFUL else nothing(obstacle))

    def _remarks(self, evaluation: Evaluation, reach: Reach) -> Iterable[str]:
        """What a reader should know about an alert that can fire."""
        if reach.returns is Returns.ALWAYS and not evaluation.watched:
            yield "its condition always holds"
        for obstacle in reach.obstacles:
            yield f"part of it is dead: {obstacle.summary}"
        for suppressor in evaluation.suppressors:
            if suppressor.never:
                yield f"nothing suppresses it: {suppressor.obstacles[0].summary}"
        for selector, watched in evaluation.watched:
            if watched.never:
                yield f"absent() is true now: {watched.obstacles[0].summary}"
            if selector is None:
                continue
            gone = [
                one for one in selector.alternatives() if self._inventory.outcome(one) in ("past", "never")
            ]
            if gone and not watched.never:
                yield f"absent() stays silent until every match is gone, though {gone[0]} has no series now"
            for matcher in selector.matchers:
                if matcher.op == "=~" and matcher.label != "__name__":
                    yield f"absent() gives its result no {matcher.label} label"


def _may_write(rule: Rule, selector: Selector) -> bool:
    """False if the labels that the rule sets contradict the selector."""
    fixed = {label: value for label, value in rule.labels.items() if "{{" not in value}
    if rule.kind == "alert":
        fixed["alertname"] = rule.name
    return not any(one.label in fixed and one.rejects(fixed[one.label]) for one in selector.matchers)


def _dropped_label(rules: list[Rule], selector: Selector) -> str | None:
    """A label that the selector needs, and that no rule which is yet to be loaded will write."""
    if any(rule.side == "live" for rule in rules):
        return None
    for label in (matcher.label for matcher in selector.matchers if matcher.rejects("")):
        if all(label not in rule.labels and shape(parse(rule.expr)).of(label) == ABSENT for rule in rules):
            return label
    return None


def _not_loaded(rule: Rule, selector: Selector) -> Obstacle:
    return Obstacle(Kind.RULE_MISSING, f"the rule {rule.name} is declared, but not loaded", selector)


def _through(name: str, obstacles: tuple[Obstacle, ...]) -> tuple[Obstacle, ...]:
    # One route to each obstacle is enough, and rules that share inputs have very many.
    first = {obstacle.summary: obstacle for obstacle in reversed(obstacles)}
    return tuple(replace(obstacle, via=(name, *obstacle.via)) for obstacle in reversed(first.values()))
