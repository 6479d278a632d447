"""The catalogue of tuning constants: `data/constants.toml`, and the config's own entries."""

import functools
import re
import tomllib
from string import Template
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field
from pydantic import model_validator as validator

from trueup.config.section import OneOrMore, Section
from trueup.parsers.amounts import BadJustification
from trueup.parsers.relations import is_met, names_in
from trueup.resources import resource

Unit = Literal["bytes", "seconds", "count", "cores", "share", "cron"]
_WORD = r"^[a-z][a-z_]*$"
_ALWAYS_KNOWN = ("value", "days", "namesakes")
_OF_BUCKETS = ("requests", "slowest", "ordinary", "at_least", "usual", "beyond")
_PLACEHOLDERS = {"by", "metric", "window", "step", "fine"}
_LABEL = r"^[a-zA-Z_]\w*$"


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"`{pattern}` is not a regular expression ({error.msg})") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]
KindName = Annotated[str, Field(pattern=_WORD)]
Relations = Annotated[list[str], OneOrMore]


class Reading(Section):
    """`[[kind.NAME.reading]]`: figures to hold a constant against."""

    metric: Annotated[str, Field(pattern=r"^[a-zA-Z_:][\w:]*$")] | None = None
    """It is asked of each Prometheus that has this metric."""
    figures: dict[Annotated[str, Field(pattern=_WORD)], str] = {}
    """PromQL by name, grouped `by ($by)`. The first is the reading. It may use `$metric`, `$window`, and
    `$step` or `$fine` for a subquery."""
    cluster: str | None = None
    """For a shipped kind, figures that come from the cluster instead."""
    item: Annotated[str, Field(pattern=_LABEL)] | None = None
    """The label that names the volume, autoscaler, Ingress or breaker. By default `pod` binds a series."""
    within_pod: bool = False
    """The item lives in a pod, as a breaker does."""
    workload: tuple[Annotated[str, Field(pattern=_LABEL)], Annotated[str, Field(pattern=_LABEL)]] | None = (
        None
    )
    """Or the labels that name a namespace and a workload."""
    histogram: bool = False
    """`metric` is buckets. They give `requests`, `slowest` and `ordinary` (99th percentile) as upper bounds,
    `at_least` (slowest) and `usual` (99th percentile) as lower bounds, and `beyond` the last bucket."""
    selector: str = ""
    """Matchers for those buckets."""
    scale: float = 1
    """Seconds in each of their units."""
    means: list[str] = []
    """Figures that are averaged over a workload's pods. By default the highest counts."""
    sums: list[str] = []
    """Figures that are added up."""
    otherwise: dict[str, str] = {}
    """For a figure that may have no series, an expression to use instead."""
    exported: str | None = None
    """The figure that is the value which the process itself reports."""
    tolerance: float = 0
    """By which share that may differ from the constant."""
    default: str | None = None
    """The library's default. Where nothing sets the constant, the exported value then stands for it."""
    unless: list[str] = []
    """Kinds that take the constant's job over, where the workload has one."""
    says: str
    """The reading in words, with `{figure}` and `{span}`."""
    fits: str | None = None
    """Other words for a constant that fits."""
    enough: str | None = None
    """What must hold for any verdict, such as `requests >= 1000`."""
    outgrown: Relations = []
    """Relations of `value`, figures, `days` and the workload's other kinds. Any one makes it outgrown."""
    oversized: Relations = []
    """Likewise. It also takes an explicit value and three days of readings."""
    no_effect: Relations = []
    """Likewise, for a reading which shows that another value is in force."""
    only_fails: bool = False
    """It can show that a constant is stale, but not that it fits."""
    harms: bool = False
    """Being oversized is a warning, whatever the constant's history."""
    propose: str | None = None
    """An expression for the value that `trueup fix` proposes."""
    only_lower: bool = False
    """Propose it only for an oversized constant, since a full one hides the demand."""

    @validator(mode="after")
    def _can_be_asked(self) -> Self:
        if not (self.cluster or (self.metric and (self.figures or self.histogram))):
            raise ValueError("give a `metric`, and `figures` or `histogram = true`")
        for name, query in self.figures.items():
            template = Template(query)
            if not template.is_valid() or not {"by"} <= set(template.get_identifiers()) <= _PLACEHOLDERS:
                known = ", ".join(f"${one}" for one in sorted(_PLACEHOLDERS))
                raise ValueError(f"figures.{name} must be grouped `by ($by)`, and may use only {known}")
        return self


