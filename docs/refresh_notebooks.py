"""Run the notebooks on the demo and keep their outputs: `make notebooks`, or name some."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "notebooks"


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    # The outputs are published, so they must never come from a store or a config nearby.
    with TemporaryDirectory() as empty:
        (folder := Path(empty, "notebooks")).mkdir()
        resources = {"metadata": {"path": folder}}
        NotebookClient(notebook, kernel_name="python3", record_timing=False, resources=resources).execute()
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    nbformat.write(notebook, path)
    print(f"{path.name}: {path.stat().st_size // 1024} KiB")


if __name__ == "__main__":
    os.environ.pop("TRUEUP_STORE", None)
    os.environ.pop("TRUEUP_CONFIG", None)
    for each in [Path(name) for name in sys.argv[1:]] or sorted(FOLDER.glob("*.ipynb")):
        refresh(each)
