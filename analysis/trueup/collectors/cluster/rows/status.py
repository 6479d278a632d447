"""Fields that pods, nodes and events share, read from objects that may be any shape."""

from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings


def text(value: Any) -> str | None:
    return str(value) if value and not isinstance(value, dict | list) else None


def whole(value: Any) -> int | None:
    return value if type(value) is int and abs(value) < 2**63 else None


def conditions(obj: KubeObject) -> dict[str, KubeObject]:
    return {str(condition.get("type")): condition for condition in mappings(dig(obj, "status", "conditions"))}


def holds(condition: KubeObject | None) -> bool:
    # YAML that was saved without its quotes turns "True" into a boolean.
    return dig(condition, "status") in ("True", True)
