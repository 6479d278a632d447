"""Tuning values that no template of their chart reads.

The templates' text shows that a value cannot be reached, and a render with other figures confirms it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.helm.render import output_with
from trueup.collectors.repo.helm.values import Keys, Values
from trueup.collectors.repo.in_force.parts import tuning_leaves
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Release, Root, is_inside
from trueup.tables.in_force import DeadSetting

_ACTION = re.compile(r"(?s)\{\{(.{0,2000}?)\}\}")
_CHAIN = re.compile(r"(?:\.\w+)+")
_WORD = re.compile(r"""["`]([\w.-]{1,80})["`]""")
_ONLY_TESTS = re.compile(r"-?\s*(?:else\s+)?if\b")
_STEPS_INTO = re.compile(r"-?\s*(?:else\s+)?(?:with\b|range\s+(?!\$\w+\s*,))")
_TAKES_ALL = re.compile(r"\{\{[^{}]{0,200}(?<![\w)])(?:\.|\$\w+)[\s|)]")
_BLOCK_LENGTH = 1500
_STAND_IN = "7305{:03}"
_TELLING = ("failureThreshold", "memory")


def unread_values(roots: list[Root], renderers: Renderers) -> Iterator[DeadSetting]:
    """A value is dead only if it is so in every release that is given it."""
    reach = cache(lambda folder: _Reach(renderers.chart_in(folder)))
    read: set[Place] = set()
    shared: set[str] = set()
    suspects: dict[Place, tuple[Root, Release, Keys, Placed]] = {}
    for root in roots:
        if not (release := root.release):
            continue
        try:
            for keys, node, is_read in _judged(renderers.chart_in(root.path), release, reach(root.path)):
                if is_read:
                    read.add(node.place)
                else:
                    suspects.setdefault(node.place, (root, release, keys, node))
        except Unreadable:
            shared |= set(release.value_files)
    by_release: dict[int, list[tuple[Root, Release, Keys, Placed]]] = defaultdict(list)
    for place, suspect in suspects.items():
        if place not in read and place.path not in shared:
            by_release[id(suspect[0])].append(suspect)
    for some in by_release.values():
        root, release, *_ = some[0]
        with suppress(Unreadable):
            yield from _confirmed(
                root, release, renderers.chart_in(root.path), reach(root.path), [one[2:] for one in some]
            )


def _judged(chart: Chart, release: Release, reach: "_Reach") -> Iterator[tuple[Keys, Placed, bool]]:
    values = Values(chart, release)
    absent = {"global", *(str(one.get("alias") or one.get("name")) for one in chart.missing)}
    texts = "\n".join(text for text in values.texts() if ".Values" in text)
    # A file of which most is unknown to the chart was written for something else.
    known = [reach.may_read((key,)) or key in absent for key in values.given.fields()]
    is_foreign = 2 * sum(known) < len(known)
    for keys, node in tuning_leaves((), values.merged):
        path = node.place.path or ""
        line = "".join(chart.checkout.lines(path)[(node.place.line or 1) - 1 :][:1])
        is_upstream = (
            is_inside(path, chart.path("charts")) or path.startswith("../") or chart.folder.startswith("../")
        )
        is_doubtful = (
            keys[0] in absent or is_upstream or "&" in line or (is_foreign and values.is_given(keys))
        )
        yield keys, node, is_doubtful or reach.may_read(keys) or f".Values.{keys[0]}" in texts


def _confirmed(
    root: Root, release: Release, chart: Chart, reach: "_Reach", leaves: list[tuple[Keys, Placed]]
) -> Iterator[DeadSetting]:
    stand_ins = {(keys, node.place): _STAND_IN.format(index) for index, (keys, node) in enumerate(leaves)}
    output = output_with(chart, release, lambda keys, node: stand_ins.get((keys, node.place), node.value))
    blocks: dict[tuple[str, Keys], list[tuple[Keys, Placed]]] = defaultdict(list)
    for keys, node in leaves:
        # `helm create` leaves this in every chart.
        is_scaffold = (keys[-1], node.value) == ("replicaCount", 1)
        if stand_ins[keys, node.place] not in output and not is_scaffold:
            blocks[node.place.path or "", keys[: reach.depth(keys) + 1]].append((keys, node))
    for (path, block), some in blocks.items():
        keys, node = max(some, key=lambda one: (one[0][-1] in _TELLING, "limits" in one[0]))
        is_spare = path == chart.path("values.yaml") and not (root.env or root.target)
        yield DeadSetting(
            path=path,
            line=node.place.line,
            lines=sorted({one.place.line or 0 for _, one in some}),
            name=".".join(keys),
            text=spelled(node.value),
            why="unread",
            detail=".".join(block),
            matters=not is_spare and not all(_applies_anyway(*one, output) for one in some),
        )


def _applies_anyway(keys: Keys, node: Placed, output: str) -> bool:
    """The template has the same figure written in."""
    key = "replicas" if "replica" in keys[-1].lower() else keys[-1]
    inside = keys[-2] if keys[-2:-1] and keys[-2].endswith(("Probe", "limits", "requests")) else None
    below = rf"(?P<depth> *){inside}:.*\n(?:(?P=depth) .*\n){{0,12}}?" if inside else ""
    figure = re.escape(spelled(node.value))
    return bool(re.search(rf"""(?m)^{below} *{re.escape(key)}: *["']?{figure}(?![\w.])""", output))


class _Reach:
    """What a chart's templates, and those of its dependencies, can get at."""

    def __init__(self, chart: Chart) -> None:
        text = chart.text.decode(errors="replace")
        self._inner = {
            str(one.get("alias") or one.get("name")) for _, c in chart.family() for one in c.dependencies
        }
        self._inner |= {*chart.subcharts, *re.findall(r"/charts/([\w.-]+)/Chart\.yaml", text)}
        self._inner |= set(re.findall(r"(?m)^[ -]*alias: *([\w.-]+)", text))
        self._is_opaque = any("import-values" in one for _, c in chart.family() for one in c.dependencies)
        # Paths below `.Values` that are named, those that are used whole, and those that are stepped into.
        self._named: set[Keys] = set()
        self._whole: set[Keys] = set()
        self._entered: set[Keys] = set()
        # Keys that are looked up in something else than `.Values`.
        self._relative: set[str] = set()
        for action in _ACTION.finditer(text):
            if not action[1].lstrip("- ").startswith("/*"):
                self._read(action[1], text[action.end() : action.end() + _BLOCK_LENGTH])

    def _read(self, action: str, following: str) -> None:
        self._relative.update(key for word in _WORD.findall(action) for key in word.split("."))
        for chain in _CHAIN.finditer(action):
            keys = tuple(chain[0].split(".")[1:])
            if "Values" not in keys:
                self._relative.update(keys)
                continue
            keys = keys[keys.index("Values") + 1 :]
            self._named.update(keys[:count] for count in range(len(keys) + 1))
            is_picked = re.match(r"[^()]{0,20}\)\.\w", action[chain.end() :])
            if (
                (
                    _STEPS_INTO.match(action)
                    and not _TAKES_ALL.search(following.partition("end }}")[0] + following[:400])
                )
                or is_picked
                or not keys
            ):
                self._entered.add(keys)
            elif not _ONLY_TESTS.match(action):
                self._whole.add(keys)

    def may_read(self, keys: Keys) -> bool:
        return self._is_opaque or any(map(self._reaches, self._seen_as(keys)))

    def depth(self, keys: Keys) -> int:
        """How many of the keys some template names."""
        return max(
            len(keys) - len(own) + sum(own[: n + 1] in self._named for n in range(len(own)))
            for own in self._seen_as(keys)
        )

    def _seen_as(self, keys: Keys) -> Iterable[Keys]:
        yield keys
        if keys and keys[0] in self._inner:
            yield from self._seen_as(keys[1:])

    def _reaches(self, keys: Keys) -> bool:
        return keys in self._named or any(
            keys[:count] in self._whole
            or (keys[:count] in self._entered and not self._relative.isdisjoint(keys[count : count + 3]))
            for count in range(len(keys))
        )
