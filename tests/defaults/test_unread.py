import pytest

from tests.defaults.platforms import DROPS, checkout, manifest
from tests.support import git, write

FAILING = manifest("pay", "Recreate")
ENCRYPTED = "ENC[AES256_GCM,data:x,type:str]"
SECRET = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\ndata: {{k: '{ENCRYPTED}'}}\n"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 500\n"
CONFLICT = "<<<<<<< HEAD\nreplicas: 2\n=======\nreplicas: 3\n>>>>>>> other\n"


def scan(trueup, tmp_path, files):
    report = trueup.json("scan", write(tmp_path / "shop", {"good.yaml": manifest("good"), **files}))
    return report, {
        row["path"]: row["gap"] for row in sorted(report.document["unread"], key=lambda row: row["gap"])
    }


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        (f"#@formatter:off\n#@ keep this tidy\n{FAILING}", {}),
        (f"{SECRET}---\n{FAILING}", {"pay.yaml": False}),
        (
            manifest("pay", "Recreate", f"        env: [{{name: A, value: '{ENCRYPTED}'}}]\n"),
            {"pay.yaml": False},
        ),
        (f"{CONFLICT}---\n{FAILING}", {"pay.yaml": True}),
        (f"a: [\n---\n{FAILING}", {"pay.yaml": True}),
        (f"{{{{ include 'x' . }}}}: [\n---\n{FAILING}", {"pay.yaml": False}),
    ],
)
def test_a_document_is_read_whatever_else_its_file_holds(trueup, tmp_path, text, unread):
    report, found = scan(trueup, tmp_path, {"pay.yaml": text})
    [failure] = [result for result in report.of(DROPS) if result["verdict"] == "fail"]
    assert (report.status, found) == (1, unread)
    assert text.splitlines()[failure["line"] - 1].startswith(
        ("  strategy", "apiVersion: apps", "      - name")
    )


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("pay.yaml", POINTER),
        ("pay.yaml", bytes(500)),
        ("pay.yaml", b"\0GITCRYPT\0\x01\xff"),
        ("pay.yaml", b"#" + b"x" * (33 << 20) + b"\n" + FAILING.encode()),
        ("pay.yaml", FAILING + CONFLICT + "args: ['%{http_code}']\n"),
        ("pay.yaml", manifest("pay", more="        args: ['%{http_code}']\n\tbroken: true\n")),
        ("pay.yaml", f"kind: {ENCRYPTED}\nspec: {{}}\n"),
        ("dashboards/shop.json", '{"schemaVersion": 30, "panels": [{"targets": ['),
        ("rules.yaml", "groups: [{name: g, rules: [{alert: A, expr: 'sum(up == '}]}]"),
        ("docs/runbooks/pay.md", POINTER),
        ("src/main/resources/application.yml", CONFLICT),
        ("src/orders.py", CONFLICT),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_that_should_have_been_read_is_a_gap_until_it_is_waived(trueup, tmp_path, path, content):
    report, unread = scan(trueup, tmp_path, {path: content})
    assert (report.status, unread[path]) == (3, True)
    waiver = f'[[waiver]]\ncheck = "coverage"\nsubject = "{path}"\nreason = "known"\nexpires = 2999-01-01'
    write(tmp_path, {"trueup.toml": waiver})
    assert trueup("check").status == 0


def test_what_ordinary_repositories_hold_is_listed_and_is_no_gap(trueup, tmp_path):
    files = {
        "secret.yaml": f"kind: {ENCRYPTED}\ndata: {{k: '{ENCRYPTED}'}}\n",
        "secrets/db.yaml": b"\0GITCRYPT\0\x01\xff",
        "assets/map.json": POINTER,
        "openapi.json": b'{"a": "' + b"x" * (33 << 20) + b'"}',
        "tests/broken.yaml": bytes(9),
        "ytt.yaml": f'#@ load("@ytt:data", "data")\n{FAILING}',
        "jinja.yaml": f"{{% if pay %}}\n---\n{FAILING}---\n{{% endif %}}\n",
    }
    report, unread = scan(trueup, tmp_path, files)
    assert (report.status, unread) == (0, dict.fromkeys(files, False))


def test_a_link_to_nowhere_and_an_empty_submodule_are_listed(trueup, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/pay.yaml").symlink_to("../gone.yaml")
    folder = checkout(tmp_path / "shop", {"a.txt": "a"})
    git(folder, "update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},charts")
    assert scan(trueup, tmp_path, {})[1] == {"pay.yaml": True, "charts": False}


@pytest.mark.parametrize(
    ("opening", "status"),
    [("The pod shows:\n\nStatus: Pending", 1), ("Status: Pending", 1), ("Status: deprecated", 0)],
)
def test_only_a_runbooks_own_status_takes_it_out_of_force(trueup, tmp_path, opening, status):
    runbook = f"# Runbook: stuck pods\n\n{opening}\n\nRun `scripts/drain.sh`.\n"
    report, unread = scan(trueup, tmp_path, {"docs/runbooks/p.md": runbook, "scripts/a.sh": "x"})
    assert (report.status, unread) == (status, {} if status else {"docs/runbooks/p.md": False})
