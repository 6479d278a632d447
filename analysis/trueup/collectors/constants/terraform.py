"""Numbers in Terraform: resources, modules, variable defaults, locals and tfvars."""

from collections.abc import Iterator

from trueup.collectors.constants.sites import Site
from trueup.parsers.hcl import Block, Value, read_hcl

# These bound Terraform's own run, not the system that it makes.
_OWN_BLOCKS = frozenset({"timeouts", "lifecycle", "provisioner", "connection"})
_OWN_RESOURCES = ("helm_release", "time_", "null_resource")


def terraform_sites(text: str) -> Iterator[Site]:
    file = read_hcl(text)
    for name, value in file.attributes.items():
        yield from _value(f"var.{name}", value)
    for block in file.blocks:
        label = ".".join(block.labels)
        if block.type == "variable" and "default" in block.attributes:
            sensitive = block.attributes.get("sensitive")
            if not sensitive or sensitive.text != "true":
                yield from _value(f"var.{label}", block.attributes["default"], block.line)
        elif block.type == "locals":
            yield from _block("local", block)
        elif block.type == "module":
            yield from _block(f"module.{label}", block)
        elif block.type == "resource" and not label.startswith(_OWN_RESOURCES):
            yield from _block(label, block)


def _block(name: str, block: Block) -> Iterator[Site]:
    for key, value in block.attributes.items():
        yield from _value(f"{name}.{key}", value)
    for inner in block.blocks:
        if inner.type not in _OWN_BLOCKS:
            step = inner.labels[0] if inner.type == "dynamic" and inner.labels else inner.type
            yield from _block(name if step == "content" else f"{name}.{step}", inner)


def _value(name: str, value: Value, first_line: int | None = None) -> Iterator[Site]:
    if value.is_literal:
        yield Site(name=name, line=value.line, text=value.text, first_line=first_line)
    for key, inner in value.fields.items():
        if key not in _OWN_BLOCKS:
            yield from _value(f"{name}.{key}", inner)
    for item in value.items:
        if item.fields:
            yield from _value(name, item)
