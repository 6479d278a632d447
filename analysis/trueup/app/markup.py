"""Tables, cards and tiles as HTML. Unlike a canvas, it wraps, cuts no number and has real links."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import streamlit as st

from trueup.app.text import code_spans
from trueup.reports.tabular import cell
from trueup.reports.text import html
from trueup.tables.results import Result

VERDICTS = {"fail": "✕ Fail", "unknown": "? Unknown", "waived": "~ Waived", "pass": "✓ Pass"}
_TONES = {"critical": "bad", "warning": "doubt", "pass": "good"}
_LONG = 28
_SHORT = 16


class Markup(str):
    """HTML that is safe to show. Any other text is escaped."""

    __slots__ = ()


@dataclass(frozen=True)
class Tile:
    label: str
    figure: str
    note: str = ""
    href: str | None = None


def safe(text: str) -> Markup:
    """What stands between backticks is shown as code."""
    if isinstance(text, Markup):
        return text
    parts = code_spans(text)
    return Markup(
        "".join(f"<code>{html(one[1:-1])}</code>" if at % 2 else html(one) for at, one in enumerate(parts))
    )


def joined(*parts: str | None, by: str = " · ") -> Markup:
    return Markup(by.join(safe(part) for part in parts if part))


def anchor(text: str, href: str) -> Markup:
    return Markup(f'<a href="{html(href)}">{safe(text)}</a>')


def tag(text: str, tone: str = "") -> Markup:
    return Markup(f'<span class="tag {tone}">{html(text)}</span>')


def verdict_tag(result: Result) -> Markup:
    if result.verdict == "fail":
        return tag(result.severity.capitalize(), _TONES.get(result.severity, ""))
    return tag(VERDICTS[result.verdict], _TONES.get(result.verdict, ""))


def card(heading: str, *lines: str | None, note: str = "", chosen: bool = False) -> Markup:
    body = "".join(f"<p>{safe(line)}</p>" for line in lines if line)
    footer = f"<small>{safe(note)}</small>" if note else ""
    return Markup(f'<div class="card{" chosen" * chosen}">{safe(heading)}{body}{footer}</div>')


def show(*parts: Markup, kind: str = "") -> None:
    st.html(f'<div class="tu {kind}">{"".join(parts)}</div>')


def show_links(links: Mapping[str, str]) -> None:
    show(*(anchor(f"{text} →", href) for text, href in links.items()), kind="links")


def show_tiles(tiles: Iterable[Tile]) -> None:
    def shown(tile: Tile) -> Markup:
        inner = f"<small>{safe(tile.label)}</small><b>{safe(tile.figure)}</b><small>{safe(tile.note)}</small>"
        return Markup(f'<a href="{html(tile.href)}">{inner}</a>' if tile.href else f"<div>{inner}</div>")

    show(*map(shown, tiles), kind="tiles")


def show_table(headings: Sequence[str], rows: Sequence[Sequence[Any]], chosen: int | None = None) -> None:
    numeric = [any(_is_number(row[at]) for row in rows) for at in range(len(headings))]

    def shown(value: Any, is_numeric: bool) -> str:
        text = _text(value)
        length = 0 if isinstance(value, Markup) and "tag" in value else len(text)
        kind = "number" if is_numeric else "long" if length > _LONG else "short" * (length <= _SHORT)
        return f'<td class="{kind}">{safe(text)}</td>'

    head = "".join(
        f'<th class="{"number" * kind}">{html(one)}</th>' for one, kind in zip(headings, numeric, strict=True)
    )
    body = "".join(
        f'<tr class="{"chosen" * (at == chosen)}">{"".join(map(shown, row, numeric))}</tr>'
        for at, row in enumerate(rows)
    )
    show(Markup(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"), kind="scroll")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    return f"{value:,}" if type(value) is int else value if isinstance(value, str) else cell(value)
