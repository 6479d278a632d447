"""Pair the sites of the work tree with those of a baseline, so that moved code is not new code."""

import posixpath
from collections import defaultdict, deque
from collections.abc import Callable, Iterator

from trueup.collectors.code.history.reading import CommitSites, Site
from trueup.tables.publish_history import Change, PublishChange

_COMPARED_BYTES = 32 * 2**20
# From the surest sign of being the same site to the weakest. A key with a part missing pairs nothing.
_LIKENESSES: tuple[Callable[[Site], tuple[str | None, ...]], ...] = (
    lambda site: (site.row.path, site.row.function, site.text),
    lambda site: (site.row.path, site.text),
    lambda site: (site.row.service, site.row.function, site.text),
    lambda site: (site.row.service, site.text),
    lambda site: (site.row.path, site.row.function, site.row.topic),
    lambda site: (site.row.path, site.row.function),
    lambda site: (site.row.function, site.text),
    lambda site: (site.text,),
    lambda site: (site.row.topic,),
    lambda site: (posixpath.basename(site.row.path), site.row.function),
)


def changes(repo: str, before: CommitSites, now: CommitSites) -> Iterator[PublishChange]:
    for kind in ("direct", "unresolved"):
        old, new = ([site for site in side.sites if site.row.kind == kind] for side in (before, now))
        yield from _paired(old, new)
    # An unread file that is as it was hides nothing new.
    sides: tuple[tuple[CommitSites, Change], ...] = ((before, "removed"), (now, "added"))
    for side, change in sides:
        for path, service in side.unread.items():
            content = _content(side, path)
            if content is None or _content(before, path) != _content(now, path):
                yield PublishChange(repo=repo, service=service, path=path, kind="unread", change=change)


def _paired(old: list[Site], new: list[Site]) -> Iterator[PublishChange]:
    for likeness in _LIKENESSES:
        waiting: dict[tuple[str | None, ...], deque[Site]] = defaultdict(deque)
        for site in old:
            waiting[likeness(site)].append(site)
        unpaired = []
        for site in new:
            key = likeness(site)
            if all(key) and waiting[key]:
                was = waiting[key].popleft().row
                yield _row(site, "kept" if was.path == site.row.path else "moved", f"{was.path}:{was.line}")
            else:
                unpaired.append(site)
        old, new = [site for sites in waiting.values() for site in sites], unpaired
    yield from (_row(site, "added") for site in new)
    yield from (_row(site, "removed") for site in old)


def _row(site: Site, change: Change, was: str | None = None) -> PublishChange:
    row = site.row
    return PublishChange(
        repo=row.repo,
        service=row.service,
        path=row.path,
        line=row.line,
        kind=row.kind,
        change=change,
        was=was,
    )


def _content(side: CommitSites, path: str) -> bytes | None:
    try:
        data = side.tree.read(path, _COMPARED_BYTES)
    except OSError:
        return None
    return data.replace(b"\r\n", b"\n") if len(data) < _COMPARED_BYTES else None
