"""Commands that the app suggests, with the options that aim them at the store it shows."""

import os
import shlex
from pathlib import Path

from trueup.api import config_for
from trueup.config.model import Config
from trueup.store.folder import Store

_DEFAULT_STORE = Path(".trueup")
_COLLECTING = ("scan", "collect", "doctor")


def given_store() -> Store:
    return Store(Path(os.environ.get("TRUEUP_STORE", _DEFAULT_STORE)))


def upload_store() -> Store:
    return Store(given_store().folder / "upload")


def demo_store() -> Store:
    return Store(given_store().folder / "demo")


def store_to_open() -> Store:
    """Return the first that has a snapshot: the given store, an upload in it, or the demo in it."""
    store = given_store()
    return next((each for each in (store, upload_store(), demo_store()) if each.snapshots()), store)


def open_config(store: Store) -> Config:
    return config_for(store, os.environ.get("TRUEUP_CONFIG"))


def command(words: str) -> str:
    """`command("scan .")` is `trueup scan .`, with any `--store` and `--config` that it needs."""
    name = words.split()[0]
    folder, default = store_to_open().folder, _DEFAULT_STORE
    if name == "demo":
        folder, default = demo_store().folder, default / "demo"
    elif name in _COLLECTING:
        # The demo's store takes no collection.
        stores = (Store(folder), given_store())
        folder = next((store.folder for store in stores if not store.clock_file.exists()), default)
    options = [] if folder.absolute() == default.absolute() else ["--store", str(folder)]
    if (config := os.environ.get("TRUEUP_CONFIG")) and name not in ("demo", "snapshots"):
        options += ["--config", config]
    return f"trueup {words} {shlex.join(options)}".rstrip()
