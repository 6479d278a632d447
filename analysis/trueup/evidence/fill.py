"""Write evidence into a document."""

import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from trueup.errors import SourceError, TrueupError, UsageError
from trueup.evidence.filling import laid_out, read_filling
from trueup.evidence.measure import Measurement, take_reading
from trueup.evidence.request import read_request
from trueup.parsers.markers import Block, BlockError, decoded, encoded, find_blocks, with_bodies
from trueup.store.database import Database

Mode = Literal["empty", "refresh", "addendum"]
MAX_READ = 32 * 2**20


@dataclass(frozen=True)
class Outcome:
    line: int
    name: str
    action: Literal["filled", "refreshed", "appended", "kept"]
    note: str = ""


@dataclass(frozen=True)
class Draft:
    """A document as it will be. Nothing is written until `save`."""

    path: Path
    before: bytes
    after: bytes
    charts: dict[str, bytes]
    outcomes: list[Outcome]

    def save(self) -> None:
        real = self.path.resolve()
        if self.after == self.before and not self.charts:
            return
        if read_document(self.path) != self.before:
            raise UsageError(f"{self.path} changed while it was measured", "Run the command again.")
        if not os.access(real, os.W_OK):
            raise UsageError(f"cannot write {self.path}: it is read-only", "Check its permissions.")
        try:
            for name, svg in self.charts.items():
                _replace(real.with_name(name), svg, like=real)
            if self.after != self.before:
                _replace(real, self.after, like=real)
        except OSError as error:
            remedy = "The document is as it was. Check the folder's permissions and space."
            raise UsageError(f"cannot write {self.path}: {error.strerror}", remedy) from None


def read_document(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is not a file", "Give a Markdown document.")
        if path.stat().st_size > MAX_READ:
            raise UsageError(f"{path} is over {MAX_READ >> 20} MiB", "Give a Markdown document.")
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}", "Check its path and permissions.") from None


def draft(db: Database, path: Path, mode: Mode = "empty") -> Draft:
    before = read_document(path)
    bodies, charts, outcomes, line = [], {}, [], 1
    try:
        text = decoded(before)
        blocks = find_blocks(text)
        for block in blocks:
            line = block.line
            body, outcome, reading = fill_block(db, block, mode, path.resolve().stem)
            bodies.append((block, body))
            outcomes.append(outcome)
            if reading and reading.chart and not path.resolve().with_name(reading.chart[0]).exists():
                charts[reading.chart[0]] = reading.chart[1]
        after = with_bodies(text, bodies)
        _check_readable(after, bodies)
    except TrueupError as error:
        line = error.line if isinstance(error, BlockError) else line
        kind = SourceError if error.exit_status == 3 else UsageError
        raise kind(f"{path}:{line}: {error.message}", error.remedy) from None
    return Draft(path, before, encoded(after), charts, outcomes)


def fill_block(db: Database, block: Block, mode: Mode, stem: str) -> tuple[str, Outcome, Measurement | None]:
    request = read_request(block)
    filling = read_filling(block.body, request.is_figure)
    kept = Outcome(block.line, request.label, "kept")
    if not filling.empty and (mode == "empty" or (mode == "addendum" and request.is_figure)):
        why = "edited by hand" if filling.edited else "already filled"
        return block.body, replace(kept, note=f"{why}; --refresh replaces it"), None
    if filling.edited and mode == "addendum":
        raise UsageError("this block was edited by hand", "Undo the edit, or replace it with --refresh.")
    reading = take_reading(db, request, stem)
    if request.is_figure and reading.shown.rows[0][0] in (None, ""):
        raise SourceError("there is no figure to write: no row, or NULL", "Check `env`, `where` and `value`.")
    note = _warning(reading)
    if filling.entries and not filling.edited:
        last, new = filling.entries[-1], reading.entry
        if last.same_figures(new) and last.notes[-len(new.notes) :] == new.notes:
            return block.body, replace(kept, note=note or "up to date"), reading
    if mode == "addendum" and not filling.empty:
        body = laid_out(block, reading.written(filling.digest), below=True)
        return body, replace(kept, action="appended", note=note), reading
    body = reading.written() if request.is_figure else laid_out(block, reading.written())
    return body, replace(kept, action="filled" if filling.empty else "refreshed", note=note), reading


def _warning(reading: Measurement) -> str:
    if not reading.evidence.answer.rows:
        return "the table is empty, so it cannot be verified"
    if reading.request.holds and not reading.holds:
        return f"{reading.request.holds} {'is NULL' if reading.holds is None else 'does not hold'} today"
    return ""


def _check_readable(text: str, bodies: list[tuple[Block, str]]) -> None:
    """What was written must not change how the markers around it are read."""
    try:
        again = [block.body for block in find_blocks(text)]
    except BlockError as error:
        raise BlockError(error.line, f"once filled, {error.message}", error.remedy) from None
    if again != [body for _, body in bodies]:
        raise UsageError("once filled, the blocks would read differently", "Put blank lines around each.")


def _replace(path: Path, data: bytes, like: Path) -> None:
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".trueup-")
    temporary = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        owner = like.stat()
        with suppress(PermissionError):
            os.chown(temporary, owner.st_uid, owner.st_gid)
        shutil.copymode(like, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
