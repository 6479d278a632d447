"""Alerting and recording rules, from rule files, PrometheusRules and ConfigMaps, and their promtool tests."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings
from trueup.collectors.cluster.rows.origin import FieldPath, Origin, Place
from trueup.collectors.repo.checkout import Unreadable, parse
from trueup.collectors.repo.manifest_text import is_template
from trueup.collectors.repo.placed import Placed
from trueup.tables.rules import AlertTest, Rule
from trueup.tables.schema import Row
from trueup.tables.sources import Unread
from trueup.units import prometheus_seconds

_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|`[^`]*+`?|#.*""")


def rule_file_rows(obj: KubeObject, origin: Origin) -> Iterator[Row]:
    yield from _rules(obj, origin, origin.locate)
    yield from _alert_tests(obj, origin)


def prometheus_rule_rows(obj: KubeObject, origin: Origin) -> Iterator[Row]:
    return _rules(obj.get("spec"), origin, lambda field: origin.locate(("spec", *field)))


def config_map_rule_rows(obj: KubeObject, origin: Origin) -> Iterator[Row]:
    data = obj.get("data")
    for key, text in data.items() if isinstance(data, dict) else ():
        if not (isinstance(text, str) and "groups:" in text and "expr:" in text):
            continue
        # One with no line was generated from a file, which is read where it lies.
        if (place := origin.locate(("data", key))).line:
            try:
                for document in parse(text, f"the ConfigMap's {key}"):
                    yield from _embedded_rules(Placed(document, place, place.line), origin)
            except Unreadable as error:
                gap = not is_template(text.encode(), error.line)
                yield Unread(path=place.path or "", reason=str(error), gap=gap)


def _embedded_rules(document: Placed, origin: Origin) -> Iterator[Row]:
    return _rules(document.value, origin, lambda field: document.follow(document.value, field).place)


def _rules(holder: Any, origin: Origin, locate: Callable[[FieldPath], Place]) -> Iterator[Row]:
    for group_index, group in enumerate(mappings(dig(holder, "groups"))):
        for index, rule in enumerate(mappings(group.get("rules"))):
            name_key = "alert" if rule.get("alert") else "record"
            if not rule.get(name_key):
                if "expr" in rule:
                    place = locate(("groups", group_index, "rules", index, "expr"))
                    reason = f"line {place.line}: a rule has no `alert` or `record` name"
                    yield Unread(path=place.path or "", reason=reason, gap=True)
                continue
            place = locate(("groups", group_index, "rules", index, name_key))
            try:
                yield (row := _rule(group, rule, origin, place))
                if _is_cut_short(row.expr):
                    raise Unreadable("has a bracket that is never closed")
            except Unreadable as error:
                reason = f"line {place.line}: the rule {rule[name_key]} {error}"
                yield Unread(path=place.path or "", reason=reason, gap=error.gap)


def _rule(group: KubeObject, rule: KubeObject, origin: Origin, place: Place) -> Rule:
    expr = rule.get("expr")
    if not isinstance(expr, str | int | float) or expr == "":
        raise Unreadable("has no `expr`")
    return Rule(
        side="declared",
        env=origin.env,
        kind="alert" if rule.get("alert") else "record",
        rule_group=str(group.get("name") or ""),
        name=str(rule.get("alert") or rule["record"]),
        expr=str(expr).strip(),
        for_s=_seconds(str(rule.get("for") or "0")),
        labels=_labels(group.get("labels"), rule.get("labels")),
        repo=origin.repo,
        path=place.path,
        line=place.line,
    )


def _is_cut_short(expr: str) -> bool:
    """Other syntax that does not parse may be a template, or another server's dialect."""
    bare = _STRING_OR_COMMENT.sub("", expr)
    return "{{" not in expr and any(
        bare.count(left) > bare.count(right) for left, right in ("()", "[]", "{}")
    )


def _seconds(duration: str) -> float:
    if (seconds := prometheus_seconds(duration)) is None:
        raise Unreadable("has a `for` that is not a duration such as 5m", gap="{" not in duration)
    return seconds


def _labels(*given: Any) -> dict[str, str]:
    return {
        str(key): "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        for labels in given
        if isinstance(labels, dict)
        for key, value in labels.items()
    }


def _alert_tests(obj: KubeObject, origin: Origin) -> Iterator[AlertTest]:
    for test_index, test in enumerate(mappings(obj.get("tests"))):
        for index, case in enumerate(mappings(test.get("alert_rule_test"))):
            if not case.get("alertname"):
                continue
            place = origin.locate(("tests", test_index, "alert_rule_test", index, "alertname"))
            expected = list(mappings(case.get("exp_alerts")))
            for alert in expected or [{}]:
                yield AlertTest(
                    name=str(case["alertname"]),
                    expects_firing=bool(expected),
                    labels=_labels(alert.get("exp_labels")),
                    repo=origin.repo,
                    path=place.path,
                    line=place.line,
                )
