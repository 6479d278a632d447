"""The words around a name or a figure, and whether they hold it out as fact."""

import re

from trueup.parsers.markdown import Span

_REACH = 240
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?;] ")
_EXAMPLE_PLAN_OR_PAST = (
    r"e\.g|for (?:example|instance)|such as|something like|todo|tbd|planned|previously|formerly|used to be"
)
# Each list is wrong for the other's job. "Raise `queue_limit`" still names something that is there, and
# "fires if there is no heartbeat for 5 min" still states a figure.
_NAME_IN_DOUBT = re.compile(
    rf"(?i)\b(?:{_EXAMPLE_PLAN_OR_PAST}|no longer|not yet|deprecated|obsolete"
    r"|(?:was|were|been) (?:removed|renamed|replaced|deleted|retired)|to be (?:added|written|created|built)"
    r"|(?:does|do) not exist|there is no|(?:could|might|may) (?:add|expose|write)"
    r"|if (?:available|present|(?:it|one) exists))\b"
)
_FIGURE_IN_DOUBT = re.compile(
    rf"(?i)\b(?:{_EXAMPLE_PLAN_OR_PAST}|was|were|originally|used to|raised?|raising|lower(?:ed|ing)?(?! than)"
    r"|increased?(?!\()|reduced?|bump|consider|could|would|might|propos\w+|recommend\w*|suggest\w*"
    r"|temporarily|instead of)\b"
)


def around(text: str, span: Span) -> tuple[str, str]:
    """The span's sentence, before it and after it."""
    before, after = text[max(0, span.start - _REACH) : span.start], text[span.end : span.end + _REACH]
    return _END.split(before)[-1], _END.split(after)[0]


def is_hedged(text: str) -> bool:
    """Whether what it names need not exist: an example, a plan or the past."""
    return bool(_NAME_IN_DOUBT.search(text[-2 * _REACH :]))


def is_unsettled(text: str) -> bool:
    """Whether its figures need not be today's: an example, a plan, the past or advice."""
    return bool(_FIGURE_IN_DOUBT.search(text))
