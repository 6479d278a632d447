"""Errors that are shown to the user as a message and a remedy, without a traceback."""

import os
import re

from trueup.redact import redacted

# What stands in backticks is a command to run, and keeps its flags.
_FLAG_WITH_A_PARAMETER = re.compile(r"`[^`]*`|--(store|at|config|env|period|against|team)\b")


def _as_parameter(found: re.Match[str]) -> str:
    return f"`{found[1]}`" if found[1] else found[0]


class TrueupError(Exception):
    """Something the user can mend. `message` names the file or source; `remedy` says what to do."""

    exit_status = 2

    def __init__(self, message: str, remedy: str = "") -> None:
        message, remedy = redacted(message), redacted(remedy)
        super().__init__(message, remedy)
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message.rstrip('.')}. {self.remedy}" if self.remedy else self.message

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of a traceback."""
        return [f"error: {_FLAG_WITH_A_PARAMETER.sub(_as_parameter, str(self))}"]


class UsageError(TrueupError):
    """Wrong arguments, config or SQL."""


class SourceError(TrueupError):
    """A source could not be read. The other sources are still collected."""

    exit_status = 3


class StoreError(TrueupError):
    """The store could not be read or written, so nothing can be judged."""

    exit_status = 3


def unexpected(error: Exception, subject: str) -> str:
    """Word a fault of trueup's own. With TRUEUP_DEBUG set, raise it instead."""
    if os.environ.get("TRUEUP_DEBUG"):
        raise error
    # Not the error's text, which may quote what was being read.
    return (
        f"trueup failed on {subject} ({type(error).__name__}). "
        "Run it again with TRUEUP_DEBUG=1, and report what that prints."
    )
