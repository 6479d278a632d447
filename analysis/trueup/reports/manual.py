"""What the manual says about a built-in check. A user's own check has no page."""

import functools
import tomllib
from pathlib import Path

from trueup.checks.catalogue import Check

# A link to docs/when-wrong.toml, so that a wheel, which has no docs/, carries the text.
_WHEN_WRONG = Path(__file__).with_name("when-wrong.toml")


def page_of(check: Check) -> str | None:
    """Return the page's path in trueup's repository."""
    return f"docs/reference/checks/{check.id}.md" if check.built_in else None


def link_to(check: Check) -> str | None:
    page = page_of(check)
    return page and f"{page} in trueup's repository"


def when_wrong(check: Check) -> str | None:
    return " ".join(_entries().get(check.id, "").split()) if check.built_in else None


@functools.cache
def _entries() -> dict[str, str]:
    return tomllib.loads(_WHEN_WRONG.read_text(encoding="utf-8"))
