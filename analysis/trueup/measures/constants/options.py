"""The settings in a command line, in a variable of options, and in a configuration file."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from trueup.parsers.yaml_text import LinedDict, YamlError, load_documents

_VALUE = r"""["']?(?P<value>[-+]?\.?\d[\w.%]{0,20}|PT\w{1,12})(?=["']?(?:[\s,;)\]]|$))"""
_OPTION = re.compile(
    rf"""(?:(?<![^\s"'=,\[(])(?:(?P<jvm>-Xmx)|-XX:(?P<vm>\w{{1,60}})=|-D(?P<system>[\w.-]{{1,120}})=
    |(?P<flag>--?[A-Za-z][\w.-]{{0,120}})(?:=|["']?,?[ \t]+|\n[ \t]*(?:-[ \t]+)?)
    |(?P<bare>[A-Za-z][\w.-]{{2,120}})=)){_VALUE}""",
    re.VERBOSE,
)
_PROGRAMS = re.compile(
    r"\b(gunicorn|uvicorn|uwsgi|memcached|sidekiq|puma|postgres|mysqld|mariadb|pgbouncer|nginx|next|node|php)"
)
_LINE = re.compile(
    r"""(?m)^[ \t]*(?P<key>[A-Za-z][\w.-]{0,120})(?:[ \t]*[=:][ \t]*|[ \t]+)(?P<rest>[^\n]{1,200})"""
)
_PLACEHOLDER = re.compile(r"\$\{([\w.-]+)(?::-?([^{}]*))?\}")
_SLEEP = re.compile(r"\bsleep\s+(\d{1,6}[sm]?)\b")
PROFILE_KEYS = ("spring.config.activate.on-profile", "spring.profiles")


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    text: str
    # Of the value, in the text that holds it.
    offset: int
    # What runs it, which a short flag needs: `memcached -m`.
    program: str = ""
    profile: str | None = None


def program_in(text: str) -> str:
    return found[1] if (found := _PROGRAMS.search(text.lower().replace("_", " "))) else ""


def options_in(text: str, program: str = "") -> Iterator[Option]:
    """In order, so that the last of a name wins."""
    text = re.sub(r"(?m)^[ \t]*#.*", lambda comment: " " * len(comment[0]), text)
    for found in _OPTION.finditer(text):
        name = (
            f"-XX:{found['vm']}"
            if found["vm"]
            else found["jvm"] or found["system"] or found["flag"] or found["bare"]
        )
        yield Option(name, found["value"], found.start("value"), program)


def settings_in(file: str, text: str) -> Iterator[Option]:
    """A value may still be a placeholder."""
    program = program_in(posixpath.basename(file)) or (
        "nginx" if re.search(r"\b(?:server|http) \{", text) else ""
    )
    if file.endswith((".yaml", ".yml", ".json")):
        yield from _yaml_settings(text)
        return
    yield from (one for one in options_in(text, program) if one.name.startswith("-"))
    for found in _LINE.finditer(text):
        value = re.split(r"\s+#|;", found["rest"])[0].strip().strip("\"'")
        yield Option(found["key"], value, found.start("rest"), program)


def fixed_sleep(command: str) -> tuple[str, int] | None:
    """With its offset. In a loop it is a pause between looks, and no fixed wait."""
    found = _SLEEP.search(command)
    return (
        (found[1], found.start(1))
        if found and not re.search(r"\b(?:while|until|for|if)\b", command)
        else None
    )


def placeholder(text: str) -> tuple[str, str | None] | None:
    """The variable and the default of `${POOL_SIZE:10}`."""
    return (found[1], found[2]) if (found := _PLACEHOLDER.fullmatch(text)) else None


def _yaml_settings(text: str) -> Iterator[Option]:
    starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def walk(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, str, int]]:
        for key, child in value.items() if isinstance(value, LinedDict) else ():
            if type(child) in (str, int, float):
                yield ".".join((*keys, key)), str(child), starts[min(value.key_lines[key], len(starts)) - 1]
            yield from walk(child, (*keys, key))

    try:
        # Maven fills in `@project.version@`, which is not YAML until then.
        documents = list(load_documents(re.sub(r"(?<= )@([\w.-]+)@", r"_\1_", text), lines=True))
    except YamlError:
        return
    for document in documents:
        entries = list(walk(document, ()))
        profile = next((value for name, value, _ in entries if name in PROFILE_KEYS), None)
        yield from (Option(*entry, profile=profile) for entry in entries)
