"""Find the commit that gave each constant its value.

Older versions of a file are read as the current one was, so that only a change of value counts,
whatever happened to the text around it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from trueup.collectors.constants.remarks import harmless, if_temporary
from trueup.collectors.constants.versions import Version, file_versions
from trueup.collectors.git.commands import is_ignored, top_folder
from trueup.collectors.git.commit_files import Blobs
from trueup.tables.constants import Dating, FoundConstant

MAX_VERSIONS = 200
MAX_FILES_OF_A_SMALL_COMMIT = 4
# Of one file's older versions, in all.
MAX_BYTES = 8 * 2**20
# The constants in a text, given the path that the file has today. None if that text cannot be read.
Reread = Callable[[str, bytes], Iterable[FoundConstant] | None]
# By name and scope, the places of the constants in a newer and an older version.
_Groups = dict[tuple[str, str | None, str | None, str | None], tuple[list[int], list[int]]]


def date_constants(folder: Path, constants: Sequence[FoundConstant], reread: Reread) -> None:
    """Fill in `set_at`, `set_commit` and `dating`. Give all of a checkout's constants in one call."""
    by_path: dict[str, list[FoundConstant]] = defaultdict(list)
    for constant in constants:
        by_path[constant.path].append(constant)
    top = top_folder(folder) if constants else None
    if not top or is_ignored(folder):
        return
    root = top.resolve()
    folder = folder.resolve()
    nested: dict[Path, list[str]] = defaultdict(list)
    for path in by_path:
        real = (folder / path).resolve()
        if real.is_relative_to(root):
            holder = next((one for one in real.parents if one == root or (one / ".git").exists()), root)
            nested[holder].append(path)
    for holder, paths in nested.items():
        tracked: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            tracked[(folder / path).resolve().relative_to(holder).as_posix()].append(path)
        if not (history := file_versions(holder, tracked)):
            _settle([one for path in paths for one in by_path[path]], None, "shallow")
            continue
        versions, beyond = history
        with closing(Blobs(holder)) as blobs:
            for name, aliases in tracked.items():
                for path in aliases:
                    _date_file(by_path[path], versions[name], beyond, blobs, reread)


def _date_file(
    constants: list[FoundConstant], versions: list[Version], beyond: Dating, blobs: Blobs, reread: Reread
) -> None:
    path = constants[0].path
    # Each constant whose value is still the same, with its place in the version last read.
    waiting = [(constant, place) for place, constant in enumerate(constants)]
    newer: Version | None = None
    newer_constants, spent = constants, 0
    for count, version in enumerate(versions):
        if newer and newer.blob == version.blob:
            newer = version
            continue
        data = blobs.read(version.blob, MAX_BYTES + 1)
        spent += len(data or b"")
        if data is None or count >= MAX_VERSIONS or spent > MAX_BYTES:
            _settle([one for one, _ in waiting], None, "shallow" if data is None else "older")
            return
        # A version that was committed broken says nothing of the value.
        if (older := reread(path, data)) is None:
            continue
        older_constants = list(older)
        matches = _matches(newer_constants, older_constants)
        changed = [(one, place) for one, place in waiting if place not in matches]
        _settle([one for one, _ in changed], newer, "uncommitted")
        before = _before(newer_constants, older_constants, matches) if changed else {}
        for one, place in changed:
            _note_change(one, newer_constants[place], before.get(place), newer)
        waiting = [(constant, matches[place]) for constant, place in waiting if place in matches]
        newer, newer_constants = version, older_constants
        if not waiting:
            return
    rest = [one for one, _ in waiting]
    if versions and versions[-1].is_first:
        _settle(rest, newer, "uncommitted")
    else:
        # Even a shallow clone's log names every file that is committed.
        _settle(rest, None, beyond if versions or beyond == "older" else "uncommitted")


def _matches(newer: list[FoundConstant], older: list[FoundConstant]) -> dict[int, int]:
    """For each constant that kept its value, its place in the older version."""
    groups = _grouped(newer, older)
    matches: dict[int, int] = {}
    for now, before in groups.values():
        now_amounts, amounts = (
            [_amount(newer[place]) for place in now],
            [_amount(older[place]) for place in before],
        )
        if len(now) == len(before) and Counter(now_amounts) != Counter(amounts):
            matches |= {
                new: old for new, old, a, b in zip(now, before, now_amounts, amounts, strict=True) if a == b
            }
            continue
        # Namesakes were added, removed or reordered, so only their values tell them apart.
        spare: dict[float, list[int]] = defaultdict(list)
        for place, amount in zip(reversed(before), reversed(amounts), strict=True):
            spare[amount].append(place)
        matches |= {
            place: spare[amount].pop()
            for place, amount in zip(now, now_amounts, strict=True)
            if spare[amount]
        }
    return matches | _renamed(newer, older, groups)


def _renamed(newer: list[FoundConstant], older: list[FoundConstant], groups: _Groups) -> dict[int, int]:
    """A name that appears as another goes, with the same value and the same key or line."""
    gone = [place for now, before in groups.values() if not now for place in before]
    spare: dict[object, list[int]] = defaultdict(list)
    for place in gone:
        for mark in _marks(older[place]):
            spare[mark].append(place)
    return {
        place: found[0]
        for now, before in groups.values()
        if not before
        for place in now
        if (found := next(filter(None, map(spare.get, _marks(newer[place]))), None))
    }


def _marks(constant: FoundConstant) -> list[object]:
    key = constant.name.rpartition(".")[2].partition("#")[0]
    return [(key, _amount(constant)), (constant.line, constant.kind, _amount(constant))]


def _before(
    newer: list[FoundConstant], older: list[FoundConstant], matches: dict[int, int]
) -> dict[int, FoundConstant]:
    """For each constant that changed, what it was."""
    kept = set(matches.values())
    found: dict[int, FoundConstant] = {}
    for now, before in _grouped(newer, older).values():
        changed, replaced = (
            [one for one in now if one not in matches],
            [one for one in before if one not in kept],
        )
        if len(changed) == len(replaced):
            found |= {place: older[old] for place, old in zip(changed, replaced, strict=True)}
    return found


def _note_change(
    constant: FoundConstant, then: FoundConstant, before: FoundConstant | None, version: Version | None
) -> None:
    if before:
        constant.previous, constant.rose = before.text, _amount(before) < _amount(then)
    # Words that were there before the value are not about it, and neither is the subject of a large commit.
    if before and before.temporary == constant.temporary:
        constant.temporary = None
    if version and version.files <= MAX_FILES_OF_A_SMALL_COMMIT:
        constant.temporary = constant.temporary or if_temporary(version.subject)


def _grouped(newer: list[FoundConstant], older: list[FoundConstant]) -> _Groups:
    groups: _Groups = defaultdict(lambda: ([], []))
    for side, constants in enumerate((newer, older)):
        for place, one in enumerate(constants):
            groups[one.name, one.env, one.workload, one.container][side].append(place)
    return groups


def _amount(constant: FoundConstant) -> float:
    """`60s` rewritten as `1m` is the same value."""
    return constant.value if constant.seconds is None else constant.seconds


def _settle(constants: list[FoundConstant], version: Version | None, otherwise: Dating) -> None:
    for constant in constants:
        constant.dating = "dated" if version else otherwise
        if version:
            constant.set_at, constant.set_commit = version.at, version.commit
            constant.set_subject = harmless(version.subject)
