"""Render a release, and mark what only its deployer can know."""

import posixpath
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from trueup.collectors.cluster.rows.objects import KubeObject, dig, unwrap_lists
from trueup.collectors.cluster.rows.origin import Guess
from trueup.collectors.cluster.rows.workloads import is_workload
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.helm.places import HelmPlaces, Output, numbered
from trueup.collectors.repo.helm.program import complaint, helm_template
from trueup.collectors.repo.helm.staging import Changes, stage
from trueup.collectors.repo.helm.unknowns import Inputs, Unknowns, steady
from trueup.collectors.repo.helm.values import Change, Values
from trueup.collectors.repo.roots import Declared, Release
from trueup.parsers.yaml_text import YamlError, load_documents
from trueup.programs import work_folder
from trueup.redact.text import without_values
from trueup.tables.drift import SET_AT_DEPLOY
from trueup.tables.rules import ANY_NAMESPACE

# One word, so that it survives `replace "-" "_"`.
_NO_NAMESPACE = "trueupnonamespace"
_SOURCE = re.compile(rb"(?m)^---\n# Source: (.*)\n")
_REMOTE_SCHEMA = re.compile(
    rb'"\$(?:ref|dynamicRef)"\s*:\s*"(?!#)|"\$schema"\s*:\s*"(?!https?://json-schema\.org/)'
)
_LACKS_VALUES = ("schema", "nil pointer", "wrong type for value")
_REQUIRED = re.compile(r"execution error at \((.*?)\): (.*)")


def render_chart(chart: Chart, release: Release) -> Iterable[Declared]:
    """Where only a part can be rendered, `Unreadable` is raised after that part."""
    with work_folder() as scratch:
        rendering = _Rendering(chart, release, Path(scratch))
        try:
            objects = rendering.objects()
        except Unreadable as error:
            # The chart may use a template of the dependency that it lacks.
            raise next((one for one in rendering.problems if one.gap), error) from None
    return _then_raising(objects, rendering.problems[0]) if rendering.problems else objects


def sketch_chart(chart: Chart, release: Release) -> list[Declared]:
    """With a stand-in for each value that the chart requires, and for its version."""
    with work_folder() as scratch:
        return _Rendering(chart, release, Path(scratch), lenient=True).objects()


def output_with(chart: Chart, release: Release, change: Change) -> str:
    """All that Helm prints, with some values changed."""
    with work_folder() as scratch:
        return _Rendering(chart, release, Path(scratch), lenient=True).printed(change)


def _then_raising(objects: list[Declared], problem: Unreadable) -> Iterator[Declared]:
    yield from objects
    raise problem


