"""The ways in which code gives a number to a name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trueup.collectors.code.constants.layout import expressions
from trueup.collectors.code.constants.values import Amount, amount_of, unit_named_in

# Calls and annotations whose own name does not say enough: what each argument means, by position or keyword,
# and the unit of a bare number.
_KNOWN_CALLS: dict[str, dict[str, tuple[str, str | None]]] = {
    "@Interval": {"-1": ("interval", "ms")},
    "@Timeout": {"-1": ("timeout", "ms"), "value": ("timeout", "ms")},
    "@Scheduled": dict.fromkeys(
        ("fixedDelay", "fixedRate", "fixedDelayString", "fixedRateString", "every"), ("interval", "ms")
    ),
    "@Retryable": dict.fromkeys(("maxAttempts", "maxAttemptsExpression", "maxRetries"), ("maxRetries", None))
    | dict.fromkeys(("delay", "maxDelay"), ("retryDelay", "ms")),
    "@Backoff": dict.fromkeys(("0", "value", "delay", "maxDelay"), ("retryDelay", "ms")),
    "@Retry": {"maxRetries": ("maxRetries", None), "delay": ("retryDelay", "ms")},
    "@CircuitBreaker": {
        "requestVolumeThreshold": ("circuitBreakerRequestVolumeThreshold", None),
        "failureRatio": ("circuitBreakerFailureRatio", None),
        "delay": ("circuitBreakerResetTimeout", "ms"),
    },
    "setInterval": {"1": ("interval", "ms")},
    "NewTicker": {"0": ("interval", None)},
    "PeriodicTimer": {"0": ("interval", None)},
    "WithTimeout": {"-1": ("timeout", None)},
    "withTimeout": {"0": ("timeout", None)},
    "scheduleAtFixedRate": {"2": ("interval", None)},
    "scheduleWithFixedDelay": {"2": ("interval", None)},
    "newFixedThreadPool": {"0": ("poolSize", None)},
    "expireAfterWrite": {"0": ("ttl", None)},
    "expireAfterAccess": {"0": ("ttl", None)},
    "stop_after_attempt": {"0": ("maxAttempts", None)},
    **{name: {"0": ("maxRetries", None)} for name in ("WaitAndRetry", "WaitAndRetryAsync", "RetryAsync")},
}
KNOWN_WORDS = frozenset(name.lstrip("@") for name in (*_KNOWN_CALLS, "@Value"))
_TYPE = r"[\w.<>?|\[\] ]{1,40}?"
_GIVEN = re.compile(
    rf"[?!]?(?:[ \t]*:{_TYPE}=|[ \t]+(?:time\.Duration|u?int\d*)[ \t]+=|\s*\{{ get;[\w ;]*\}}\s*="
    r"|[ \t]*(?::?=|:))(?![=>:])\s*"
)
_KEY_GIVEN = re.compile(r"""["'](?::|\]\s*=)[ \t]*""")
_FALLBACK = re.compile(r"""["']?[\])]{0,2}(?:, 10\))?\s*(?:\?\?|\|\||\?:|or\b)\s*""")
_DEFAULT = re.compile(r"""["']\s*,\s*(?:default\s*=\s*|\w+\.class,\s*)?""")
_LOOK_UP = re.compile(
    r"(?i)(?:env|config|settings|getProperty|getInteger|SetDefault)[\w.<>]{0,80}[.(\[]\s*(?:[\"'](?:[\w-]+\.){0,8})?$"
)
_PLACEHOLDER = re.compile(r"\\?\$\{([\w.-]+):([\w.]+)\}")
_INJECTED = re.compile(rf'\("{_PLACEHOLDER.pattern}"')
_TAG_DEFAULT = re.compile(
    r"[ \t]+[\w.*]{1,40}[ \t]+`[^`\n]{0,200}?\b(?:envDefault|default|env-default):(\"[\w.]{1,20}\")"
)
_KEYWORD = re.compile(r"(\w+)\s*=\s*")
_FIELD_DEFAULT = re.compile(r"Field\((?:default=)?")
_CONDITIONAL = re.compile(r"(?:\bcase\s+[\w.]*|\?\s[^:{(]*)$")
_LOOK_BACK = 80
_LONGEST_VALUE = 200
_LONGEST_CALL = 3000


