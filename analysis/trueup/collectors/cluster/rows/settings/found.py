"""A value of a known kind, before it is bound to a workload."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from trueup.collectors.cluster.rows.objects import dig
from trueup.collectors.cluster.rows.origin import FieldPath, Origin, Place
from trueup.collectors.cluster.rows.values import spelled
from trueup.config.kinds import Catalogue
from trueup.measures.constants.options import Option
from trueup.measures.constants.spellings import amount, fields_of, kinds_of_key, plain
from trueup.tables.in_force import Basis


@dataclass(frozen=True, slots=True)
class Setting:
    """Any name with a value. Its place is worked out only if it turns out to be a constant."""

    name: str
    text: str
    place: Callable[[], Place]
    basis: Basis
    program: str = ""


@dataclass(frozen=True, slots=True)
class Found:
    kind: str
    name: str
    text: str
    value: float
    place: Place
    basis: Basis
    item: str | None = None


def setting_of(option: Option, locate: Callable[[int], Place], basis: Basis) -> Setting:
    return Setting(option.name, option.text, partial(locate, option.offset), basis, option.program)


def in_settings(catalogue: Catalogue, settings: Sequence[Setting]) -> Iterator[Found]:
    for one in settings:
        kinds = kinds_of_key(catalogue, f"{one.program}.{one.name}") if one.program else ()
        for name, bare, item in kinds or kinds_of_key(catalogue, one.name):
            kind = catalogue.kind[name]
            if (value := amount(kind, one.text, bare)) is not None and _has_beside(
                kind.beside, item, settings
            ):
                yield Found(name, one.name, one.text, value, one.place(), one.basis, item)


def _has_beside(wanted: dict[str, str], item: str | None, settings: Sequence[Setting]) -> bool:
    return all(
        any(
            plain(one.name).endswith(f"{item or ''}{key}") and re.fullmatch(value, one.text)
            for one in settings
        )
        for key, value in wanted.items()
    )


def in_fields(
    catalogue: Catalogue, holder: str, obj: Any, at: FieldPath, origin: Origin, basis: Basis
) -> Iterator[Found]:
    """A default applies only where what would hold the field is there."""
    for name, path in fields_of(catalogue, holder):
        kind, written = catalogue.kind[name], dig(obj, *at, *path)
        if written is None and (kind.default is None or not dig(obj, *at, *path[:-1])):
            continue
        text = kind.default or "" if written is None else spelled(written)
        if (value := amount(kind, text)) is not None:
            # The API server writes its defaults in.
            is_default = written is None or (origin.side == "live" and text == kind.default)
            place = origin.locate((*at, *(path[:-1] if written is None else path)))
            yield Found(
                name,
                ".".join(path).removeprefix("spec."),
                text,
                value,
                place,
                "default" if is_default else basis,
            )
