"""Stored rows, read back as the classes that declare them."""

from typing import TypeVar

from trueup.store.database import Database
from trueup.tables.schema import Row

R = TypeVar("R", bound=Row)


def columns_of(row_class: type[Row], alias: str) -> str:
    """A select list whose rows the class takes as keywords."""
    return ", ".join(f'{alias}."{column.name}"' for column in row_class.table.columns)


def stored(db: Database, row_class: type[R], column: str, value: str) -> list[R]:
    columns = columns_of(row_class, "t")
    query = f"SELECT {columns} FROM {row_class.table.name} AS t WHERE {column} = $value ORDER BY ALL"
    return [row_class(**row) for row in db.rows(query, {"value": value})]
