"""The call graph, built backwards and only as far as it is asked for."""

import posixpath
import re
from collections import defaultdict

from trueup.collectors.code.ir import Expr, Function, TypeDecl
from trueup.collectors.code.program import Program
from trueup.collectors.code.resolve import Resolver
from trueup.collectors.code.syntax import SourceFile

# A name in more files than this, such as `create`, is followed only into files that also name its owner.
_COMMON_NAME_FILES = 30
_SHORTEST_TELLING_NAME = 5


class CallGraph:
    """Get it with `program.shared(CallGraph)`."""

    def __init__(self, program: Program) -> None:
        self._program, self._resolver = program, program.shared(Resolver)
        self._searched: set[tuple[str, frozenset[str]]] = set()
        self._scanned: set[tuple[SourceFile, str]] = set()
        self._incoming: dict[Function, list[Expr]] = defaultdict(list)
        self._untyped: dict[tuple[str, str], list[Expr]] = defaultdict(list)

    def callers(self, function: Function) -> list[Expr]:
        """Calls that may reach a function: its own, and those of the methods that it implements."""
        name = function.name
        if not name:
            return []
        owners = self._owners(function, name)
        self._search(name, function, owners)
        calls = [*self._incoming[function], *function.file.front.dispatched_calls(self._program, function)]
        for base in owners[1:]:
            for declared in self._resolver.value(base.file.front.member(self._program, base, name)).functions:
                calls += self._incoming[declared]
        if owners:
            # Without types, a receiver that is named after the class is taken to be one.
            untyped = self._untyped[name, function.file.service.name]
            calls += [call for call in untyped if _named_after(call.receiver, owners[0])]
        return calls

    def untraced_calls(self, function: Function) -> list[Expr]:
        """Calls of its name on something whose type is not known, which look like sends."""
        name, traced = function.name or "", set(self.callers(function))
        is_telling = re.search("publish|produce|event|kafka", name, re.IGNORECASE)
        owner = function.owner.name if function.owner else None
        return [
            call
            for (called, service), calls in self._untyped.items()
            for call in (calls if called == name else ())
            if call not in traced
            and call.parts
            and call.file is not function.file
            and call.file.front.family == function.file.front.family
            and (
                (is_telling and service == function.file.service.name)
                or (owner and owner in call.file.text and _gives_message(call))
            )
        ]

    def is_named_elsewhere(self, function: Function) -> bool:
        """As a value, since a call of its name would have been traced or not."""
        name = function.name or ""
        owner = function.owner.name if function.owner else name
        as_value = re.compile(rf"\b{re.escape(name)}\b(?:\.bind\b|\s*[,)])")
        files = (file for file in self._program.mentioning(name) if file is not function.file)
        return any(owner in file.text and as_value.search(file.text) for file in files)

    def callees(self, call: Expr) -> tuple[Function, ...]:
        """The declarations that a call names, narrowed among overloads by its arguments."""
        functions = self._resolver.value(call.target).functions
        if len(functions) < 2:
            return functions
        fitting = [one for one in functions if len(one.parameters) == len(call.parts)] or list(functions)
        for position, argument in enumerate(call.parts):
            if given := self._resolver.value(argument).type:
                word = re.compile(rf"\b{re.escape(given.name)}\b")
                slots = ((one, one.parameters[position : position + 1]) for one in fitting)
                fitting = [one for one, slot in slots if slot and word.search(slot[0].text())] or fitting
        # A signature without a body stands for the implementation beside it.
        return (
            tuple(one for one in fitting if one.body)
            or tuple(one for one in functions if one.body)
            or functions
        )

    def _owners(self, function: Function, name: str) -> list[TypeDecl]:
        front = function.file.front
        owner = front.owner(self._program, function)
        if not owner:
            return []
        return [*self._resolver.lineage(owner), *front.implicit_bases(self._program, owner, name)]

    def _search(self, name: str, function: Function, owners: list[TypeDecl]) -> None:
        files = self._program.mentioning(name)
        clues: frozenset[str] = frozenset()
        if len(files) > _COMMON_NAME_FILES and not re.search("publish|produce", name, re.IGNORECASE):
            stem = posixpath.splitext(posixpath.basename(function.file.path))[0]
            # Less the first letter, a type's name also finds a variable that is named after it.
            clues = frozenset({stem, *(owner.name[1:] for owner in owners)} if owners else ())
        self._scan(function.file, name)
        if (name, clues) not in self._searched:
            self._searched.add((name, clues))
            for file in files:
                if not clues or any(clue in file.text for clue in clues):
                    self._scan(file, name)

    def _scan(self, file: SourceFile, name: str) -> None:
        if (file, name) in self._scanned:
            return
        self._scanned.add((file, name))
        for call in file.syntax.calls_named(name):
            callees = self.callees(call)
            for callee in callees:
                self._incoming[callee].append(call)
            if not callees and call.receiver:
                receiver = self._resolver.value(call.receiver)
                if not (receiver.is_ours or receiver.library):
                    self._untyped[name, file.service.name].append(call)


def _gives_message(call: Expr) -> bool:
    return any(
        re.search("msg|message|event", one.name, re.IGNORECASE) for one in call.parts if one.kind == "name"
    )


def _named_after(receiver: Expr | None, owner: TypeDecl) -> bool:
    name = receiver.name.replace("_", "").lstrip("#").lower() if receiver else ""
    title = owner.name.lower()
    return len(name) >= _SHORTEST_TELLING_NAME and (title.startswith(name) or title.endswith(name))
