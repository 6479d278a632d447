"""SQL files with a YAML header, which is the form of both checks and evidence tables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar, get_args

from pydantic import AfterValidator, ValidationError

from trueup.config.section import OneOrMore, Section, explain_invalid, suggestion
from trueup.decoding import text_with_lf
from trueup.errors import UsageError
from trueup.parsers.yaml_text import YamlError, load_documents
from trueup.resources import resource
from trueup.store.database import Database, relation_names
from trueup.store.sandbox import Answer, ask
from trueup.store.sql import relations_named
from trueup.store.views import views
from trueup.tables import TABLES
from trueup.tables.schema import SourceKind
from trueup.tables.sources import ANY_SOURCE

MAX_BYTES = 2**20
_HEADER = re.compile(r"\s*/\*(.*?)\*/(.*)", re.DOTALL)


def _as_source_kinds(need: str) -> str:
    """Allow a table's name in place of the kinds of source that feed it."""
    kinds = list(get_args(SourceKind))
    if need in relation_names() and need not in kinds:
        return "|".join(sorted(_kinds_behind(need.removeprefix("history."), set())) or kinds)
    for kind in need.split("|"):
        if kind not in kinds:
            raise ValueError(f"`{kind}` is no kind of source or table. {suggestion(kind, kinds)}")
    return need


def _kinds_behind(name: str, visited: set[str]) -> set[str]:
    if name in TABLES:
        return set() if TABLES[name].fed_by == ANY_SOURCE else set(TABLES[name].fed_by)
    if name in visited or name not in views():
        return set()
    named = relations_named(views()[name].sql)
    return {kind for each in named for kind in _kinds_behind(each.removeprefix("history."), {*visited, name})}


class Header(Section):
    title: str
    """One line that says what it shows."""
    needs: Annotated[list[Annotated[str, AfterValidator(_as_source_kinds)]], OneOrMore] = []
    """Kinds of source that it rests on. `repo|prometheus` means either; a table stands for its own."""
    params: dict[str, Any] = {}
    """Default values, used in the SQL as `$name`."""


H = TypeVar("H", bound=Header)


@dataclass(frozen=True)
class QueryFile(Generic[H]):
    id: str
    path: Path
    header: H
    sql: str
    built_in: bool

    def params(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        for name, value in overrides.items():
            if name not in self.header.params:
                raise UsageError(
                    f"{self.id} has no parameter `{name}`", suggestion(name, [*self.header.params])
                )
            default = self.header.params[name]
            if isinstance(default, bool) and not isinstance(value, int):
                raise UsageError(
                    f"{self.id}: `{name}` must be true or false", f"The default is {str(default).lower()}."
                )
            if isinstance(default, int | float) and not isinstance(value, int | float):
                raise UsageError(f"{self.id}: `{name}` must be a number", f"The default is {default}.")
        return {**self.header.params, **overrides}

    def ask(self, db: Database, params: Mapping[str, Any]) -> Answer:
        try:
            return ask(db, self.sql, params, trusted=self.built_in)
        except UsageError as error:
            raise UsageError(f"{self.path}: {error.message}", error.remedy) from None


def load_query_files(
    shipped: str, folders: Sequence[Path], header: type[H], drafts: Sequence[Path] = ()
) -> dict[str, QueryFile[H]]:
    """Load those that ship under queries/, then the user's. The path within its folder is each one's id.

    A file in one of `drafts` takes the place of the user's saved one.
    """
    found = {file.id: file for file in _shipped_in(resource(f"queries/{shipped}"), header)}
    for folder in dict.fromkeys(folder.resolve() for folder in (*folders, *drafts)):
        own = list(_files_in(folder, header, built_in=False))
        if not own:
            raise UsageError(f"{folder} holds no .sql file", f"Give a folder of {shipped}.")
        for file in own:
            is_draft = folder in map(Path.resolve, drafts)
            if file.id in found and (found[file.id].built_in or not is_draft):
                raise UsageError(f"{file.path} has the same id as {found[file.id].path}", "Rename it.")
            found[file.id] = file
    return found


@cache
def _shipped_in(folder: Path, header: type[H]) -> list[QueryFile[H]]:
    """Read once, since a review or the app opens the store many times."""
    return list(_files_in(folder, header, built_in=True))


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is over 1 MiB", "Make it smaller.")
        return text_with_lf(path.read_bytes(), "strict")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}", "Check its path and permissions.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8", "Save it as UTF-8.") from None


def _files_in(folder: Path, header: type[H], built_in: bool) -> Iterator[QueryFile[H]]:
    for path in sorted(folder.rglob("*.[sS][qQ][lL]")):
        parts = _HEADER.match(read_text(path))
        if not parts:
            raise UsageError(
                f"{path} has no header", "Start it with a /* ... */ comment that gives `title:`."
            )
        try:
            settings = header.model_validate(next(load_documents(parts[1]), {}))
        except YamlError as error:
            raise UsageError(
                f"{path}: the header is not YAML: {error}", "Quote text with `: ` in it."
            ) from None
        except ValidationError as error:
            raise UsageError(f"{path}: {explain_invalid(error)}") from None
        file_id = path.relative_to(folder).with_suffix("").as_posix()
        yield QueryFile(file_id, path, settings, parts[2].strip(), built_in)
