import csv
import html
import io

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from trueup.checks.templates import fill
from trueup.reports.tabular import as_csv, as_markdown, as_table
from trueup.reports.text import printable
from trueup.store.sandbox import Answer
from trueup.units import parse_duration

AWKWARD = st.text(alphabet="ab1_*`|\\<>&[]()!#=+-~$\"' \n\x1b", min_size=1)


@given(AWKWARD)
def test_a_markdown_cell_renders_as_its_own_text(text):
    rendered = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .render(as_markdown(Answer(["a"], [(text,)])))
    )
    cell = rendered.split("<td>")[1].split("</td>")[0]
    assert "<" not in cell
    assert html.unescape(cell) == printable(text).strip()


@given(AWKWARD)
def test_no_csv_cell_is_a_formula_and_no_table_moves_the_cursor(text):
    answer = Answer(["name", "number"], [(text, -1)])
    [_, (name, number)] = csv.reader(io.StringIO(as_csv(answer)))
    assert not name.lstrip().startswith(("=", "+", "-", "@"))
    assert number == "-1"
    assert "\x1b" not in as_table(answer)


def test_a_value_is_never_a_template():
    assert fill('{a} up{job="x"} {b}', {"a": "{b}", "b": None}) == '{b} up{job="x"} ?'


@given(st.integers(0, 999), st.integers(0, 59))
def test_durations_add_up(hours, minutes):
    assert parse_duration(f"{hours}h{minutes}m").total_seconds() == hours * 3600 + minutes * 60
