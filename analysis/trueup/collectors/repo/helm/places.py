"""Find the values entry or the line of a template that set a field of what Helm rendered.

Helm reports no lines. So the chart is rendered once more, with a mark in each value that may have set a
probe or an image: where a mark comes out, that value went in.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.cluster.rows.origin import FieldPath, Place
from trueup.collectors.cluster.rows.workloads import containers_of, is_workload, template_path
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.helm.values import Values
from trueup.collectors.repo.placed import Placed
from trueup.decoding import text_of

_TRACED = ("image", "startupProbe", "readinessProbe", "livenessProbe")
# Other values stay as they are, since a template may loop over a count or branch on a word.
_NUMBER_NAMES = re.compile(
    r"(?i)probe|health|live|read[iy]|start|threshold|second|delay|time|period|port|tag"
)
_TEXT_NAMES = re.compile(r"(?i)probe|health|liveness|readiness|image|repo|registry|tag|version|digest|path")
_FIRST_MARK = 41_000
_MARK = re.compile(r"(?<!\d)4[1-9]\d{3}(?!\d)")
_ENTRY = re.compile(r"""(?P<indent>[ -]*+)["']?(?P<key>[\w./-]+)["']?:(?:\s+(?P<value>.*?))?\s*""")


@dataclass(frozen=True)
class Output:
    # From the chart's folder, as Helm names it.
    template: str
    obj: KubeObject


@dataclass(frozen=True)
class _Entry:
    line: int
    keys: tuple[str, ...]
    value: str


class HelmPlaces:
    def __init__(self, chart: Chart, outputs: list[Output]) -> None:
        self._chart, self._outputs = chart, outputs
        self._from_values: list[dict[FieldPath, Place]] = [{} for _ in outputs]
        self._entries = cache(self._read_entries)

    def trace(self, values: Values, render: Callable[[dict[str, Any], list[str]], list[Output]]) -> None:
        written = {str(value) for output in self._outputs for _, value in _traced_fields(output.obj)}
        marks: dict[str, Place] = {}

        def mark(name: str, node: Placed) -> Any:
            text, number = str(node.value), _FIRST_MARK + len(marks)
            if (
                type(node.value) not in (str, int, float)
                or not text
                or not any(text in one for one in written)
            ):
                return node.value
            if not (_NUMBER_NAMES if text.isdecimal() else _TEXT_NAMES).search(name):
                return node.value
            marks[str(number)] = node.place
            if text.isdecimal():
                return str(number) if isinstance(node.value, str) else number
            return f"{text}-t{number}t"

        changed, flags = values.changed(mark), values.flags(mark)
        with suppress(Unreadable):
            marked = dict(_numbered(render(changed, flags))) if marks else {}
            for (key, output), places in zip(_numbered(self._outputs), self._from_values, strict=True):
                for path, value in _traced_fields(output.obj) if key in marked else ():
                    traced = dig(marked[key].obj, *path)
                    # Of an image's parts, the tag comes last.
                    if traced != value and (
                        found := [one for one in _MARK.findall(str(traced)) if one in marks]
                    ):
                        places[path] = marks[found[-1]]

    def locate(self, index: int, path: FieldPath) -> Place:
        output, from_values = self._outputs[index], self._from_values[index]
        if path in from_values:
            return from_values[path]
        file = self._file(output.template)
        path = path or ("kind",)
        value = dig(output.obj, *path)
        keys = tuple(step for step in path if isinstance(step, str))[-2:]
        entries = [entry for entry in self._entries(file) if entry.keys[-len(keys) :] == keys]
        if not isinstance(value, dict | list):
            literal = [entry for entry in entries if entry.value.strip("\"'") == str(value)]
            entries = literal or [
                entry for entry in entries if "{{" in entry.value or entry.value[:1] in "|>"
            ]
        elif len(entries) != 1 or set(path[:-1]) & set(_TRACED):
            inner = (place for field, place in from_values.items() if field[: len(path)] == path)
            if set(path) & set(_TRACED) and (place := next(inner, None)):
                return place
        return Place(file, entries[0].line if len(entries) == 1 else None)

    def _file(self, template: str) -> str:
        chart = self._chart
        while template.startswith("charts/"):
            _, name, template = template.split("/", 2)
            if name not in chart.subcharts:
                return chart.path("Chart.yaml")
            chart = chart.subcharts[name]
        return chart.path(template)

    def _read_entries(self, file: str) -> list[_Entry]:
        """A template is not YAML, but its indentation still shows which key is inside which."""
        entries = []
        above: list[tuple[int, str]] = []
        with suppress(Unreadable):
            lines = text_of(self._chart.checkout.read(file)).split("\n")
            for number, line in enumerate(lines, 1):
                if found := _ENTRY.fullmatch(line.partition(" #")[0].rstrip()[:500]):
                    depth = len(found["indent"])
                    above = [*(one for one in above if one[0] < depth), (depth, found["key"])]
                    entries.append(_Entry(number, tuple(key for _, key in above), found["value"] or ""))
        return entries


def _numbered(outputs: list[Output]) -> Iterator[tuple[object, Output]]:
    """Marks may change names, so objects are paired by their order in a template."""
    seen: Counter[object] = Counter()
    for output in outputs:
        key = output.template, str(output.obj.get("kind"))
        seen[key] += 1
        yield (key, seen[key]), output


def _traced_fields(obj: KubeObject) -> Iterator[tuple[FieldPath, Any]]:
    if is_workload(obj):
        spec = template_path(obj)
        for path, _, container in containers_of(dig(obj, *spec)):
            for key in _TRACED:
                yield from _leaves((*spec, *path, key), container.get(key))


def _leaves(path: FieldPath, value: Any) -> Iterator[tuple[FieldPath, Any]]:
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves((*path, step), child)
    elif value is not None:
        yield path, value
