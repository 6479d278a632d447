"""Flux's `postBuild` substitution of `${NAME}`."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.workloads import is_workload
from trueup.collectors.repo.roots import Declared
from trueup.parsers.yaml_text import YamlError, load_documents
from trueup.tables.drift import SET_AT_DEPLOY

_VARIABLE = re.compile(r"\$(?P<escaped>\$)?\{(?P<name>\w+)(?:(?P<fallback>:?=|:-)|(?=\W))(?P<rest>[^${}]*)\}")
_SWITCH = "kustomize.toolkit.fluxcd.io/substitute"


@dataclass(frozen=True)
class Variables:
    known: dict[str, object]
    # False when a Secret, or a ConfigMap that was not found, may hold more.
    is_complete: bool

    def substituted(self, render: Callable[[], Iterable[Declared]]) -> Iterator[Declared]:
        for declared in render():
            obj = declared.obj
            if "disabled" not in (dig(obj, "metadata", key, _SWITCH) for key in ("labels", "annotations")):
                # In a name or a query, an unknown variable stays as it is written.
                is_compared = is_workload(obj) or obj.get("kind") == "HelmRelease"
                obj = {
                    key: self._walk(value, key, is_compared and key == "spec") for key, value in obj.items()
                }
            yield replace(declared, obj=obj)

    def _walk(self, value: Any, key: str, mark_unknown: bool) -> Any:
        if isinstance(value, dict):
            return {name: self._walk(child, name, mark_unknown) for name, child in value.items()}
        if isinstance(value, list):
            return [self._walk(child, "value", mark_unknown) for child in value]
        if not isinstance(value, str) or "${" not in value:
            return value
        text = _VARIABLE.sub(lambda found: self._value(found, mark_unknown), value)
        # Flux substitutes in YAML text, so a variable that stands alone may become a number.
        if key != "value" and _VARIABLE.fullmatch(value) and text.isalnum():
            with suppress(YamlError):
                return next(load_documents(text), None)
        return text

    def _value(self, found: re.Match[str], mark_unknown: bool) -> str:
        if found["escaped"]:
            return found[0][1:]
        value = self.known.get(found["name"])
        # Such as ${NAME:0:3}, which is not worked out.
        is_function = found["rest"] and not found["fallback"]
        if is_function or (value is None and not self.is_complete):
            return SET_AT_DEPLOY if mark_unknown else found[0]
        if value in (None, ""):
            return found["rest"]
        return str(value).lower() if isinstance(value, bool) else str(value)
