"""Expand an ApplicationSet into its Applications, as far as git alone decides them."""

import posixpath
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from trueup.collectors.cluster.rows.argo_apps import texts
from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings
from trueup.collectors.repo.argo.templates import Parameters, as_text, fill, normalized
from trueup.collectors.repo.checkout import Checkout, Unreadable, parse

MAX_APPLICATIONS = 5000
# Gives the checkout of a repository's URL, given a path or pattern in it; or raises `Unreadable`.
FindCheckout = Callable[[str, str], Checkout]


class ApplicationSet:
    def __init__(self, obj: KubeObject, find: FindCheckout) -> None:
        self._obj, self._find = obj, find
        self._go = dig(obj, "spec", "goTemplate") is True
        self.generators = mappings(dig(obj, "spec", "generators"))

    def applications(self, generator: KubeObject) -> list[tuple[KubeObject, Parameters]]:
        """Return what one generator makes, each with its parameters, or raise `Unreadable`."""
        found = list(islice(self._generate(generator), MAX_APPLICATIONS + 1))
        if len(found) > MAX_APPLICATIONS:
            raise Unreadable(f"not expanded: it makes more than {MAX_APPLICATIONS:,} Applications, the limit")
        template = dig(self._obj, "spec", "template")
        for settings in generator.values():
            template = _merged(template, dig(settings, "template") or {})
        return [(self._application(template, parameters), parameters) for parameters in found]

    def _application(self, template: Any, parameters: Parameters) -> KubeObject:
        app = fill(template, parameters, go=self._go)
        if patch := dig(self._obj, "spec", "templatePatch"):
            for document in parse(fill(str(patch), parameters, go=self._go), "its templatePatch"):
                app = _merged(app, document)
        name = dig(app, "metadata", "name")
        if not name or "{{" in str(name):
            raise Unreadable("not expanded: its generator does not fill the template's name", gap=False)
        owner = {"kind": "ApplicationSet", "name": dig(self._obj, "metadata", "name")}
        metadata = {"namespace": dig(self._obj, "metadata", "namespace"), "ownerReferences": [owner]}
        kind = {"apiVersion": self._obj["apiVersion"], "kind": "Application"}
        return {**app, **kind, "metadata": app["metadata"] | metadata}

    def _generate(self, generator: KubeObject) -> Iterator[Parameters]:
        kind = next((key for key in generator if key != "selector"), "empty")
        readers = {"list": self._list, "git": self._git, "matrix": self._matrix}
        if kind not in readers or not isinstance(generator[kind], dict):
            raise Unreadable(
                f"not expanded: the {kind} generator. Only list, git and matrix generators are read",
                gap=False,
            )
        for parameters in readers[kind](generator[kind]):
            if _selects(generator.get("selector"), _flat(parameters)):
                yield parameters

    def _list(self, settings: KubeObject) -> Iterator[Parameters]:
        written = parse(str(settings.get("elementsYaml") or ""), "its elementsYaml")
        for element in mappings(settings.get("elements")) + mappings(dig(written, 0)):
            yield element if self._go else _flat(element)

    def _matrix(self, settings: KubeObject) -> Iterator[Parameters]:
        children = mappings(settings.get("generators"))
        if len(children) != 2:
            raise Unreadable("not expanded: a matrix needs exactly two generators")
        for first in self._generate(children[0]):
            # The second generator's `values` speak of its own parameters too, so they are filled later.
            second = {
                kind: self._fill_except_values(inner, first) if isinstance(inner, dict) else inner
                for kind, inner in children[1].items()
            }
            for parameters in self._generate(second):
                yield _merged(parameters, first)

    def _fill_except_values(self, settings: KubeObject, parameters: Parameters) -> KubeObject:
        rest = {key: value for key, value in settings.items() if key not in ("values", "template")}
        return {**settings, **fill(rest, parameters, go=self._go), "inherited": parameters}

    def _git(self, settings: KubeObject) -> Iterator[Parameters]:
        is_files = not settings.get("directories")
        rules = mappings(settings.get("files" if is_files else "directories"))
        checkout = self._find(str(settings.get("repoURL")), str(dig(rules, 0, "path")))
        for path in checkout.paths if is_files else _folders(checkout):
            matching = [rule for rule in rules if _matches(path, str(rule.get("path")), is_file=is_files)]
            if not matching or any(rule.get("exclude") for rule in matching):
                continue
            described = self._path_parameters(path, settings.get("pathParamPrefix"), is_file=is_files)
            content = dig(parse(checkout.read(path), path), 0) if is_files else None
            for entry in mappings(content if isinstance(content, list) else [content or {}]):
                parameters = entry | described if self._go else _flat(entry) | described
                known = settings.get("inherited", {}) | parameters
                values = {"values": fill(settings.get("values") or {}, known, go=self._go)}
                yield _merged(parameters, values if self._go else _flat(values))

    def _path_parameters(self, path: str, prefix: Any, *, is_file: bool) -> Parameters:
        folder = posixpath.dirname(path) or "." if is_file else path
        names = {"basename": posixpath.basename(folder)}
        if is_file:
            names["filename"] = posixpath.basename(path)
        names |= {f"{key}Normalized": normalized(name) for key, name in names.items()}
        if self._go:
            described = {"path": {"path": folder, "segments": folder.split("/"), **names}}
            return {str(prefix): described} if prefix else described
        key = f"{prefix}.path" if prefix else "path"
        segments = {f"{key}[{index}]": segment for index, segment in enumerate(folder.split("/"))}
        return {key: folder} | segments | _flat({key: names})


def _folders(checkout: Checkout) -> list[str]:
    """Argo CD leaves out hidden folders."""
    found = set()
    for path in checkout.paths:
        while (path := posixpath.dirname(path)) and path not in found:
            found.add(path)
    return sorted(folder for folder in found if "/." not in f"/{folder}")


def _matches(path: str, pattern: str, *, is_file: bool) -> bool:
    """A file's pattern goes to `git ls-files`, where a star crosses folders. A folder's does not."""
    pattern = posixpath.normpath(pattern)
    return fnmatchcase(path, pattern) and (is_file or path.count("/") == pattern.count("/"))


def _selects(selector: Any, labels: Parameters) -> bool:
    for rule in mappings(dig(selector, "matchExpressions")):
        value, operator = labels.get(str(rule.get("key"))), rule.get("operator")
        holds = value in texts(rule.get("values")) if operator in ("In", "NotIn") else value is not None
        if holds != (operator in ("In", "Exists")):
            return False
    return _flat(dig(selector, "matchLabels") or {}).items() <= labels.items()


def _flat(value: Any, prefix: str = "") -> Parameters:
    if not isinstance(value, dict | list):
        return {prefix[:-1]: as_text(value)}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: text for key, child in children for name, text in _flat(child, f"{prefix}{key}.").items()}


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return {**under, **{key: _merged(under.get(key), value) for key, value in over.items()}}
