"""Kubernetes label selectors, over objects whose labels the deployer may add to."""

from collections.abc import Iterable, Iterator
from typing import Any

from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.collectors.cluster.rows.values import spelled
from trueup.tables.drift import SET_AT_DEPLOY

_ADDED_AT_DEPLOY = ("app.kubernetes.io/instance", "app.kubernetes.io/managed-by")
_ADDED_BY = ("toolkit.fluxcd.io/", "argocd.argoproj.io/", "statefulset.kubernetes.io/", "rollouts-pod")


def all_of(answers: Iterable[bool | None]) -> bool | None:
    seen = set(answers)
    return False if False in seen else None if None in seen else True


def any_of(answers: Iterable[bool | None]) -> bool | None:
    seen = set(answers)
    return True if True in seen else None if None in seen else False


def is_placeholder(value: object) -> bool:
    return any(mark in str(value) for mark in (SET_AT_DEPLOY, "${", "{{"))


def same(one: object, other: object) -> bool | None:
    return None if is_placeholder(one) or is_placeholder(other) else one == other


def selects(selector: Any, labels: Any) -> bool | None:
    """None where that depends on something that git does not show."""
    have = labels if isinstance(labels, dict) else {}

    def meets(key: str, operator: str, values: list[str]) -> bool | None:
        if key not in have and (key in _ADDED_AT_DEPLOY or any(mark in key for mark in _ADDED_BY)):
            return None
        found: bool | None = key in have
        if found and operator in ("In", "NotIn"):
            found = any_of(same(spelled(have[key]), value) for value in values)
        return None if found is None else found == (operator in ("In", "Exists"))

    return all_of(meets(*requirement) for requirement in _requirements(selector))


def selector_text(selector: Any) -> str:
    def text(key: str, operator: str, values: list[str]) -> str:
        if operator in ("Exists", "DoesNotExist"):
            return key if operator == "Exists" else f"!{key}"
        is_equality = operator == "In" and len(values) == 1
        return f"{key}={values[0]}" if is_equality else f"{key} {operator.lower()} ({','.join(values)})"

    return ",".join(text(*requirement) for requirement in _requirements(selector))


def _requirements(selector: Any) -> Iterator[tuple[str, str, list[str]]]:
    labels = dig(selector, "matchLabels")
    for key, value in labels.items() if isinstance(labels, dict) else ():
        yield str(key), "In", [spelled(value)]
    for one in mappings(dig(selector, "matchExpressions")):
        values = one.get("values")
        listed = values if isinstance(values, list) else []
        yield str(one.get("key")), str(one.get("operator")), [spelled(value) for value in listed]
