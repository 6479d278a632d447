"""Rows on their way into DuckDB, as JSON lines, so that memory stays flat and loading is one bulk read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from typing import BinaryIO

import orjson

from trueup.redact.text import may_need_redacting, redacted_throughout
from trueup.tables.schema import Row


def _encode_time(value: date) -> str:
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None).isoformat()
    return value.isoformat()


_ENCODER = json.JSONEncoder(default=_encode_time, ensure_ascii=False, separators=(",", ":"))


def encode(value: object) -> bytes:
    try:
        return orjson.dumps(value, default=_encode_time, option=orjson.OPT_PASSTHROUGH_DATETIME)
    except orjson.JSONEncodeError:
        # A lone surrogate, from a file name or a JSON escape, is not text that DuckDB accepts.
        return _ENCODER.encode(value).encode(errors="replace")


def fields(row: Row) -> dict[str, object]:
    return {column.name: getattr(row, column.name) for column in row.table.columns}


class Spool:
    """One file of rows for each table, in a folder of its own."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self._folder = folder
        self._files: dict[str, BinaryIO] = {}
        self._failure: OSError | None = None

    def add(self, row: Row) -> None:
        name, line = row.table.name, encode(values := fields(row))
        if may_need_redacting(line.decode()):
            line = encode(redacted_throughout(values))
        try:
            if name not in self._files:
                self._files[name] = (self._folder / f"{name}.jsonl").open("wb")
            self._files[name].write(line + b"\n")
        except OSError as error:
            self._failure = error
            raise

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Take back the rows added inside the block if it raises."""
        marks = {name: file.tell() for name, file in self._files.items()}
        try:
            yield
        except BaseException:
            for name, file in self._files.items():
                file.seek(marks.get(name, 0))
                file.truncate()
            raise

    def close(self) -> dict[str, Path]:
        """Return the file of each table that has rows."""
        # A collector takes a full disk for a fault of its source, and taking its rows back makes room again.
        if self._failure:
            raise self._failure
        filled = {name: Path(file.name) for name, file in self._files.items() if file.tell()}
        for file in self._files.values():
            file.close()
        return filled
