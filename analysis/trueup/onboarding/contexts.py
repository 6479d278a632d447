"""Match a kubeconfig's contexts to environments, by name alone."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trueup.measures.environments.names import is_stage, words

_EKS = re.compile(r"arn:aws[a-z-]*:eks:(?P<region>[a-z0-9-]+):(?P<account>\d{12}):cluster/(?P<name>.+)")
# Words that may stand beside an environment's name without making it another team's cluster.
_FILLER = {"eks", "gke", "aks", "k8s", "kube", "cluster", "admin", "context", "ctx"}


@dataclass(frozen=True)
class Match:
    context: str
    certain: bool
    account: str | None = None
    region: str | None = None


def match_contexts(
    envs: Sequence[str], clusters: Mapping[str, str], repo_names: Sequence[str]
) -> dict[str, list[Match]]:
    """Each environment's candidates, from contexts and their clusters' names. At most one is certain."""
    filler = _FILLER.union(*map(_words, repo_names))
    found: dict[str, list[tuple[str, bool]]] = {env: [] for env in envs}
    for context in sorted(clusters):
        arn = _EKS.fullmatch(context)
        have = _words(arn["name"] if arn else context)
        fitting = [env for env in envs if _words(env) and _words(env) <= have]
        # `prod-eu` takes the context that `prod` would also fit.
        fitting = [env for env in fitting if not any(_words(env) < _words(other) for other in fitting)]
        for env in fitting:
            rest = have - _words(env)
            found[env].append(
                (context, len(fitting) == 1 and rest <= filler and not any(map(is_stage, rest)))
            )
    return {
        env: [
            _match(context, clusters[context], close and sum(other for _, other in candidates) == 1)
            for context, close in candidates
        ]
        for env, candidates in found.items()
    }


def _words(name: str) -> set[str]:
    return set(words(re.sub(r"[@:/]", "-", name))) - {""}


def _match(context: str, cluster: str, certain: bool) -> Match:
    arn = _EKS.fullmatch(cluster) or _EKS.fullmatch(context)
    return Match(context, certain, arn["account"], arn["region"]) if arn else Match(context, certain)
