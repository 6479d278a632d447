"""Tell from a repository's structure which values files are environments, where no stage names them."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.repo.checkout import Checkout, Unreadable, parse
from trueup.collectors.repo.layout import is_shared
from trueup.measures.environments.names import is_stage, words

_NAMED = re.compile(r"(?:^|/)(?:values[-._/]([\w.-]+)|([\w.-]+)[-._]values)\.ya?ml$")
# What a published chart's extra values are called.
_FEATURE = re.compile(
    r"examples?|samples?|defaults?|local|tests|ci|e2e|lint|minimal|full|ha|schema|overrides?|secrets?|enc|sops"
    r"|custom|debug|tls|ssl|istio|ingress|openshift|aws|gcp|azure|eks|gke|aks|small|medium|large|postgres\w*|mysql"
    r"|redis|monitoring|metrics|gpu|standalone|distributed|with|without|no|images?|versions?|resources|old|bak|tmpl"
)
_GLUED_STAGE = re.compile(r"[a-z]{2,}(?:prod|production|dev|staging|uat|qa)\d*")
_OWN_NAME = ("name", "env", "environment", "site", "cluster", "clusterName", "stage")


def site_name(path: str, chart: str) -> str | None:
    """Of a values file that is neither an example nor a feature."""
    found = _NAMED.search(posixpath.relpath(path, chart).lstrip("./"))
    name = found and (found[1] or found[2])
    return name if name and not is_feature(name) else None


def is_feature(name: str) -> bool:
    return not is_stage(words(name)[-1]) and any(map(_FEATURE.fullmatch, words(name)))


def sites(checkout: Checkout, files: Mapping[str, list[str]]) -> set[str]:
    """`files` has each chart's values files."""
    charts = [
        {name: path for path in paths if (name := site_name(path, chart))} for chart, paths in files.items()
    ]
    uses = Counter(name for named in charts for name in named)
    found = set()
    for named in charts:
        # `prod-db` beside `prod` is a layer of it.
        unstaged = {name: path for name, path in named.items() if not is_stage(words(name)[0])}
        documents = {name: _document(checkout, path) for name, path in unstaged.items()}
        found |= {
            name
            for name, document in documents.items()
            if any(dig(document, key) == name for key in _OWN_NAME)
        }
        keys = {name: set(_keys(document)) for name, document in documents.items() if not is_shared(name)}
        found |= {name for name in keys if uses[name] > 1 or any(map(_names_stage, words(name)))}
        for (one, ours), (other, theirs) in combinations(keys.items(), 2):
            # Features set different keys, and environments set the same ones.
            if ours and 2 * len(ours & theirs) >= len(ours | theirs):
                found |= {one, other}
    return found


def _names_stage(word: str) -> bool:
    return is_stage(word) or bool(_GLUED_STAGE.fullmatch(word))


def _document(checkout: Checkout, path: str) -> Any:
    with suppress(Unreadable):
        return dig(parse(checkout.read(path), path), 0)
    return None


def _keys(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _keys(child, (*path, key))
    elif path:
        yield path
