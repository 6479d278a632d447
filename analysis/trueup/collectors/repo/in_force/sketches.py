"""What a manifest still shows when its placeholders cannot be filled in."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from trueup.collectors.cluster.rows.objects import unwrap_lists
from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.checkout import Unreadable, parse
from trueup.collectors.repo.placed import Placed, placed_document
from trueup.collectors.repo.roots import Declared, declared_from

_ACTION = re.compile(
    r"\{\{.{0,300}?\}\}|\{%.{0,300}?%\}|<%.{0,300}?%>|%\{.{0,300}?\}|(?<!\$)\$\{[^{}]{0,300}\}"
)
_OPENS = re.compile(r"(?:\{\{|\{%|%\{|<%)[-~ ]*+(?:if|unless|for|range|with)\b")
_CLOSES = re.compile(r"(?:\{\{|\{%|%\{|<%)[-~ ]*+end")
_FIGURE = re.compile(r"(?<=[\s=\"'x])\d")
_PARAMETER = re.compile(r"\$\{\{?(\w+)\}?\}")


def template_objects(text: str, path: str) -> list[Declared]:
    """Equal placeholders become equal words, so that selectors still match. Lines are kept."""
    if re.search(r"(?m)^kind: *Template\b", text):
        return []
    found, line = [], 0
    for document in re.split(r"(?m)^(?=---(?:\s|$))", without_actions(text)):
        with suppress(Unreadable):
            objects = unwrap_lists(parse("\n" * line + document, path))
            found += [declared_from(placed_document(obj, path)) for obj in objects]
        line += document.count("\n")
    return found


def without_actions(text: str) -> str:
    return "\n".join(_filled(text))


def _filled(text: str) -> Iterator[str]:
    depth = around_object = 0
    for line in text.split("\n"):
        around_object = depth if line.startswith(("kind:", "apiVersion:")) else min(around_object, depth)
        depth += len(_OPENS.findall(line))
        filled = _ACTION.sub(lambda found: "x" + re.sub(r"[^a-z]", "", found[0].lower()), line)
        # A figure under a condition may not be in force.
        filled = _FIGURE.sub("x", filled) if depth > around_object else filled
        depth -= len(_CLOSES.findall(line))
        yield filled if _ACTION.sub("", line).strip() else ""


def openshift_objects(template: Declared) -> Iterator[Declared]:
    """With the default of each parameter."""
    listed = template.placed("parameters").items()
    defaults = {str(one["name"].value): one["value"] for one in listed if one["value"].value is not None}

    def filled(node: Placed) -> Placed:
        if isinstance(node.value, dict):
            return replace(node, value={key: filled(child) for key, child in node.fields().items()})
        if isinstance(node.value, list):
            return replace(node, value=list(map(filled, node.items())))
        used = [defaults[name] for name in _PARAMETER.findall(spelled(node.value)) if name in defaults]
        if not used:
            return node
        text = _PARAMETER.sub(
            lambda one: spelled(defaults[one[1]].value) if one[1] in defaults else one[0], node.value
        )
        return Placed(text, used[0].place if len(used) == 1 else node.place)

    return (
        declared_from(filled(one))
        for one in template.placed("objects").items()
        if isinstance(one.value, dict)
    )
