"""The pages, and links between them that keep the snapshot.

A module under `pages/` is a page at the URL of its name. It has `TITLE`, `ORDER` and `show(view)`.
"""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Protocol, cast

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from trueup.app.view import View

HOME = "overview"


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


def link(view: View, name: str, label: str, /, **params: str | None) -> None:
    """Link to a page on the same snapshot. The label is Markdown: pass names through `literal`."""
    given = {key: value for key, value in params.items() if value}
    icon = ":material/arrow_forward:"
    st.page_link(
        page(name),
        label=label,
        icon=icon,
        icon_position="right",
        query_params={"snapshot": view.snapshot.id, **given},
    )


def go(view: View, name: str, /, **params: str) -> None:
    st.switch_page(page(name), query_params={"snapshot": view.snapshot.id, **params})
