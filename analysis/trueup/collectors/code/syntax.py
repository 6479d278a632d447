"""One source file, parsed when first needed and turned into IR piece by piece."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property

from ast_grep_py import SgNode, SgRoot

from trueup.collectors.code.front_end import BindingShape, FrontEnd, children, line_of, pick, pick_text
from trueup.collectors.code.ir import Expr, Function, Parameter, TypeDecl, Variable
from trueup.collectors.code.lowering import lower
from trueup.collectors.code.services import Service


@dataclass(eq=False)
class SourceFile:
    path: str
    text: str
    front: FrontEnd
    language: str
    service: Service
    # Why the file was not understood whole. Known only once it has been parsed.
    fault: str | None = None
    # True once a shared analysis points into the syntax tree, which must then stay.
    pinned: bool = False
    # False for a script, and for code that runs on a user's screen.
    is_served: bool = True

    @cached_property
    def syntax(self) -> Syntax:
        return Syntax(self)

    @property
    def is_parsed(self) -> bool:
        return "syntax" in self.__dict__

    def release(self) -> None:
        """Let go of the syntax tree, which is far larger than the text."""
        if syntax := self.__dict__.pop("syntax", None):
            syntax.__dict__.clear()


class Syntax:
    def __init__(self, file: SourceFile) -> None:
        self.file, self.front = file, file.front
        self.root = SgRoot(file.text, file.language).root()
        self._expressions: dict[SgNode, Expr] = {}
        self._functions: dict[SgNode, Function] = {}
        self._types: dict[SgNode, TypeDecl] = {}
        self._variables: dict[str, dict[SgNode, Variable]] = {}
        if error := self.root.find(kind="ERROR") or _supplied_bracket(self.root):
            file.fault = f"does not parse at line {line_of(error)}; the rest was read"

    @cached_property
    def lines(self) -> list[str]:
        return self.file.text.split("\n")

    def find(self, kinds: Iterable[str], within: SgNode | None = None) -> list[SgNode]:
        """Nodes of these kinds, in order. Kinds that this dialect lacks are left out."""
        known = [kind for kind in kinds if _has_kind(self.file.language, kind)]
        return (within or self.root).find_all(any=[{"kind": kind} for kind in known]) if known else []

    def expression(self, node: SgNode, depth: int = 0) -> Expr:
        if node not in self._expressions:
            self._expressions[node] = lower(self, node, depth)
        return self._expressions[node]

    def operands(self, nodes: Iterable[SgNode], depth: int) -> tuple[Expr, ...]:
        """The expressions one level below the one that is being lowered at `depth`."""
        return tuple(self.expression(node, depth + 1) for node in nodes)

    def calls_named(self, name: str) -> list[Expr]:
        return [call for call in map(self.expression, self._calls.get(name, ())) if call.kind == "call"]

    def calls_in(self, node: SgNode) -> list[Expr]:
        return [
            call for call in map(self.expression, self.find(self.front.calls, node)) if call.kind == "call"
        ]

    def function(self, node: SgNode) -> Function:
        if node not in self._functions:
            shape, holder = self.front.functions[node.kind()], self._holder(node)
            self._functions[node] = Function(
                name=pick_text(node, shape.name) or self._given_name(node),
                file=self.file,
                node=node,
                owner=self.type(holder) if holder.kind() in self.front.types else None,
                parameters=self.front.parameter_nodes(node),
                returns=pick_text(node, shape.returns),
                body=pick(node, shape.body),
            )
        return self._functions[node]

    def type(self, node: SgNode) -> TypeDecl:
        if node not in self._types:
            name = pick_text(node, self.front.types[node.kind()]) or self._given_name(node) or ""
            self._types[node] = TypeDecl(name, self.file, node, self.front.bases(node))
        return self._types[node]

    def functions_around(self, node: SgNode) -> list[Function]:
        """Innermost first."""
        return [self.function(above) for above in node.ancestors() if above.kind() in self.front.functions]

    def named_function_around(self, node: SgNode) -> Function | None:
        return next((function for function in self.functions_around(node) if function.name), None)

    def type_around(self, node: SgNode) -> TypeDecl | None:
        return next(
            (self.type(above) for above in node.ancestors() if above.kind() in self.front.types), None
        )

    def returned(self, function: Function) -> list[Expr]:
        """What a function returns, an expression body included."""
        if not function.body:
            return []
        statements = self.find(self.front.returns, function.body)
        own = (pick(node, "-1") for node in statements if self.functions_around(node)[0] is function)
        values = [self.expression(node) for node in own if node]
        is_block = "block" in function.body.kind()
        return values if values or is_block else [self.expression(function.body)]

    def declared(self, name: str, holder: SgNode | None = None) -> Variable | None:
        """The variable that a type, function or block declares itself; by default, the file."""
        return self._named(name).get(holder or self.root)

    def visible(self, name: str, node: SgNode) -> Variable | None:
        """The variable of this file that `name` means at `node`."""
        if held := self._named(name):
            for above in (node, *node.ancestors()):
                if above in held and (self.front.implicit_self or above.kind() not in self.front.types):
                    return held[above]
        return None

    @cached_property
    def _calls(self) -> dict[str, list[SgNode]]:
        calls = defaultdict(list)
        for node in self.find(self.front.calls):
            callee = pick(node, self.front.calls[node.kind()].callee)
            while callee and (inner := self._last_name_selector(callee.kind())):
                callee = pick(callee, inner)
            if callee and callee.kind() not in self.front.calls:
                calls[callee.text()].append(node)
        return calls

    def _last_name_selector(self, kind: str) -> str | None:
        return self.front.members[kind][1] if kind in self.front.members else self.front.transparent.get(kind)

    @cached_property
    def _declarations(self) -> dict[str, list[SgNode]]:
        """Name to the nodes that may bind it. Only names that are asked for become variables."""
        front, found = self.front, defaultdict(list)
        for node in self.find({*front.functions, *front.types, *front.bindings, *front.imports}):
            for name in dict.fromkeys(self._names_bound(node)):
                found[name].append(node)
        return found

    def _names_bound(self, node: SgNode) -> Iterable[str]:
        front, kind = self.front, node.kind()
        if kind in front.imports:
            yield from (name for name, _ in front.imported(self, node))
        elif kind in front.bindings:
            left = pick(node, front.bindings[kind].name)
            if left and left.kind() in front.members:
                target, name = (pick_text(left, part) or "" for part in front.members[left.kind()])
                yield name if target in front.self_names else target
            elif left:
                yield from (name for name, _ in front.pattern_names(left))
        else:
            if own := pick_text(node, front.types.get(kind) or front.functions[kind].name):
                yield own
            if kind in front.functions:
                yield from (bare.text() for bare in front.parameter_nodes(node) if bare.kind() in front.names)

    def _named(self, name: str) -> dict[SgNode, Variable]:
        if name not in self._variables:
            self._variables[name] = {}
            nodes = self._declarations.get(name, [])
            for node in sorted(nodes, key=self._is_assignment):
                self._bind(name, node)
        return self._variables[name]

    def _is_assignment(self, node: SgNode) -> bool:
        shape = self.front.bindings.get(node.kind())
        return shape is not None and shape.role == "assign"

    def _declare(self, name: str, node: SgNode, holder: SgNode) -> Variable:
        return self._variables[name].setdefault(holder, Variable(name, self.file, node))

    def _bind(self, name: str, node: SgNode) -> None:
        front, kind = self.front, node.kind()
        if kind in front.imports:
            values = [value for bound, value in front.imported(self, node) if bound == name]
            self._declare(name, node, self._holder(node)).values += values
        elif kind in front.bindings:
            self._bind_shape(name, node, front.bindings[kind])
        elif kind in front.functions and pick_text(node, front.functions[kind].name) != name:
            bare = next(one for one in front.parameter_nodes(node) if one.text() == name)
            self._make_parameter(self._declare(name, bare, node), node, None)
        else:
            self._declare(name, node, self._holder(node)).values.append(self.expression(node))

    def _bind_shape(self, name: str, node: SgNode, shape: BindingShape) -> None:
        left, right = pick(node, shape.name), pick(node, shape.value)
        assert left
        value = self.expression(right) if right else None
        if value and shape.role == "each":
            value = Expr("element", self.file, node, target=value)
        if left.kind() in self.front.members:
            self._assign_member(name, node, self.expression(left), value)
            return
        key = dict(self.front.pattern_names(left)).get(name)
        holder = node if shape.role == "each" else self._holder(node)
        variable = self.visible(name, node) if shape.role == "assign" else None
        if not variable and shape.role == "assign" and not self.front.assignment_declares:
            return
        variable = variable or self._declare(name, node, holder)
        written = pick_text(node, shape.type)
        if key and written:
            value = Expr("cast", self.file, node, written, value)
        elif written:
            variable.type = variable.type or written
        if value:
            variable.values.append(Expr("member", self.file, node, key, value) if key else value)
        if shape.role == "parameter":
            if holder.kind() in self.front.functions:
                self._make_parameter(variable, holder, key)
            if self.front.declares_field(node) and (owner := self.type_around(node)):
                self._variables[name][owner.node] = replace(variable, values=[], parameter=None)

    def _assign_member(self, name: str, node: SgNode, left: Expr, value: Expr | None) -> None:
        if not (value and left.target):
            return
        if left.target.kind == "self":
            if owner := self.type_around(node):
                self._declare(name, node, owner.node).values.append(value)
        elif variable := self.visible(name, node):
            variable.contents.append(replace(value, label=left.name))

    def _make_parameter(self, variable: Variable, holder: SgNode, key: str | None) -> None:
        function, own = self.function(holder), {variable.node, variable.node.parent()}
        position = next((at for at, node in enumerate(function.parameters) if node in own), None)
        if position is None:
            return
        if not function.name and (items := self._iterated_by(holder)):
            item = Expr("element", self.file, holder, target=items)
            variable.values.append(Expr("member", self.file, holder, key, item) if key else item)
        else:
            text = variable.node.text()
            variable.parameter = Parameter(function, position, key, "..." in text or text.startswith("*"))

    def _iterated_by(self, callback: SgNode) -> Expr | None:
        call = next((above for above in callback.ancestors()[:4] if above.kind() in self.front.calls), None)
        lowered = self.expression(call) if call else None
        return lowered.receiver if lowered and lowered.name in self.front.iterators else None

    def _holder(self, node: SgNode) -> SgNode:
        """The nearest scope above a node. A record is the scope of its methods."""
        front = self.front
        for above in node.ancestors():
            kind = above.kind()
            if (
                kind in front.functions
                or kind in front.types
                or kind in front.blocks
                or kind in front.records
            ):
                return above
        return self.root

    def _given_name(self, node: SgNode) -> str | None:
        """The name under which a function or class expression is stored."""
        parent = node.parent()
        if not parent:
            return None
        if shape := self.front.bindings.get(parent.kind()):
            left = pick(parent, shape.name)
        elif pair := self.front.pairs.get(parent.kind()):
            left = pick(parent, pair[0])
        else:
            return None
        return (children(left)[-1] if left.kind() in self.front.members else left).text() if left else None


@cache
def _has_kind(language: str, kind: str) -> bool:
    try:
        SgRoot("", language).root().find(kind=kind)
    except RuntimeError:
        return False
    return True


def _supplied_bracket(node: SgNode) -> SgNode | None:
    """The parser closes a file that was cut short with brackets of no width, and marks no error."""
    while children := node.children():
        node = children[-1]
    return node if node.kind() in ("}", ")", "]") and not node.text() else None
