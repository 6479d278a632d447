"""Stand-ins for values that may be secret: under one key they are equal just when the values are."""

import hmac
import re
import secrets

KEY_VARIABLE = "TRUEUP_DIGEST_KEY"
# Snapshots of format 1 may hold four digits, made with no key.
_DIGEST = re.compile(r"#(?:[0-9a-f]{12}-([0-9a-f]{6})|[0-9a-f]{4})\b")

# For the whole process, so that every thread and forked child of a collection has it.
_key = secrets.token_bytes(32)
_key_id = _key[:3].hex()


def use_key(key: bytes) -> None:
    global _key, _key_id
    _key, _key_id = key, hmac.digest(key, b"id", "sha256")[:3].hex()


def digest(name: str, value: str) -> str:
    """Twelve digits for the value, and six for the key. Equal values under two names do not show."""
    signed = hmac.digest(_key, f"{name}\0{value}".encode(errors="replace"), "sha256")
    return f"{signed[:6].hex()}-{_key_id}"


def differ_only_by_key(one: str, other: str) -> bool:
    """Whether two texts would be equal, for all that is known, had their digests been made with one key."""
    keys = [set(_DIGEST.findall(text)) for text in (one, other)]
    return keys[0] != keys[1] and _DIGEST.sub("#", one) == _DIGEST.sub("#", other)
