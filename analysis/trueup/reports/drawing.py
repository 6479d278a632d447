"""Turn Altair charts into SVG, and templates into markup. Each library is loaded only when it draws."""

import json
import os
import subprocess
import sys
from functools import cache
from typing import TYPE_CHECKING, Any

from trueup.errors import SourceError
from trueup.reports.text import printable

if TYPE_CHECKING:
    import altair as alt
    import jinja2

# vl-convert carries the first, so text is measured alike on every machine. The others are as wide.
FONT = "Liberation Sans, Helvetica, Arial, sans-serif"
_CONVERT = (
    "import sys; sys.path[:] = sys.argv[1:]; from vl_convert import vegalite_to_svg as svg;"
    " sys.stdout.buffer.write(svg(sys.stdin.read(), allowed_base_urls=[]).encode())"
)


def svg_of(chart: "alt.TopLevelMixin") -> str:
    """Draw in another process: vl-convert's threads never end, and a later collection forks this one."""
    # `-I` keeps the scanned folder, which is often the current one, off the import path.
    command = [sys.executable, "-I", "-c", _CONVERT, *filter(None, sys.path)]
    whole = chart.to_dict()
    whole.setdefault("config", {}).setdefault("font", FONT)
    spec = json.dumps(whole).encode()
    done = subprocess.run(command, input=spec, capture_output=True, env=os.environ | {"TZ": "UTC"})
    if done.returncode:
        reason = printable(done.stderr.decode(errors="replace")[-400:]) or f"status {done.returncode}"
        raise SourceError(f"vl-convert could not draw a chart: {reason}")
    return done.stdout.decode()


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> "jinja2.Environment":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("trueup.reports"),
        autoescape=True,
        # Escaping leaves control characters alone. `type`, since what is marked safe is a subclass.
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
