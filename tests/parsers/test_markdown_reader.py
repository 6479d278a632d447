"""The Markdown reader, on generated documents."""

from hypothesis import given
from hypothesis import strategies as st

from trueup.collectors.repo.runbooks.signals import signals_in
from trueup.measures.runbooks.kinds import Document
from trueup.parsers.markdown import read_markdown

NAMES = st.from_regex(r"[a-z]{1,6}_[a-z]{1,6}", fullmatch=True)
PARTS = st.lists(
    st.tuples(st.sampled_from(["paragraph", "item", "quote", "table", "code"]), NAMES), max_size=8
)
SHAPES = {
    "paragraph": ["Some **words**", "and `{}` too."],
    "item": ["- first", "  - then `{}`"],
    "quote": ["> see `{}`"],
    "table": ["| Mode | Detection |", "|:--|--:|", "| a \\| b | `{}` |"],
    "code": ["```sh", "{}", "```"],
}
NOISE = st.lists(
    st.sampled_from(
        [*"|`-#>*[]()\\\n\r ~:", "---", "```", "a_b_total", "AlertDown", "Detection", "\n|-|-|\n"]
    ),
    max_size=60,
).map("".join)


@given(PARTS, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]), st.booleans())
def test_every_name_is_found_on_its_line_however_the_file_is_saved(parts, newline, mark, front_matter):
    lines, expected = ["---", "title: x", "---"] * front_matter + ["# Title", ""], []
    for shape, name in parts:
        for line in SHAPES[shape]:
            lines.append(line.format(name))
            if "{}" in line:
                expected.append((len(lines), name))
        lines.append("")
    markdown = read_markdown(mark + newline.join(lines))
    found = [(span.line, span.text) for one in (*markdown.passages, *markdown.cells()) for span in one.spans]
    found += [(block.line, block.text.strip()) for block in markdown.blocks]
    assert sorted(found) == expected
    assert (markdown.title, markdown.problems) == ("Title", [])


@given(st.integers(2, 5), st.lists(st.integers(1, 7), min_size=1, max_size=6))
def test_just_the_rows_of_another_width_are_ragged(columns, widths):
    rows = ["| h " * columns, "|---" * columns, *("| c " * width for width in widths)]
    markdown = read_markdown("|\n".join(rows) + "|\n")
    assert [line for line, _ in markdown.problems] == [
        n for n, width in enumerate(widths, 3) if width != columns
    ]
    assert [len(row.cells) for row in markdown.tables[0].rows] == [columns] * len(widths)


@given(NOISE)
def test_any_text_reads_and_its_spans_point_into_their_passages(text):
    markdown = read_markdown(text)
    for passage in (*markdown.passages, *markdown.cells()):
        assert all(passage.text[span.start : span.end] == f"`{span.text}`" for span in passage.spans)
    assert all(mention.name in text for mention in signals_in(Document("a.md", "runbook", markdown)))
