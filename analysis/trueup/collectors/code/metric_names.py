"""The series names that each metrics library gives a metric when Prometheus scrapes it."""

import re

from trueup.measures.alerts.series_names import SUFFIXES_BY_TYPE

_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds", "min": "minutes"}
_UNITS |= {"h": "hours", "d": "days", "By": "bytes", "KiBy": "kibibytes", "MiBy": "mebibytes", "%": "percent"}


def exposed_names(client: str, kind: str, name: str, unit: str = "") -> list[str]:
    if client == "Micrometer":
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower() if "." not in name else name
        unit = "seconds" if kind == "timer" else unit
    elif client == "OpenTelemetry":
        unit = _spelled_out(unit, kind)
    name = re.sub(r"[^\w:]", "_", name)
    adds_total = kind == "counter" and client in (
        "Micrometer",
        "OpenTelemetry",
        "prometheus_client",
        "client_java",
    )
    name = name.removesuffix("_total") if adds_total else name
    if unit and not name.endswith(f"_{unit}"):
        name += f"_{unit}"
    if client == "Micrometer" and kind in ("timer", "summary"):
        # Buckets appear only where a histogram is switched on, which configuration can do.
        return [name + ending for ending in ("_count", "_sum", "_max", "_bucket")]
    if client == "prometheus_client" and kind == "summary":
        return [f"{name}_sum", f"{name}_count"]
    return [name + ending for ending in SUFFIXES_BY_TYPE.get(kind, ("_total" if adds_total else "",))]


def _spelled_out(unit: str, kind: str) -> str:
    if unit == "1":
        return "ratio" if kind == "gauge" else ""
    amount, _, per = re.sub(r"\{[^{}]*\}", "", unit).partition("/")
    words = [_UNITS.get(amount, amount), *(("per", _UNITS.get(per, per).removesuffix("s")) if per else ())]
    return "_".join(filter(None, words))
