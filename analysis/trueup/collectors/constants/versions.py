"""List the versions of many files, through moves, with one `git log`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from trueup.collectors.git.commands import commit_named, git
from trueup.collectors.git.commits import is_shallow
from trueup.tables.constants import Dating

MAX_COMMITS = 5000


@dataclass(frozen=True, slots=True)
class Version:
    commit: str
    at: datetime
    blob: str
    # The file began here. A shallow clone's oldest commit only seems to add every file.
    is_first: bool
    subject: str
    # Of the kinds of file that are followed.
    files: int


def file_versions(root: Path, paths: Iterable[str]) -> tuple[dict[str, list[Version]], Dating] | None:
    """Each file's versions, newest first, and what to say of a value that outlasts them.

    None if the log cannot be read, as in a partial clone.
    """
    versions: dict[str, list[Version]] = {path: [] for path in paths}
    if not commit_named(root, "HEAD"):
        return versions, "uncommitted"
    shallow = is_shallow(root)
    suffixes = sorted({f"*{Path(path).suffix or Path(path).name}" for path in versions} | {"*.yaml", "*.yml"})
    log = git(
        root, "log", "--first-parent", "-m", "--root", "--raw", "-z", "--no-abbrev", "-M", "-l1000",
        "--no-show-signature", "--no-follow", "--no-color", "--format=%H %ct %P%x01%s%x01%<(200,trunc)%b",
        f"-{MAX_COMMITS}", "HEAD", "--", *suffixes,
    )  # fmt: skip
    if log is None:
        return None
    # The name that a file had at this point of the log, and the files of today that descend from it.
    followed = {path: [path] for path in versions}
    commits = 0
    for header, changes in _commits(log):
        commits += 1
        header, subject, body = f"{header}\x01\x01".split("\x01")[:3]
        commit, seconds, *parents = header.split()
        # A forge puts the title of a pull request below its own subject.
        subject = (body.strip().partition("\n")[0] if subject.startswith("Merge ") else "") or subject
        at = datetime.fromtimestamp(int(seconds), UTC).replace(tzinfo=None)
        touched = [
            (followed.pop(new), status, blob, old) for status, blob, old, new in changes if new in followed
        ]
        for heirs, status, blob, old in touched:
            if status != "D":
                for path in heirs:
                    is_first = status == "A" and (bool(parents) or not shallow)
                    versions[path].append(Version(commit, at, blob, is_first, subject, len(changes)))
            if status not in "AD":
                followed.setdefault(old, []).extend(heirs)
    return versions, "older" if commits >= MAX_COMMITS else "shallow" if shallow else "uncommitted"


def _commits(log: str) -> Iterator[tuple[str, list[tuple[str, str, str, str]]]]:
    """Each commit's header, with its changes as status, blob, old path and new path."""
    fields = iter(log.split("\0"))
    header, changes = "", list[tuple[str, str, str, str]]()
    for field in fields:
        if field.lstrip().startswith(":"):
            *_, blob, status = field.split()
            old = next(fields)
            changes.append((status[0], blob, old, next(fields) if status[0] in "RC" else old))
        else:
            if header:
                yield header, changes
            header, changes = field.strip(), []
    if header:
        yield header, changes
