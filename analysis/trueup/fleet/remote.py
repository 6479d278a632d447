"""Where stores meet: a flat collection of `<id>.duckdb` and `<id>.pruned`, which is only ever added to."""

import shutil
from pathlib import Path
from typing import Protocol

from trueup.disk import sha256
from trueup.errors import StoreError, UsageError
from trueup.fleet.files import RefusedError, publish, staging
from trueup.store.folder import Snapshot, Store, is_snapshot_id


class Remote(Protocol):
    name: str

    def ids(self, suffix: str = ".duckdb") -> set[str]: ...

    def holds(self, snapshot: Snapshot) -> bool:
        """Whether what it has under this id is the same file."""

    def add(self, snapshot: Snapshot) -> bool:
        """Return False, having changed nothing, if the id is taken."""

    def fetch(self, snapshot: Snapshot, into: Path) -> str | None:
        """Return the SHA-256 recorded by `add`; None for a file that was copied there by other means."""


def open_remote(address: str) -> Remote:
    if address.lower().startswith("s3://"):
        from trueup.fleet.s3 import Bucket

        return Bucket(address)
    if not address or ":/" in address or address.lower().startswith("s3:"):
        # Not quoted, since a URL may hold a password.
        remedy = "Give s3://BUCKET/PREFIX or a folder. For another server of S3's API, set AWS_ENDPOINT_URL."
        raise UsageError("that address is neither S3 nor a folder", remedy)
    return Folder(Path(address).expanduser())


class Folder:
    """Each file's digest lies beside it, in the form that `sha256sum --check` reads."""

    def __init__(self, path: Path) -> None:
        of_a_store = Store(path).snapshot_folder
        self._path = of_a_store if (of_a_store / ".gitignore").exists() else path
        self.name = str(self._path)

    def is_of(self, store: Store) -> bool:
        return any(_same_folder(self._path, own) for own in (store.folder, store.snapshot_folder))

    def as_store(self) -> Store | None:
        store = Store(self._path.resolve().parent)
        is_one = _same_folder(store.snapshot_folder, self._path) and (self._path / ".gitignore").exists()
        return store if is_one else None

    def ids(self, suffix: str = ".duckdb") -> set[str]:
        try:
            files = [path for path in self._path.iterdir() if path.suffix == suffix]
        except FileNotFoundError:
            return set()
        except OSError as error:
            remedy = "Give a folder that you can read; `trueup snapshots import` takes single files."
            raise StoreError(f"cannot list {self.name}: {error.strerror}", remedy) from None
        return {path.stem for path in files if is_snapshot_id(path.stem)}

    def holds(self, snapshot: Snapshot) -> bool:
        path = self._path / snapshot.path.name
        return path.exists() and sha256(path) == sha256(snapshot.path)

    def add(self, snapshot: Snapshot) -> bool:
        self._path.mkdir(parents=True, exist_ok=True)
        with staging(self._path) as scratch:
            copy, note, digest = scratch / "snapshot", scratch / "digest", sha256(snapshot.path)
            shutil.copyfile(snapshot.path, copy)
            note.write_text(f"{digest}  {snapshot.path.name}\n")
            # The digest goes first and claims the id, so no reader meets the file without it.
            publish(note, self._note(snapshot))
            return self._recorded(snapshot) == digest and publish(copy, self._path / snapshot.path.name)

    def fetch(self, snapshot: Snapshot, into: Path) -> str | None:
        path = self._path / snapshot.path.name
        try:
            shutil.copyfile(path, into)
            return self._recorded(snapshot)
        except (FileNotFoundError, PermissionError, IsADirectoryError, shutil.SpecialFileError) as error:
            raise RefusedError(f"cannot read {path}: {error.strerror}", "Check it, and pull again.") from None

    def _note(self, snapshot: Snapshot) -> Path:
        return self._path / f"{snapshot.path.name.removesuffix('.duckdb')}.sha256"

    def _recorded(self, snapshot: Snapshot) -> str | None:
        note = self._note(snapshot)
        return note.read_bytes()[:64].decode(errors="replace") if note.exists() else None


def _same_folder(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
