"""Collect uploaded dumps and a repository. Only the snapshot is kept, since a dump may hold Secrets."""

import re
import shutil
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from trueup.api import Analysis
from trueup.collect import collect
from trueup.collectors.cluster.dump.files import DUMP_AGAIN
from trueup.collectors.git.identity import identified
from trueup.config.model import Config
from trueup.config.selection import SourceFlags, select_sources
from trueup.config.sources import DumpSpec, RepoSpec, SourceSpec
from trueup.disk import sync
from trueup.errors import SourceError, StoreError, UsageError
from trueup.fleet.attempts import known_repositories
from trueup.scratch import scratch_folder
from trueup.store.digest_key import digest_key
from trueup.store.folder import Snapshot, Store

# A terminal may collect into the same store, so the app notes which snapshots are its own.
_MADE_HERE = "made-in-the-app"


@dataclass(frozen=True)
class Upload:
    file: IO[bytes]
    name: str
    env: str
    whole: bool = False


def _saved(uploads: list[Upload], scratch: Path) -> list[SourceSpec]:
    paths = defaultdict(list)
    for number, upload in enumerate(uploads):
        # The browser chooses the name, so it must not choose the folder.
        name = re.sub(r"[^\w.-]", "_", upload.name, flags=re.ASCII)[-100:].lstrip(".") or "dump"
        path = scratch / str(number) / name
        path.parent.mkdir()
        with path.open("wb") as copy:
            shutil.copyfileobj(upload.file, copy)
        paths[upload.env].append(str(path))
    filtered = {upload.env for upload in uploads if not upload.whole}
    return [DumpSpec(env=env, paths=tuple(own), whole=env not in filtered) for env, own in paths.items()]


def _repository(folder: Path, envs: list[str], store: Store, config: Config) -> list[SourceSpec]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder on this machine", "Give the path of a checkout.")
    [spec] = select_sources(SourceFlags(repos=(folder,), repos_only=True), config)
    assert isinstance(spec, RepoSpec)
    known = replace(spec, known_envs=tuple(dict.fromkeys([*spec.known_envs, *envs])))
    return [*identified([known], known_repositories(store))]


def made_here(store: Store) -> list[Snapshot]:
    return [one for one in store.snapshots() if (store.folder / _MADE_HERE / one.id).exists()]


def start_again(store: Store) -> None:
    """Delete the snapshots that the app made, and what was cached of them."""
    for snapshot in made_here(store):
        snapshot.path.unlink(missing_ok=True)
    for folder in (store.cache_folder, store.folder / _MADE_HERE):
        shutil.rmtree(folder, ignore_errors=True)


def collect_upload(uploads: list[Upload], folder: Path | None, store: Store, config: Config) -> None:
    """Add a snapshot to `store`. If any part cannot be read, it raises and leaves nothing."""
    try:
        with scratch_folder() as scratch:
            specs = _repository(folder, [one.env for one in uploads], store, config) if folder else []
            specs += _saved(uploads, scratch)
            trial, now = Store(Path(scratch, "store")), store.now()
            # A store is made only once the upload has been read, and then takes the trial's key.
            key = digest_key(store if store.folder.exists() else trial)
            snapshot = collect(specs, trial, now, key=key)
            with Analysis([snapshot], now, Config()) as analysis:
                failed = analysis.db.rows("SELECT detail FROM sources WHERE status = 'failed'")
            if failed:
                reason = re.sub(rf"{re.escape(str(scratch))}/\d+/", "", failed[0]["detail"])
                raise SourceError(reason.replace(DUMP_AGAIN, "").strip())
            if not store.folder.exists() and trial.key_folder.exists():
                shutil.copytree(trial.key_folder, store.key_folder)
            store.create()
            kept = store.snapshot_folder / snapshot.path.name
            # A reader must never meet half a snapshot.
            with scratch_folder(within=store.snapshot_folder) as beside:
                staged = Path(shutil.copy(snapshot.path, beside))
                sync(staged)
                staged.rename(kept)
            (store.folder / _MADE_HERE).mkdir(exist_ok=True)
            (store.folder / _MADE_HERE / snapshot.id).touch()
    except OSError as error:
        remedy = f"Free some space in the temporary folder and {store.folder}."
        raise StoreError(f"cannot collect the upload: {error.strerror}", remedy) from None
