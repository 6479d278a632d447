"""The text of the line that a finding points at. Snapshots hold no file, so it comes from the checkout."""

from collections.abc import Iterable
from pathlib import Path

from trueup.decoding import text_with_lf
from trueup.errors import SourceError
from trueup.redact.lines import shown_line
from trueup.reports.text import printable
from trueup.tables.results import Result
from trueup.tables.sources import Source

MAX_BYTES = 2_000_000
MAX_CHARACTERS = 400


def source_line(result: Result, sources: Iterable[Source]) -> str:
    """Return the line as it is now, or raise SourceError saying why it is not shown."""
    folders = {s.location for s in sources if s.kind in ("repo", "code") and s.target == result.repo}
    if len(folders) != 1 or not result.path or not result.line:
        raise SourceError("it is not a line of one scanned checkout")
    try:
        folder = Path(folders.pop()).resolve()
        file = (folder / result.path).resolve()
        if not file.is_relative_to(folder):
            raise SourceError("the file lies outside the scanned folder")
        if not file.is_file():
            raise SourceError("the file is not in the checkout on this machine")
        if file.stat().st_size > MAX_BYTES:
            raise SourceError(f"the file is larger than {MAX_BYTES:,} bytes")
        lines = text_with_lf(file.read_bytes(), "strict").split("\n")
    except (OSError, ValueError, RuntimeError):
        raise SourceError("the file cannot be read as UTF-8 text") from None
    if not 0 < result.line <= len(lines):
        raise SourceError("the file no longer has that line")
    if (line := shown_line(result.path, lines[result.line - 1].strip()[:MAX_CHARACTERS])) is None:
        raise SourceError("it may hold a secret")
    return printable(line)
