"""Write docs/reference/ from the declarations that the product itself runs on: `make docs`."""

import inspect
import typing
from datetime import timedelta
from pathlib import Path

import typer.main

from trueup.checks.catalogue import CheckHeader, load_checks
from trueup.cli.main import app
from trueup.config.model import Config
from trueup.config.section import Section
from trueup.evidence.tables import EvidenceHeader, evidence_tables
from trueup.measures.registry import builders
from trueup.store.database import Database
from trueup.store.views import views
from trueup.tables import TABLES
from trueup.times import brief, clock

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by `make docs`; edit the source, not this file. -->"


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(str(c).split()).replace("|", "\\|") for c in row) + " |" for row in lines
    )


def needs(header):
    return ", ".join(need.replace("|", " or ") for need in header.needs)


def params(header):
    return ", ".join(f"`{name} = {value}`" for name, value in header.params.items())


def checks():
    found = load_checks(Config()).values()
    yield "# Checks"
    yield table(
        ["Check", "Severity", "Fails when"],
        [(f"[{c.id}](#{c.id.replace('/', '')})", c.header.severity, c.header.title) for c in found],
    )
    for check in found:
        header = check.header
        yield f"## {check.id}"
        yield f"{header.title}. {header.why}".strip()
        lines = {"Fix": header.fix, "Needs": needs(header), "Parameters": params(header)}
        yield "\n".join(f"- {name}: {text.strip()}" for name, text in lines.items() if text)


def evidence():
    yield "# Evidence tables"
    rows = [
        (f"`{t.id}`", t.header.title, needs(t.header), params(t.header), t.header.unit)
        for t in evidence_tables(Config()).values()
    ]
    yield table(["Name", "Shows", "Needs", "Parameters", "Sample counts"], rows)


def tables():
    yield "# Tables"
    yield (
        "A stored table shows the newest attempt of each source, and `history.<table>` every snapshot. "
        "It also has `source` and `snapshot`, which join `sources`. "
        "Derived tables and views are worked out when a query names them. "
        "Times are UTC. Tables in the `internal` schema may change in any release."
    )
    for name, declared in sorted(TABLES.items()):
        if not name.startswith("internal."):
            yield f"## {name}"
            yield f"{declared.doc}\n\n{'Stored' if declared.stored else 'Derived'}."
            if name in views():
                yield views()[name].doc
            yield table(
                ["Column", "Type", "Meaning"], [(f"`{c.name}`", c.sql_type, c.doc) for c in declared.columns]
            )
    db = Database([], now=clock(), config=Config(), builders={**builders(), "results": lambda _: []})
    for name, view in views().items():
        if name not in TABLES and not name.startswith("internal."):
            yield f"## {name}"
            yield view.doc
            yield "View: " + ", ".join(f"`{column}`" for column in db.types_of(name)) + "."


def sections_in(hint):
    if inspect.isclass(hint) and issubclass(hint, Section):
        yield hint
    for argument in typing.get_args(hint):
        yield from sections_in(argument)


def default_of(field):
    if field.is_required():
        return "required"
    if isinstance(field.default, timedelta):
        return f'`"{brief(field.default)}"`'
    if isinstance(field.default, Section) or field.default in (None, "", [], {}, ()):
        return ""
    return f"`{str(field.default).lower() if isinstance(field.default, bool) else field.default}`"


def keys(section, prefix=""):
    fields = {field.alias or name: field for name, field in section.model_fields.items()}
    yield table(
        ["Key", "Default", "Meaning"],
        [(f"`{n}`", default_of(f), f.description or "") for n, f in fields.items()],
    )
    for name, field in fields.items():
        for inner in sections_in(field.annotation):
            origin = typing.get_origin(field.annotation)
            path = f"{prefix}{name}{'.NAME' if origin is dict else ''}"
            yield f"## `[[{path}]]`" if origin is list else f"## `[{path}]`"
            yield from keys(inner, f"{path}.")


def config():
    yield "# trueup.toml"
    yield "Read from `--config`, else `./trueup.toml`. Paths count from its folder."
    yield from keys(Config)
    for title, header in (("A check's header", CheckHeader), ("An evidence table's header", EvidenceHeader)):
        yield f"## {title}"
        yield from keys(header)


def choices_of(option):
    hint = option.type_descriptor.annotation
    return typing.get_args(hint) if typing.get_origin(hint) is typing.Literal else ()


def command_pages(command, path):
    if hasattr(command, "commands"):
        for name, inner in command.commands.items():
            yield from command_pages(inner, f"{path} {name}")
        return
    yield f"## {path}"
    yield inspect.cleandoc(command.help)
    rows = []
    for option in command.params:
        choices = "|".join(choices_of(option))
        names = ", ".join(name for name in (*option.opts, *option.secondary_opts) if name.startswith("-"))
        default = "" if option.default in (None, False) else f"`{option.default}`"
        rows.append(
            (f"`{' '.join(filter(None, (names, option.metavar or choices)))}`", default, option.help or "")
        )
    yield table(["Argument", "Default", "Meaning"], rows)


def commands():
    yield "# Commands"
    yield from command_pages(typer.main.get_command(app), "trueup")


def pages():
    return {
        FOLDER / f"{page.__name__}.md": "\n\n".join([NOTICE, *page()]) + "\n"
        for page in (checks, commands, config, evidence, tables)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