class Setting(NamedTuple):
    # Where the value starts, and its text.
    at: int
    text: str
    key: str
    # What to classify: the key, or what a known call means by it.
    meaning: str
    # None for quoted text, such as "30s".
    amount: Amount | None
    annotation: bool = False


def settings_at(text: str, start: int, end: int, *, quoted: bool) -> Iterator[Setting]:
    """What the name between `start` and `end` is set to."""
    key, before = text[start:end], text[max(start - _LOOK_BACK, 0) : start].rpartition("\n")[2]
    if key == "Value" and (held := _INJECTED.match(text, end)):
        yield Setting(held.start(2), held[2], held[1], held[1], amount_of(held[2]))
    elif tag := _TAG_DEFAULT.match(text, end):
        yield from _literal(tag.start(1), tag[1], key, key)
    elif (default := _FALLBACK.match(text, end) or _DEFAULT.match(text, end)) and _LOOK_UP.search(before):
        yield from _single(text, default.end(), key)
    elif quoted:
        if before.endswith(("'", '"')) and (given := _KEY_GIVEN.match(text, end)):
            yield from _single(text, given.end(), key)
    elif text.startswith("(", end):
        yield from _call(text, end + 1, key, before)
    elif (given := _GIVEN.match(text, end)) and not _CONDITIONAL.search(before):
        yield from _single(text, (_FIELD_DEFAULT.match(text, given.end()) or given).end(), key)


def _single(text: str, start: int, key: str) -> Iterator[Setting]:
    for at, value in expressions(text, start, _LONGEST_VALUE, is_list=False):
        yield from _literal(at, value, key, key)


def _literal(at: int, value: str, key: str, meaning: str, unit: str | None = None) -> Iterator[Setting]:
    if value[0] in "\"'" and value[0] == value[-1]:
        at, value = at + 1, value[1:-1]
        if held := _PLACEHOLDER.fullmatch(value):
            at, value = at + held.start(2), held[2]
        if not amount_of(value) and re.fullmatch(r"(?:PT?)?\d[\w.]{1,12}", value):
            yield Setting(at, value, key, meaning, None)
    if amount := amount_of(value):
        yield Setting(at, value, key, meaning, Amount(amount.number, amount.unit or unit))


def _call(text: str, start: int, name: str, before: str) -> Iterator[Setting]:
    is_annotation = before.endswith("@")
    known = _KNOWN_CALLS.get("@" * is_annotation + name)
    if not (known or before.endswith(".")):
        return
    arguments = expressions(text, start, _LONGEST_CALL if known else _LONGEST_VALUE, is_list=True)
    values = [value for _, value in arguments]
    stated = next(filter(None, (unit_named_in(value) for value in values[1:] if len(value) < 60)), None)
    if not known:
        # A setter or a builder's method.
        if len(values) == 1 + bool(stated):
            yield from _literal(*arguments[0], name, name, stated)
        return
    for position, (at, value) in enumerate(arguments):
        keyword = _KEYWORD.match(value) if is_annotation else None
        places = [keyword[1]] if keyword else [str(position), str(position - len(arguments))]
        skipped = keyword.end() if keyword else 0
        for meaning, unit in (known[place] for place in places if place in known and value[skipped:]):
            key = f"{name}.{keyword[1]}" if keyword and keyword[1] != "value" else name
            for found in _literal(at + skipped, value[skipped:], key, meaning, (unit and stated) or unit):
                amount = found.amount
                if amount and not amount.unit and meaning in ("interval", "ttl"):
                    amount = Amount(amount.number, stated)
                yield found._replace(amount=amount, annotation=is_annotation)
