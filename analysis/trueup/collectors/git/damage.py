"""Signs that a file in a checkout is not what its owner meant to be there."""

import re

_LFS = b"version https://git-lfs.github.com/spec/"
_CONFLICT = re.compile(rb"(?m)^<{7} ")
_CONFLICT_END = re.compile(rb"(?m)^>{7} ")


def placeholder_problem(data: bytes) -> str | None:
    """Say why none of its content is there."""
    if data.startswith(_LFS):
        return "it is a Git LFS pointer. Run `git lfs pull`"
    if data and not data.strip(b"\0"):
        return "it holds only zero bytes. Restore it"
    return None


def damage(data: bytes) -> str | None:
    if b"<<<<<<< " in data and _CONFLICT.search(data) and _CONFLICT_END.search(data):
        return "it holds merge conflict markers. Resolve the conflict"
    return placeholder_problem(data)
