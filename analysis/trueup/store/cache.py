"""A store's disposable files. A missing, damaged or unwritable one is a miss, never an error."""

import contextlib
import gzip
import hashlib
import json
import os
import secrets
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb

from trueup.store.sql import Connection, literal, run

MAX_BYTES = 2**29
# Longer than a quarter, so that one review finds what the last one judged.
MAX_IDLE_S = 100 * 86_400


def key_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def fingerprint(path: Path) -> str:
    """Changes whenever the file is written or replaced: no program can set a ctime back."""
    status = path.stat()
    return f"{path.name}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class Cache:
    """Each entry is gzipped JSON, which carries a checksum. Rows lie beside it, in Parquet."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._written = False
        # Once true, nothing more is written.
        self.frozen = False

    def read(self, key: str) -> Any:
        path = self._folder / f"{key}.json.gz"
        try:
            stored_key, value = json.loads(gzip.decompress(path.read_bytes()))
        except (OSError, EOFError, ValueError, zlib.error):
            return None
        _mark_used(path)
        return value if stored_key == key else None

    def write(self, key: str, value: object) -> None:
        if self.frozen:
            return
        with contextlib.suppress(OSError), self._unfinished() as path:
            path.write_bytes(gzip.compress(json.dumps([key, value]).encode(), compresslevel=1))
            path.replace(self._folder / f"{key}.json.gz")

    def read_rows(self, key: str) -> tuple[str, Any] | None:
        """Return SQL that reads them, and their note. Another process may still remove the file."""
        if not (entry := self.read(key)):
            return None
        path = self._folder / f"{key}.{entry['digest']}.parquet"
        with contextlib.suppress(OSError):
            if _digest(path) == entry["digest"]:
                _mark_used(path)
                return f"read_parquet({literal(path)}, hive_partitioning = false)", entry["note"]
        return None

    def write_rows(
        self,
        key: str,
        connection: Connection,
        query: str,
        note: object,
        once_read: Callable[[], None] = lambda: None,
    ) -> None:
        """`once_read` may freeze the cache, and then the rows are not kept."""
        if self.frozen:
            return
        with contextlib.suppress(OSError, duckdb.Error), self._unfinished() as path:
            run(connection, f"COPY ({query}) TO {literal(path)} (FORMAT parquet)")
            once_read()
            if self.frozen:
                return
            digest, earlier = _digest(path), self.read(key)
            path.replace(self._folder / f"{key}.{digest}.parquet")
            self.write(key, {"digest": digest, "note": note})
            if earlier and earlier["digest"] != digest:
                (self._folder / f"{key}.{earlier['digest']}.parquet").unlink()

    @contextlib.contextmanager
    def _unfinished(self) -> Iterator[Path]:
        if not (self._written and self._folder.is_dir()):
            self._folder.mkdir(exist_ok=True)
            (self._folder / ".gitignore").write_text("*\n")
            self._trim()
            self._written = True
        path = self._folder / f"{secrets.token_hex(8)}.unfinished"
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def _trim(self) -> None:
        """Remove what has lain idle, and the least recently used beyond the size limit."""
        files = []
        for entry in os.scandir(self._folder):
            with contextlib.suppress(OSError):
                if entry.name.endswith((".json.gz", ".parquet", ".unfinished")):
                    files.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
        total, oldest = 0, time.time() - MAX_IDLE_S
        for used_at, size, path in sorted(files, reverse=True):
            total += size
            if total > MAX_BYTES or used_at < oldest:
                Path(path).unlink(missing_ok=True)


def _digest(path: Path) -> str:
    return f"{zlib.crc32(path.read_bytes()):08x}"


def _mark_used(path: Path) -> None:
    with contextlib.suppress(OSError):
        os.utime(path)
