"""The rules that a server has loaded."""

from typing import Any

from trueup.collectors.prometheus.api import Answer, Api, expected_shape
from trueup.redact import redacted
from trueup.tables.rules import Rule


def loaded_rules(api: Api, env: str) -> Answer[list[Rule]]:
    answer = api.get("rules")
    with expected_shape():
        groups = answer.value["groups"] or ()
        rules = [_rule(env, group, rule) for group in groups for rule in group["rules"] or ()]
    return Answer(rules, answer.doubt)


def _rule(env: str, group: dict[str, Any], rule: dict[str, Any]) -> Rule:
    return Rule(
        side="live",
        env=env,
        kind="alert" if rule["type"] == "alerting" else "record",
        rule_group=str(group["name"]),
        name=str(rule["name"]),
        expr=str(rule["query"]),
        for_s=float(rule.get("duration") or 0),
        labels={name: str(value) for name, value in (rule.get("labels") or {}).items()},
        interval_s=float(group.get("interval") or 0) or None,
        state=rule.get("state"),
        health=rule.get("health"),
        last_error=redacted(rule.get("lastError") or "") or None,
    )
