"""Numbers in `.properties` files."""

import re
from collections.abc import Iterator

from trueup.collectors.constants.sites import Site
from trueup.measures.constants.options import PROFILE_KEYS

_ENTRY = re.compile(r"\s*(?:%([\w,-]+)\.)?([^\s=:#!][^\s=:]*)(?:\s*[=:]\s*|\s+)(.*)")
_PLACEHOLDER = re.compile(r"\$\{[\w.-]+:-?([^{}]*)\}")


def default_of(text: str) -> str:
    """`${TIMEOUT:5s}` sets 5s unless the deployment says otherwise."""
    return match[1] if (match := _PLACEHOLDER.fullmatch(text)) else text


def properties_sites(text: str, lines_before: int = 0) -> Iterator[Site]:
    for document in re.split(r"(?m)^(?=[#!]---\s*$)", text):
        entries, continued = [], False
        for number, line in enumerate(document.split("\n"), lines_before + 1):
            if not continued and (match := _ENTRY.match(line)):
                entries.append((number, match[1], match[2], match[3].strip().strip("\"'")))
            continued = line.rstrip("\r").endswith("\\") and (continued or line.lstrip()[0] not in "#!")
        profile = next((value for _, _, key, value in entries if key in PROFILE_KEYS), None)
        for number, own_profile, key, value in entries:
            yield Site(name=key, line=number, text=default_of(value), env=own_profile or profile)
        lines_before += document.count("\n")
