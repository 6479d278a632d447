"""Write docs/reference/ from the declarations that the product itself runs on: `make docs`."""

import inspect
import typing
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import typer.main
import yaml

from trueup.checks.catalogue import CheckHeader, load_checks
from trueup.checks.controls import Control
from trueup.checks.run import check_rows
from trueup.checks.templates import fill
from trueup.cli.main import app
from trueup.config.kinds import shipped
from trueup.config.model import Config
from trueup.config.section import Section
from trueup.evidence.tables import EvidenceHeader, evidence_tables
from trueup.measures.registry import builders
from trueup.reports.manual import page_of, when_wrong
from trueup.store.database import Database
from trueup.store.views import views
from trueup.tables import TABLES
from trueup.times import brief, clock, utc

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "docs/reference"
NOTICE = "<!-- Written by `make docs`; edit the source, not this file. -->"
# The manual's page for a check or an area, where it is not named after the area.
SUBJECTS = {
    "code": "events",
    "docs": "runbooks",
    "docs/evidence-broken": "guide-adr",
    "git": "drift",
    "gitops": "drift",
    "metrics": "alerts",
    "probes": "startup",
    "rollout": "rollouts",
}


class Unaliased(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(str(c).split()).replace("|", "\\|") for c in row) + " |" for row in lines
    )


def needs(header):
    return ", ".join(need.replace("|", " or ") for need in header.needs)


def params(header):
    return ", ".join(f"`{name} = {value}`" for name, value in header.params.items())


def subject_of(check):
    area = check.id.partition("/")[0]
    return SUBJECTS.get(check.id) or SUBJECTS.get(area, area)


def checks():
    found = load_checks(Config()).values()
    yield "# Checks"
    yield "Each page says what the check means, how to fix a failure, and when the check is wrong."
    for subject in sorted({subject_of(check) for check in found}):
        yield f"## [{title_of(subject)}](../{subject}.md)"
        rows = [
            (f"[{c.id}](checks/{c.id}.md)", c.header.severity, c.header.title)
            for c in found
            if subject_of(c) == subject
        ]
        yield table(["Check", "Severity", "Fails when"], rows)


def title_of(subject):
    return (FOLDER.parent / f"{subject}.md").read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def example(check):
    """Show the first control in which the check fails, with what the check says about it."""
    path = check.path.with_suffix(".controls.yaml")
    controls = yaml.safe_load(path.read_text(encoding="utf-8"))
    name, written = next((n, c) for n, c in controls.items() if "fail" in c["expect"].values())
    control = Control.model_validate(written)
    values = check.params(control.params)
    config = Config.model_validate(control.config)
    with closing(
        Database([], now=utc(control.at), config=config, builders=builders(), given=control.given)
    ) as db:
        row = next(row for row in check_rows(check, db, values) if row["verdict"] == "fail")
    message = row.get("message") or fill(check.header.message, values | row, str) or check.header.title
    # A control may leave out columns that only the message uses, and each would show as a question mark.
    if "?" in message:
        message = check.header.title
    yield f"```text\nFAIL {check.id}  {row['subject']}\n  {message}\n```"
    link = f"../../../../queries/checks/{check.id}.controls.yaml"
    yield f'That comes from "{name}", one of [its controls]({link}). The rows are synthetic.'
    text = yaml.dump(written, Dumper=Unaliased, sort_keys=False, default_flow_style=None, width=110)
    yield f"```yaml\n{text}```"


def check_page(check):
    header, subject = check.header, subject_of(check)
    yield f"# {check.id}"
    yield f"{header.title}. {header.why}".strip()
    yield (
        f"Its default severity is `{header.severity}`. It needs these sources: {needs(header) or 'any'}. "
        f"[{title_of(subject)}](../../../{subject}.md) explains the method."
    )
    yield "## Example"
    yield from example(check)
    yield "## How to fix it"
    yield header.fix.strip() or "The finding's `fix` line says what to change."
    yield "## Parameters"
    if header.params:
        yield f'Set these under `[params."{check.id}"]` in `trueup.toml`.'
        yield table(["Name", "Default"], [(f"`{n}`", f"`{value}`") for n, value in header.params.items()])
    else:
        yield "It has none."
    yield "## When it is wrong"
    yield when_wrong(check)
    yield "To accept a failure for a while, add a [waiver](../../../getting-started.md#waivers)."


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


def constants():
    def code(texts):
        return ", ".join(f"`{text}`" for text in texts)

    yield "# The catalogue of constants"
    yield "[Tuning constants](../constants.md) explains the method. Sizes are in bytes, and times in seconds."
    yield "## Kinds"
    kinds = shipped().kind.items()
    rows = [
        (f"`{name}`", kind.title, code(kind.fields), code(kind.keys), kind.default or "")
        for name, kind in kinds
    ]
    yield table(["Kind", "Is the", "Fields", "Names, with only letters and digits", "Default"], rows)
    yield "## Readings"
    rows = [
        (
            f"`{name}`",
            f"`{one.metric}`" if one.metric else f"The cluster's {one.cluster}",
            code(one.outgrown),
            code(one.oversized),
        )
        for name, kind in kinds
        for one in kind.reading
    ]
    yield table(["Kind", "Read from", "Outgrown if any of", "Oversized if"], rows)
    yield "## Pairs"
    rows = [
        (f"`{name}`", f"`{pair.holds}`", code(filter(None, [pair.advised])), pair.harm)
        for name, pair in shipped().pair.items()
    ]
    yield table(["Pair", "Must hold", "Is `info` unless", "Or else"], rows)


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
    parts = {
        FOLDER / f"{page.__name__}.md": page()
        for page in (checks, commands, config, constants, evidence, tables)
    }
    parts |= {ROOT / page_of(check): check_page(check) for check in load_checks(Config()).values()}
    return {path: "\n\n".join([NOTICE, *page]) + "\n" for path, page in parts.items()}


if __name__ == "__main__":
    written = pages()
    for path in set(FOLDER.rglob("*.md")) - set(written):
        path.unlink()
    for path, text in written.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
