"""One helmfile in one environment: its parts, bases and values, layered as helmfile layers them."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.repo.checkout import Checkout, Unreadable, parse
from trueup.collectors.repo.helm.values import merge, values_file
from trueup.collectors.repo.helmfile.templates import fill, without_references
from trueup.collectors.repo.placed import Placed

NOTHING = Placed({}, Place())
_PART = re.compile(r"(?m)^(?=---[ \t]*$)")
_LISTS = ("releases", "helmfiles", "values", "repositories")
_MAX_DEPTH = 10


class State:
    def __init__(
        self,
        checkout: Checkout,
        path: str,
        environment: str,
        overrides: Placed = NOTHING,
        variable: str | None = None,
    ) -> None:
        """`variable` is an environment variable that holds the environment's name."""
        self._variable = variable
        self.checkout, self.path, self.environment = checkout, path, environment
        self.document, self.values, self._overrides = NOTHING, overrides, overrides
        # Values that are not in the repository.
        self.doubts: list[str] = []
        self._read(path, 0)

    def context(self, **more: Any) -> dict[str, Any]:
        values = self.values.bare()
        kube_context = self.document["environments"][self.environment]["kubeContext"].value or ""
        environment = {"Name": self.environment, "Values": values, "KubeContext": kube_context}
        namespace = self.document["namespace"].value or ""
        return {
            "Values": values,
            "StateValues": values,
            "Environment": environment,
            "Namespace": namespace,
            **more,
        }

    def files(self, pattern: Any) -> list[str]:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), str(pattern)))
        if path in self.checkout.listed:
            return [path]
        return [
            one for one in self.checkout.paths if fnmatchcase(one, path) and one.count("/") == path.count("/")
        ]

    def layers(self, entries: Placed, context: dict[str, Any], *, may_lack: bool = False) -> Iterator[Placed]:
        """Each entry is a mapping, or a glob of files."""
        for entry in entries.items():
            if isinstance(entry.value, dict):
                yield without_references(entry)
                continue
            files = self.files(entry.value)
            if not files and (not may_lack or re.search(r"://|\(set at deploy\)", str(entry.value))):
                self.doubts.append(f"values that {self.path} names, and the repository lacks")
            for path in files:
                if path.endswith(".gotmpl"):
                    layer = fill(
                        self.checkout,
                        self._text(path),
                        Place(path, 1),
                        context,
                        self.values,
                    )
                else:
                    layer = values_file(self.checkout, path)
                if isinstance(layer.value, dict):
                    yield without_references(layer)

    def _text(self, path: str) -> str:
        text = self.checkout.text(path)
        named = rf'\b(?:env|requiredEnv) +"{self._variable}"'
        return (
            re.sub(named, lambda _: f"(print {json.dumps(self.environment)})", text)
            if self._variable
            else text
        )

    def _read(self, path: str, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise Unreadable(f"not rendered: the bases of {self.path} are over {_MAX_DEPTH} deep")
        line = 1
        for text in _PART.split(self._text(path)):
            part = self._part(text, Place(path, line))
            line += text.count("\n")
            for base in (file for entry in part["bases"].items() for file in self._bases(entry)):
                self._read(base, depth + 1)
            if isinstance(part.value, dict):
                self._add(part)

    def _bases(self, entry: Placed) -> list[str]:
        if not (files := self.files(entry.value)):
            raise Unreadable(f"not rendered: a base of {self.path} is not in the repository", gap=False)
        return files

    def _part(self, text: str, start: Place) -> Placed:
        path = start.path or ""
        # From version 1, helmfile fills in a plain `.yaml` only for each release.
        if "{{" in text and (path.endswith(".gotmpl") or not re.search(r"(?<!`)\{\{[ -]*\.Release\.", text)):
            if re.search(r"(?m)^environments:", text) and re.search(r"\.(?:State)?Values\b", text):
                # Before version 1, a part could use the environment that it defines.
                block = re.search(r"(?m)^environments:.*\n(?:[ \t#].*\n|\n)*", text + "\n")
                self._add(fill(self.checkout, block[0] if block else "", start, self.context(), self.values))
            return fill(self.checkout, text, start, self.context(), self.values)
        offset = (start.line or 1) - 1
        return Placed(dig(parse(text, path, below_line=offset), 0), start, offset)

    def _add(self, part: Placed) -> None:
        lists = {
            key: replace(part[key], value=self.document[key].items() + part[key].items()) for key in _LISTS
        }
        self.document = merge(self.document, replace(part, value=part.fields() | lists))
        own = part["environments"][self.environment]
        may_lack = own["missingFileHandler"].value not in (None, "Error")
        for entries in (part["values"], own["values"], own["secrets"]):
            layers = self.layers(entries, self.context(), may_lack=may_lack)
            self.values = reduce(merge, [self.values, *layers, self._overrides])
