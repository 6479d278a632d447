"""Queues and handlers in Terraform, followed through variables, locals, outputs and local modules."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.layout import Layout
from trueup.collectors.repo.queues.handled import DEFAULT_TIMEOUT_S, DEFAULT_VISIBILITY_S, Figure, Handled
from trueup.parsers.hcl import Block, HclError, Value, read_hcl

_MAPPING = "event_source_mapping"
_REFERENCE = re.compile(r'"?(?:\$\{)?(\w+)\.([\w-]+)(?:\[[^\]]*\])?(?:\.([\w-]+))?\}?"?')
# As in `try(aws_sqs_queue.jobs[0].arn, "")`.
_RESOURCE = re.compile(
    r"\b(aws_sqs_queue|aws_lambda_function)\.([\w-]+)(?=(?:\.\*|\[[^\]]*\])?\.(?:arn|function_name))"
)
_MAX_STEPS = 12
_MAX_DEPTH = 4
_MAX_SCOPES = 2000


@dataclass
class _Scope:
    """One use of a folder, with what its caller or a tfvars file gives it."""

    folder: str
    name: str
    env: str | None
    inputs: dict[str, "_Held"] = field(default_factory=dict)
    # For a folder that no module calls.
    is_root: bool = True


@dataclass(frozen=True)
class _Held:
    value: Value
    path: str
    scope: _Scope


@dataclass(frozen=True)
class _Thing:
    block: Block
    path: str
    scope: _Scope

    @property
    def address(self) -> str:
        return ".".join(filter(None, (self.scope.name, self.block.labels[-1])))

    def get(self, name: str) -> _Held | None:
        return _Held(value, self.path, self.scope) if (value := self.block.attributes.get(name)) else None

    def is_a(self, resource: str, module: str) -> bool:
        source = self.block.attributes.get("source") if self.block.type == "module" else None
        return self.block.labels[0] == resource or bool(
            source and f"terraform-aws-modules/{module}" in source.text
        )


def in_terraform(checkout: Checkout, layout: Layout) -> Iterator[Handled]:
    paths = [
        path
        for path in checkout.paths
        if path.endswith((".tf", ".tfvars", "terragrunt.hcl"))
        and not (layout.is_test(folder := posixpath.dirname(path)) or layout.is_example(folder))
    ]
    if any(_MAPPING in line for path in paths for line in checkout.lines(path)):
        yield from _Terraform(checkout, layout, paths).handled()


def _readable(text: str) -> Block:
    """One block in an older syntax must not hide the others."""
    with suppress(HclError):
        return read_hcl(text)
    kept = []
    for part in re.split(r'(?m)^(?=(?:resource|module|data|variable|output|locals) ["{])', text):
        try:
            read_hcl(part)
            kept.append(part)
        except HclError:
            kept.append("#\n" * part.count("\n"))
    return read_hcl("".join(kept))


class _Terraform:
    def __init__(self, checkout: Checkout, layout: Layout, paths: list[str]) -> None:
        self._layout = layout
        self._blocks: dict[str, list[tuple[str, Block]]] = defaultdict(list)
        self._given: dict[str, dict[str, Value]] = {}
        for path in paths:
            with suppress(Unreadable, HclError):
                file = _readable(checkout.text(path))
                if path.endswith(".tf"):
                    self._blocks[posixpath.dirname(path)] += [
                        (path, one) for one in file.blocks if one.labels or one.attributes
                    ]
                else:
                    self._given[path] = (
                        file.attributes["inputs"].fields if "inputs" in file.attributes else file.attributes
                    )
        self._find = cache(self._find_block)

    def handled(self) -> Iterator[Handled]:
        called = {self._source(folder, block) for folder, some in self._blocks.items() for _, block in some}
        waiting = [scope for folder in self._blocks.keys() - called for scope in self._roots(folder)]
        for scope in sorted(waiting, key=lambda one: (one.folder, one.env or "")):
            scopes = [scope]
            for inner in scopes:
                for path, block in self._blocks.get(inner.folder, ()):
                    thing = _Thing(block, path, inner)
                    if (count := self._figure(thing.get("count"))) and count.text == "0":
                        continue
                    yield from self._mappings(thing, scope)
                    if (
                        (child := self._called(thing))
                        and child.name.count(".") < _MAX_DEPTH
                        and len(scopes) < _MAX_SCOPES
                    ):
                        scopes.append(child)

    def _roots(self, folder: str) -> list[_Scope]:
        """Once for each tfvars file in or below the folder."""
        scopes = []
        for path, given in self._given.items():
            if path.endswith(".tfvars") and folder in (
                own := posixpath.dirname(path),
                posixpath.dirname(own),
            ):
                scopes.append(scope := _Scope(folder, "", self._layout.env_of(path, is_file=True)))
                scope.inputs = {name: _Held(value, path, scope) for name, value in given.items()}
        return scopes or [_Scope(folder, "", self._layout.env_of(folder))]

    def _source(self, folder: str, block: Block) -> str | None:
        source = block.attributes.get("source") if block.type == "module" else None
        if not source or not source.text.startswith("."):
            return None
        return "" if (path := posixpath.normpath(posixpath.join(folder, source.text))) == "." else path

    def _called(self, thing: _Thing) -> _Scope | None:
        if (folder := self._source(thing.scope.folder, thing.block)) is None:
            return None
        inputs = {
            name: _Held(value, thing.path, thing.scope) for name, value in thing.block.attributes.items()
        }
        return _Scope(folder, thing.address, thing.scope.env, inputs, is_root=False)

    def _mappings(self, thing: _Thing, root: _Scope) -> Iterator[Handled]:
        pairs: list[tuple[_Held | None, _Held | _Thing | None]] = []
        if thing.block.labels[:1] == (f"aws_lambda_{_MAPPING}",):
            pairs = [(thing.get("event_source_arn"), self._resolved(thing.get("function_name")))]
        elif thing.block.type == "module" and (mappings := thing.get(_MAPPING)):
            sources = (one.fields.get("event_source_arn") for one in mappings.value.fields.values())
            pairs = [(_Held(source, thing.path, thing.scope), thing) for source in sources if source]
        for source, handler in pairs:
            queue = self._resolved(source)
            if not (isinstance(queue, _Thing) and queue.is_a("aws_sqs_queue", "sqs")):
                continue
            if isinstance(handler, _Thing) and handler.is_a("aws_lambda_function", "lambda"):
                visibility = self._setting(queue, "visibility_timeout_seconds", DEFAULT_VISIBILITY_S)
                timeout = self._setting(handler, "timeout", DEFAULT_TIMEOUT_S)
                if visibility and timeout:
                    yield Handled(root.env, root.folder, queue.address, handler.address, visibility, timeout)

    def _setting(self, thing: _Thing, name: str, default: str) -> Figure | None:
        held = thing.get(name)
        return self._figure(held) if held else Figure(default, thing.path, thing.block.line, is_default=True)

    def _figure(self, held: _Held | None, steps: int = 0) -> Figure | None:
        found = self._resolved(held)
        if not isinstance(found, _Held) or steps > _MAX_DEPTH:
            return None
        if found.value.is_literal:
            return Figure(found.value.text, found.path, found.value.line)
        if len(factors := found.value.text.split("*")) not in (2, 3):
            return None
        values = (Value(found.value.line, text := one.strip(), text.isdecimal()) for one in factors)
        figures = [self._figure(_Held(value, found.path, found.scope), steps + 1) for value in values]
        numbers = [int(one.text) for one in figures if one and one.text.isdecimal() and len(one.text) < 10]
        return (
            Figure(str(math.prod(numbers)), found.path, found.value.line)
            if len(numbers) == len(factors)
            else None
        )

    def _resolved(self, held: _Held | None) -> _Held | _Thing | None:
        """The expression or the resource that a reference leads to."""
        found: _Held | _Thing | None = held
        for _ in range(_MAX_STEPS):
            if not isinstance(found, _Held) or found.value.is_literal:
                return found
            named, inside = _REFERENCE.fullmatch(found.value.text), set(_RESOURCE.findall(found.value.text))
            if not named and len(inside) != 1:
                return found
            found = self._step(found.scope, *(named.groups() if named else (*inside.pop(), None)))
        return None

    def _step(self, scope: _Scope, kind: str, name: str, attribute: str | None) -> _Held | _Thing | None:
        if kind in ("var", "local"):
            held = (
                self._variable(scope, name) if kind == "var" else self._attribute(scope, "locals", "", name)
            )
            # An attribute of a whole resource still leads to that resource.
            if held and attribute and held.value.fields:
                return (
                    _Held(value, held.path, held.scope)
                    if (value := held.value.fields.get(attribute))
                    else None
                )
            return held
        if not (
            found := self._find(
                scope.folder, *(("module", name) if kind == "module" else ("resource", f"{kind}.{name}"))
            )
        ):
            return None
        thing = _Thing(found[0][1], found[0][0], scope)
        inner = self._called(thing)
        return self._attribute(inner, "output", attribute or "", "value") if inner else thing

    def _variable(self, scope: _Scope, name: str) -> _Held | None:
        if name in scope.inputs:
            return scope.inputs[name]
        default = self._attribute(scope, "variable", name, "default")
        if not scope.is_root:
            return default
        if default:
            return (
                None
                if any(name in given for path, given in self._given.items() if path.endswith(".hcl"))
                else default
            )
        # Terragrunt hands one folder's outputs to another, as a rule under the same name.
        outputs = [
            one
            for folder in self._blocks
            if (one := self._attribute(_Scope(folder, "", scope.env), "output", name, "value"))
        ]
        return outputs[0] if len(outputs) == 1 else None

    def _attribute(self, scope: _Scope, kind: str, label: str, name: str) -> _Held | None:
        found = (
            _Thing(block, path, scope).get(name) for path, block in self._find(scope.folder, kind, label)
        )
        return next(filter(None, found), None)

    def _find_block(self, folder: str, kind: str, label: str) -> list[tuple[str, Block]]:
        return [
            one
            for one in self._blocks.get(folder, ())
            if (one[1].type, ".".join(one[1].labels)) == (kind, label)
        ]
