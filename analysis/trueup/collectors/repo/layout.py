"""Tell from a path which environment it declares, and whether it is only a test or an example."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise
from pathlib import PurePosixPath

from trueup.measures.environments.names import is_stage, usual_spelling, words

_HOLDS_ENVIRONMENTS = frozenset({"overlays", "overlay", "envs", "env", "environments", "clusters", "stages"})
_SHARED = frozenset(
    {"base", "bases", "common", "shared", "components", "global", "all", "template", "templates"}
)
# Names of stages that are just as often folders of tests.
_DOUBTFUL = frozenset({"test", "integration"})
_REGION = re.compile(
    r"\d+|[a-d]|(?:us|eu|ap|uk|ca|sa|au|asia|apac|emea|europe|blue|green|central"
    r"|(?:north|south)?(?:east|west)?)\d*"
)
_TESTS = frozenset({"test", "tests", "testing", "testdata", "test-data", "__tests__", "e2e", "fixtures"})
_EXAMPLES = frozenset({"example", "examples", "sample", "samples", "doc", "docs"})


class Layout:
    def __init__(
        self, paths: Iterable[str], known_envs: Iterable[str] = (), aliases: Mapping[str, str] | None = None
    ) -> None:
        """`aliases` leads from each other name of an environment to its own."""
        self._aliases = {usual_spelling(alias): env for alias, env in (aliases or {}).items()}
        # `default` is the environment that nobody named, and a common name for a namespace's folder.
        self._known = {usual_spelling(env) for env in (*known_envs, *self._aliases)} - {"default"}
        self._staged: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
        for parts in {_parts(path, is_file=True) for path in paths}:
            for depth, name in enumerate(parts):
                if any(map(is_stage, split := words(name))):
                    self._staged[parts[:depth]].add(tuple(split))
        self._has_stages = any(
            is_stage(word) and word not in _DOUBTFUL
            for names in self._staged.values()
            for name in names
            for word in name
        )
        # Names of values files that the repository's structure shows to be environments.
        self.sites: set[str] = set()
        # It is asked once for each field of each workload.
        self._cached_env_of = cache(self._env_of)

    def named(self, env: str | None) -> str | None:
        """The environment that a name stands for."""
        return env and self._aliases.get(usual_spelling(env), env)

    def env_of(self, path: str, *, is_file: bool = False) -> str | None:
        return self.named(self._cached_env_of(path, is_file))

    def holds_environments(self, path: str) -> bool:
        return not _HOLDS_ENVIRONMENTS.isdisjoint(path.split("/"))

    def values_env(self, names: str, *, below: str) -> str | None:
        """The environment of the values file `below`, whose path says `names` besides `values`."""
        last = names.rpartition("/")[2]
        if usual_spelling(last) in self._known or last in self.sites:
            return self.named(last)
        split = words(last)
        if any(map(is_stage, split)) and all(is_stage(word) or _REGION.fullmatch(word) for word in split):
            # Alone, `values-test.yaml` is for testing the chart.
            alone = last in _DOUBTFUL and not self.holds_environments(below) and not self._has_stages
            return None if alone else self.named(last)
        return self.env_of(names)

    def env_of_values(self, path: str) -> str | None:
        """The environment of a values file that a deployer names."""
        stem = re.sub(r"^(?:\$[^/]*/|\.\./|/)+|\.\w+$", "", path)
        names = re.sub(r"(?:^|[-._/])values(?=$|[-._/])[-._]?", "/", stem).strip("/")
        return self.values_env(names, below=stem) if names else None

    def _env_of(self, path: str, is_file: bool) -> str | None:
        """The user's own names come first, then names of stages, then any folder under `overlays/`."""
        parts = _parts(path, is_file=is_file)
        folders = parts[:-1] if is_file else parts
        for depth, name in enumerate(folders):
            if usual_spelling(joined := "-".join(folders[depth : depth + 2])) in self._known:
                return joined
            if usual_spelling(name) in self._known:
                return name
        for depth, name in enumerate(parts):
            if stage := self._stage(parts[:depth], name):
                return stage
        for parent, name in pairwise(folders):
            if parent in _HOLDS_ENVIRONMENTS and not is_shared(name):
                return name
        return None

    def is_test(self, folder: str) -> bool:
        return self._is_under(folder, _TESTS)

    def is_example(self, folder: str) -> bool:
        return self._is_under(folder, _EXAMPLES)

    def _is_under(self, folder: str, names: frozenset[str]) -> bool:
        parts = PurePosixPath(folder).parts
        for depth, name in enumerate(parts):
            # With an environment above or below it, `docs` is an app.
            if self.env_of("/".join(parts[: depth + 1])):
                return False
            if name.lower() in names:
                return not (name == "docs" and self.env_of(folder))
        return False

    def _stage(self, parent: tuple[str, ...], name: str) -> str | None:
        split = words(name)
        stages = [word for word in split if is_stage(word)]
        if not stages or is_shared(name):
            return None
        siblings = self._staged.get(parent, set()) - {tuple(split)}
        rest = [word for word in split if not is_stage(word)]
        if parent and parent[-1] in _HOLDS_ENVIRONMENTS:
            return name
        if all(_REGION.fullmatch(word) for word in rest):
            certain = stages[0] not in _DOUBTFUL or any(
                is_stage(other[0]) and other[0] not in _DOUBTFUL for other in siblings
            )
            return name if certain else None
        # `api-prod` beside `api-staging`; alone, `dev-portal` is an app.
        if any([word for word in other if not is_stage(word)] == rest for other in siblings):
            return stages[-1]
        return None


def _parts(path: str, *, is_file: bool) -> tuple[str, ...]:
    pure = PurePosixPath(path)
    return (*pure.parent.parts, pure.stem) if is_file else pure.parts


def is_shared(name: str) -> bool:
    return not _SHARED.isdisjoint(words(name.lstrip("_")))
