"""Choose the files that may hold tuning constants, read them and date what they set."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress

from trueup.collectors.constants.dating import date_constants
from trueup.collectors.constants.properties import properties_sites
from trueup.collectors.constants.sites import Site, constants_in
from trueup.collectors.constants.terraform import terraform_sites
from trueup.collectors.git.damage import damage
from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.helm.charts import chart_folders
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.yaml_constants import KINDS, SPRING_FILE, YamlSites
from trueup.decoding import text_with_lf
from trueup.measures.environments.names import is_stage, words
from trueup.parsers.hcl import HclError
from trueup.tables.constants import FoundConstant
from trueup.tables.sources import Unread

MAX_FILE_BYTES = 2 * 2**20
_TERRAFORM = (".tf", ".tfvars")
_SUFFIXES = (".yaml", ".yml", ".json", ".rules", ".properties", *_TERRAFORM)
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


def find_constants(checkout: Checkout, layout: Layout, repo: str) -> list[FoundConstant | Unread]:
    templates = tuple(f"{folder}/templates/".removeprefix("./") for folder in chart_folders(checkout))
    paths = [
        path
        for path in checkout.paths
        if path.endswith(_SUFFIXES) and not path.startswith(templates) and not _NOT_OURS.search(path)
    ]
    folders = {posixpath.dirname(path) for path in paths}
    own = {folder for folder in folders if not layout.is_test(folder) and not layout.is_example(folder)}
    found: list[FoundConstant] = []
    unread = []
    for path in paths:
        if posixpath.dirname(path) not in own:
            continue
        is_damaged = False
        try:
            data = checkout.read(path)
            if is_damaged := bool(problem := damage(data)):
                raise Unreadable(str(problem))
            found += _read(path, data, repo)
        except (Unreadable, HclError) as error:
            # The reader of workloads reports a broken manifest. Other syntax may be a filter's, or only new.
            if path.endswith((".properties", *_TERRAFORM)) or _holds_settings(path):
                reason = f"its constants are not read: {error}"
                unread.append(Unread(repo=repo, path=path, reason=reason, gap=is_damaged))

    def reread(path: str, data: bytes) -> list[FoundConstant] | None:
        with suppress(Unreadable, HclError):
            return _read(path, data, repo)
        return None

    date_constants(checkout.folder, found, reread)
    for constant in found:
        constant.env = constant.env or _env(constant.path, layout)
        constant.service = constant.workload or _module(constant.path, repo)
    return [*found, *unread]


def _read(path: str, data: bytes, repo: str) -> list[FoundConstant]:
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(f"it is larger than {MAX_FILE_BYTES >> 20} MB, the limit")
    text = text_with_lf(data)
    return list(constants_in(_sites(path, text), text, path, repo))


def _sites(path: str, text: str) -> Iterable[Site]:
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
