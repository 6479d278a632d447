"""Charts and table formats: true to their figures, whatever the names."""

import csv
import io
from datetime import date
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.reports.charts import Bar, bar_chart, line_chart
from trueup.reports.tabular import as_csv, as_html, as_markdown
from trueup.store.sandbox import Answer

HOSTILE = ["a|b", "<script>x()</script>", "`id`", "=1+cmd", '"><b>&amp;']
DAYS = [date(2026, month, 1) for month in range(1, 6)]
figures = st.none() | st.floats(-1e12, 1e12) | st.just(float("nan"))


def found(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


def words(svg):
    return [element.text for element in found(svg, "text")]


def test_bars_are_in_proportion_and_say_their_denominator():
    svg = bar_chart("Direct", [Bar("a", 100, of=200), Bar("b", 90), Bar("c", 0, of=50), Bar("d", None, of=9)])
    whole, a, b, c = (float(box.get("width")) for box in found(svg, "rect")[1:])
    assert [a / whole, b / whole, c / whole] == pytest.approx([0.5, 0.45, 0.25], abs=0.001)
    assert found(svg, "desc")[0].text == "a: 100 of 200; b: 90; c: 0 of 50; d: not seen"


def test_lines_start_at_zero_break_where_nothing_was_seen_and_differ_without_colour():
    series = {"direct": [200, 198, None, 196, 195], "outbox": [190] * 5}
    svg = line_chart("Sites", {name: list(zip(DAYS, values, strict=True)) for name, values in series.items()})
    assert {"0", "200", "direct: 195", "outbox: 190", "Mar 2026"} <= set(words(svg))
    drawn = [
        (line.get("stroke-dasharray"), len(line.get("points").split())) for line in found(svg, "polyline")
    ]
    assert [line for line in drawn if line[0]] == [("none", 2)] * 3 + [("7 3", 5), ("7 3", 2)]


def test_a_chart_says_what_it_leaves_out():
    assert "first 40 of 41 rows" in words(bar_chart("Many", [Bar("a", 1)] * 41))
    assert "Nothing was measured." in words(line_chart("None", {"a": [(DAYS[0], None)]}))


@settings(max_examples=25)
@given(st.dictionaries(st.text(), st.lists(st.tuples(st.dates(), figures), max_size=4), max_size=8))
def test_any_data_gives_labels_inside_a_well_formed_picture(series):
    bars = [Bar(name, value) for name, points in series.items() for _, value in points]
    for svg in line_chart("Lines", series), bar_chart("Bars", bars):
        height = float(ElementTree.fromstring(svg).get("height"))
        assert all(0 < float(t.get("x")) < 720 and 0 < float(t.get("y")) < height for t in found(svg, "text"))


@pytest.mark.parametrize("name", HOSTILE)
def test_a_name_stays_text_in_charts_html_and_csv(name):
    assert words(bar_chart(name, [Bar(name, 1)], unit=name)).count(name) == 3
    assert f"{name}: 1" in words(line_chart(name, {name: [(DAYS[0], 1)]}))
    answer = Answer([name, "n"], [(name, -1)])
    assert [text for text in ElementTree.fromstring(as_html(answer, name)).itertext() if text.strip()] == [
        *(name, name, "n", name, "-1")
    ]
    assert list(csv.reader(io.StringIO(as_csv(answer))))[1] == [f"'{name}" if name[0] == "=" else name, "-1"]


def test_a_name_stays_text_in_markdown():
    rows = as_markdown(Answer(["name"], [(name,) for name in HOSTILE[:4]])).splitlines()[2:]
    assert [row[2:-2].strip() for row in rows] == [
        r"a\|b",
        "&lt;script&gt;x()&lt;/script&gt;",
        r"\`id\`",
        "=1+cmd",
    ]
