"""Collect an uploaded dump. Only the snapshot is kept, since the file may hold Secrets."""

import re
import shutil
from pathlib import Path
from typing import IO

from trueup.api import Analysis
from trueup.collect import collect
from trueup.collectors.cluster.dump.files import DUMP_AGAIN
from trueup.config.model import Config
from trueup.config.sources import DumpSpec
from trueup.disk import sync
from trueup.errors import SourceError, StoreError
from trueup.scratch import scratch_folder
from trueup.store.digest_key import digest_key
from trueup.store.folder import Store


def collect_upload(file: IO[bytes], name: str, env: str, store: Store) -> None:
    """Add a snapshot to `store`. An upload that cannot be read raises, and leaves nothing."""
    try:
        with scratch_folder() as scratch:
            # The browser chooses the name, so it must not choose the folder.
            path = Path(
                scratch, "file", re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-100:].lstrip(".") or "dump"
            )
            path.parent.mkdir()
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            trial, now = Store(Path(scratch, "store")), store.now()
            # A store is made only once the upload has been read, and then takes the trial's key.
            key = digest_key(store if store.folder.exists() else trial)
            snapshot = collect([DumpSpec(env=env, paths=(str(path),))], trial, now, key=key)
            with Analysis([snapshot], now, Config()) as analysis:
                failed = analysis.db.rows("SELECT detail FROM sources WHERE status = 'failed'")
            if failed:
                reason = failed[0]["detail"].replace(f"{path.parent}/", "")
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
    except OSError as error:
        remedy = f"Free some space in the temporary folder and {store.folder}."
        raise StoreError(f"cannot collect the upload: {error.strerror}", remedy) from None
