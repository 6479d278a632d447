"""The tables that SQL can read, and what their columns mean."""

import re
from contextlib import closing
from functools import cache

from trueup.config.model import Config
from trueup.measures.registry import builders
from trueup.store.database import Database, relation_names
from trueup.store.sql import relations_named
from trueup.store.views import views
from trueup.tables import TABLES
from trueup.tables.schema import STAMPS, Column
from trueup.times import clock


def public_tables() -> list[str]:
    return sorted(name for name in relation_names() if not name.startswith(("internal.", "history.")))


def table_doc(name: str) -> str:
    return "\n\n".join(found[name].doc for found in (TABLES, views()) if name in found)


def tables_about(words: str) -> list[str]:
    """Those that have every word in their name, their description or a declared column."""

    def text(name: str) -> str:
        declared = TABLES[name].columns if name in TABLES else ()
        return " ".join([name, table_doc(name), *(f"{c.name} {c.doc}" for c in declared)]).lower()

    wanted = words.lower().split()
    found = [name for name in public_tables() if all(word in text(name) for word in wanted)]
    return sorted(found, key=lambda name: not all(word in name for word in wanted))


@cache
def columns_of(name: str) -> list[Column]:
    if table := TABLES.get(name):
        return [*table.columns, *(STAMPS if table.stored else ())]
    # Only DuckDB knows a view's columns. Over no snapshot, asking costs the same for every store.
    nothing = {each: lambda _: () for each in (*builders(), "results", "evidence_verdicts")}
    with closing(Database([], now=clock(), config=Config(), builders=nothing)) as db:
        return [Column(column, kind, _meaning(name, column)) for column, kind in db.types_of(name).items()]


def _meaning(name: str, column: str) -> str:
    """A view declares no columns: take what its description says of one, or else the tables under it."""
    if name in TABLES:
        declared = (each.doc for each in columns_of(name) if each.name == column)
        return next((f"As in `{name}`: {doc}" for doc in declared), "")
    sentences = re.split(r"(?<=\.) ", " ".join(views()[name].doc.split()))
    if said := [sentence for sentence in sentences if f"`{column}`" in sentence]:
        return " ".join(said)
    sql = views()[name].sql
    if re.search(rf"(?i)\bAS {re.escape(column)}\b", sql):
        return ""
    under = sorted({each.removeprefix("history.") for each in relations_named(sql)} & {*TABLES, *views()})
    return next(filter(None, (_meaning(each, column) for each in under if each != name)), "")
