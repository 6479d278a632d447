"""Which declared alert is which loaded one, and the subject that names it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace

from trueup.parsers.selectors import canonical
from trueup.tables.drift import SET_AT_DEPLOY
from trueup.tables.rules import ANY_NAMESPACE, Rule


@dataclass(frozen=True)
class Alert:
    subject: str
    # The declared rule if there is one, else the loaded one.
    rule: Rule
    loaded: Rule | None


def slot(rule: Rule) -> tuple[Hashable, ...]:
    """What stays the same when a rule's expression is edited."""
    return rule.rule_group, rule.name, *sorted(rule.labels.items())


def form(rule: Rule) -> tuple[Hashable, ...]:
    return *slot(rule), canonical(rule.expr)


# From the surest match to the loosest. Operators and rulers add labels of their own.
_LIKENESSES: tuple[Callable[[Rule], Hashable], ...] = (
    form,
    lambda rule: (rule.rule_group, rule.name, canonical(rule.expr)),
    slot,
    lambda rule: (rule.name, canonical(rule.expr)),
    lambda rule: (rule.rule_group, rule.name, rule.labels.get("severity")),
)


def pair_alerts(rules: list[Rule]) -> list[Alert]:
    """Each alert once, however many files and replicas hold a copy of it."""
    declared, loaded = (
        _distinct(rule for rule in rules if rule.kind == "alert" and rule.side == side)
        for side in ("declared", "live")
    )
    declared = [_as_deployed(rule, loaded) for rule in declared]
    partners: dict[int, Rule] = {}
    for likeness in _LIKENESSES:
        free = defaultdict(list)
        for rule in loaded:
            free[likeness(rule)].append(rule)
        for index, rule in enumerate(declared):
            if index not in partners and (alike := free.get(likeness(rule))):
                partners[index] = alike.pop(0)
        loaded = [rule for alike in free.values() for rule in alike]

    pairs = [(rule, partners.get(index)) for index, rule in enumerate(declared)]
    pairs += [(rule, rule) for rule in loaded]
    taken: Counter[str] = Counter()
    alerts = []
    for rule, partner in pairs:
        name = _name(rule)
        taken[name] += 1
        alerts.append(Alert(name if taken[name] == 1 else f"{name}~{taken[name]}", rule, partner))
    return alerts


def _as_deployed(rule: Rule, loaded: list[Rule]) -> Rule:
    """What only the deployer knows is taken from a loaded rule that is the same in all else."""
    if SET_AT_DEPLOY not in str(form(rule)):
        return rule
    for other in loaded:
        if _fits(rule.rule_group, other.rule_group) and _fits(rule.name, other.name):
            labels = {key: value for key, value in other.labels.items() if _fits(rule.labels.get(key), value)}
            if any(_fits(spelling, canonical(other.expr)) for spelling in (canonical(rule.expr), rule.expr)):
                return replace(
                    rule,
                    rule_group=other.rule_group,
                    name=other.name,
                    expr=other.expr,
                    labels=rule.labels | labels,
                )
    return rule


def _fits(declared: object, loaded: object) -> bool:
    ours, theirs, mark, anywhere = (
        "".join(str(one).split()) for one in (declared, loaded, SET_AT_DEPLOY, ANY_NAMESPACE)
    )
    pattern = re.escape(ours).replace(re.escape(f'=~"{anywhere}"'), '=~?"[^"]++"')
    return bool(re.fullmatch(pattern.replace(re.escape(mark), r"[\w.-]{1,63}"), theirs))


def _distinct(rules: Iterable[Rule]) -> list[Rule]:
    first: dict[Hashable, Rule] = {}
    for rule in rules:
        first.setdefault((form(rule), rule.for_s), rule)
    return list(first.values())


def _name(rule: Rule) -> str:
    labels = ",".join(f"{label}={value}" for label, value in sorted(rule.labels.items()))
    return f"{rule.rule_group}/{rule.name}" + (f"{{{labels}}}" if labels else "")
