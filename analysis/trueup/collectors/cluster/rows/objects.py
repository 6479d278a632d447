"""Get at the parts of an object that may be any shape."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

KubeObject = dict[str, Any]


class MalformedObject(ValueError):
    """An object that the API server would refuse, such as one with a placeholder where a number belongs."""


def dig(value: Any, *path: str | int) -> Any:
    """Follow keys and indexes; None where the way ends."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def plural_of(kind: str) -> str:
    return kind.lower() + ("es" if kind.endswith("s") else "s")


def mappings(value: Any) -> list[KubeObject]:
    """The mappings in a list; none if it is not a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def timestamp(value: Any) -> datetime | None:
    """An RFC 3339 time in UTC; None for one that is missing, scrubbed, or Go's or Unix's zero."""
    try:
        parsed = datetime.fromisoformat(value)
        parsed = parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        return None
    return parsed if parsed.year > 1970 else None


def unwrap_lists(document: Any) -> Iterator[KubeObject]:
    """Yield the objects of a document, giving items the `kind` that the API leaves out of a typed list."""
    if isinstance(document, list):
        for item in document:
            yield from unwrap_lists(item)
    elif isinstance(document, dict):
        kind = document.get("kind")
        if not (isinstance(kind, str) and kind.endswith("List") and "items" in document):
            yield document
            return
        for item in mappings(document["items"]):
            if kind != "List":
                item.setdefault("kind", kind.removesuffix("List"))
                item.setdefault("apiVersion", document.get("apiVersion"))
            yield from unwrap_lists(item)
