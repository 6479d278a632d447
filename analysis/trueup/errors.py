"""Errors that are shown to the user as a message and a remedy, without a traceback."""

import os

from trueup.redact import redacted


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
        return [f"error: {self}"]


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
