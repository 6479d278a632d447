"""Stand-ins for values that may be secret: under one key they are equal just when the values are."""

import hmac
import secrets

KEY_VARIABLE = "TRUEUP_DIGEST_KEY"

# For the whole process, so that every thread and forked child of a collection has it.
_key = secrets.token_bytes(32)
_key_id = _key[:3].hex()


def use_key(key: bytes) -> None:
    global _key, _key_id
    _key, _key_id = key, hmac.digest(key, b"id", "sha256")[:4].hex()
