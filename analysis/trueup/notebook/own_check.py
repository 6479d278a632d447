"""Save a check that was written in a notebook."""

from pathlib import Path

from trueup.errors import UsageError


def save_check(folder: str | Path, name: str, sql: str, controls: str) -> list[Path]:
    """Write both files. One that held something else is kept beside it, as `.previous`."""
    files = {Path(folder, f"{name}.sql"): sql, Path(folder, f"{name}.controls.yaml"): controls}
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists() and path.read_bytes() != text.encode():
                path.replace(f"{path}.previous")
            path.write_bytes(text.encode())
    except OSError as error:
        raise UsageError(f"cannot save the check in {folder}: {error.strerror}", "Set `folder`.") from None
    return list(files)
