import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import git
from trueup.fix.text import Edit, NoSafePatch, difference, edited

READING = "measured 2026-06-22: 41s slowest boot"
OLD = "measured 2026-05-14: 900s slowest boot"
PATH = "/spec/template/spec/containers/0/startupProbe/failureThreshold"
# @ is the value, and ^ is where the comment goes.
STYLES = [
    "startupProbe:\n  periodSeconds: 360\n  failureThreshold: @^\n",
    "startupProbe:\n  'failureThreshold':   \"@\"^  \nother: 1\n",
    "startupProbe:\n  failureThreshold:\n    @^\n",
    "startupProbe:\n  failureThreshold: @ # was 360, see é^\n",
    "a: 1\n---\nstartupProbe: {httpGet: {path: '/é #360'}, failureThreshold: @, periodSeconds: 360}^\n",
    "c: {livenessProbe: {failureThreshold: 360}, startupProbe: {failureThreshold: @}}^\n",
    f"- op: replace\n  value: @^\n  path: {PATH}\n",
    f"patches:\n  - patch: |-\n      - op: replace\n        path: {PATH}\n        value: @^\na: 1\n",
    "patches:\n- patch: |\n    startupProbe:\n\n      failureThreshold: @^\n",
    f'patches:\n- patch: |-\n    [{{"op": "replace", "path": "{PATH}", "value": @}}]\n',
    '{\n\t"startupProbe": {\n\t\t"failureThreshold": @\n\t}\n}\n',
    '{"startupProbe":{"failureThreshold":@,"periodSeconds":360}}\n',
    "startupProbe: {failureThreshold: @, name: 'two\n  lines'}\n",
]


def change(text, line, new=18):
    return edited(text, Edit(line, "startup", "failureThreshold", 360, new, READING))[0]


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=12)
@given(
    bom=st.sampled_from(["", "\ufeff"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    final=st.booleans(),
    blank=st.integers(0, 5),
    new=st.integers(1, 9999).filter(lambda new: new != 360),
    name=st.sampled_from(["p.yaml", "my app/a b.yaml", 'é"\\.yaml']),
)
def test_a_patch_applies_and_changes_only_the_value(
    tmp_path_factory, style, bom, ending, final, blank, new, name
):
    shape = "\n" * blank + (style if final else style.removesuffix("\n"))
    line = shape[: shape.index("@")].count("\n") + 1
    shape = bom + shape.replace("\n", ending)
    before = shape.replace("@", "360").replace("^", "")
    folder = tmp_path_factory.mktemp("patch")
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(before.encode())

    patch = difference(name, before, change(before, line, new), 3)
    git(folder, "apply", stdin=patch)

    assert (folder / name).read_bytes() == shape.replace("@", str(new)).replace(
        "^", f"  # {READING}"
    ).encode()


@pytest.mark.parametrize(
    "text",
    [
        "a: 1\nfailureThreshold: @ # ^\n",
        "a: 1\nfailureThreshold: @  # see OPS-1; ^; floor 180s; owner sre\r\n",
        "# ^; floor 3m\nfailureThreshold: @  # keep\n",
    ],
)
def test_an_outdated_reading_is_replaced_and_the_rest_is_kept(text):
    before = text.replace("@", "360").replace("^", OLD)
    assert change(before, 2) == text.replace("@", "18").replace("^", READING)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("failureThreshold: 3600\n", "no longer holds"),
        ("periodSeconds: 360\n", "no longer holds"),
        ("# failureThreshold: 360\n", "no longer holds"),
        ("livenessProbe: {failureThreshold: 360}\n", "no longer holds"),
        ("", "no longer holds"),
        ("failureThreshold: &n 360\nreplicas: *n\n", "anchor"),
        ("[{failureThreshold: 360}, {failureThreshold: 360}]", "more than once"),
        ("failureThreshold: 360\n  }: [", "no longer valid"),
    ],
)
def test_what_cannot_be_edited_is_refused(text, reason):
    with pytest.raises(NoSafePatch, match=reason):
        change(text, 1)
