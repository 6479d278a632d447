"""Tell from a name, and the form of its value, whether the value may be kept."""

import re

_CREDENTIAL = (
    r"passw|passphrase|secret|token|credential|authorization|cookie|bearer|(?:api|access|private).?key"
    r"|\b(?:pwd|pass|pin|salt|key|otp)\b"
)
CREDENTIAL = re.compile(_CREDENTIAL, re.IGNORECASE)
# Wider, for where a wrong guess costs only a digest in place of a number.
_NEAR_A_CREDENTIAL = re.compile(
    _CREDENTIAL + r"|pass|pwd|key|auth|private|salt|seed|signature|cert|session|licen[sc]e|dsn"
    r"|(?<![a-z])(?:pin|otp|pw|psk|cvv|code)(?![a-z])",
    re.IGNORECASE,
)
_FIGURE = re.compile(
    r"true|false|yes|no|on|off|-?\d{1,10}(\.\d{1,6})?|(\d{1,9}(\.\d{1,6})?(ns|us|ms|s|m|h|d|w)){1,4}",
    re.IGNORECASE,
)


def may_be_secret(name: str) -> bool:
    return bool(_NEAR_A_CREDENTIAL.search(name))


def is_harmless(name: str, value: str) -> bool:
    """A number, a duration or a boolean, under a name that does not look secret."""
    return bool(name and _FIGURE.fullmatch(value) and not may_be_secret(name))
