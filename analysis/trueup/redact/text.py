"""Keep secrets out of snapshots and messages."""

import hashlib
import re

# Up to the last `@` before the path, since people leave one in a password unescaped.
# A slash may be in the password too, if what precedes it is no port.
_USERINFO = re.compile(r"""(?<=://)(?:[^\s/:@\[]*+:(?!\d+/)[^\s/@]*+/[^\s"@]{0,200}+@|[^\s/]*@)""")
_QUERY = re.compile(r"(://[^\s?#]{0,2000}+)[?#][^\s'\"]*")


def without_credentials(text: str) -> str:
    """Strip the user, password and query from every URL in `text`."""
    return _QUERY.sub(r"\1", _USERINFO.sub("", text))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:4]
