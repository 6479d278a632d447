"""The inputs of a release that git does not hold.

A chart is rendered with one stand-in for each, and again with another. What then differs depends on them.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from trueup.collectors.cluster.rows.objects import mappings
from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.helm.staging import Changes
from trueup.collectors.repo.helm.values import Keys, Values
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.roots import Release
from trueup.tables.drift import SET_AT_DEPLOY

# Each is a number, a version and a name at once.
STAND_INS = ("71417", "72427")
_OLDEST_KUBERNETES = "1.23.0"
_RANDOM = re.compile(
    rb"\b(?:rand(?:Alpha|Numeric|Ascii|Bytes|Int)|uuidv4|shuffle|htpasswd|bcrypt|encryptAES"
    rb"|gen(?:CA|PrivateKey|SelfSignedCert|SignedCert))"
)
_CLOCK = re.compile(rb"\{\{[^}\n]{0,500}\bnow\b")
_ASKED_API = re.compile(rb'APIVersions\.Has[ (]+"([\w./-]{1,200})"')
_BUILT_IN_API = re.compile(
    r"(?:[a-z]+|(?:networking|discovery|scheduling|storage|rbac\.\w+)\.k8s\.io)/v\d+(\w*)(?:/\w+)?"
)
# Taken to be served, so that a chart's rules are read.
_USUAL_API = "monitoring.coreos.com/"
_TAG = re.compile(r"(?i)image_?tag|image\w*\.(?:tag|version|digest)|(?:^|\.)tag")
_PLACEHOLDER = re.compile(
    r"(?i).*(?:app.?version|change.?me|placeholder|replace|overrid|set.?by|todo|\$\{).*|tag|x{3,}|0\.0\.0"
)
_SAID_OVERRIDDEN = re.compile(
    r"(?i)#.{0,80}\b(?:overrid\w+|overwritten|set|replaced|injected|supplied) (?:at|by|during|in|on|from) "
    r"(?:the )?(?:deploy|ci\b|cd\b|pipeline|build|release)"
)


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """What one rendering is given."""

    name: str
    kube_version: str | None
    api_versions: tuple[str, ...]
    changes: Changes = field(default_factory=Changes)
    stand_in: int = 0
    other_tags: bool = False
    # Two zones 26 hours apart never share a date, which shows a value made from today's.
    zone: str = "Etc/GMT-14"


class Unknowns:
    def __init__(self, chart: Chart, release: Release, values: Values) -> None:
        self._chart, self._release, self._values = chart, release, values
        self._text = chart.text + "\n".join(text for text in values.texts() if "{{" in text).encode()
        self.reads_clock = bool(_CLOCK.search(self._text))
        self._asked = {name.decode() for name in _ASKED_API.findall(self._text)}
        leaves = [] if release.is_known else values.leaves
        self._placeholders = {keys for keys, node in leaves if self._is_placeholder(keys, node)}
        # A tag that an environment's own values pin is git's. A chart's default is usually the pipeline's.
        self._tags = {
            keys for keys, _ in leaves if _is_tag(keys) and not values.is_given(keys)
        } - self._placeholders
        served = release.capabilities.api_versions
        if served is None:
            served = tuple(
                one for one in sorted(self._asked) if one.startswith(_USUAL_API) or _is_stable(one)
            )
        self.first = Inputs(
            name=release.name or chart.release_name,
            kube_version=release.capabilities.kube_version,
            api_versions=served if b"APIVersions" in self._text else (),
            changes=Changes(without_defaults=not release.has_defaults),
        )

    def at_another_deploy(self) -> Inputs | None:
        """None where every deploy gives the same."""
        release = self._release
        revision = release.is_installed and b".Release.Revision" in self._text
        changes = replace(self.first.changes, version=release.has_version_suffix, revision=revision)
        is_set = self._placeholders or any(
            SET_AT_DEPLOY in str(node.value) for _, node in self._values.leaves
        )
        if is_set or changes != self.first.changes or self.reads_clock or _RANDOM.search(self._text):
            return replace(self.first, changes=changes, stand_in=1, zone="Etc/GMT+12")
        return None

    def other_guess(self) -> tuple[Inputs, list[str]]:
        """With what each guess is about."""
        release, inputs, about = self._release, self.first, []
        if not release.name and b".Release.Name" in self._text:
            inputs = replace(inputs, name=f"r{STAND_INS[0]}")
            about.append("the release's name")
        if not release.is_known and (self._tags or b".Chart." in self._text):
            inputs = replace(
                inputs, other_tags=True, changes=replace(inputs.changes, version=True, app_version=True)
            )
            about.append("a tag or version that its pipeline sets")
        if any(chart.floating for _, chart in self._chart.family()):
            inputs = replace(inputs, changes=replace(inputs.changes, copy_versions=True))
            about.append("the version of a dependency")
        if (
            not inputs.kube_version
            and b"KubeVersion" in self._text
            and not self._chart.about.get("kubeVersion")
        ):
            inputs = replace(inputs, kube_version=_OLDEST_KUBERNETES)
            about.append("the cluster's version")
        if release.capabilities.api_versions is None:
            optional = {one for one in self._asked if not _BUILT_IN_API.fullmatch(one)}
            inputs = replace(inputs, api_versions=tuple(sorted(optional ^ set(inputs.api_versions))))
            about += [f"whether the cluster serves {min(optional)}"] if optional else []
        return inputs, about

    def value(self, inputs: Inputs, keys: Keys, node: Placed) -> Any:
        stand_in = STAND_INS[inputs.stand_in]
        if keys in self._placeholders or node.value == SET_AT_DEPLOY:
            usual = self._values.usual(keys)
            if isinstance(usual, bool) or (usual is None and keys[-1].lower().endswith("enabled")):
                return bool(usual) != bool(inputs.stand_in)
            return usual + inputs.stand_in if type(usual) is int else stand_in
        if inputs.other_tags and keys in self._tags:
            return stand_in
        return node.value.replace(SET_AT_DEPLOY, stand_in) if isinstance(node.value, str) else node.value

    def _is_placeholder(self, keys: Keys, node: Placed) -> bool:
        if _is_tag(keys) and isinstance(node.value, str) and _PLACEHOLDER.fullmatch(node.value[:100]):
            return True
        return not self._values.is_given(keys) and bool(_SAID_OVERRIDDEN.search(self._line(node.place)))

    def _line(self, place: Place) -> str:
        lines = self._chart.checkout.lines(place.path) if place.path and place.line else []
        return "".join(lines[(place.line or 0) - 1 : place.line])


def _is_tag(keys: Keys) -> bool:
    name = ".".join(keys[-2:])
    return any(found.end() == len(name) for found in _TAG.finditer(name))


def _is_stable(api: str) -> bool:
    return bool((found := _BUILT_IN_API.fullmatch(api)) and not found[1])


def steady(one: Any, other: Any) -> Any:
    """What two renderings agree on."""
    if one == other:
        return one
    if isinstance(one, dict) and isinstance(other, dict):
        return {key: steady(one.get(key), other.get(key)) for key in one | other}
    if isinstance(one, list) and isinstance(other, list):
        ours, theirs = ({str(item.get("name")): item for item in mappings(items)} for items in (one, other))
        if len(one) == len(other):
            return list(map(steady, one, other))
        if ours.keys() < theirs.keys() or theirs.keys() < ours.keys():
            # Such as a variable that only one of them has.
            return [
                steady(ours.get(name), theirs.get(name))
                if name in ours and name in theirs
                else {"name": name, "value": SET_AT_DEPLOY}
                for name in ours | theirs
            ]
    if isinstance(one, str) and isinstance(other, str):
        ours_, theirs_ = (
            text.replace(stand_in, SET_AT_DEPLOY)
            for text, stand_in in zip((one, other), STAND_INS, strict=True)
        )
        if ours_ == theirs_:
            return ours_
    return SET_AT_DEPLOY