class Kind(Section):
    """`[kind.NAME]`: a kind of tuning constant."""

    title: str
    """What to call it in a sentence."""
    unit: Unit
    """`bytes`, `seconds`, `count`, `cores`, `share` or `cron`."""
    keys: dict[Pattern, str] = {}
    """Names of variables, flags and settings, in lower case with only letters and digits, as regular
    expressions. Each has the unit of a bare number, such as `ms` or `MiB`, or `""` if there is none."""
    fields: list[str] = []
    """Fields of Kubernetes objects, as `container:PATH`, `pod:PATH`, `claim:PATH` or `Kind:PATH`."""
    values: list[Pattern] = []
    """Lower-case dotted paths in the values of a chart that cannot be rendered, as regular expressions."""
    default: str | None = None
    """What a field means when it is left out."""
    default_for: str | None = None
    """Or the class of Ingress that has this default. Its controller may have another, so it never warns."""
    beside: dict[str, Pattern] = {}
    """A setting that must stand beside it, with its value."""
    several: bool = False
    """A container may have several. Otherwise the one that takes precedence counts."""
    reading: list[Reading] = []
    """Ways to measure it."""


class Pair(Section):
    """`[pair.NAME]`: kinds that must agree within one container, workload, database or queue."""

    holds: str
    """A relation of kinds, in bytes, seconds or counts. A finding points at the first that it names."""
    says: str
    """The values in words, with `{kind}`. Put the words about an optional one in square brackets."""
    harm: str
    """What goes wrong."""
    when: str | None = None
    """What must hold for the pair to apply."""
    advised: str | None = None
    """A stricter relation. Breaking only this one is `info`."""
    severity: Literal["warning", "info"] = "warning"
    """`warning` or `info`."""
    urgent: str | None = None
    """A relation with the figures of its readings, which makes it a warning."""
    calm: str | None = None
    """One that makes it `info`."""
    optional: dict[str, float] = {}
    """Kinds that it may lack, with the value to use."""
    instead: dict[str, str] = {}
    """For a kind, another that stands for it where there is one."""
    unless: list[str] = []
    """Kinds with which it does not apply."""
    explicit: bool = False
    """It does not apply to defaults."""
    applied: str | None = None
    """A kind that counts only where a rendered manifest sets it."""
    each: str | None = None
    """An expression that is added up, as `total`, over the workloads that use one database."""
    quiet: bool = False
    """Give no result where it holds."""


class Catalogue(Section):
    kind: dict[KindName, Kind] = {}
    pair: dict[str, Pair] = {}

    def __hash__(self) -> int:
        return id(self)


@functools.cache
def shipped() -> Catalogue:
    return Catalogue.model_validate(
        tomllib.loads(resource("data/constants.toml").read_text(encoding="utf-8"))
    )


def with_own(kinds: dict[str, Kind], pairs: dict[str, Pair]) -> Catalogue:
    """An entry of the same name replaces a shipped one."""
    if not (kinds or pairs):
        return shipped()
    return shipped().model_copy(update={"kind": shipped().kind | kinds, "pair": shipped().pair | pairs})


def require_sound(catalogue: Catalogue) -> None:
    """Raises `ValueError` for a relation that could never be judged."""
    for name, pair in catalogue.pair.items():
        known = {*catalogue.kind, *["total"] * bool(pair.each)}
        _require(f"pair.{name}", [pair.holds, pair.when, pair.advised], [pair.each], known)
        _require_said(f"pair.{name}", pair.says, {*known, "parts"})
        units = {catalogue.kind[one].unit for one in names_in(pair.holds) if one in catalogue.kind}
        if len(units) > 1 and not re.search(r"[*/]", pair.holds):
            raise ValueError(f"pair.{name}: `{pair.holds}` compares {' with '.join(sorted(units))}")
        _require(f"pair.{name}", [pair.urgent, pair.calm], [], None)
    for name, kind in catalogue.kind.items():
        for key in kind.keys:
            if re.search(r"[A-Z_]", re.sub(r"\\.|\(\?P<\w+>", "", key)):
                raise ValueError(
                    f"kind.{name}: `{key}` can never match. Use only lower-case letters and digits"
                )
        for one in kind.reading:
            own = {*catalogue.kind, *one.figures, *_ALWAYS_KNOWN, *(_OF_BUCKETS if one.histogram else ())}
            if not one.cluster:
                _require_said(f"kind.{name}", one.says, {*own, "span"})
            relations = [one.enough, *one.outgrown, *one.oversized, *one.no_effect]
            _require(
                f"kind.{name}",
                relations,
                [one.propose, *one.otherwise.values()],
                None if one.cluster else own,
            )


def _require_said(entry: str, says: str, known: set[str]) -> None:
    if stray := sorted(set(re.findall(r"\{(\w+)\}", says)) - known):
        raise ValueError(f"{entry}: `{{{stray[0]}}}` in `says` is no kind or figure")


def _require(entry: str, relations: list[str | None], sums: list[str | None], known: set[str] | None) -> None:
    for text in (*filter(None, relations), *(f"{one} > 0" for one in sums if one)):
        if stray := sorted(names_in(text) - known) if known else []:
            raise ValueError(f"{entry}: `{stray[0]}` in `{text}` is no kind or figure")
        try:
            is_met(text, {name: float(number) for number, name in enumerate(names_in(text), 1)})
        except BadJustification as error:
            raise ValueError(f"{entry}: `{text}` cannot be judged: {error}") from None
