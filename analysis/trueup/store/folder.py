"""A store on disk: a folder of immutable snapshots."""

import re
import secrets
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

from trueup.errors import StoreError, UsageError
from trueup.times import clock, to_the_minute, utc

_SNAPSHOT_ID = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]{8}", re.ASCII)
# How far two clocks may differ before one of them counts as wrong.
CLOCK_SKEW = timedelta(hours=1)


def is_snapshot_id(text: str) -> bool:
    try:
        return bool(_SNAPSHOT_ID.fullmatch(text) and datetime.fromisoformat(text[:16]))
    except ValueError:
        return False


@dataclass(frozen=True, order=True)
class Snapshot:
    id: str
    path: Path

    @property
    def taken_at(self) -> datetime:
        return utc(datetime.fromisoformat(self.id[:16]))


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.snapshot_folder = folder / "snapshots"
        self.cache_folder = folder / "snapshot-cache"
        self.key_folder = folder / "digest-key"
        self.pruned_file = self.snapshot_folder / "pruned.db"
        # Only the demo's store has these: it carries its own clock and config.
        self.clock_file = folder / "clock"
        self.config_file = folder / "demo.toml"

    def now(self) -> datetime:
        return datetime.fromisoformat(self.clock_file.read_text()) if self.clock_file.exists() else clock()

    def create(self) -> None:
        try:
            empty = not self.folder.is_dir() or not any(self.folder.iterdir())
            self.snapshot_folder.mkdir(parents=True, exist_ok=True)
            # In a folder that holds other things, such as a checkout, ignore only what is ours.
            (self.snapshot_folder / ".gitignore").write_text("*\n")
            if empty:
                (self.folder / ".gitignore").write_text("*\n")
        except OSError as error:
            message = f"cannot write to the store {self.folder}: {error.strerror}"
            raise StoreError(message, "Give --store a folder that you can write to.") from None

    def new_snapshot(self, taken_at: datetime) -> Snapshot:
        """Name it so that it sorts after those that are here, even if a clock ran a little fast."""
        near = [each for each in self.dated_after(taken_at) if each.taken_at < taken_at + CLOCK_SKEW]
        if near:
            taken_at = max(near).taken_at + timedelta(seconds=1)
        # Microseconds come first in the suffix, so that ids sort in the order they were taken.
        name = f"{taken_at:%Y%m%dT%H%M%SZ}-{taken_at.microsecond:05x}{secrets.randbelow(4096):03x}"
        return self.snapshot(name)

    def dated_after(self, moment: datetime) -> list[Snapshot]:
        last = f"{moment:%Y%m%dT%H%M%SZ}-{moment.microsecond:05x}fff"
        later = (path.stem for path in self.snapshot_folder.glob("*.duckdb") if path.stem > last)
        return sorted(map(self.snapshot, filter(is_snapshot_id, later)))

    def snapshot(self, snapshot_id: str) -> Snapshot:
        """Return where a snapshot belongs, whether or not it is there."""
        return Snapshot(snapshot_id, self.snapshot_folder / f"{snapshot_id}.duckdb")

    def snapshots(self) -> list[Snapshot]:
        """Return every snapshot, oldest first. One from the future has no known date, so it leads."""
        snapshots = sorted(Snapshot(path.stem, path) for path in self.snapshot_folder.glob("*.duckdb"))
        for snapshot in snapshots:
            if not is_snapshot_id(snapshot.id):
                remedy = "Move it out of the store; `trueup snapshots import` gives a snapshot its name back."
                raise StoreError(f"{snapshot.path} is not named like a snapshot", remedy)
        future = self.now() + CLOCK_SKEW
        return sorted(snapshots, key=lambda snapshot: snapshot.taken_at <= future)

    def as_of(self, at: str | datetime | None) -> tuple[list[Snapshot], datetime]:
        """Return the snapshots up to a time or a snapshot, and the time to judge them at."""
        snapshots = self.snapshots()
        if not snapshots:
            remedy = "Run `trueup scan` or `trueup demo` first, or give --store."
            if Store(upload := self.folder / "upload").snapshots():
                remedy = f"What was uploaded in the app is in {upload}; give that as --store."
            raise StoreError(f"there is no snapshot in {self.folder}", remedy)
        if at is None:
            return snapshots, self.now()
        named = [snapshot for snapshot in snapshots if snapshot.id == at]
        if named:
            return up_to(named[0], snapshots), named[0].taken_at
        now = utc(at) if isinstance(at, datetime) else parse_time(at)
        if now < min(snapshots).taken_at:
            remedy = f"The first is {min(snapshots).id}; give a later time."
            raise StoreError(f"{self.folder} has no snapshot as old as {to_the_minute(now)}", remedy)
        return [snapshot for snapshot in snapshots if snapshot.taken_at <= now], now

    def reaching(self, at: str | datetime | None) -> tuple[list[Snapshot], datetime, datetime]:
        """As `as_of` the first snapshot from that time on, and the time that was asked for.

        A dump tells of the hours before it was scanned, so it holds events that no earlier snapshot does.
        """
        snapshots = self.snapshots()
        if at and snapshots and all(one.id != at for one in snapshots):
            asked = utc(at) if isinstance(at, datetime) else parse_time(at)
            if later := [one for one in snapshots if one.taken_at >= asked]:
                return *self.as_of(min(later).id), asked
        snapshots, now = self.as_of(at)
        return snapshots, now, now


def up_to(last: Snapshot, snapshots: list[Snapshot]) -> list[Snapshot]:
    return snapshots[: snapshots.index(last) + 1]


def parse_time(text: str) -> datetime:
    """Read an ISO time. A bare date means the end of that day, UTC."""
    try:
        if len(text) <= len("2026-01-01"):
            return datetime.combine(date.fromisoformat(text), time(23, 59, 59))
        if not _SNAPSHOT_ID.fullmatch(text):
            return utc(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        pass
    remedy = "Give 2026-06-22, 2026-06-22T09:00Z, or an id from `trueup snapshots`."
    raise UsageError(f"{text!r} is neither a time nor a snapshot in the store", remedy)
