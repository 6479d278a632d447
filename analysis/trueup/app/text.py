"""Text for Streamlit, which reads nearly every string as Markdown."""

import re

from trueup.reports.text import printable

_WORDS = {"env": "environment", "repo": "repository", "id": "ID", "sql": "SQL", "url": "URL", "aws": "AWS"}
_UNITS = {"s": "s", "ms": "ms", "pct": "%", "days": "days", "at": "UTC"}
# Streamlit makes links, emoji and icons of these even when they are escaped.
_ACTIVE = re.compile(r":[^\s\d]|:\d+:|www\.|@|^(?:<?->?|<-|--|[<>~]=)$", re.IGNORECASE)
_CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")


def literal(text: str) -> str:
    """Return Markdown that shows `text` as it is. Labels, captions, headers and alerts are all Markdown."""
    return " ".join(
        f"`{word.replace('`', 'ˋ')}`"  # noqa: RUF001
        if _ACTIVE.search(word)
        else re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", word)
        for word in printable(text).split()
    )


def code_spans(text: str) -> list[str]:
    """Prose and code in turn. The code keeps its backticks."""
    return _CODE_SPAN.split(printable(text))


def prose(text: str) -> str:
    """As `literal`, for trueup's own sentences: what stands between backticks is shown as code."""
    parts = code_spans(text)
    parts[::2] = (re.sub(r"\S+", lambda word: literal(word[0]), part) for part in parts[::2])
    return "".join(parts)


def file_name(*parts: str | None) -> str:
    return "-".join(re.sub(r"[^\w.-]+", "-", part) for part in parts if part)


def label(column: str) -> str:
    """`slowest_s` becomes `Slowest (s)`."""
    words = column.split("_")
    unit = f" ({_UNITS[words.pop()]})" if len(words) > 1 and words[-1] in _UNITS else ""
    text = " ".join(_WORDS.get(word, word) for word in words)
    return text[:1].upper() + text[1:] + unit
