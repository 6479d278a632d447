"""Tell whether a key and its value tune anything, whatever their kind."""

import re

from trueup.redact.names import CREDENTIAL
from trueup.units import name_words

_FIGURE = re.compile(r"\d{1,12}(?:\.\d{1,6})?(?:[a-zA-Z%]{1,3})?")
_TUNES = re.compile(
    r"\b(?:(?:limits?|requests?) (?:cpu|memory)|(?:cpu|mem|memory) (?:limit|request|guarantee)"
    r"|replicas|replica count"
    r"|timeouts?|deadline|grace period|probe \w+ (?:\w+ )?(?:seconds|threshold)|min available|max unavailable"
    r"|pool size|max connections|heap|retention|concurrency|utilization percentage"
    r"|(?:persistence|storage|volume|body) size)\b"
)


def is_tuning(name: str, text: str) -> bool:
    return bool(
        _FIGURE.fullmatch(text)
        and _TUNES.search(" ".join(name_words(name)))
        and not CREDENTIAL.search(name.rpartition(".")[2])
    )
