"""Decide what may be shown of a line of a checkout, which has passed through no collector."""

import re

from trueup.redact.names import CREDENTIAL, is_harmless
from trueup.redact.text import is_suspect, redacted

_SETTINGS_FILES = (".yaml", ".yml", ".json", ".rules", ".properties", ".tf", ".tfvars", ".toml", ".tpl")
# What these hold is stored in any case.
_OPEN_KEY = re.compile(
    "apiVersion|kind|name|namespace|app|image|imagePullPolicy|tag|repository|path|port|scheme|host|protocol"
    "|type|op|service|mountPath|cpu|memory|alert|record|severity|title|patch|target|targetRevision"
)
_QUERY_LINE = re.compile(r"""[\s-]*+"?expr"?:[^#]*""")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)")
_PAIR = re.compile(r"""["']?([\w./-]+)["']?\s*+[:=]\s*+(.*)""")
_LITERAL = re.compile(r"""(["'`])(?:\\.|(?!\1).)*+(?:\1|$)""")


def is_harmless_setting(line: str, *, also: str = "") -> bool:
    """Whether every value on a line of settings is known to be no secret. A number under `also` is none."""
    code, *comments = _COMMENT.split(line.strip().removeprefix("\ufeff"), maxsplit=1)
    if redacted(line) != line or any(is_suspect(one) or re.search(r"\bvalue:|=", one) for one in comments):
        return False
    if _QUERY_LINE.fullmatch(code):
        return True
    for piece in filter(None, (piece.strip(" \t-") for piece in re.split(r"[{}\[\],]", code))):
        if not (pair := _PAIR.fullmatch(piece)):
            if also and piece.strip("\"'").isdecimal() and piece == code.strip():
                continue
            return False
        key, value = pair[1], pair[2].strip("\"' ")
        # A `value` takes its meaning from a `name` that may be on another line.
        is_figure = is_harmless(key, value) and key in (also, key.removeprefix("value"))
        is_open = _OPEN_KEY.fullmatch(key) and re.fullmatch(r"[\w./:@ -]*", value)
        if not (is_figure or is_open or re.fullmatch(r"[|>][-+]?|[&*][\w-]+|", value)):
            return False
    return True


def shown_line(path: str, line: str) -> str | None:
    """None if the line may hold a secret. In source code, what is between quotes is left out."""
    if path.lower().endswith(_SETTINGS_FILES):
        return line if is_harmless_setting(line) else None
    if is_suspect(line) or CREDENTIAL.search(line):
        return None
    return redacted(
        line if path.lower().endswith((".md", ".mdx", ".markdown")) else _LITERAL.sub(r"\1...\1", line)
    )
