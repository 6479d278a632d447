"""What a Prometheus does to its alerts on their way out, from its configuration or its custom resource."""

import re
from collections.abc import Iterator
from typing import Any

from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.alerting.selection import is_placeholder
from trueup.collectors.repo.alerting.stack import PROMETHEUS_FILE, Member, Stack
from trueup.parsers.selectors import Matcher
from trueup.redact import redacted
from trueup.tables.alert_delivery import AlertSender
from trueup.tables.drift import SET_AT_DEPLOY

ANY_LABEL = "*"
_OPERATORS_OWN = {"prometheus": SET_AT_DEPLOY, "prometheus_replica": SET_AT_DEPLOY}


def sender_in_config(config: Any, **identity: Any) -> AlertSender:
    rewritten: list[str] = []
    dropped = []
    for step in mappings(dig(config, "alerting", "alert_relabel_configs")):
        action, pattern = str(step.get("action") or "replace").lower(), spelled(step.get("regex", "(.*)"))
        sources = step.get("source_labels")
        if action in ("drop", "keep") and isinstance(sources, list) and len(sources) == 1:
            matcher = Matcher(str(sources[0]), "=~" if action == "drop" else "!~", redacted(pattern))
            dropped.append(str(matcher))
        elif action == "labeldrop" and re.fullmatch(r"\w+", pattern):
            rewritten.append(pattern)
        else:
            target = str(step.get("target_label") or "$")
            rewritten.append(ANY_LABEL if "$" in target else target)
    return AlertSender(
        external_labels=_labels(dig(config, "global", "external_labels")),
        rewritten_labels=rewritten,
        dropped_when=dropped,
        **identity,
    )


def declared_senders(stack: Stack) -> Iterator[AlertSender]:
    for one in stack.of(PROMETHEUS_FILE):
        sends = bool(one.spec("alerting", "alertmanagers"))
        # A file by itself may be anybody's example, so it is never blamed.
        own = {"side": "declared", "env": stack.env, "has_alertmanager": sends or None, **one.where()}
        yield sender_in_config(one.spec(), name=own["path"] or "", **own)
    for one in stack.of("Prometheus", "ThanosRuler"):
        if one.is_values or one.spec("ruleSelector") is not None:
            yield _of_resource(one, stack.env)


def _of_resource(server: Member, env: str | None) -> AlertSender:
    ways = ("additionalAlertManagerConfigs", "alertmanagersUrl", "alertmanagersConfig")
    sends = bool(server.spec("alerting", "alertmanagers") or any(map(server.spec, ways)))
    relabels = server.spec("additionalAlertRelabelConfigs") or server.spec("alertRelabelConfigs")
    relabels = relabels or "alertRelabelings" in str(server.spec("alerting"))
    own = server.spec("labels" if server.kind == "ThanosRuler" else "externalLabels")
    return AlertSender(
        side="declared",
        env=env,
        name="/".join(filter(None, (server.namespace, server.name))) or server.where()["path"] or "",
        has_alertmanager=sends or (None if server.is_values or server.doubt else False),
        # Other values may add to them.
        external_labels=None if server.is_values and not own else _OPERATORS_OWN | _labels(own),
        rewritten_labels=[ANY_LABEL]
        if relabels
        else [*filter(None, [spelled(server.spec("enforcedNamespaceLabel"))])],
        dropped_when=[],
        **server.where(),
    )


def _labels(given: Any) -> dict[str, str]:
    return {
        str(label): SET_AT_DEPLOY if is_placeholder(value) else redacted(spelled(value))
        for label, value in (given.items() if isinstance(given, dict) else ())
    }
