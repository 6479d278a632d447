"""Render a chart with the user's Helm, which is given no network, plugin or cluster."""

import json
import os
import posixpath
import re
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from trueup.collectors.cluster.rows.objects import GENERATED, KubeObject, dig, unwrap_lists
from trueup.collectors.cluster.rows.workloads import is_workload
from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.helm.charts import Chart
from trueup.collectors.repo.helm.places import HelmPlaces, Output
from trueup.collectors.repo.helm.values import Values
from trueup.collectors.repo.render_process import run_renderer
from trueup.collectors.repo.roots import Declared, Release
from trueup.parsers.yaml_text import YamlError, load_documents
from trueup.programs import work_folder
from trueup.redact.text import without_values

_NO_NAMESPACE = "trueup-no-namespace"
_SOURCE = re.compile(rb"(?m)^---\n# Source: (.*)\n")
_RANDOM = re.compile(
    rb"\b(?:rand(?:Alpha|Numeric|Ascii|Bytes|Int)|uuidv4|shuffle|htpasswd|bcrypt|encryptAES"
    rb"|gen(?:CA|PrivateKey|SelfSignedCert|SignedCert))"
)
_CLOCK = re.compile(rb"\{\{[^}\n]{0,500}\bnow\b")
_REMOTE_SCHEMA = re.compile(
    rb'"\$(?:ref|dynamicRef)"\s*:\s*"(?!#)|"\$schema"\s*:\s*"(?!https?://json-schema\.org/)'
)
_LACKS_VALUES = ("schema", "nil pointer", "wrong type for value")
_REQUIRED = re.compile(r"execution error at \((.*?)\): (.*)")


def render_chart(checkout: Checkout, folder: str, release: Release) -> list[Declared]:
    chart = Chart(checkout, folder)
    values = Values(chart, release)
    if not (program := shutil.which("helm")):
        raise Unreadable("not rendered: helm is not on PATH. Install it")
    with work_folder() as scratch:
        staged = chart.stage(Path(scratch, "chart"))
        text = chart.text() + json.dumps(values.given).encode()
        # Helm would download what a schema refers to.
        helm = _Helm(program, chart, staged, release, values, Path(scratch), not _REMOTE_SCHEMA.search(text))
        outputs = helm.template(values.given, values.flags())
        places = HelmPlaces(chart, outputs)
        objects = [output.obj for output in outputs]
        if any(map(is_workload, objects)):
            places.trace(values, partial(helm.template, validate=b"values.schema.json" not in text))
            if _RANDOM.search(text) or _CLOCK.search(text):
                time.sleep(1 if _CLOCK.search(text) else 0)
                again = helm.template(values.given, values.flags(), zone="Etc/GMT+12")
                if len(again) == len(objects):
                    objects = [_steady(obj, other.obj) for obj, other in zip(objects, again, strict=True)]
    return [
        Declared(_in_release(obj, release), partial(places.locate, index))
        for index, obj in enumerate(objects)
        # A workload stays, so that its reader can say why it is left out.
        if is_workload(obj) or dig(obj, "metadata", "name") != GENERATED
    ]


@dataclass(frozen=True)
class _Helm:
    program: str
    chart: Chart
    staged: Path
    release: Release
    values: Values
    scratch: Path
    may_validate: bool

    def template(
        self, values: dict[str, Any], flags: list[str], *, validate: bool = True, zone: str = "Etc/GMT-14"
    ) -> list[Output]:
        """Two zones 26 hours apart never share a date, which shows a value made from today's."""
        command = [self.program, "template", "--skip-tests", "--values=-", *flags]
        command.append(f"--namespace={self.release.namespace or _NO_NAMESPACE}")
        if not (validate and self.may_validate):
            command.append("--skip-schema-validation")
        command += ["--", self.release.name or self.chart.release_name, str(self.staged)]
        env = {name: value for name, value in os.environ.items() if not name.startswith(("HELM_", "KUBE"))}
        env |= dict.fromkeys(
            ("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"), str(self.scratch / "home")
        )
        env |= {"HELM_NO_PLUGINS": "1", "KUBECONFIG": os.devnull, "TZ": zone}
        try:
            # Helm drops a last line with no newline if its length is a multiple of 4,096 bytes.
            done = run_renderer("Helm", command, env, json.dumps(values, ensure_ascii=False).encode() + b"\n")
            if done.returncode:
                raise self._failure(done.stderr.decode(errors="replace"))
            return list(self._outputs(done.stdout))
        except (OSError, ValueError, YamlError) as error:
            raise Unreadable(f"not rendered: helm gave no usable output ({error})") from None

    def _outputs(self, stdout: bytes) -> Iterator[Output]:
        _, *parts = _SOURCE.split(stdout)
        for source, text in zip(parts[::2], parts[1::2], strict=True):
            if self.chart.checkout.names_wanted_kind(text):
                template = source.decode(errors="replace").strip().partition("/")[2]
                yield from (Output(template, obj) for obj in unwrap_lists(list(load_documents(text))))

    def _failure(self, stderr: str) -> Unreadable:
        said = stderr[max(stderr.find("Error: "), 0) :].removeprefix("Error: ").partition("\nUse --debug")[0]
        said = " ".join(said.replace(str(self.staged), self.chart.folder).split())
        wants_values = any(sign in said[:300] for sign in _LACKS_VALUES)
        said = without_values(said, self.values.texts())[:300]
        if required := _REQUIRED.search(said):
            where = posixpath.normpath(f"{self.chart.folder}/{required[1].partition('/')[2]}")
            said = f"the chart requires a value ({where}: {required[2]}). Set it in the environment's values"
        else:
            said = f"Helm says: {said}"
        # A chart that is published for others often cannot be rendered from its defaults alone.
        wants_values |= bool(required)
        return Unreadable(f"not rendered: {said}", gap=not (wants_values and self.release == Release()))


def _steady(one: Any, other: Any) -> Any:
    """What two renders agree on."""
    if one == other:
        return one
    if isinstance(one, dict) and isinstance(other, dict):
        return {key: _steady(value, other[key]) for key, value in one.items() if key in other}
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return list(map(_steady, one, other))
    return GENERATED


def _in_release(obj: KubeObject, release: Release) -> KubeObject:
    metadata = obj.get("metadata")
    if isinstance(metadata, dict) and metadata.get("namespace") in (None, "", _NO_NAMESPACE):
        obj = obj | {"metadata": metadata | {"namespace": release.namespace}}
    return obj if release.namespace else dict(_without_namespace(obj))


def _without_namespace(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_namespace(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_without_namespace, value))
    if isinstance(value, str) and _NO_NAMESPACE in value:
        # In a rule's selector any namespace will do; elsewhere the value is not known.
        return re.sub(rf'=~?\s*(\\?"){_NO_NAMESPACE}\1', r"=~\1.+\1", value).replace(_NO_NAMESPACE, GENERATED)
    return value
