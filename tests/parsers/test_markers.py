import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueup.evidence.filling import laid_out, read_entry, read_filling, stamp
from trueup.evidence.request import read_request
from trueup.parsers.markers import BlockError, decoded, encoded, find_blocks, with_bodies

OPEN, CLOSE = "<!-- trueup:evidence drift -->", "<!-- /trueup:evidence -->"
TABLE = "| a | n |\n| --- | --: |\n| x\\|y | 12 |\n\nMeasured 2026-03-31 from shop."
SEALED = f"{TABLE}\n\n{stamp(read_entry(TABLE, ['repo'], '', False))}"
CODE = [f"```\n{OPEN}\n```", f"> ~~~\n> {OPEN}\n> ~~~", f"text\n\n    {OPEN}", f"a `{OPEN}` b", f"\\{OPEN}"]
PROSE = st.sampled_from([*(c.encode() for c in CODE), b"caf\xe9 \x0c\x00  ", "\u2028é".encode(), b"# h\t"])


@given(
    st.lists(PROSE, max_size=4),
    st.lists(PROSE, max_size=4),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
    st.sampled_from([("", ""), ("> ", "> "), ("- ", "  "), ("> 1. ", ">    ")]),
)
def test_only_the_body_changes(above, below, newline, bom, indents):
    head = bom + b"\n\n".join([*above, (indents[0] + OPEN).encode()]).replace(b"\n", newline)
    tail = b"\n\n".join([CLOSE.encode(), *below]).replace(b"\n", newline)
    text = decoded(head + newline + indents[1].encode() + tail)
    [block] = find_blocks(text)
    filled = encoded(with_bodies(text, [(block, laid_out(block, SEALED))]))
    assert filled.startswith(head) and filled.endswith(tail)
    assert not {*b"\r\n"} & {*filled[len(head) : -len(tail)].replace(newline, b"")}
    filling = read_filling(find_blocks(decoded(filled))[0].body, False)
    assert not filling.edited and filling.entries[0].rows == [["a", "n"], ["x|y", "12"]]


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        (" | ", "   |  ", False),
        ("\n", "\r\n", False),
        ("--:", "------:", False),
        (" from shop", "\nfrom shop", False),
        ("12", "13", True),
        ("12", "1 2", True),
        ("03-31", "06-30", True),
        ("from=repo", "from=", True),
        ("trueup:filled", "", True),
    ],
)
def test_the_digest_is_of_what_a_reader_sees(old, new, edited):
    assert read_filling(SEALED.replace(old, new), False).edited == edited


@pytest.mark.parametrize("text", [OPEN, CLOSE, f"{OPEN}\n{OPEN}\n{CLOSE}", f"{OPEN[:-3]}\n{CLOSE}"])
def test_a_stray_marker_names_its_line(text):
    with pytest.raises(BlockError) as caught:
        find_blocks(f"# T\r\n\r\n{text}\n")
    assert caught.value.line == 3


def test_sql_is_not_read_as_yaml():
    marker = "> <!-- trueup:evidence env: prod; top: 3\n> sql: |\n>   SELECT 'a: b #c'\n>   AS x\n> -->"
    request = read_request(find_blocks(f"{marker}\n> {CLOSE}")[0])
    assert (request.sql, request.env, request.params) == ("SELECT 'a: b #c'\nAS x", "prod", {"top": 3})
