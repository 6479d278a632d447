"""`review`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from trueup.cli import options as o
from trueup.errors import UsageError


def review(
    period: Annotated[
        str | None,
        Option("--period", metavar="PERIOD", help="2026Q4, 2026-10 or 2026; by default the current quarter."),
    ] = None,
    against: Annotated[
        str | None,
        Option("--against", metavar="PERIOD", help="What to compare with; by default the one before."),
    ] = None,
    team: Annotated[
        str | None, Option("--team", metavar="NAME", help="Only what this team owns, or `unowned`.")
    ] = None,
    review_format: Annotated[
        Literal["html", "markdown"] | None,
        Option("--format", help="By default Markdown for an --output that ends in .md, and otherwise HTML."),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A file or a folder. By default standard output, or review-PERIOD-TEAM.html in a terminal.",
        ),
    ] = None,
    store: o.StoreFolder = o.DEFAULT_STORE,
    config: o.ConfigFile = None,
    check_folders: o.CheckFolders = None,
) -> None:
    """Write a quarter's review as one HTML or Markdown file."""
    from trueup.api import open_store
    from trueup.reports.review import layout
    from trueup.reports.text import printable

    with open_store(store, config=config, check_folders=check_folders or ()) as analysis:
        made = analysis.review(period, against, team)
    if not made.before:
        print(f"{made.against} has no snapshot, so {made.period} is reviewed alone.", file=sys.stderr)
    named_markdown = output is not None and output.suffix.lower() in (".md", ".markdown")
    markdown = review_format == "markdown" or (review_format is None and named_markdown)
    document = layout.as_markdown(made) if markdown else layout.as_html(made)
    if output is None and not markdown and sys.stdout.isatty():
        output = Path(f"{made.file_name}.html")
    if output is None or output == Path("-"):
        sys.stdout.write(document)
        return
    if output.is_dir():
        output /= f"{made.file_name}.{'md' if markdown else 'html'}"
    try:
        output.write_text(document, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}", "Give another --output.") from None
    print(printable(f"Wrote {output}"), file=sys.stderr)
