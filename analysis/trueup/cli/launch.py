"""`app` and `notebook`."""

import importlib.util
import json
import os
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from trueup.cli import options as o
from trueup.errors import UsageError
from trueup.resources import resource

# JupyterLab would otherwise fetch news, its newest version and a list of extensions.
_OFFLINE = (
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
)


def app(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    address: Annotated[
        str, typer.Option(help="The address to listen on. The app has no login.")
    ] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Open the store in the app."""
    _require("streamlit", extra="app")
    script = resource("streamlit_app.py") if resource("streamlit_app.py").exists() else resource("app.py")
    settings = {
        "server.address": address,
        "server.port": port,
        "server.headless": not (browser and sys.stdout.isatty()),
        "server.showEmailPrompt": False,
        "server.fileWatcherType": "none",
        "browser.serverAddress": address,
        "browser.gatherUsageStats": False,
        "client.toolbarMode": "viewer",
    }
    flags = [f"--{name}={str(value).lower()}" for name, value in settings.items()]
    _become("streamlit", "run", str(script), *flags, store=store, config=config)


def notebook(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to copy them.")] = Path(
        "trueup-notebooks"
    ),
    launch: Annotated[bool, typer.Option(help="Start JupyterLab after copying.")] = True,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port that JupyterLab listens on.")] = 8888,
    config: o.ConfigFile = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
) -> None:
    """Copy the notebooks to a folder, without overwriting any, and open JupyterLab."""
    from trueup.config.model import DEFAULT_FILE
    from trueup.store.folder import Store

    if launch:
        _require("jupyterlab", extra="notebooks")
        if config and not config.is_file():
            raise UsageError(f"there is no config file {config}", "Check the path given to --config.")
        if store != o.DEFAULT_STORE and not Store(store).snapshots():
            remedy = "Check the path given to --store, or run `trueup scan` with it first."
            raise UsageError(f"there is no snapshot in {store}", remedy)
    lines = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for shipped in sorted(resource("notebooks").glob("*.ipynb")):
            copy = folder / shipped.name
            lines.append(f"{'kept  ' if copy.exists() else 'copied'}  {copy}")
            if not copy.exists():
                copy.write_text(_without_outputs(shipped), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}", "Give another folder.") from None
    print("\n".join(lines), flush=True)
    if launch:
        own_store = store if Store(store).snapshots() else None
        if not own_store and not os.environ.get("TRUEUP_STORE"):
            print(f"There is no snapshot in {store}, so the notebooks show the synthetic demo.", flush=True)
        # The notebooks run in their own folder, which may be anywhere.
        if own_store and not config and DEFAULT_FILE.is_file() and not Store(store).config_file.exists():
            config = DEFAULT_FILE
        flags = ("--ip=127.0.0.1", f"--port={port}", *_OFFLINE)
        _become("jupyterlab", *flags, str(folder), store=own_store, config=config)


def _without_outputs(shipped: Path) -> str:
    """They show the demo, and would pass for the user's own results."""
    notebook = json.loads(shipped.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _require(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise UsageError(f"{module} is not installed: in trueup's checkout, run pip install '.[{extra}]'")


def _become(module: str, *arguments: str, store: Path | None, config: Path | None) -> NoReturn:
    paths = {"TRUEUP_STORE": store, "TRUEUP_CONFIG": config}
    environment = os.environ | {name: str(path.absolute()) for name, path in paths.items() if path}
    os.execve(sys.executable, [sys.executable, "-m", module, *arguments], environment)
