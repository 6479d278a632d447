"""Make a check's plain `curl` command ask Prometheus the way it was read: scoped and signed in."""

import shlex
from urllib.parse import urlencode

from trueup.store.database import Database, Record
from trueup.tables.results import Result

_SERVERS = """
    SELECT access.*, sources.location
    FROM internal.prometheus_access AS access JOIN sources USING (source)
"""


def adapt_commands(results: list[Result], db: Database) -> None:
    asking = [result for result in results if (result.confirm or "").startswith("curl ")]
    for server in db.rows(_SERVERS) if asking else ():
        for result in asking:
            if result.confirm and result.env == server["env"]:
                result.confirm = _adapted(result.confirm, server)


def _adapted(command: str, server: Record) -> str:
    from trueup.measures.alerts.scope import scoped

    if not (server["scope"] or server["curl_options"] or server["kubectl"]):
        return command
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    url = next((word for word in words if word.startswith(f"{server['location']}/api/")), None)
    if url is None:
        return command
    own = words[: words.index("|")] if "|" in words else words
    pipe = f" | {shlex.join(words[len(own) + 1 :])}" if own != words else ""
    for at, word in enumerate(own):
        field, _, promql = word.partition("=")
        if field in ("query", "match[]"):
            own[at] = f"{field}={scoped(promql, server['scope'] or {})}"
    if not server["kubectl"]:
        return " ".join(filter(None, [shlex.join(own), server["curl_options"]])) + pipe
    fields = [
        own[at + 1].partition("=")[::2] for at, word in enumerate(own[:-1]) if word == "--data-urlencode"
    ]
    path = server["proxy_path"] + url.removeprefix(server["location"])
    target = f"{path}{'&' if '?' in path else '?'}{urlencode(fields)}" if fields else path
    return f"{server['kubectl']} {shlex.quote(target)}{pipe}"
