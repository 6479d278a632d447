"""Tell which environment a resource belongs to, in an account that may hold several."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from trueup.collectors.aws.listings import Listed
from trueup.config.aws import AwsSettings
from trueup.config.sources import AwsSpec
from trueup.measures.environments.names import is_stage, usual_spelling, words
from trueup.tables.aws import Basis


@dataclass(frozen=True)
class Ownership:
    owners: list[str] = field(default_factory=list)
    basis: Basis | None = None
    doubtful: bool = False


def ownership(spec: AwsSpec, service: str, region: str, listed: Listed) -> Ownership:
    here = {env: settings for env, settings in spec.neighbours.items() if region in settings.regions}
    here[spec.env] = spec.settings
    said = {env: _selects(settings, service, listed) for env, settings in here.items()}
    if selected := [env for env in here if said[env]]:
        # Another environment's choice does not rule out that this one runs there too.
        return Ownership(sorted(selected), "config", doubtful=said[spec.env] is None)
    undecided = [env for env in here if said[env] is None]
    name = f"-{usual_spelling(listed.name)}-"
    if named := [env for env in undecided if f"-{usual_spelling(env)}-" in name]:
        return Ownership(sorted(named), "name", doubtful=spec.env in undecided and spec.env not in named)
    stages = set(filter(is_stage, words(listed.name)))
    if len(here) == 1 and undecided and stages <= set(words(spec.env)):
        return Ownership([spec.env], "account")
    return Ownership(doubtful=spec.env in undecided)


def _selects(settings: AwsSettings, service: str, listed: Listed) -> bool | None:
    """None where the settings do not say."""
    tests = []
    if settings.cluster and service == "eks":
        tests.append(any(fnmatchcase(listed.name, glob) for glob in settings.cluster))
    if settings.tags and listed.tags is not None:
        tests.append(settings.tags.items() <= listed.tags.items())
    return all(tests) if tests else None
