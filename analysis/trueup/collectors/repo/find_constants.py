"""Choose the files that may hold tuning constants, read them and date what they set."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache

from trueup.collectors.constants.dating import date_constants
from trueup.collectors.constants.figures import figure_sites
from trueup.collectors.constants.properties import properties_sites
from trueup.collectors.constants.sites import Site, constants_in
from trueup.collectors.constants.terraform import terraform_sites
from trueup.collectors.git.damage import damage
from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.helm.charts import chart_folders
from trueup.collectors.repo.in_force.repeated_keys import repeated_keys
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.yaml_constants import KINDS, SPRING_FILE, YamlSites
from trueup.config.kinds import Catalogue, Kind, shipped
from trueup.decoding import text_with_lf
from trueup.measures.constants.spellings import amount, bare_unit
from trueup.measures.environments.names import is_stage, words
from trueup.parsers.hcl import HclError
from trueup.tables.constants import FoundConstant
from trueup.tables.in_force import DeadSetting, InForce
from trueup.tables.schema import Row
from trueup.tables.sources import Unread

MAX_FILE_BYTES = 2 * 2**20
_UNITS = {"seconds": ("s", 1), "share": ("percent", 100)}
_TERRAFORM = (".tf", ".tfvars")
_SUFFIXES = (".yaml", ".yml", ".json", ".rules", ".gotmpl", ".properties", *_TERRAFORM)
_NOT_OURS = re.compile(
    r"(?:^|/)(?:\.github|\.gitlab|\.circleci|\.terraform|\.mvn|gradle|vendor|target/classes|build/resources)/"
    r"|(?:^|/)(?:gradle|sonar-project|messages[\w-]*)\.properties$"
)
_VALUES = re.compile(r"(?:^|[-_./])values(?:[-_./].*)?\.ya?ml$")
# As Terraform, Go and Jinja write a condition or a loop.
_DIRECTIVE = re.compile(r"(?:%\{|\{\{|\{%)[-~]? *(?:if|for|range|with)\b")
_SPRING_KEYS = re.compile(r"(?m)^(?:spring|resilience4j)[:.]")
_MANIFEST = re.compile(rf"kind\"?: *[\"']?(?:{'|'.join(KINDS)})\b|op\"?: *[\"']?(?:add|replace)|alert\"?:")
# A manifest without one of these is not worth parsing.
_HINTS = (
    "probe", "replica", "grace", "timeout", "retr", "ttl", "interval", "pool", "alert", "breaker", "outlier",
    "backoff", "deadline", "max", "idle", "expir", "concurren", "attempts", "poll", "retention", "thread",
    "worker", "lifetime", "utilization", "stabilization", "measured", "trueup:",
)  # fmt: skip


class Constants:
    def __init__(self, checkout: Checkout, layout: Layout, repo: str) -> None:
        self._checkout, self._layout, self._repo = checkout, layout, repo
        self._found: list[FoundConstant] = []
        self._notes: list[Unread | DeadSetting] = []
        # By file and name, each figure that only the catalogue knows, with the unit of a bare number.
        self._figures: dict[str, dict[str, tuple[Kind, str | None]]] = defaultdict(dict)
        templates = tuple(f"{folder}/templates/".removeprefix("./") for folder in chart_folders(checkout))
        is_own = cache(lambda folder: not layout.is_test(folder) and not layout.is_example(folder))
        for path in checkout.paths:
            is_read = (
                path.endswith(_SUFFIXES) and not path.startswith(templates) and not _NOT_OURS.search(path)
            )
            if is_read and is_own(posixpath.dirname(path)):
                self._read(path)

    def _read(self, path: str) -> None:
        is_damaged = False
        try:
            data = self._checkout.read(path)
            if is_damaged := bool(problem := damage(data)):
                raise Unreadable(str(problem))
            self._found += _named(path, text := _text(data), self._repo)
            self._notes += repeated_keys(text, path, self._repo)
        except (Unreadable, HclError) as error:
            # The reader of workloads reports a broken manifest. Other syntax may be a filter's, or only new.
            if path.endswith((".properties", *_TERRAFORM)) or _holds_settings(path):
                reason = f"its constants are not read: {error}"
                self._notes.append(Unread(repo=self._repo, path=path, reason=reason, gap=is_damaged))

    def dated(self, settings: Iterable[Row] = (), catalogue: Catalogue | None = None) -> list[Row]:
        """With the lines that set what is in force."""
        named = {one.path for one in self._found}
        self._add_figures([one for one in settings if isinstance(one, InForce)], catalogue or shipped())

        def reread(path: str, data: bytes) -> list[FoundConstant] | None:
            with suppress(Unreadable, HclError):
                text = _text(data)
                own = _named(path, text, self._repo) if path in named else []
                return own + self._figures_in(path, text, {(one.line, one.text) for one in own})
            return None

        date_constants(self._checkout.folder, self._found, reread)
        for constant in self._found:
            constant.env = constant.env or _env(constant.path, self._layout)
            constant.service = constant.workload or _module(constant.path, self._repo)
        return [*self._found, *self._notes]

    def _add_figures(self, settings: list[InForce], catalogue: Catalogue) -> None:
        taken: dict[str, set[tuple[int, str]]] = defaultdict(set)
        for one in self._found:
            taken[one.path].add((one.line, one.text))
        wanted: dict[str, dict[tuple[int | None, str], InForce]] = defaultdict(dict)
        for row in settings:
            if row.path in self._checkout.listed and row.repo == self._repo and "default" not in row.basis:
                wanted[row.path or ""][row.line, row.text] = row
        for path, rows in wanted.items():
            text = "\n".join(self._checkout.lines(path))
            for site in figure_sites(text):
                if own := rows.get((site.line, site.text)):
                    kind = catalogue.kind[own.kind]
                    self._figures[path][site.name] = kind, bare_unit(kind, own.text, own.value)
            self._found += self._figures_in(path, text, taken[path])

    def _figures_in(self, path: str, text: str, taken: set[tuple[int, str]]) -> list[FoundConstant]:
        known, sites = self._figures.get(path, {}), []
        for site in figure_sites(text) if known else ():
            kind, bare = known.get(site.name) or (None, None)
            if (
                kind
                and (site.line, site.text) not in taken
                and (value := amount(kind, site.text, bare)) is not None
            ):
                unit, scale = _UNITS.get(kind.unit, (kind.unit, 1))
                sites.append(replace(site, kind="capacity", unit=unit, value=value * scale))
        return list(constants_in(sites, text, path, self._repo)) if sites else []


def _text(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(f"it is larger than {MAX_FILE_BYTES >> 20} MB, the limit")
    return text_with_lf(data)


def _named(path: str, text: str, repo: str) -> list[FoundConstant]:
    """Those whose names say that they tune something."""
    return list(constants_in(_sites(path, text), text, path, repo))


def _sites(path: str, text: str) -> Iterable[Site]:
    if path.endswith(".gotmpl"):
        return ()
    if path.endswith(_TERRAFORM):
        return terraform_sites(text)
    if path.endswith(".properties"):
        return properties_sites(text)
    has_kind = text.startswith("kind:") or "\nkind:" in text
    if not has_kind and (_holds_settings(path) or (_SPRING_KEYS.search(text) and not path.endswith(".json"))):
        return _settings(path, text)
    if "kind: CustomResourceDefinition" in text and "kind: Deployment" not in text:
        return ()
    lower = text.lower()
    if any(hint in lower for hint in _HINTS) and ("kustomization." in path or _MANIFEST.search(text)):
        return YamlSites(text).of_manifests(path)
    return ()


def _settings(path: str, text: str) -> list[Site]:
    try:
        return list(YamlSites(text).of_settings(path))
    except Unreadable:
        # There is nothing to mend in a file that becomes YAML only once it is filled in.
        if _DIRECTIVE.search(text):
            raise Unreadable("it is a template, and not YAML until it is filled in") from None
        raise


def _holds_settings(path: str) -> bool:
    return bool(_VALUES.search(path) or SPRING_FILE.fullmatch(posixpath.basename(path)))


def _env(path: str, layout: Layout) -> str | None:
    name = posixpath.basename(path)
    if (spring := SPRING_FILE.fullmatch(name)) and spring[1]:
        return spring[1]
    named = words(name) if _VALUES.search(name) or name.endswith(".tfvars") else []
    return layout.env_of(path, is_file=True) or next(filter(is_stage, named), None)


def _module(path: str, repo: str) -> str | None:
    """The Maven or Gradle module that a resource belongs to."""
    module, found, _ = f"/{path}".partition("/src/main/")
    return (posixpath.basename(module) or repo) if found else None
