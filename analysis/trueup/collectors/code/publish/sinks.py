"""Find the calls that the catalogue describes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from trueup.collectors.code.flow import origins, part, positional
from trueup.collectors.code.front_end import FrontEnd
from trueup.collectors.code.ir import Expr
from trueup.collectors.code.program import Program
from trueup.collectors.code.publish.catalogue import sinks_for
from trueup.collectors.code.publish.wrappers import DeclaredWrappers
from trueup.collectors.code.resolve import Resolver, Value
from trueup.collectors.code.services import Service
from trueup.collectors.code.syntax import SourceFile
from trueup.config.code import Sink

_OUTBOXES = ("outbox", "MessageToSend", "EventToPublish")
# Things that are named after an outbox without being one.
_BESIDE_A_STORE = re.compile(
    r"(module|relay|worker|job|poller|processor|metrics?|counter|gauge|histogram|config|options|logger|timer"
    r"|ids|lock|total|status)$",
    re.IGNORECASE,
)


class SinkFinder:
    def __init__(self, program: Program, polled: Mapping[str, set[Service]]) -> None:
        """`polled` gives the outboxes that have another name, with the services that relay or define each."""
        self._program, self._resolver = program, program.shared(Resolver)
        # Calls that only look like a publish.
        self.ignored: set[Expr] = set()
        self._polled, self._outboxes = polled, [*_OUTBOXES, *sorted(polled)]
        # `OrderEvent` is also the table `order_events`.
        spellings = ("_?".join(map(re.escape, _words(name))) for name in self._outboxes)
        self.outbox = re.compile(f"(?:{'|'.join(spellings)})", re.IGNORECASE)

    def find(self) -> Iterator[tuple[Expr, Sink]]:
        declared = self._program.shared(DeclaredWrappers).calls
        yield from declared.items()
        fronts = dict.fromkeys(file.front for file in self._program.files.values())
        implied = {
            call: sink
            for front in fronts
            for call, sink in front.implied_sinks(self._program, self.outbox.pattern)
            if call not in declared
        }
        for file, method in self._candidates():
            sinks = [sink for sink in self._catalogue(file.front) if _any_glob(sink.methods, method)]
            for call in file.syntax.calls_named(method):
                if call in declared or any(
                    function.body for function in self._resolver.value(call.target).functions
                ):
                    continue
                sink = next((sink for sink in sinks if self._matches(sink, call)), None)
                if sink in self._program.settings.sinks:
                    implied.pop(call, None)
                if call in implied:
                    continue
                if sink and sink.kind != "ignore" and not (sink.store and self._is_namesake(call)):
                    yield call, sink
                elif sink:
                    self.ignored.add(call)
        yield from implied.items()

    def store_names(self, call: Expr) -> list[str]:
        """The names that say what a call reads or writes: of its receiver, and of its first argument."""
        names = self._receiver_names(call)
        for first in call.parts[:1]:
            value = self._resolver.value(first)
            text = self._resolver.constant(first) or ""
            names += [*value.names, *([value.type.name] if value.type else [])]
            names += [text] if " " not in text else []
            names += [first.name] if first.kind in ("name", "member") else []
        return [name for name in names if not _BESIDE_A_STORE.search(name)]

    def strings(self, call: Expr) -> list[str]:
        """The strings that a call is given, constants and templates included."""
        given = (expr for expr in origins(call.parts).expressions if expr.kind in ("text", "name", "member"))
        literals = (self._resolver.value(expr).literal for expr in given)
        written = [literal.name for literal in literals if literal and literal.kind == "text"]
        return written + call.file.front.queries(self._program, call)

    def result_type(self, call: Expr) -> list[str]:
        """The name of the repository's type that a call gives back, if any."""
        value = self._resolver.value(call)
        return [value.type.name] if value.type else []

    def _catalogue(self, front: FrontEnd) -> tuple[Sink, ...]:
        return (*self._program.settings.sinks, *sinks_for(front.catalogue or front.name))

    def _is_enabled(self, word: str, call: Expr) -> bool:
        """Whether the service says the word. `Orders.Api` and `Orders.Data` are projects of one service."""
        stem = call.file.service.name.rpartition(".")[0]
        return any(
            file.service == call.file.service or (stem and file.service.name.rpartition(".")[0] == stem)
            for file in self._program.mentioning(word)
        )

    def _candidates(self) -> list[tuple[SourceFile, str]]:
        found: set[tuple[SourceFile, str]] = set()
        outboxes = [joint.join(_words(name)) for name in self._outboxes for joint in ("", "_")]
        for front in {file.front for file in self._program.files.values()}:
            for sink in (sink for sink in self._catalogue(front) if sink.kind != "ignore"):
                clues = {clue.replace("{outbox}", name) for clue in sink.clues for name in outboxes}
                methods = self._program.words_like(sink.methods)
                clued = {file for clue in clues if methods for file in self._program.holding(clue)}
                found.update(
                    (file, method)
                    for method in methods
                    for file in self._program.mentioning(method)
                    if file.front is front and (not clues or file in clued)
                )
        return sorted(found, key=lambda pair: (pair[0].path, pair[1]))

    def _is_namesake(self, call: Expr) -> bool:
        """Whether it writes a service's own table, which only shares its name with another's outbox."""
        service, family = call.file.service, call.file.front.family
        return any(
            store.lower() in name.lower()
            and any(file.service == service for file in self._program.declaring(name, family))
            for store, relays in self._polled.items()
            if service not in relays
            for name in self.store_names(call)
            if name[:1].isupper()
        )

    def _matches(self, sink: Sink, call: Expr) -> bool:
        return (
            self._receiver_fits(sink, call)
            and (not sink.given or bool(select(call, sink.given)))
            and (not sink.enabled_by or self._is_enabled(sink.enabled_by, call))
            and (not sink.marked or self._search(sink.marked, call.file.front.marks(self._program, call)))
            and (not sink.called_on or self._search(sink.called_on, [_receiver_name(call)]))
            and (not sink.argument or self._search(sink.argument, self._argument_names(call)))
            and (not sink.store or self._search(sink.store, self.store_names(call)))
            and (not sink.text or self._search(sink.text, self.strings(call)))
        )

    def _receiver_fits(self, sink: Sink, call: Expr) -> bool:
        if not (sink.modules or sink.types or sink.receiver):
            return True
        callee = self._resolver.value(call.target)
        if callee.functions:
            # An interface of the repository: its implementations decide.
            return False
        if not callee.library and sink.receiver and self._is_untyped(call):
            return self._search(sink.receiver, [_receiver_name(call)])
        if sink.modules and not _any_glob(sink.modules, callee.library or ""):
            return False
        return self._search(sink.types, _path_to(callee, call)) if sink.types else bool(sink.modules)

    def _is_untyped(self, call: Expr) -> bool:
        receiver = self._resolver.value(call.receiver)
        return not receiver.is_ours and not any(name[:1].isupper() for name in receiver.names)

    def _receiver_names(self, call: Expr) -> list[str]:
        names = list(self._resolver.value(call.target).names)
        link = call.receiver
        while link:
            names += [link.name, *(first.name for first in link.parts[:1] if link.kind == "call")]
            link = link.target
        return names

    def _argument_names(self, call: Expr) -> list[str]:
        return [name for first in call.parts[:1] for name in self._resolver.value(first).names]

    def _search(self, pattern: str, texts: Iterable[str]) -> bool:
        compiled = re.compile(pattern.replace("{outbox}", self.outbox.pattern), re.IGNORECASE)
        return any(map(compiled.search, texts))


def select(call: Expr, selectors: Iterable[str]) -> list[Expr]:
    """The arguments at the first selector that finds any."""
    for selector in selectors:
        if selector.endswith(".."):
            found = positional(call)[int(selector[:-2]) :] + [one for one in call.parts if one.label]
        else:
            expr: Expr | None = call
            for step in selector.split("."):
                expr = expr and (expr.receiver if step == "receiver" else part(expr, step))
            found = [expr] if expr else []
        if found:
            return found
    return []


def _receiver_name(call: Expr) -> str:
    return call.receiver.name if call.receiver else ""


def _path_to(callee: Value, call: Expr) -> tuple[str, ...]:
    return callee.names[:-1] if callee.names[-1:] == (call.name,) else callee.names


def _any_glob(globs: Iterable[str], text: str) -> bool:
    return any(fnmatchcase(text, glob) for glob in globs)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name)]
