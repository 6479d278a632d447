"""A queue with its handler, however they are declared."""

from dataclasses import dataclass

DEFAULT_VISIBILITY_S = "30"
DEFAULT_TIMEOUT_S = "3"


@dataclass(frozen=True)
class Figure:
    text: str
    path: str
    line: int | None
    is_default: bool = False


@dataclass(frozen=True)
class Handled:
    env: str | None
    # The folder or file that declares both.
    home: str
    queue: str
    handler: str
    visibility: Figure
    timeout: Figure
