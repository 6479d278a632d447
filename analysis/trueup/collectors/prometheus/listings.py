"""Keep only the scope's part of listings that the server cannot filter."""

from collections.abc import Mapping
from typing import Any

from trueup.measures.alerts.scope import labelled_elsewhere, selects_elsewhere
from trueup.parsers.promql import Unparseable
from trueup.parsers.selectors import selectors_in


def within_scope(endpoint: str, data: Any, scope: Mapping[str, str]) -> Any:
    if scope and endpoint.startswith("rules"):
        for group in data["groups"] or ():
            group["rules"] = [_own_alerts(one, scope) for one in group["rules"] or () if _applies(one, scope)]
    elif scope and endpoint.partition("?")[0] == "targets":
        data["activeTargets"] = _own(data["activeTargets"], scope)
    return data


def _own(items: list[dict[str, Any]] | None, scope: Mapping[str, str]) -> list[dict[str, Any]]:
    return [item for item in items or () if not labelled_elsewhere(item.get("labels"), scope)]


def _applies(rule: dict[str, Any], scope: Mapping[str, str]) -> bool:
    if labelled_elsewhere(rule.get("labels"), scope):
        return False
    try:
        selectors = selectors_in(str(rule["query"]))
    except Unparseable:
        return True
    return not selectors or not all(selects_elsewhere(selector, scope) for selector in selectors)


def _own_alerts(rule: dict[str, Any], scope: Mapping[str, str]) -> dict[str, Any]:
    """A rule that fires for another cluster alone is inactive here."""
    if not rule.get("alerts"):
        return rule
    alerts = _own(rule["alerts"], scope)
    states = {alert.get("state") for alert in alerts}
    state = next((one for one in ("firing", "pending") if one in states), "inactive")
    return rule | {"alerts": alerts, "state": state}
