"""The labels with which an alert arrives at Alertmanager: its series', its rule's and its server's."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from trueup.measures.alerts.labels import ABSENT, Choices, Shape, carriers, is_narrowed, shape
from trueup.parsers.promql import Unparseable, parse
from trueup.tables.alert_delivery import AlertSender
from trueup.tables.drift import SET_AT_DEPLOY
from trueup.tables.rules import Rule

Labels = dict[str, Choices]
_COPIED = re.compile(r"\{\{-?\s*(?:\$labels|\.Labels)\.(\w+)\s*-?\}\}")
_NEVER_EXTERNAL = {"alertname", "severity", "namespace", "job", "instance", "pod", "container", "service"}


@dataclass(frozen=True)
class Arrivals:
    """Each way in which one alert can be labelled."""

    variants: list[Labels]
    # False where some of them may never occur.
    are_real: bool


@dataclass
class Labelling:
    # Those that the routing looks at.
    wanted: Collection[str]
    senders: list[AlertSender]
    # Labels that rules set, and that no server would therefore add to every alert.
    of_rules: Collection[str]
    # By selector, the combinations that its series have.
    series: Mapping[str, list[dict[str, str]]] = field(default_factory=dict)

    def of(self, rule: Rule) -> Arrivals:
        shapes, are_real = self._shapes(rule.expr)
        variants = [{label: self._value(label, rule, one) for label in self.wanted} for one in shapes]
        return Arrivals(list({tuple(one.values()): one for one in variants}.values()), are_real)

    def _shapes(self, expr: str) -> tuple[list[Shape], bool]:
        try:
            tree = parse(expr)
            shapes = []
            for branch, selector in carriers(tree):
                seen = self.series.get(str(selector), [])
                exact = (Shape({label: frozenset({text}) for label, text in one.items()}) for one in seen)
                shapes += [shape(branch, {selector: one}) for one in exact if selector] or [shape(branch)]
            return shapes, not is_narrowed(tree)
        except Unparseable:
            return [Shape()], False

    def _value(self, label: str, rule: Rule, result: Shape) -> Choices:
        rewritten = {one for sender in self.senders for one in sender.rewritten_labels}
        if label in rewritten or "*" in rewritten:
            return "any"
        text = rule.name if label == "alertname" else rule.labels.get(label)
        if text and (copied := _COPIED.fullmatch(text)):
            own = result.of(copied[1])
        else:
            own = result.of(label) if text is None else _choices(text)
        if isinstance(own, str) or "" not in own:
            return own
        external = self._external(label)
        return external if isinstance(external, str) else (own - ABSENT) | external

    def _external(self, label: str) -> Choices:
        known = [one.external_labels for one in self.senders if one.external_labels is not None]
        if not known or len(known) < len(self.senders):
            return ABSENT if label in _NEVER_EXTERNAL or label in self.of_rules else "any"
        values = {one.get(label, "") for one in known}
        return _choices(values.pop()) if len(values) == 1 else "any"


def _choices(text: str) -> Choices:
    return "any" if any(mark in text for mark in ("{{", "${", SET_AT_DEPLOY)) else frozenset({text})
