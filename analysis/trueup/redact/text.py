"""Take the credentials out of free text."""

import re
from collections.abc import Iterable
from typing import Any

# Up to the last `@` before the path, since people leave one in a password unescaped. A slash may be in the
# password too. What follows a port is a path, unless a host comes after its `@`.
_USERINFO = re.compile(
    r"""(?<=://)(?:[^\s/:@\["']*+:(?:(?!\d+/)[^\s/@"]*+/[^\s"@]{0,200}+@|\d+/[^\s"@]{1,200}+@(?!sha\d)(?=[\w-]{0,63}[a-z][\w-]{0,63}[.:/]))"""
    r"""|[^\s/"]{0,500}@)"""
)
# Only with a `=`, or a long opaque word: in a regular expression `?` is no query.
_QUERY = re.compile(
    r"""(://(?:[^\s?#"'`\\]|\\++(?!\?)){0,1000}+)\\*+[?#](?=[^\s'"`=]{0,200}+=|[^\W_]{20})[^\s'"`]*"""
)
_WEBHOOK = re.compile(
    r"(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|webhook\.office\.com/webhookb2/"
    r"|api\.telegram\.org/bot|hc-ping\.com/|events\.pagerduty\.com/integration/)[\w/@:-]+"
)
_GO_DSN = re.compile(r"(?<![\w.-])[\w.-]{1,64}+:\S{1,200}@(?=(?:tcp|unix)\()")
_ASSIGNED = re.compile(r"""((?i:passw(?:or)?d|pwd|secret|token|api[-_]?key)=)(?![#$<={~.])[^\s"'`;,)]+""")
_TOKEN = re.compile(
    r"(?<![\w-])(?:(?:AKIA|ASIA)[A-Z0-9]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-)[\w-]{16,}"
    r"|eyJ[\w-]{10,}+\.[\w-]++\.[\w-]*)|(?<=[Bb]earer )(?=[\w.+/-]{0,60}?[\dA-Z])[\w.+/=-]{6,}"
)
# One of these is in whatever is taken out, and most text has none.
_MARK = re.compile(r"://|=|@tcp|@unix|earer |AKIA|ASIA|gh[pousr]_|github_pat_|glpat-|xox|eyJ")
_SUSPECT = re.compile(
    r"(?i:(?:passw(?:or)?d|pwd|secret|token|api[-_ ]?key|credentials?)\w{0,40}+(?:\s*+[:=]|\s++is\b)\s*\S"
    r"|bearer\s+\S{8})|\bsk[-_][\w-]{10}|\b(?:AKIA|ASIA|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|eyJ)[\w-]{10}"
    r"|-----BEGIN|\b(?=[A-Za-z]{0,40}[0-9])[A-Za-z0-9+]{24}"
)
_QUOTED_VALUE = re.compile(
    r"\{.*\}|map\[.*\]|`[^`\n]+`|(?<=literal source).*|(?<=iterate over ).*|(?<=invalid map key: ).*"
    r"""|(?:(?<=anchor )|(?<=value )|(?<=value: )|(?<=parsing )|(?<=duration ))(['"]).*\1"""
    r"""|(?<=': )'.*'(?= does not match| is not valid)|"[^"]*"(?= is not a valid)"""
    # What a chart makes of a value with `b64enc` or a hash.
    r"|(?<![\w/.+-])(?=[A-Za-z+]{0,60}\d)[A-Za-z0-9+]{16,}+=*(?![\w/-])|(?<![\w/.+-])[A-Za-z0-9+]{6,}+=+(?!\S)"
)
_LONGEST_COMPLAINT = 4000
_SHORTEST_SECRET = 6


def redacted(text: str) -> str:
    """Without the user, password and query of any URL, and without whatever has the form of a token."""
    if not may_need_redacting(text):
        return text
    if "://" in text:
        text = _WEBHOOK.sub(r"\1...", _QUERY.sub(r"\1", _USERINFO.sub("", text)))
    if "@" in text:
        text = _GO_DSN.sub("", text)
    return _TOKEN.sub("...", _ASSIGNED.sub(r"\1...", text))


def may_need_redacting(text: str) -> bool:
    return bool(_MARK.search(text))


def redacted_throughout(value: Any) -> Any:
    if isinstance(value, str):
        return redacted(value)
    if isinstance(value, dict):
        return {redacted_throughout(key): redacted_throughout(each) for key, each in value.items()}
    return list(map(redacted_throughout, value)) if isinstance(value, list | tuple) else value


def is_suspect(prose: str) -> bool:
    """Whether a comment or a sentence seems to give a secret away. It errs towards yes."""
    return bool(_SUSPECT.search(prose))


def without_values(complaint: str, values: Iterable[str] = ()) -> str:
    """Helm and Kustomize quote their input. Of the `values` that they were given, a part of a path stays."""
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET and value in complaint:
            complaint = re.sub(rf"(?<![\w/.-]){re.escape(value)}(?![\w/-])", "...", complaint)
    if len(complaint) > _LONGEST_COMPLAINT:
        # The bracket that would close a quoted object may be in the part that is cut.
        complaint = re.split(r"\{|map\[", complaint[:_LONGEST_COMPLAINT])[0]
    return redacted(_QUOTED_VALUE.sub("...", complaint))
