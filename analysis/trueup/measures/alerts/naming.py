"""What names suggest: which metrics belong together, and which series appear only after a failure.

These are heuristics. They turn a `fail` into an `unknown` or group findings; none proves a series absent.
"""

import re
from functools import lru_cache

from trueup.parsers.selectors import Matcher, Selector

_FAILURE = re.compile(
    r"fail\w*|err|errs|\w*error(s|ed)?|\w*exceptions?|drop(s|ped)?|reject\w*|timeouts?|timed|retr(y|ies|ied)"
    r"|dead|deadletter\w*|dlq|panic\w*|crash\w*|oom\w*|kill(s|ed)?|evict\w*|discard\w*|denied|refused|lost"
    r"|abort\w*|invalid|throttl\w*|exceeded|exhausted|corrupt\w*|unavailable|unhealthy|missed|fatal|critical"
    r"|conflicts?|violations?|deadlocks?|overflows?|nack\w*|poison\w*|unauthori[sz]ed|forbidden|declined"
)
_SUCCESS = re.compile(r"success\w*|succeeded|ok")
_COUNTING_SUFFIXES = ("total", "count")
_OUTCOME_LABEL = re.compile(r"(?i).*(code|status|result|outcome|reason|state|phase|error|exception|success)")
_CODE_LABEL = re.compile(r"(?i).*(code|status|status_class)")
_HTTP_FAILURE = re.compile(r"(?<![\d{,-])[45]")


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def mentions_failure(text: str) -> bool:
    return any(_FAILURE.fullmatch(word) for word in _words(text))


@lru_cache(maxsize=65_536)
def subject_words(metric: str) -> tuple[str, ...]:
    """A name without its outcome and its counter suffix: `failed_logins_total` is about `logins`."""
    return tuple(
        word
        for word in _words(metric)
        if word not in _COUNTING_SUFFIXES and not _FAILURE.fullmatch(word) and not _SUCCESS.fullmatch(word)
    )


def family(metric: str) -> str:
    """The prefix that a library or exporter gives its metrics; empty for a name like `drops_total`."""
    return next(iter(subject_words(metric)), "")


def counts_failures(metric: str) -> bool:
    """Whether the metric may have no series until something goes wrong."""
    last = (_words(metric) or [""])[-1]
    if last in _COUNTING_SUFFIXES:
        return mentions_failure(metric)
    return last == "reason" or bool(_FAILURE.fullmatch(last))


def selects_failures(matcher: Matcher) -> bool:
    """Whether the matcher picks a bad outcome, such as `code=~"5.."` or `result!="success"`."""
    if mentions_failure(matcher.label):
        return True
    if not _OUTCOME_LABEL.fullmatch(matcher.label):
        return matcher.label in ("level", "severity", "type", "event") and mentions_failure(matcher.value)
    return (
        not matcher.positive
        or matcher.label.endswith(("reason", "grpc_code"))
        or matcher.value == "false"
        or mentions_failure(matcher.value)
        or bool(_CODE_LABEL.fullmatch(matcher.label) and _HTTP_FAILURE.search(matcher.value))
    )


def in_good_times(selector: Selector) -> Selector:
    """The selector without the matchers that pick a bad outcome."""
    if selector.metric is None:
        return selector
    return selector.only(matcher for matcher in selector.matchers if not selects_failures(matcher))
