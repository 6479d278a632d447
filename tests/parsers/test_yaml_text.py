import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueup.parsers.yaml_text import ListItem, YamlError, load_documents

text = st.text(st.characters(max_codepoint=0xD7FF), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e300, 1e300) | text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=8,
)


def load(source, **options):
    return list(load_documents(source, **options))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *[("y", True), ("No", False), ("off", False), ("~", None), ("", None), ("'yes'", "yes")],
        *[("1e3", 1000.0), ("0o644", 420), ("0644", 420), ("0x1f", 31), ("1_000", 1000), (".5", 0.5)],
        *[("12:30", "12:30"), ("2026-05-14", "2026-05-14"), ("=", "="), ("1.2.3", "1.2.3"), ("-x", "-x")],
        *[("!!str 5", "5"), ("!!int '5'", 5), ("!Ref 5", "5"), ("|\n  5", "5")],
    ],
)
def test_scalars_read_as_in_kubernetes(written, value):
    [document] = load(f"a: {written}")
    assert (document["a"], type(document["a"])) == (value, type(value))


@given(values)
def test_json_is_yaml(value):
    assert load(json.dumps({"a": value})) == [{"a": value}]


@given(st.text("ab01:-[]{},&*<!|>'\"#?. \n", max_size=30), st.booleans(), st.booleans())
def test_any_text_gives_documents_or_a_yaml_error(source, lines, stream):
    with contextlib.suppress(YamlError):
        assert None not in load(source, lines=lines, stream=stream)


def test_keys_are_text_and_the_last_repeat_wins():
    assert load("---\n---\non: 1\n80: a\n80: b\n---\n") == [{"on": 1, "80": "b"}]


def test_anchors_may_be_redefined_and_merged():
    [document] = load("a: &x {p: 1}\nb: &x {p: 2, q: 3}\nc: {q: 4, <<: *x}")
    assert document["c"] == {"p": 2, "q": 4}


def test_lines():
    [document] = load("# note\na: 1\nb:\n  - x\n  - c: 2\n", lines=True)
    assert (document.line, document.key_lines) == (2, {"a": 2, "b": 3})
    assert document["b"].item_lines == [4, 5]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_marks_and_crlf(encoding):
    assert load("a: é\r\nb: 2\r\n".encode(encoding)) == [{"a": "é", "b": 2}]


def test_streaming_hands_over_only_the_top_items():
    source = "v: 1\nitems:\n- items: [1]\n- 2\nother: [3]\nv: 2\n---\n- 4\n"
    first = [ListItem({"items": [1]}), ListItem(2), {"v": 1, "items": [], "other": [3]}]
    assert load(source, stream=True) == [*first, {"v": 2}, ListItem(4), []]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "expand"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(300)), "nested"),
        ("[" * 300 + "]" * 300, "nest"),
        ("a: &x [*x]", "no earlier anchor"),
        ("a: {{ .Values.hunter2 }}", "template"),
        ("a: 1\nb: hunter2: c", "line 2"),
        (b"a: hunter2\xe9\n", "UTF-8"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_refusals_name_the_cause_and_quote_nothing(source, reason):
    with pytest.raises(YamlError, match=reason) as raised:
        load(source)
    assert "hunter2" not in str(raised.value)
