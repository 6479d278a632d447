"""The usual names of environments, and their other spellings."""

import re
from functools import lru_cache

_SPELLINGS = {
    "prod": ("production", "prd"),
    "preprod": ("preproduction",),
    "nonprod": ("nonproduction",),
    "staging": ("stage", "stg"),
    "dev": ("development", "develop", "devel"),
    "test": ("testing", "tst"),
    "integration": ("int",),
    "sandbox": ("sbx",),
    "qa": (),
    "uat": (),
}
_USUAL = {spelling: usual for usual, others in _SPELLINGS.items() for spelling in (usual, *others)}


def words(name: str) -> list[str]:
    """Split a name into lower-case words, each in its usual spelling."""
    joined = re.sub(r"\b(pre|non)-(?=prod)", r"\1", name.lower().replace("_", "-"))
    return [_USUAL.get(word, word) for word in re.split(r"[-. ]+", joined)]


@lru_cache(maxsize=4096)
def usual_spelling(name: str) -> str:
    """Return one spelling for all that mean the same environment: `Production_EU` gives `prod-eu`."""
    return "-".join(words(name))


@lru_cache(maxsize=4096)
def may_be_production(env: str | None) -> bool:
    """Only a name that says otherwise, such as `staging` or `eu-dev2`, shows that it is not."""
    stages = {_USUAL[word.rstrip("0123456789")] for word in words(env or "") if is_stage(word)}
    return not stages or "prod" in stages


def is_stage(word: str) -> bool:
    """Tell whether a word such as `prod` or `qa2` names a stage of delivery."""
    return word.rstrip("0123456789") in _USUAL
