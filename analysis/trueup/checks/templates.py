"""Fill a header's templates. Values are only ever text: nothing in them is evaluated."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_OPTIONAL = re.compile(r"\{\?(.*?)\?\}")


def as_text(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float() | Decimal():
            return f"{float(value):.4g}" if abs(float(value)) < 1000 else f"{float(value):.0f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S}"
        case list() | tuple():
            return ", ".join(map(as_text, value))
        case dict():
            return ", ".join(f"{key}={as_text(item)}" for key, item in value.items())
    return "" if value is None else str(value)


def fill(template: str | None, values: Mapping[str, Any], quote: Callable[[str], str] = str) -> str | None:
    """Leave alone braces that name no value, as PromQL and jsonpath have them."""

    def replacement(found: re.Match[str]) -> str:
        if found[1] not in values:
            return found[0]
        return quote("?" if values[found[1]] is None else as_text(values[found[1]]))

    def optional(found: re.Match[str]) -> str:
        named = {name: values.get(name) for name in _PLACEHOLDER.findall(found[1])}
        if any(value is None or value is False for value in named.values()):
            return ""
        return _PLACEHOLDER.sub(lambda one: "" if named[one[1]] is True else one[0], found[1])

    return _PLACEHOLDER.sub(replacement, _OPTIONAL.sub(optional, template)) if template else None
