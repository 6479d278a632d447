"""Which store and config a notebook means when its parameters name none."""

import os
from pathlib import Path

from trueup.config.model import DEFAULT_FILE
from trueup.notebook.demo_store import cached_demo
from trueup.store.folder import Store

# `trueup notebook` puts the notebooks one folder below where it is run.
_NEARBY = (Path(), Path(".."))


def store_near() -> Store:
    if named := os.environ.get("TRUEUP_STORE"):
        return Store(Path(named).expanduser())
    nearby = (Store(folder / ".trueup") for folder in _NEARBY)
    return next((store for store in nearby if store.snapshots()), None) or Store(cached_demo())


def config_near(store: Store) -> str | Path | None:
    nearby = () if store.config_file.exists() else (folder / DEFAULT_FILE for folder in _NEARBY)
    return os.environ.get("TRUEUP_CONFIG") or next((path for path in nearby if path.is_file()), None)
