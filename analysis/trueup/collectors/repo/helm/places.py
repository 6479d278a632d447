"""Find the values entry or the line of a template that set a field of what Helm rendered.

Helm reports no lines. So the chart is rendered once more with marked values, and what that leaves open is
looked up in the template and the values.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig
from trueup.collectors.cluster.rows.origin import FieldPath, Place
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.helm.marks import Marks, Span
from trueup.collectors.repo.helm.outline import Entry, outline
from trueup.collectors.repo.helm.values import Change, Keys, Values
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.roots import Release, below, is_inside

_REFERENCE = re.compile(r"\.Values\.([\w.]+)")


@dataclass(frozen=True)
class Output:
    # From the chart's folder, as Helm names it.
    template: str
    obj: KubeObject


class HelmPlaces:
    def __init__(self, chart: Chart, values: Values, outputs: list[Output], release: Release) -> None:
        self._chart, self._values, self._outputs = chart, values, outputs
        self._spans: list[dict[FieldPath, list[Span]]] = [{} for _ in outputs]
        self._outline = cache(self._read_outline)
        # Nobody edits another repository's copy of a chart. They override it here.
        self._foreign = [copy.path for _, inner in chart.family() for copy in inner.borrowed.values()]
        self._foreign += [chart.folder] if chart.folder.startswith("../") else []
        own = (*release.value_files, *(one.place.path for one in release.values))
        self._home = next(filter(None, reversed(own)), chart.path("values.yaml"))

    def trace(self, render: Callable[[Change], list[Output]]) -> None:
        texts = [
            {path: spelled(value) for path, value in _leaves((), output.obj)} for output in self._outputs
        ]
        marks = Marks("\n".join({text for some in texts for text in some.values()}), self._chart.text)
        with suppress(Unreadable):
            marked = dict(numbered(render(marks.mark)))
            for (key, _), plain, spans in zip(numbered(self._outputs), texts, self._spans, strict=True):
                for path, text in plain.items() if key in marked else ():
                    traced = spelled(dig(marked[key].obj, *path))
                    if traced != text and (found := marks.spans(text, traced)):
                        spans[path] = found

    def locate(self, index: int, path: FieldPath) -> Place:
        return self._editable(self._locate(index, path or ("kind",)))

    def locate_text(self, index: int, path: FieldPath, offset: int) -> Place:
        text = spelled(dig(self._outputs[index].obj, *path))
        start, end = text.rfind("\n", 0, offset) + 1, (text + "\n").find("\n", offset)
        on_line = [one for one in self._spans[index].get(path, ()) if one.start <= end and start <= one.end]
        span = min(on_line, key=lambda one: max(one.start - offset, offset - one.end, 0), default=None)
        # In a line of flags, a value further off belongs to another flag.
        if span and ("\n" in text or span.start - 12 <= offset <= span.end):
            return self._editable(below(span.place, span.text, offset - span.start))
        file, _ = self._file(self._outputs[index].template)
        wanted = text[start:end].strip()
        for holder in (file, *self._data_files) if "\n" in text else ():
            if (number := self._chart.checkout.numbered_lines(holder).get(wanted)) is not None:
                return self._editable(Place(holder, number))
        return self.locate(index, path)

    def _locate(self, index: int, path: FieldPath) -> Place:
        output, spans = self._outputs[index], self._spans[index]
        if path in spans:
            # Of an image's parts, the tag comes last.
            given = [one for one in spans[path] if self._values.is_given(one.keys) and path[-1] != "image"]
            return (given or spans[path])[-1].place
        (file, prefix), value = self._file(output.template), dig(output.obj, *path)
        keys = tuple(step for step in path if isinstance(step, str))
        entries = self._outline(file).get(keys[-2:], [])
        if isinstance(value, dict | list):
            if len(entries) != 1 or any(key.endswith("Probe") for key in keys[:-1]):
                inner = next((field for field in spans if field[: len(path)] == path), None)
                if inner and keys[-1] not in ("containers", "initContainers"):
                    return self._locate(index, inner)
        elif literal := [entry for entry in entries if entry.value.strip("\"'") == spelled(value)]:
            entries = literal
        else:
            entries = [entry for entry in entries if "{{" in entry.value or entry.value[:1] in "|>"]
            named = {
                (*prefix, *name.split(".")) for entry in entries for name in _REFERENCE.findall(entry.value)
            }
            if node := self._value_like(keys, spelled(value), named):
                return node.place
        return Place(file, entries[0].line if len(entries) == 1 else None)

    def _value_like(self, keys: Keys, text: str, named: set[Keys]) -> Placed | None:
        """An equal value that the template names here, or else the one whose keys are most alike."""
        ranked = sorted(
            (
                (own in named, _shared_end(own, keys), index, node)
                for index, (own, node) in enumerate(self._by_text.get(text, ()))
            ),
            key=lambda one: one[:3],
        )
        is_clear = len(ranked) == 1 or (ranked and ranked[-1][:2] != ranked[-2][:2])
        return ranked[-1][3] if is_clear and any(ranked[-1][:2]) else None

    @cached_property
    def _by_text(self) -> dict[str, list[tuple[Keys, Placed]]]:
        found = defaultdict(list)
        for keys, node in self._values.leaves:
            found[spelled(node.value)].append((keys, node))
        return found

    @cached_property
    def _data_files(self) -> list[str]:
        chart = self._chart
        paths = (path for path in chart.checkout.paths if is_inside(path, chart.folder))
        skipped = tuple(chart.path(part) for part in ("templates", "charts", "values", "README"))
        return [path for path in paths if not path.startswith(skipped)] if b".Files." in chart.text else []

    def _editable(self, place: Place) -> Place:
        return Place(self._home) if any(is_inside(place.path or "", one) for one in self._foreign) else place

    def _file(self, template: str) -> tuple[str, Keys]:
        """With the keys that lead to its chart's values."""
        chart, keys = self._chart, tuple[str, ...]()
        while template.startswith("charts/"):
            _, name, template = template.split("/", 2)
            keys += (name,)
            if name not in chart.subcharts:
                return chart.path("Chart.yaml"), keys
            chart = chart.subcharts[name]
        return chart.path(template), keys

    def _read_outline(self, file: str) -> dict[Keys, list[Entry]]:
        """By its own key, and by that with its parent's."""
        found = defaultdict(list)
        for entry in outline(self._chart.checkout.lines(file)):
            for keys in {entry.keys[-1:], entry.keys[-2:]}:
                found[keys].append(entry)
        return found


def numbered(outputs: list[Output]) -> Iterator[tuple[object, Output]]:
    """Other inputs may change names, so objects are paired by their order in a template."""
    seen: Counter[object] = Counter()
    for output in outputs:
        key = output.template, str(output.obj.get("kind"))
        seen[key] += 1
        yield (key, seen[key]), output


def _shared_end(ours: Keys, theirs: Keys) -> int:
    pairs = zip(reversed(ours), reversed(theirs), strict=False)
    return next(
        (count for count, (one, other) in enumerate(pairs) if one != other), min(len(ours), len(theirs))
    )


def _leaves(path: FieldPath, value: Any) -> Iterator[tuple[FieldPath, Any]]:
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves((*path, step), child)
    elif value is not None:
        yield path, value
