"""Charts and table formats: true to their figures, whatever the names."""

import csv
import io
import re
import subprocess
import sys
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


def marks(svg, kind):
    groups = [group for group in found(svg, "g") if f"mark-{kind} role-mark" in group.get("class", "")]
    return [mark for group in groups for mark in group]


def test_bars_are_in_proportion_and_say_their_denominator():
    svg = bar_chart("Direct", [Bar("a", 100, of=200), Bar("a", 90), Bar("c", 0, of=50), Bar("d", None, of=9)])
    whole, *others = (float(re.search(r"h([\d.]+)", box.get("d"))[1]) for box in marks(svg, "rect"))
    assert [width / whole for width in others] == pytest.approx([0.25, 0.5, 0.45, 0, 0], abs=0.001)
    assert found(svg, "desc")[0].text == "a: 100 of 200; a: 90; c: 0 of 50; d: not seen"
    assert words(svg)[:8] == ["a", "a", "c", "d", "100 of 200", "90", "0 of 50", "not seen"]


def test_lines_start_at_zero_break_where_nothing_was_seen_and_differ_without_colour():
    series = {"direct": [200, 198, None, 196, 195], "outbox": [190] * 5}
    svg = line_chart("Sites", {name: list(zip(DAYS, values, strict=True)) for name, values in series.items()})
    assert {"0", "200", "direct: 195", "outbox: 190", "Mar 2026"} <= set(words(svg))
    drawn = [(line.get("stroke-dasharray"), line.get("d").count("M")) for line in marks(svg, "line")]
    assert drawn == [("1,0", 2), ("7,3", 1)]


def test_a_chart_is_the_same_in_any_time_zone_and_follows_a_dark_page(monkeypatch):
    drawn = set()
    for zone in "Asia/Tokyo", "America/Lima":
        monkeypatch.setenv("TZ", zone)
        drawn.add(line_chart("Sites", {"a": [(day, 1) for day in DAYS]}))
    (svg,) = drawn
    colours = set(re.findall(r' ((?:fill|stroke)="#\w+")', svg))
    assert colours and all(f"[{colour}]" in found(svg, "style")[0].text for colour in colours)


def test_a_scan_loads_no_drawing_library_and_drawing_leaves_vl_convert_outside(tmp_path):
    script = """
import sys
from contextlib import suppress
from trueup.cli.main import main
with suppress(SystemExit):
    main(["scan", "."])
assert not {"altair", "jinja2", "vl_convert"} & set(sys.modules)
from trueup.reports.charts import Bar, bar_chart
bar_chart("Bars", [Bar("a", 1)])
assert "vl_convert" not in sys.modules
"""
    (tmp_path / "pod.yaml").write_text("{apiVersion: v1, kind: Pod, metadata: {name: a}}")
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "exit status" in done.stdout, done.stderr


def test_a_chart_says_what_it_leaves_out():
    assert "first 40 of 41 rows" in words(bar_chart("Many", [Bar("a", 1)] * 41))
    assert "Nothing was measured." in words(line_chart("None", {"a": [(DAYS[0], None)]}))


@settings(max_examples=4, deadline=None)
@given(st.dictionaries(st.text(), st.lists(st.tuples(st.dates(), figures), max_size=4), max_size=8))
def test_any_data_gives_a_well_formed_picture_of_the_same_width(series):
    bars = [Bar(name, value) for name, points in series.items() for _, value in points]
    for svg in line_chart("Lines", series), bar_chart("Bars", bars):
        assert 700 <= float(ElementTree.fromstring(svg).get("width")) <= 740


def test_a_name_stays_text_in_charts():
    names, title = [*HOSTILE, "__proto__"], " ".join(HOSTILE)
    assert words(bar_chart(title, [Bar(name, 1) for name in names], unit=title)) == [
        *(*names, *"111111", title, title)
    ]
    lines = line_chart(title, {name: [(DAYS[0], 1)] for name in names})
    assert {f"{name}: 1" for name in names} <= set(words(lines))


@pytest.mark.parametrize("name", HOSTILE)
def test_a_name_stays_text_in_html_and_csv(name):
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
