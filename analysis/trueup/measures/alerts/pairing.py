"""Which declared alert is which loaded one, and the subject that names it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from trueup.parsers.selectors import canonical
from trueup.tables.rules import Rule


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


def _distinct(rules: Iterable[Rule]) -> list[Rule]:
    first: dict[Hashable, Rule] = {}
    for rule in rules:
        first.setdefault((form(rule), rule.for_s), rule)
    return list(first.values())


def _name(rule: Rule) -> str:
    labels = ",".join(f"{label}={value}" for label, value in sorted(rule.labels.items()))
    return f"{rule.rule_group}/{rule.name}" + (f"{{{labels}}}" if labels else "")
