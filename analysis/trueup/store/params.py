"""A shipped check's parameters, for the views and measures that work its figures out."""

import functools
from typing import Any

from trueup.config.model import Config
from trueup.parsers.yaml_text import load_documents
from trueup.resources import resource


def params_of(check_id: str, config: Config) -> dict[str, Any]:
    """Loading the checks has already refused a name or a value that does not fit."""
    return _defaults(check_id) | config.params.get(check_id, {})


@functools.cache
def _defaults(check_id: str) -> dict[str, Any]:
    text = resource(f"queries/checks/{check_id}.sql").read_text(encoding="utf-8")
    return dict(next(load_documents(text.removeprefix("/*").partition("*/")[0]))["params"])
