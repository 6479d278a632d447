"""Find a checkout's CODEOWNERS, which lies at its root even when only a folder of it is scanned."""

from collections.abc import Iterator
from pathlib import Path

from trueup.collectors.git.commands import is_ignored, way_from_top
from trueup.decoding import text_with_lf
from trueup.parsers.codeowners import parse_codeowners
from trueup.tables.owners import Subfolder
from trueup.tables.schema import Row
from trueup.tables.sources import Unread

# In an order that agrees with both GitHub's and GitLab's.
_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
# GitHub's own limit.
MAX_BYTES = 3 * 2**20


def find_code_owners(folder: Path, repo: str) -> Iterator[Row]:
    prefix = way_from_top(folder)
    if prefix and is_ignored(folder):
        prefix = ""
    if prefix:
        yield Subfolder(repo=repo, prefix=prefix)
    root = (folder / ("../" * prefix.count("/"))).resolve()
    files = ((place, (root / place).resolve()) for place in _PLACES)
    for place, file in files:
        if not file.is_relative_to(root) or not file.is_file():
            continue
        try:
            if file.stat().st_size > MAX_BYTES:
                raise ValueError("it is over 3 MiB")
            text = text_with_lf(file.read_bytes())
        except (OSError, ValueError) as error:
            reason = "it is not UTF-8" if isinstance(error, UnicodeError) else error
            yield Unread(repo=repo, path=place, reason=f"no owners were taken from it: {reason}")
            return
        on_gitlab = place.startswith(".gitlab") or (root / ".gitlab-ci.yml").exists()
        yield from parse_codeowners(text, repo, place, gitlab=on_gitlab and not place.startswith(".github"))
        return
