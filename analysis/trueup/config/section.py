"""What every section of trueup.toml shares."""

import difflib
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
)
from pydantic import model_validator as validator

from trueup.units import parse_duration


def suggestion(word: str, known: list[str]) -> str:
    """Say what was probably meant, else what there is."""
    close = difflib.get_close_matches(word, known, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Known: {', '.join(sorted(set(known))) or 'none'}."


class Section(BaseModel):
    """A table of settings. An unknown key is an error, since a mistyped one would silently do nothing."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)

    @validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise ValueError(f"unknown key `{key}`. {suggestion(str(key), known)}")
        return given


def explain_invalid(error: ValidationError) -> str:
    """Name the first wrong key, without its value, which may be a secret."""
    first = error.errors()[0]
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    reason = first["msg"].removeprefix("Value error, ").replace("Field required", "this key is required")
    return f"{place.lstrip('.')}: {reason}" if place else reason


def _beside_the_config(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ".")) / path.expanduser()


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Duration = Annotated[timedelta, BeforeValidator(lambda text: parse_duration(str(text)))]
Deadline = Annotated[Duration, Field(gt=timedelta(0))]
RelativePath = Annotated[Path, AfterValidator(_beside_the_config)]
OneOrMore = BeforeValidator(_listed)
Globs = Annotated[list[str], OneOrMore, Field(min_length=1)]
