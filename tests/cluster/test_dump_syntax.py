import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueup.collectors.cluster.dump.files import BrokenDump
from trueup.collectors.cluster.dump.syntax import json_values
from trueup.parsers.yaml_text import ListItem

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


def pieces(text, size):
    return (text[start : start + size] for start in range(0, len(text), size))


@given(st.lists(values, max_size=4), values, st.integers(1, 40), st.sampled_from([None, 2]))
def test_json_reads_alike_wherever_it_is_split(items, extra, size, indent):
    text = json.dumps({"items": items, "extra": extra}, indent=indent) * 2
    expected = [*map(ListItem, items), {"items": [], "extra": extra}] * 2
    assert list(json_values(pieces(text, size))) == expected


@given(st.lists(values, max_size=4), st.data())
def test_json_that_stops_early_is_cut_short(items, data):
    text = json.dumps({"items": items, "kind": "List"})
    with pytest.raises(BrokenDump, match="cut short"):
        list(json_values(pieces(text[: data.draw(st.integers(1, len(text) - 1))], 7)))


def test_an_error_names_its_line_across_pieces():
    with pytest.raises(BrokenDump, match="line 101:"):
        list(json_values(pieces("[" + "1,\n" * 100 + "oops" + ", 1" * 20 + "]", 5)))
