"""Rows for each queue that has a handler."""

from collections.abc import Iterator

from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.queues.cloudformation import in_templates
from trueup.collectors.repo.queues.terraform import in_terraform
from trueup.config.sources import RepoSpec
from trueup.measures.constants.spellings import amount
from trueup.tables.in_force import InForce


def queue_settings(checkout: Checkout, layout: Layout, spec: RepoSpec) -> Iterator[InForce]:
    for one in (*in_terraform(checkout, layout), *in_templates(checkout, layout)):
        for name, figure in (("visibility", one.visibility), ("handler_timeout", one.timeout)):
            kind = spec.catalogue.kind[name]
            if (value := amount(kind, figure.text)) is not None:
                yield InForce(
                    side="declared",
                    env=one.env,
                    namespace=one.home or None,
                    workload_kind="queue",
                    workload=one.queue,
                    container=one.handler,
                    kind=name,
                    name=kind.title,
                    text=figure.text,
                    value=value,
                    basis="default" if figure.is_default else "literal",
                    repo=spec.name,
                    path=figure.path,
                    line=figure.line,
                )
