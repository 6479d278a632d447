"""Queues and handlers in CloudFormation, SAM and Serverless Framework files."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from trueup.collectors.cluster.rows.values import spelled
from trueup.collectors.repo.checkout import Checkout, Unreadable, parse
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.placed import Placed, placed_document
from trueup.collectors.repo.queues.handled import DEFAULT_TIMEOUT_S, DEFAULT_VISIBILITY_S, Figure, Handled

_SERVERLESS_TIMEOUT_S = "6"


def in_templates(checkout: Checkout, layout: Layout) -> Iterator[Handled]:
    for path in checkout.paths:
        folder = posixpath.dirname(path)
        with suppress(Unreadable):
            if not path.endswith((".yaml", ".yml", ".json", ".template")) or b"AWS::SQS::Queue" not in (
                data := checkout.read(path)
            ):
                continue
            if not (
                layout.is_test(folder) or layout.is_example(folder) or "cdk.out" in path or "snapshot" in path
            ):
                for document in parse(data, path):
                    yield from _Template(placed_document(document, path)).handled(
                        layout.env_of(path, is_file=True)
                    )


class _Template:
    def __init__(self, top: Placed) -> None:
        self._top = top
        self._resources = top["Resources"].fields() | top["resources"]["Resources"].fields()

    def handled(self, env: str | None) -> Iterator[Handled]:
        for source, handler, timeout in self._subscriptions():
            if queue := self._named(source, "AWS::SQS::Queue"):
                node = self._resources[queue]
                visibility = self._figure(node, DEFAULT_VISIBILITY_S, node["Properties"]["VisibilityTimeout"])
                yield Handled(env, node.place.path or "", queue, handler, visibility, timeout)

    def _subscriptions(self) -> Iterator[tuple[Placed, str, Figure]]:
        for name, node in self._resources.items():
            properties = node["Properties"]
            for event in properties["Events"].fields().values():
                if event["Type"].value == "SQS":
                    yield event["Properties"]["Queue"], name, self._timeout(node)
            if function := self._named(properties["FunctionName"], "::Function"):
                yield properties["EventSourceArn"], function, self._timeout(self._resources[function])
        for name, node in self._top["functions"].fields().items():
            timeout = self._figure(
                node, _SERVERLESS_TIMEOUT_S, node["timeout"], self._top["provider"]["timeout"]
            )
            for event in (one["sqs"] for one in node["events"].items()):
                yield (event["arn"] if event["arn"].value else event), name, timeout

    def _timeout(self, function: Placed) -> Figure:
        shared = [self._top["Globals"]["Function"]["Timeout"]] * ("Serverless" in str(function["Type"].value))
        return self._figure(function, DEFAULT_TIMEOUT_S, function["Properties"]["Timeout"], *shared)

    def _named(self, reference: Placed, kind: str) -> str | None:
        """The resource behind `!GetAtt Jobs.Arn`, `{Ref: Jobs}` and their like."""
        words = set(re.findall(r"\w+", spelled(reference.bare())))
        found = [
            name
            for name in words & self._resources.keys()
            if str(self._resources[name]["Type"].value).endswith(kind)
        ]
        return found[0] if len(found) == 1 else None

    def _figure(self, holder: Placed, default: str, *nodes: Placed) -> Figure:
        if (node := next((one for one in nodes if one.value is not None), None)) is None:
            return Figure(default, holder.place.path or "", holder.place.line, is_default=True)
        name = spelled(node["Ref"].value or node.value)
        if own := re.fullmatch(r"\$\{self:([\w.-]+)\}", name):
            node = self._top.follow(self._top.value, tuple(own[1].split(".")))
        elif name in self._top["Parameters"].fields():
            node = self._top["Parameters"][name]["Default"]
        return Figure(spelled(node.bare()), node.place.path or "", node.place.line)
