"""Where a Kubernetes object came from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from trueup.tables.schema import Side
from trueup.tables.workloads import Renderer

# Keys and list indexes from the object's top: ("spec", "template", "spec", "containers", 0, "image").
FieldPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Place:
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Guess:
    """An object was rendered without one of its deployer's inputs."""

    # Completes "it may depend on ...".
    reason: str
    # What another guess gave. None where any field may differ, or the object may not exist.
    other: dict[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class Origin:
    side: Side
    env: str | None
    repo: str | None = None
    renderer: Renderer | None = None
    root: str | None = None
    guess: Guess | None = None
    # The file and line that set a field of this object; the empty path stands for the object itself.
    locate: Callable[[FieldPath], Place] = lambda _field: Place()
    # Of a character in a field's text.
    locate_text: Callable[[FieldPath, int], Place] = lambda _field, _offset: Place()
