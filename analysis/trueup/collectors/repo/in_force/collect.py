"""Gather what each environment declares, and say which constants are in force there."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.origin import Origin
from trueup.collectors.cluster.rows.settings.platform import Platform
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.helm.charts import Chart, chart_parts
from trueup.collectors.repo.helm.render import sketch_chart
from trueup.collectors.repo.helm.values import Values, given_values, merge, values_file
from trueup.collectors.repo.in_force.images import Images
from trueup.collectors.repo.in_force.parts import parts_of
from trueup.collectors.repo.in_force.sketches import openshift_objects, template_objects
from trueup.collectors.repo.in_force.unread_values import unread_values
from trueup.collectors.repo.placed import Placed
from trueup.collectors.repo.queues.collect import queue_settings
from trueup.collectors.repo.readers import CUSTOM_KINDS, NOT_APPLIED
from trueup.collectors.repo.renderers import Renderers
from trueup.collectors.repo.roots import Declared, Release, Root, is_inside
from trueup.collectors.repo.targets import RenderedRoot
from trueup.config.sources import RepoSpec
from trueup.decoding import as_utf8
from trueup.tables.schema import Row

_GRACE = "terminationGracePeriodSeconds"
_MAX_VALUES_BYTES = 2**20
_HOLDS_FIGURES = re.compile(rb"limits:|minAvailable:|max_connections|retentionSize:|terminationGracePeriod")
_MANIFEST = re.compile(rb"(?m)^(?:- )?(?:apiVersion|kind|openapi|services|jobs|op|AWSTemplate\w+):")


@dataclass(frozen=True)
class ChartValues:
    values: Placed
    origin: Origin
    release: str
    # None where it is not known.
    chart: str | None = None
    # Whether the deployer gives the chart nothing else.
    is_whole: bool = False


def find_in_force(
    found: "Environments", readings: list[RenderedRoot], renderers: Renderers, spec: RepoSpec
) -> list[Row]:
    found.read_loose_values()
    rows: list[Row] = [row for one in found.platforms.values() for row in one.rows()]
    rows += queue_settings(renderers.checkout, renderers.layout, spec)
    dead = [one for platform in found.platforms.values() for one in platform.dead]
    dead += unread_values([reading.root for reading in readings], renderers)
    return rows + [
        replace(one, repo=spec.name) for one in {(d.path, d.line, d.name): d for d in dead}.values()
    ]


class Environments:
    def __init__(self, readings: list[RenderedRoot], renderers: Renderers, spec: RepoSpec) -> None:
        self._renderers, self._spec, self._checkout = renderers, spec, renderers.checkout
        images = Images(self._checkout, renderers.layout, spec.name)
        self.platforms: dict[str | None, Platform] = defaultdict(lambda: Platform(spec.catalogue, images.of))
        self._used: set[str] = set()
        # The merged values of each chart that could not be rendered, and the files that went into any values.
        self.chart_values: list[ChartValues] = []
        self.layered: set[str] = set()
        for reading in readings:
            self._read(reading)

    def _read(self, reading: RenderedRoot) -> None:
        root, objects, pointers = reading.root, reading.declared, reading.unrendered
        origin = Origin(
            side="declared",
            env=root.env,
            repo=root.repo or self._spec.name,
            renderer=root.renderer,
            root=root.path,
        )
        self._used |= root.inputs
        with suppress(Unreadable):
            if root.release:
                objects = self._of_release(root, root.release, reading, origin)
            elif reading.failures and root.renderer == "kustomize" and not objects:
                objects = list(root.sketch())
                pointers = [one for one in objects if one.obj.get("kind") in ("HelmRelease", "Application")]
            elif reading.failures and root.path in self._checkout.listed:
                objects = template_objects(self._checkout.text(root.path), root.path) or objects
                origin = replace(origin, renderer=None)
        self._add(objects, origin)
        for pointer in pointers:
            with suppress(Unreadable):
                self._of_pointer(pointer, origin)

    def read_loose_values(self) -> None:
        """Values for a chart that is not in the repository, whose deployer was not found."""
        layout, charts = self._renderers.layout, chart_parts(self._checkout)
        used = self._used | self.layered
        for path in self._checkout.paths:
            folder = posixpath.dirname(path)
            if not path.endswith((".yaml", ".yml")) or path in used or path.startswith((".", *charts)):
                continue
            with suppress(Unreadable):
                text = as_utf8(self._checkout.read(path))
                if len(text) > _MAX_VALUES_BYTES or not _HOLDS_FIGURES.search(text) or _MANIFEST.search(text):
                    continue
                if not (layout.is_test(folder) or layout.is_example(folder)):
                    env = layout.env_of_values(path) or layout.env_of(path, is_file=True)
                    origin = Origin(side="declared", env=env, repo=self._spec.name, root=path)
                    self._add_parts(
                        values_file(self._checkout, path), None, "values", _named_by(path), origin
                    )

    def _add(self, objects: Iterable[Declared], origin: Origin) -> None:
        for one in objects:
            kind, metadata = str(one.obj.get("kind")), one.obj.get("metadata")
            if kind == "Template":
                self._add(openshift_objects(one), origin)
            elif kind in CUSTOM_KINDS:
                namespace, name = dig(metadata, "namespace"), str(dig(metadata, "name"))
                self._add_parts(one.placed("spec"), namespace and str(namespace), kind, name, origin)
            elif NOT_APPLIED not in one.obj:
                placed = replace(origin, locate=one.locate, locate_text=one.place_in_text)
                self.platforms[origin.env].add(one.obj, placed)

    def _add_parts(self, values: Placed, namespace: str | None, kind: str, name: str, origin: Origin) -> None:
        self.platforms[origin.env].owners += parts_of(
            self._spec.catalogue, values, namespace, kind, name, origin
        )

    def _add_values(self, given: ChartValues, namespace: str | None) -> None:
        self.chart_values.append(given)
        self._add_parts(given.values, namespace, "values", given.release, given.origin)

    def _of_release(
        self, root: Root, release: Release, reading: RenderedRoot, origin: Origin
    ) -> list[Declared]:
        self.layered |= set(release.value_files)
        if not self._renderers.is_chart(root.path):
            name = release.name or _named_by(root.path)
            is_whole = release.is_known and not (
                release.doubt or release.parameters or release.string_parameters
            )
            given = ChartValues(given_values(self._checkout, release), origin, name, is_whole=is_whole)
            self._add_values(given, release.namespace)
            return []
        chart, objects = self._renderers.chart_in(root.path), reading.declared
        if reading.failures and not objects:
            with suppress(Unreadable):
                objects = sketch_chart(chart, release)
            if not objects:
                self._add(self._of_templates(chart), replace(origin, renderer=None))
        # What may differ in any field is no evidence.
        objects = [one for one in objects if not one.guess or one.guess.other]
        if chart.missing or (reading.failures and not objects):
            values, name = Values(chart, release), release.name or chart.release_name
            absent = {
                str(one.get("alias") or one.get("name")): values.is_enabled((), one) for one in chart.missing
            }
            fields = {
                key: node for key, node in values.merged.fields().items() if absent.get(key, not objects)
            }
            self._add_values(
                ChartValues(replace(values.merged, value=fields), origin, name), release.namespace
            )
        return objects

    def _of_templates(self, chart: Chart) -> Iterator[Declared]:
        for path in (path for path in self._checkout.paths if is_inside(path, chart.path("templates"))):
            # A pod's grace period may come from a helper, and is then not the default.
            text = "\n".join(self._checkout.lines(path))
            if _GRACE in text or _GRACE.encode() not in chart.text:
                yield from template_objects(text, path)

    def _of_pointer(self, pointer: Declared, origin: Origin) -> None:
        """An Application or HelmRelease of a remote chart."""
        spec = pointer.placed("spec")
        layers = [spec["values"]]
        chart, is_whole = spec["chart"]["spec"]["chart"].value, not spec["valuesFrom"].value
        for source in (spec["source"], *spec["sources"].items()):
            helm = source["helm"]
            named = (re.sub(r"^\$[^/]*/", "", str(one.value)) for one in helm["valueFiles"].items())
            files = tuple(path for path in named if path in self._checkout.listed)
            self.layered |= set(files)
            chart = source["chart"].value or chart
            others = helm["parameters"].value or helm["fileParameters"].value
            is_whole &= len(files) == len(helm["valueFiles"].items()) and not others
            inline = helm["valuesObject"] if helm["valuesObject"].value else helm["values"]
            layers.append(given_values(self._checkout, Release(value_files=files, values=(inline,))))
        values = reduce(
            merge,
            (one for one in layers if one.value and isinstance(one.value, dict)),
            replace(spec, value={}),
        )
        own = dig(pointer.obj, "metadata", "namespace") if pointer.obj["kind"] == "HelmRelease" else None
        namespace = spec["targetNamespace"].value or spec["destination"]["namespace"].value or own
        name = str(spec["releaseName"].value or dig(pointer.obj, "metadata", "name"))
        self._add_values(
            ChartValues(values, origin, name, chart and str(chart), is_whole), namespace and str(namespace)
        )


def _named_by(path: str) -> str:
    def names() -> Iterator[str]:
        for part in reversed(posixpath.splitext(path)[0].split("/")):
            yield re.sub(r"(?:^|[-._])(?:values?|helm|overrides?)(?=$|[-._])", "", part).strip("-._")

    return next(filter(None, names()), "values")