class _Rendering:
    def __init__(self, chart: Chart, release: Release, scratch: Path, *, lenient: bool = False) -> None:
        self._lenient = lenient
        self._chart, self._release, self._scratch = chart, release, scratch
        self._values = Values(chart, release)
        self._unknowns = Unknowns(chart, release, self._values)
        self._staged = cache(self._stage)
        self._doubt = release.doubt
        self.problems = list(self._missing())
        for _, inner in chart.family():
            for doubt in filter(None, (copy.doubt for copy in inner.borrowed.values())):
                self._doubt = self._doubt or doubt
                reason = f"not rendered exactly: it needs {doubt}. Run `helm dependency build {inner.folder}`"
                self.problems.append(Unreadable(reason, gap=False))

    def objects(self) -> list[Declared]:
        first, again = self._unknowns.first, self._unknowns.at_another_deploy()
        outputs = self._template(first, validate=again is None and not self._lenient)
        places = HelmPlaces(self._chart, self._values, outputs, self._release)
        if not outputs:
            return []
        places.trace(lambda mark: self._template(first, mark))
        objects = {key: output.obj for key, output in numbered(outputs)}
        guesses = self._guesses(objects)
        if again:
            time.sleep(self._unknowns.reads_clock)
            objects, guesses = self._steady(objects, guesses, again)
        return [
            Declared(
                self._in_release(obj),
                partial(places.locate, index),
                guesses.get(key),
                partial(places.locate_text, index),
            )
            for index, (key, obj) in enumerate(objects.items())
            # A workload stays, so that its reader can say why it is left out.
            if is_workload(obj) or SET_AT_DEPLOY not in str(dig(obj, "metadata", "name"))
        ]

    def _steady(
        self, objects: dict[object, KubeObject], guesses: dict[object, Guess], again: Inputs
    ) -> tuple[dict[object, KubeObject], dict[object, Guess]]:
        others = {}
        with suppress(Unreadable):
            others = {key: output.obj for key, output in numbered(self._template(again))}
        unsure = dict.fromkeys(objects.keys() - others.keys(), Guess("a value that is set at deploy"))
        return {key: steady(obj, others.get(key, obj)) for key, obj in objects.items()}, guesses | unsure

    def _guesses(self, objects: dict[object, KubeObject]) -> dict[object, Guess]:
        if self._doubt:
            return dict.fromkeys(objects, Guess(self._doubt))
        inputs, about = self._unknowns.other_guess()
        if not about:
            return {}
        reason = f"{' or '.join(about)}. Scan the live cluster with it, or add a [[release]]"
        try:
            others = {key: output.obj for key, output in numbered(self._template(inputs))}
        except Unreadable:
            # The chart refuses the other guess, so its deployer cannot have used that.
            return {}
        if unseen := [
            obj
            for key, obj in others.items()
            if key not in objects and (is_workload(obj) or "Rule" in str(obj.get("kind")))
        ]:
            self.problems.append(
                Unreadable(f"not rendered: a {unseen[0]['kind']} depends on {reason}", gap=False)
            )
        return {
            key: Guess(reason, self._in_release(others[key]) if key in others else None)
            for key, obj in objects.items()
            if obj != others.get(key)
        }

    def _missing(self) -> Iterator[Unreadable]:
        for keys, chart in self._chart.family():
            names = sorted(
                {str(one.get("name")) for one in chart.missing if self._values.is_enabled(keys, one)}
            )
            if names:
                them = (
                    f"dependency {names[0]} is" if len(names) == 1 else f"dependencies {', '.join(names)} are"
                )
                yield Unreadable(
                    f"not rendered: the {them} not in {chart.path('charts')}, and rendering uses no network. "
                    f"Run `helm dependency build {chart.folder}`, or scan a checkout of the chart too"
                )

    def _stage(self, changes: Changes) -> Path:
        return stage(
            self._chart, self._scratch / f"chart{hash(changes)}", replace(changes, lenient=self._lenient)
        )

    def _template(
        self, inputs: Inputs, mark: Change | None = None, *, validate: bool = False
    ) -> list[Output]:
        try:
            return list(self._outputs(self._run(inputs, mark, validate=validate)))
        except YamlError as error:
            raise Unreadable(f"not rendered: helm gave no usable output ({error})") from None

    def printed(self, change: Change) -> str:
        return self._run(self._unknowns.first, change, validate=False).decode(errors="replace")

    def _run(self, inputs: Inputs, mark: Change | None, *, validate: bool) -> bytes:
        def change(keys: tuple[str, ...], node: Any) -> Any:
            node = replace(node, value=self._unknowns.value(inputs, keys, node))
            return mark(keys, node) if mark else node.value

        staged, text = self._staged(inputs.changes), self._chart.text
        flags = [*self._values.flags(change), f"--namespace={self._release.namespace or _NO_NAMESPACE}"]
        flags += [f"--kube-version={inputs.kube_version}"] if inputs.kube_version else []
        flags += [f"--api-versions={one}" for one in inputs.api_versions]
        # Helm would download what a schema refers to, and a stand-in need not fit one.
        if b"values.schema.json" in text and (not validate or _REMOTE_SCHEMA.search(text)):
            flags.append("--skip-schema-validation")
        done = helm_template(
            [*flags, "--", inputs.name, str(staged)],
            self._values.overrides(change),
            self._scratch,
            inputs.zone,
        )
        if done.returncode:
            raise self._failure(complaint(done.stderr).replace(str(staged), self._chart.folder))
        return done.stdout

    def _outputs(self, stdout: bytes) -> Iterator[Output]:
        _, *parts = _SOURCE.split(stdout)
        for source, text in zip(parts[::2], parts[1::2], strict=True):
            if self._chart.checkout.names_wanted_kind(text):
                template = source.decode(errors="replace").strip().partition("/")[2]
                yield from (Output(template, obj) for obj in unwrap_lists(list(load_documents(text))))

    def _failure(self, said: str) -> Unreadable:
        wants_values = any(sign in said[:300] for sign in _LACKS_VALUES)
        said = without_values(said, self._values.texts())[:300]
        if required := _REQUIRED.search(said):
            where = posixpath.normpath(f"{self._chart.folder}/{required[1].partition('/')[2]}")
            remedy = "Set it in the environment's values, or in a [[release]]"
            said = f"the chart requires a value ({where}: {required[2]}). {remedy}"
        else:
            said = f"Helm says: {said}"
        # A chart that is published for others often cannot be rendered from its defaults alone.
        is_bare = not (self._release.is_known or self._release.value_files)
        return Unreadable(f"not rendered: {said}", gap=not (is_bare and (wants_values or required)))

    def _in_release(self, obj: KubeObject) -> KubeObject:
        metadata, namespace = obj.get("metadata"), self._release.namespace
        if isinstance(metadata, dict) and metadata.get("namespace") in (None, "", _NO_NAMESPACE):
            obj = obj | {"metadata": metadata | {"namespace": namespace}}
        return obj if namespace else dict(_without_namespace(obj))


def _without_namespace(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_namespace(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_without_namespace, value))
    if isinstance(value, str) and _NO_NAMESPACE in value.lower():
        # In a rule's selector any namespace will do; elsewhere the value is not known.
        value = re.sub(rf'(?<!!)=~?\s*(\\?"){_NO_NAMESPACE}\1', rf"=~\1{ANY_NAMESPACE}\1", value)
        return re.sub(f"(?i){_NO_NAMESPACE}", SET_AT_DEPLOY, value)
    return value
