"""trueup.toml, validated."""

import re
import tomllib
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import PrivateAttr, ValidationError, model_validator

from trueup.config.code import CodeSettings
from trueup.config.constants import ConstantSettings
from trueup.config.consumers import IdempotentConsumer
from trueup.config.drift import DriftSettings
from trueup.config.environments import Environment
from trueup.config.kinds import Catalogue, Kind, KindName, Pair, require_sound, with_own
from trueup.config.objectives import Objective
from trueup.config.posture import PostureRule
from trueup.config.readiness import ReadinessPolicy
from trueup.config.releases import ReleaseSettings
from trueup.config.rollouts import RolloutSettings
from trueup.config.runbooks import RunbookSettings
from trueup.config.section import Deadline, Duration, OneOrMore, RelativePath, Section, explain_invalid
from trueup.config.services import ServiceSettings
from trueup.config.signals import Signal
from trueup.config.sources import DEFAULT_DEADLINE_S
from trueup.config.sync import SyncPolicy
from trueup.config.teams import TeamSettings
from trueup.config.waivers import Waiver
from trueup.decoding import text_with_lf
from trueup.errors import UsageError

DEFAULT_FILE = Path("trueup.toml")
MAX_BYTES = 2**20
MAX_KEY_PARTS = 100
# tomllib's time and memory are quadratic in the parts of a dotted key.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_KEY_PARTS}}}"""
)


class Config(Section):
    repos: Annotated[list[RelativePath], OneOrMore] | None = None
    """Repositories to read when the command names none. By default the current folder; `[]` for none."""
    max_age: Duration = timedelta(hours=48)
    """A live source older than this is stale, and what rests on it is `unknown`."""
    deadline: Deadline = timedelta(seconds=DEFAULT_DEADLINE_S)
    """How long reading one source may take. Past it, the source has failed."""
    checks: Annotated[list[RelativePath], OneOrMore] = []
    """Folders of your own checks."""
    evidence: Annotated[list[RelativePath], OneOrMore] = []
    """Folders of your own evidence tables."""
    params: dict[str, dict[str, Any]] = {}
    """Parameters by check id, as in `[params."probes/startup-budget-oversized"]`."""
    env: dict[str, Environment] = {}
    """Where each environment is observed."""
    against: str | None = None
    """The git ref that `events/direct-publish-grew` compares with, as `--against`."""
    code: CodeSettings = CodeSettings()
    """Wrappers and sinks of your own."""
    posture: list[PostureRule] = []
    """Code that must count its errors, or must propagate them."""
    service: dict[str, ServiceSettings] = {}
    """Each service's folder, workloads and jobs, where their names differ, and what it must export."""
    team: dict[str, TeamSettings] = {}
    """What each team owns."""
    platform_team: str | None = None
    """The team that owns what is shared. By default the one named `platform`, `infra`, `sre` or the like."""
    signal: list[Signal] = []
    """Metrics that need an alert and a panel."""
    constant: list[ConstantSettings] = []
    """Justifications of tuning constants."""
    kind: dict[KindName, Kind] = {}
    """Kinds of tuning constant, beside those that trueup knows."""
    pair: dict[str, Pair] = {}
    """Kinds that must agree, likewise."""
    readiness: ReadinessPolicy = ReadinessPolicy()
    """Which dependencies must and must never gate readiness, for every service."""
    release: list[ReleaseSettings] = []
    """How a Helm chart is deployed, where the repository does not show it."""
    drift: DriftSettings = DriftSettings()
    """Fields that something other than git owns."""
    sync: list[SyncPolicy] = []
    """How Argo CD must sync in each environment."""
    rollout: list[RolloutSettings] = []
    """Error queries that show whether a workload's deploys drop requests."""
    objective: list[Objective] = []
    """How soon events must reach their consumers."""
    idempotent: list[IdempotentConsumer] = []
    """Consumers that a second delivery cannot harm, and why."""
    runbooks: RunbookSettings = RunbookSettings()
    """What the thresholds, error codes and recovery objectives in documents are held against."""
    waiver: list[Waiver] = []
    """Failures that are accepted for a while."""

    _file: Path | None = PrivateAttr(default=None)

    @property
    def file(self) -> Path | None:
        return self._file

    @model_validator(mode="after")
    def _own_entries_are_sound(self) -> Self:
        if self.kind or self.pair:
            require_sound(with_own(self.kind, self.pair))
        return self

    @cached_property
    def catalogue(self) -> Catalogue:
        return with_own(self.kind, self.pair)


def load_config(path: Path | None = None) -> Config:
    """Read `path`, else ./trueup.toml where there is one."""
    if path is None and not DEFAULT_FILE.exists():
        return Config()
    path = path or DEFAULT_FILE
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is over 1 MiB", "Give --config a trueup.toml.")
        if _LONG_KEY.search(text := text_with_lf(path.read_bytes(), "strict")):
            raise UsageError(f"{path} has a key nested over {MAX_KEY_PARTS} levels deep", "Shorten it.")
        settings = tomllib.loads(text)
        config = Config.model_validate(settings, context={"folder": path.parent})
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}", "Check the --config path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8", "Save it as UTF-8.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply", "Give --config a trueup.toml.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}", "Mend that line.") from None
    except ValidationError as error:
        raise UsageError(f"{path}: {explain_invalid(error)}") from None
    config._file = path
    return config
