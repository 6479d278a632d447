"""What a comment or a commit's subject says of a value."""

import re
from functools import lru_cache

from trueup.redact.text import is_suspect, redacted

_MAX_LENGTH = 120
_DATA = (
    r"files?|storage|tables?|dir\w*|folders?|credentials?|tokens?|data|volumes?|disk|space|failures?|errors?|outages?"
    r"|spikes?|peaks?|redirects?|urls?|links?|passwords?|queues?|unavailab\w+|down|network|pods?|environments?"
)
_TEMPORARY = re.compile(
    rf"(?i)\b(?:temporar(?:il)?y(?! (?:\w+ )?(?:{_DATA})\b)"
    r"|temp(?=:|\]| (?:fix|increase|bump|raise|hack|workaround|change))"
    r"|for now|for the time being|(?:while|whilst) (?:we )?(?:debug|investigat|troubleshoot)\w*"
    r"|(?:to|for) (?:debug(?:ging)?|troubleshoot(?:ing)?)"
    r"|revert (?:this |me |it )?(?:after|once|when|later)|hot-?fix)\b"
)
_REASON = re.compile(
    r"(?i)\b(?:because|since|so|as|needs?|takes?|otherwise|due to|enough|must|may|can|up to"
    r"|to (?:allow|avoid|prevent"
    r"|match|cover|give|let|keep|stay))\b|https?://|\d"
)
_UNDOES = re.compile(
    r"(?i)^\W*(?:\w+(?:\(.*\))?: *)?(?:revert|undo|remove|restore)\b"
    r"(?! (?:this|me|it|after|once|when|later)\b)|permanent"
)


@lru_cache(maxsize=1024)
def harmless(words: str) -> str | None:
    words = " ".join(words.split())
    return None if is_suspect(re.sub(r"://\S+", "", words)) else redacted(words)[:_MAX_LENGTH] or None


def gives_a_reason(words: str) -> bool:
    """A comment that only says what the setting is gives none."""
    return len(words.split()) >= 5 and bool(_REASON.search(words))


def if_temporary(words: str | None) -> str | None:
    return harmless(words) if words and _TEMPORARY.search(words) and not _UNDOES.search(words) else None
