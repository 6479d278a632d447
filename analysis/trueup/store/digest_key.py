"""The key of a store's digests. It lies outside `snapshots/`, so nothing that moves snapshots carries it."""

import os
import secrets
from pathlib import Path

from trueup.disk import sync
from trueup.errors import StoreError, UsageError
from trueup.redact.digests import KEY_VARIABLE
from trueup.scratch import scratch_folder
from trueup.store.folder import Store

# A digest names its key by a hash, which would confirm a guess at a short one.
_SHORTEST = 32
# The demo holds no secret, and must come out the same each time.
_DEMO_KEY = b"demo"


def digest_key(store: Store) -> bytes:
    """The fleet's key if the environment gives one, or else the store's own, which is made on first use."""
    if store.clock_file.exists():
        return _DEMO_KEY
    if shared := os.fsencode(os.environ.get(KEY_VARIABLE, "")).strip():
        if len(shared) < _SHORTEST:
            remedy = "Set it to the output of `openssl rand -hex 32`, or unset it."
            raise UsageError(f"{KEY_VARIABLE} has fewer than {_SHORTEST} characters", remedy)
        return shared
    path = store.key_folder / "key"
    try:
        if not path.exists():
            store.create()
            path.parent.mkdir(exist_ok=True)
            (path.parent / ".gitignore").write_text("*\n")
            with scratch_folder(within=path.parent) as scratch:
                made = scratch / "key"
                made.touch(mode=0o600)
                made.write_text(f"{secrets.token_hex(32)}\n")
                sync(made)
                _place(made, path)
        key = path.read_bytes().strip()
    except OSError as error:
        remedy = f"Give --store a folder of your own, or set {KEY_VARIABLE}."
        raise StoreError(f"cannot use the digest key {path}: {error.strerror}", remedy) from None
    if len(key) < _SHORTEST:
        raise StoreError(
            f"the digest key {path} is damaged", "Restore it, or delete it to have a new one made."
        )
    return key


def _place(made: Path, path: Path) -> None:
    """Of two first collections, one wins and both read its key."""
    try:
        os.link(made, path)
    except FileExistsError:
        pass
    except OSError:
        # Some file systems have no hard links.
        made.rename(path)
