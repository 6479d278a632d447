"""Search a checkout for names, however its code puts them together."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.runbooks.documents import is_document

_WORDS_APART = bytes(byte if re.match(rb"[\w:]", bytes([byte])) else 32 for byte in range(256))
_WORDS_ALONE = _WORDS_APART.replace(b":", b" ")
_DOTTED = re.compile(rb"""["']([a-z]\w*+(?:[.-]\w++)++)["']""")
_QUERIES = re.compile(rb"""expr(?:ession)?["']? ?[:=]""")
_ADDED_BY_CLIENTS = re.compile(r"(?:_(?:seconds|milliseconds|bytes))?(?:_(?:total|bucket|sum|count|max))?$")
_NOT_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".gz", ".zip", ".jar", ".lock", ".sum")


@dataclass
class Spellings:
    """By name, the first file that may define it, and the first with queries that spells it."""

    written: dict[str, str] = field(default_factory=dict)
    queried: dict[str, str] = field(default_factory=dict)


def find_spellings(checkout: Checkout, names: Collection[str]) -> Spellings:
    found, meanings = Spellings(), defaultdict(list)
    for name in names:
        for spelling in _forms(name):
            meanings[spelling.encode()].append(name)
    wanted, has_colons = set(meanings), any(":" in name for name in names)
    for path in checkout.paths if names else ():
        if is_document(path) or path.lower().endswith(_NOT_TEXT):
            continue
        try:
            data = checkout.read(path)
        except Unreadable:
            continue
        forms = wanted.intersection(data.translate(_WORDS_ALONE).split())
        if has_colons:
            forms |= wanted.intersection(data.translate(_WORDS_APART).split())
        forms |= wanted.intersection(re.sub(rb"[.-]", b"_", name) for name in _DOTTED.findall(data))
        holds_queries = bool(forms and _QUERIES.search(data))
        for form, name in ((one, name) for one in forms for name in meanings[one]):
            if not _fits(name, form.decode(), data):
                continue
            # A query defines no metric, but a file of queries may define an alert or a recorded series.
            defines = not holds_queries or name[0].isupper() or ":" in name
            (found.written if defines else found.queried).setdefault(name, path)
    return found


def _fits(name: str, form: str, data: bytes) -> bool:
    """An ending as common as `errors_total` counts only in a file that has the word before it."""
    prefix = name.rpartition(form)[0].split("_")[:-1]
    return form.count("_") > 1 or len(prefix) < 2 or prefix[-1].encode() in data.lower()


def _forms(name: str) -> set[str]:
    """Code often adds a prefix, and the client library a suffix."""
    if name[0].isupper():
        rest = re.sub(r"^[A-Z][a-z0-9]*", "", name)
        return {name, rest} if len(re.findall(r"[A-Z][a-z]", rest)) > 1 else {name}
    wholes = {
        name,
        _ADDED_BY_CLIENTS.sub("", name, count=1),
        re.sub(r"_(?:total|bucket|sum|count)$", "", name),
    }
    tails = {whole.split("_", dropped)[-1] for whole in wholes for dropped in range(whole.count("_"))}
    return {name, *(tail for tail in tails if "_" in tail)}
