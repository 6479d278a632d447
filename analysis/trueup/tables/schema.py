"""Row declarations: a decorated class gives a table's DDL and its reference page."""

import dataclasses
import inspect
import types
from collections.abc import Callable
from datetime import date, datetime
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

SourceKind = Literal[
    "repo", "code", "cluster", "prometheus", "alertmanager", "aws", "health", "postgres", "redis"
]
Side = Literal["declared", "live"]

# Times are stored as UTC without a zone, so that results do not depend on the reader's.
_SQL_TYPES: dict[Any, str] = {
    str: "VARCHAR",
    int: "BIGINT",
    float: "DOUBLE",
    bool: "BOOLEAN",
    datetime: "TIMESTAMP",
    date: "DATE",
}


@dataclasses.dataclass(frozen=True)
class Column:
    name: str
    sql_type: str
    doc: str


@dataclasses.dataclass(frozen=True)
class Table:
    name: str
    doc: str
    columns: tuple[Column, ...]
    fed_by: tuple[SourceKind, ...]
    stored: bool


class Row:
    """Base of every declared row."""

    __slots__ = ()
    table: ClassVar[Table]


R = TypeVar("R", bound=Row)
TABLES: dict[str, Table] = {}
STAMPS = (
    Column("source", "VARCHAR", "The source that the row came from; joins `sources`"),
    Column("snapshot", "VARCHAR", "The snapshot that holds the row"),
)


@dataclass_transform(kw_only_default=True)
def table(name: str, *, fed_by: tuple[SourceKind, ...], stored: bool = True) -> Callable[[type[R]], type[R]]:
    """Declare a table. A stored one is written to snapshots, with `source` and `snapshot` added.

    `fed_by` lists the kinds of source that its rows rest on. Internal tables are named `internal.<name>`.
    """

    def declare(cls: type[R]) -> type[R]:
        hints = get_type_hints(cls, include_extras=True)
        columns = tuple(
            Column(field, _sql_type(get_args(hint)[0]), get_args(hint)[1])
            for field, hint in hints.items()
            if get_origin(hint) is Annotated
        )
        doc = inspect.cleandoc(cls.__doc__ or "")
        cls.table = TABLES[name] = Table(name, doc, columns, fed_by, stored)
        return dataclasses.dataclass(slots=True, kw_only=True)(cls)

    return declare


def _sql_type(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        return _sql_type(next(argument for argument in arguments if argument is not types.NoneType))
    if origin is Literal:
        return "VARCHAR"
    if origin is list:
        return f"{_sql_type(arguments[0])}[]"
    if origin is dict:
        return f"MAP(VARCHAR, {_sql_type(arguments[1])})"
    return _SQL_TYPES[hint]
