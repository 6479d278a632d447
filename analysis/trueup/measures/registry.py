"""Derived tables: a function in a subject's `derive` modules fills each one when a query first names it."""

import functools
import importlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from trueup.store.database import Builder, Database
from trueup.tables.schema import Row

R = TypeVar("R", bound=Row)
_BUILDERS: dict[str, Builder] = {}


def derives(
    row: type[R],
) -> Callable[[Callable[[Database], Iterable[R]]], Callable[[Database], Iterable[R]]]:
    def register(build: Callable[[Database], Iterable[R]]) -> Callable[[Database], Iterable[R]]:
        _BUILDERS[row.table.name] = build
        return build

    return register


@functools.cache
def builders() -> dict[str, Builder]:
    for path in sorted(Path(__file__).parent.glob("*/derive*.py")):
        importlib.import_module(f"trueup.measures.{path.parent.name}.{path.stem}")
    return _BUILDERS
