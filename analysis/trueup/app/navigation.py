"""The pages, and links between them that keep the snapshot.

A module under `pages/` is a page at the URL of its name. It has `TITLE`, `ORDER` and `show(view)`.
"""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Protocol, cast
from urllib.parse import urlencode

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from trueup.app.view import View

HOME = "overview"
# Reached from a list, and so not in the menu.
UNLISTED = ("finding",)
# The page that each part of the menu starts with.
GROUPS = {"service": "Look into", "changes": "Report", "sources": "Data"}


class Page(Protocol):
    TITLE: str
    ORDER: int

    def show(self, view: View) -> None: ...


@cache
def page_modules() -> dict[str, Page]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).with_name("pages"))])]
    found = {name: cast(Page, importlib.import_module(f"trueup.app.pages.{name}")) for name in names}
    return dict(sorted(found.items(), key=lambda entry: entry[1].ORDER))


def page(name: str, run: Callable[[], None] = lambda: None) -> StreamlitPage:
    """Streamlit knows a page by its URL, so one that is only linked to needs nothing to run."""
    return st.Page(run, title=page_modules()[name].TITLE, url_path=name, default=name == HOME)


def href(view: View, name: str, /, **params: str | None) -> str:
    """For a plain link. Streamlit's own rewrites the address as it leaves, so Back would lose the place."""
    given = {key: value for key, value in params.items() if value}
    return f"./{'' if name == HOME else name}?{urlencode({'snapshot': view.snapshot.id} | given)}"


def here(view: View, name: str, /, **params: str | None) -> str:
    """A link to the page that is open, with its filters kept."""
    return href(view, name, **(st.query_params.to_dict() | params))
