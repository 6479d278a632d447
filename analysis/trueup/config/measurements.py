"""Turn a `[[constant]]` entry's measurement, ready or its own, into a query."""

import functools
import json
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from string import Template
from typing import Any

from trueup.config.constants import ConstantSettings
from trueup.config.section import suggestion
from trueup.config.sources import MeasurementRequest
from trueup.resources import resource
from trueup.units import parse_duration

_LABEL = r"[a-zA-Z_][a-zA-Z0-9_]*"
_DURATION = (r"(?:[1-9][0-9]{0,5}[smhdw])", "a duration such as 7d")
# What is pasted outside quotes must have a shape that cannot change the query around it.
_SHAPES = {
    "metric": (r"[a-zA-Z_:][a-zA-Z0-9_:]*", "a metric's name"),
    "by": (_LABEL, "a label's name"),
    "quantile": (r"0\.[0-9]{1,6}", "a quantile such as 0.99"),
    "window": _DURATION,
    "per": _DURATION,
}


class BadMeasurement(ValueError):
    """The entry does not give what its measurement needs."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    method: str
    query: str
    unit: str | None
    relation: str | None
    basis: str | None = None
    no_data: str | None = None


def plan_of(entry: ConstantSettings) -> Plan | None:
    if entry.measurement is None:
        query = entry.promql or entry.sql
        method = "promql" if entry.promql else "sql"
        return Plan(method=method, query=query, unit=entry.unit, relation=entry.relation) if query else None
    if not (ready := _ready().get(entry.measurement)):
        hint = suggestion(entry.measurement, list(_ready()))
        raise BadMeasurement(f"there is no ready measurement `{entry.measurement}`. {hint}")
    template, given = Template(ready["promql"]), ready["defaults"] | entry.using
    names = template.get_identifiers()
    for name in given.keys() - names:
        raise BadMeasurement(f"`{entry.measurement}` takes no `using.{name}`. {suggestion(name, names)}")
    for name in names - given.keys():
        raise BadMeasurement(f"`{entry.measurement}` needs `using.{name}`")
    texts = {name: _as_promql(name, value) for name, value in given.items()}
    if entry.measurement == "timeout":
        texts["metric"] = texts["metric"].removesuffix("_bucket")
    in_milliseconds = entry.measurement == "timeout" and texts["metric"].endswith(("_milliseconds", "_ms"))
    return Plan(
        method=entry.measurement,
        query=template.substitute(texts),
        unit=entry.unit or ("ms" if in_milliseconds else ready["unit"]),
        relation=entry.relation or ready["relation"],
        basis=Template(ready["basis"]).substitute(texts),
        no_data=ready.get("no_data"),
    )


def measurement_requests(entries: Iterable[ConstantSettings]) -> tuple[MeasurementRequest, ...]:
    requests = set()
    for entry in entries:
        # `constants/misfit` reports it, with the constant's line.
        with suppress(BadMeasurement):
            if (plan := plan_of(entry)) and plan.method != "sql":
                requests.add(MeasurementRequest(plan.query, tuple(entry.env)))
    return tuple(sorted(requests))


@functools.cache
def _ready() -> dict[str, Any]:
    return tomllib.loads(resource("data/measurements.toml").read_text(encoding="utf-8"))


def _as_promql(name: str, value: str | float | dict[str, str]) -> str:
    if name == "labels":
        if not isinstance(value, dict) or not all(re.fullmatch(_LABEL, label) for label in value):
            raise BadMeasurement('`using.labels` must be a table of labels, such as {job = "api"}')
        return ",".join(
            f"{key}={json.dumps(text, ensure_ascii=False)}" for key, text in sorted(value.items())
        )
    shape, description = _SHAPES[name]
    if not re.fullmatch(shape, str(value)):
        raise BadMeasurement(f"`using.{name}` must be {description}")
    return f"{parse_duration(str(value)).total_seconds():.0f}" if name == "per" else str(value)
