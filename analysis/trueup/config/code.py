"""The `[code]` table: what the code collector cannot work out by itself."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from trueup.config.section import OneOrMore, Section


def _regular_expression(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return text


def _selector(text: str) -> str:
    if not re.fullmatch(r"[0-9]+\.\.|[\w$]+(\.[\w$]+)*", text):
        raise ValueError("does not pick an argument; write it like `0`, `1..`, `keyword` or `0.field`")
    return text


def _bare_name(text: str) -> str:
    if not re.fullmatch(r"[\w$*]+", text):
        raise ValueError("must be one bare name, such as `EventBus` or `publish`, with no dots or brackets")
    return text


_Pattern = Annotated[str, AfterValidator(_regular_expression)]
_Name = Annotated[str, AfterValidator(_bare_name)]
_Selectors = Annotated[tuple[Annotated[str, AfterValidator(_selector)], ...], OneOrMore]


class Sink(Section):
    """A call at which a chain ends. It matches when every condition that is given holds."""

    system: str
    """The name shown in `via`."""
    kind: Literal["direct", "outbox", "ephemeral", "task", "unresolved", "ignore"] = "direct"
    """What such a call does. `ignore` marks a look-alike."""
    methods: Annotated[tuple[_Name, ...], Field(min_length=1), OneOrMore]
    """Globs of the method's name."""
    clues: Annotated[tuple[Annotated[str, AfterValidator(str.lower)], ...], OneOrMore] = ()
    """Text, one of which a file must hold to be parsed for this entry."""
    modules: Annotated[tuple[str, ...], OneOrMore] = ()
    """Globs of the module that the receiver came from."""
    types: _Pattern | None = None
    """Pattern for the receiver's type, or any name between the module and the call."""
    receiver: _Pattern | None = None
    """Pattern for the receiver's name. It replaces `modules` and `types` where the type is unknown."""
    called_on: _Pattern | None = None
    """Pattern for the receiver's name, whatever its type."""
    argument: _Pattern | None = None
    """Pattern for the type of the first argument."""
    store: _Pattern | None = None
    """Pattern for what is written to: the receiver, or the first argument."""
    text: _Pattern | None = None
    """Pattern for a string among the arguments."""
    marked: _Pattern | None = None
    """Pattern for an annotation on the method or on the type of the first argument."""
    given: _Selectors = ()
    """Arguments, one of which the call must have, in the form of `topic`."""
    enabled_by: _Name | None = None
    """An identifier that the service must mention, such as the call that switches an outbox on."""
    topic: _Selectors = ()
    """Where the topic is, first match first: `0`, `1..`, `keyword`, `0.field`, `receiver.0`."""
    payload: _Selectors = ("0..",)
    """Where the event is, in the same form."""


class Wrapper(Section):
    """What a publishing method of your own does. It wins over the method's body."""

    type: _Name | None = None
    """Glob of its class or interface. Leave it out for a plain function."""
    method: Annotated[tuple[_Name, ...], Field(min_length=1), OneOrMore]
    """Globs of its name."""
    kind: Literal["direct", "outbox", "ephemeral"]
    """What a call of it counts as."""
    module: str | None = None
    """Glob of the package that it is imported from, or of the path of the file that declares it."""
    service: str | None = None
    """Glob of the services whose calls this holds for."""


class ConsumerForm(Section):
    """A way in which a framework hands messages to code."""

    system: str
    """The broker or framework."""
    form: Literal["mark", "base", "callback", "poll"]
    """An annotation on the handler, a base of its class, a call that is given it, or a call that fetches."""
    names: Annotated[tuple[_Name, ...], Field(min_length=1), OneOrMore]
    """Globs of that annotation, type or method."""
    clues: Annotated[tuple[Annotated[str, AfterValidator(str.lower)], ...], OneOrMore] = ()
    """Text, one of which the file must hold."""
    families: Annotated[tuple[Literal["typescript", "python", "jvm", "go", "csharp"], ...], OneOrMore] = ()
    """The languages that it holds for; by default all."""
    called_on: _Pattern | None = None
    """Pattern for the receiver's name, type or library."""
    handlers: Annotated[tuple[_Name, ...], OneOrMore] = ("*",)
    """Globs of the handling methods, for `base`."""
    topic: _Selectors = ()
    """Where a call has its topic, as for sinks."""


class CodeSettings(Section):
    wrappers: tuple[Wrapper, ...] = ()
    """Publishing methods whose kind you declare."""
    sinks: tuple[Sink, ...] = ()
    """Broker clients and stores to add to the catalogue. They are tried first."""
    consumers: tuple[ConsumerForm, ...] = ()
    """Ways of consuming to add to the catalogue."""
