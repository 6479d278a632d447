"""Tell from a name whether it is a tuning constant, of what kind, and in which unit by default."""

import re
from functools import lru_cache

from trueup.redact.names import CREDENTIAL
from trueup.tables.constants import ConstantKind
from trueup.units import name_words, unit_in_name

_TIME_WORD = re.compile(r"\b(?:timeout|ttl|interval|expir\w+|lifetime|lifespan|validity|retries)\b")
_NEVER = re.compile(
    r"\b(?:port|id|uid|gid|version|code|status|index|enabled?|disabled?|bytes|[kmg]i?b|cpu|memory|priority"
    r"|weight|mode|level|type|error|offset|flag|buffer size|timestamp)$"
)
_BREAKER = re.compile(r"circuit ?breaker|\bbreakers?\b|outlier detection|\bcircuit\b")
# Searched in a name's last part, as lower-case words. The first that matches wins.
_KINDS: tuple[tuple[ConstantKind, re.Pattern[str]], ...] = (
    ("grace", re.compile(r"\bgrace(?:ful)? (?:period|shutdown|time|sec|ms)|\bgrace$|per shutdown phase")),
    ("retry", re.compile(r"\b(?:retry|retries|back ?off|attempts|max tries|max redeliver\w+)\b")),
    ("timeout", re.compile(r"\b(?:time ?outs?|deadline|max wait|max block)\b")),
    ("ttl", re.compile(
        r"\b(?:ttl|time to live|expir(?:y|es|e|ation)|life ?(?:time|span)|max age|retention (?:period|time"
        r"|days|hours|ms|seconds|in)|cache duration)\b|\bretention$"
    )),
    ("interval", re.compile(
        r"\b(?:interval|fixed (?:delay|rate)|(?:poll|polling|refresh|sync|resync) (?:period|delay|rate|ms"
        r"|millis|seconds|frequency))\b"
    )),
    ("pool", re.compile(
        r"\bpool (?:size|max|min|limit)|\b(?:max|min|maximum|minimum) (?:\w+ )?(?:pool|connections|conns"
        r"|threads|workers|concurrent \w+)\b|\b(?:max|min|minimum) (?:idle|active|overflow)$|\bconcurrency$"
        r"|\b(?:connection|concurrency) limit$|\b(?:worker|thread) count$|\bworker threads$"
    )),
)  # fmt: skip
# Searched in the whole name, where the last part says too little alone.
_IN_CONTEXT: tuple[tuple[ConstantKind, re.Pattern[str]], ...] = (
    ("retry", re.compile(
        r"\b(?:retry|retries|back ?off)\b.* (?:wait duration|duration|delay|limit|interval|max|count)$"
    )),
    ("timeout", re.compile(r"\btimeouts? (?:connect|read|write|request|response|idle|seconds|ms|duration)$")),
    ("pool", re.compile(r"\b(?:pool|threads) (?:max|min|size|(?:core|max|min|initial) size|min spare)$")),
)  # fmt: skip
_TIMED = re.compile(
    r"\b(?:time|timeouts?|delay|wait|duration|interval|period|sleep|after|window(?! size)|back ?off(?! limit)"
    r"|ttl|lifetime)\b"
)
_COUNTED = re.compile(
    r"\b(?:retries|attempts|tries|count|limit|calls|errors|failures|replicas|size|requests|connections"
    r"|volume threshold|(?:failure|success) threshold)\b"
)
# Matched against the end of a name with all but its letters, digits and dots removed.
_DEFAULT_UNITS = tuple(
    (unit, re.compile(f"(?:{pattern})$"))
    for unit, pattern in (
        ("percent", r"(?:failure|slowcall)ratethreshold|averageutilization"),
        ("ms", r"resilience4j.*(?:period|duration(?:threshold|in(?:half)?openstate)?)"),
        ("ms", r"hikari\.?(?:(?:connection|idle|validation|initializationfail)timeout|maxlifetime)"),
        ("ms", r"feign\.?client.*(?:connect|read)timeout|gateway.*httpclient\.?connecttimeout"),
        ("ms", r"ribbon\.?(?:connect|read)timeout|spring.*redis\.?(?:connect)?timeout|redis\.?timetolive"),
        ("ms", r"server\.?tomcat\.?(?:connection|keepalive)timeout"),
        ("ms", r"spring\.?lifecycle\.?timeoutpershutdownphase"),
        ("ms", r"spring\.?rabbitmq.*(?:initial|max)interval|spring\.?mvc\.?async\.?requesttimeout"),
        ("s", r"server\.?servlet\.?session\.?timeout|spring\.?transaction\.?defaulttimeout"),
        ("s", r"nginx\.ingress\.kubernetes\.ioproxy(?:connect|read|send)timeout"),
        ("s", r"^aws(?:lambdafunction|a?lb|elb|route53record)\.\w+\.(?:timeout|idletimeout|ttl)"),
        ("s", r"^aws.*\.(?:healthcheck\.(?:interval|timeout)|healthcheckgraceperiod)"),
        ("s", r"^aws.*\.((?:default|min|max)ttl)"),
        ("d", r"^aws.*\.backupretentionperiod"),
    )
)  # fmt: skip


def looks_secret(name: str) -> bool:
    """`TOKEN_TTL` is a time, while `RETRY_TOKEN` may be a credential."""
    words = " ".join(name_words(name))
    last = max((found.end() for found in CREDENTIAL.finditer(words)), default=None)
    return last is not None and not _TIME_WORD.search(words, last)


@lru_cache(maxsize=8192)
def classify(name: str) -> ConstantKind | None:
    """The kind of `spring.datasource.hikari.maximum-pool-size` or `POLL_INTERVAL_MS`, or None."""
    whole, last = " ".join(name_words(name)), " ".join(name_words(_last_part(name)))
    if _NEVER.search(last) or looks_secret(name):
        return None
    if _BREAKER.search(whole):
        return "breaker"
    if re.search(r"(?:startup|readiness|liveness) probe \w+ (?:\w+ )?(?:seconds|threshold)$", whole):
        return "probe"
    if re.search(r"\b(?:min|max) replica(?:s| count)$", last):
        return "hpa"
    for rules, words in ((_IN_CONTEXT, whole), (_KINDS, last)):
        for kind, pattern in rules:
            if pattern.search(words):
                return kind
    return None


def default_unit(name: str, kind: ConstantKind) -> str | None:
    """The unit of a bare number: from the name, else from what a known key means by one."""
    last = _last_part(name)
    if kind == "alert_threshold":
        return None
    if unit := unit_in_name(last):
        return unit
    flat = re.sub(r"[^a-z0-9.]", "", name.lower())
    if unit := next((unit for unit, pattern in _DEFAULT_UNITS if pattern.search(flat)), None):
        return unit
    words = " ".join(name_words(last))
    if _TIMED.search(words):
        return None
    is_counted = kind in ("retry", "breaker", "probe", "hpa") and _COUNTED.search(words)
    return "count" if kind == "pool" or is_counted else None


def _last_part(name: str) -> str:
    """Kafka's keys spell one name with dots: `max.poll.interval.ms`."""
    parts = name.split(".")
    return ".".join(parts[-2:] if parts[-1] in ("ms", "seconds", "minutes", "hours") else parts[-1:])
