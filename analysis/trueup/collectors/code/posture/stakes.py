"""What a handler would hide: the most telling call in the code that it guards."""

import re

from ast_grep_py import SgNode

from trueup.tables.posture import Stake

_CALL = re.compile(r"(?<![\w.])((?:\w+(?:\(\))?[?!]{0,2}\s*\.\s*#?){0,6})(\w+)\s*(?:<[^<>()]{0,80}>)?\(")
_STORE = (
    r"repo|dao|\bdb|database|session|prisma|knex|sequelize|mongo|collection|jdbc|entitymanager|\bem\b|cursor"
    r"|redis|s3|bucket|dynamo|outbox|transaction|\btx\b|objects|dbcontext|clickhouse|elastic"
)
_REMOTE = rf"{_STORE}|client|http|axios|requests|api\b|gateway|stub|grpc|kafka|broker|producer|consumer|queue"
# By stake, the receiver and then the method. The first that fits any call decides.
_STAKES: tuple[tuple[Stake, str, str], ...] = (
    ("event", "", r"publish|produce(?!r)|enqueue|xadd"),
    ("event", r"kafka|producer|broker|bus|queue|sqs|sns|rabbit|channel", r"send|add$|emit"),
    ("write", _STORE, r"save|insert|upsert|update|create|persist|commit|put|write|bulk|upload|exec"),
    ("dependency", _REMOTE, r""),
    ("dependency", r"^$", r"fetch$"),
)
# Nothing is lost when these fail.
_TIDIES = re.compile(
    r"close|dispose|disconnect|quit|shutdown|stop|destroy|release|unlock|unlink|clean|rollback|abort|cancel|end$"
    r"|terminate|kill|remove|delete|del$|drop|unsub|wakeup|ping|log|to_?(string|json)|parse|decode|encode|json$|text$|exists|is[A-Z_]",
    re.IGNORECASE,
)
_CACHE = re.compile(
    r"cache|metric|telemetry|analytics|track|statsd|sentry|span|local_?storage|stats|redis.*\.[gs]et\w*$",
    re.IGNORECASE,
)
_BROAD = re.compile(
    r"\b(?:Base|Runtime|IO|OS|SQL|DataAccess|Db|Database|Operational|Connection|Client|Http\w*|Request|Kafka|Redis)?"
    r"(?:Exception|Error)\b|Throwable|\b(?:any|unknown)\b"
)
_COMMENT = re.compile(r"(?m)(?:^|[\s{])(?://|#|/\*+)\s*(.*)")
_SAYS_NOTHING = re.compile(
    r"(?i)\b(?:noqa|nosec|nolint|pylint|eslint|pragma|type|todo|fixme)\b.*|\b(?:ignored?|ignoring|swallow\w*|no-?op|do"
    r"|nothing|empty|catch|errors?|exceptions?|silently|intentionally|just|it|this|the|any|all|pass|skip)\b|\W"
)
_TELEMETRY = re.compile(
    r"(?i)health|heartbeat|metrics|telemetry|analytics|usage_?stats|query_?log|track(?:er|ing)"
)
_LONGEST = 4000


def stake_of(guarded: SgNode | None) -> tuple[Stake, str] | None:
    calls = [
        (re.sub(r"\s", "", receiver), method)
        for receiver, method in _CALL.findall(guarded.text()[-_LONGEST:] if guarded else "")
        if not _TIDIES.match(method) and not _CACHE.search(f"{receiver}{method}")
    ]
    for stake, on, named in _STAKES:
        for receiver, method in calls:
            if re.search(on, receiver, re.IGNORECASE) and re.match(named, method, re.IGNORECASE):
                return stake, f"{receiver}{method}"[-80:]
    return None


def is_telemetry(names: str) -> bool:
    """What reports on the service itself is not missed when it is lost."""
    return bool(_TELEMETRY.search(names))


def is_narrow(caught: str | None) -> bool:
    """It names an error that is expected, and no failure of a dependency."""
    return bool(caught) and not _BROAD.search(caught or "")


def gives_its_reason(handler: str) -> bool:
    """`// ignore` gives none."""
    return any(_SAYS_NOTHING.sub("", words[:300]) for words in _COMMENT.findall(handler[:_LONGEST]))
