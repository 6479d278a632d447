import json
import re
import runpy
import tomllib
from pathlib import Path

from trueup.checks.catalogue import load_checks
from trueup.config.model import Config

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
CHECK_PAGES = sorted((DOCS / "reference/checks").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
WHEN_WRONG = tomllib.loads((DOCS / "when-wrong.toml").read_text())


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_references_are_current():
    pages = runpy.run_path(str(DOCS / "generate.py"))["pages"]()
    assert set(pages) == set((DOCS / "reference").rglob("*.md")), "run `make docs`"
    assert [path.name for path, text in pages.items() if path.read_text() != text] == [], "run `make docs`"


def test_every_check_says_when_it_is_wrong():
    said = {check for check, text in WHEN_WRONG.items() if text.strip()}
    assert said == set(load_checks(Config())), "edit docs/when-wrong.toml"


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    listed = set(PAGES) - {ROOT / "README.md", *CHECK_PAGES}
    assert [page.name for page in listed if f"({page.relative_to(ROOT).as_posix()}" not in readme] == []


def test_findings_lead_to_the_page_of_a_built_in_check_only(trueup, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/app.py").write_text("try:\n    pay()\nexcept Exception:\n    pass\n")
    (tmp_path / "own").mkdir()
    (tmp_path / "own/ours.sql").write_text(
        "/* title: Ours */ SELECT NULL AS env, 'a' AS subject, 'fail' AS verdict"
    )
    own = ("--checks", tmp_path / "own")
    chosen = (*own, "--check", "code/silent-catch", "--check", "ours")
    page = "docs/reference/checks/code/silent-catch.md"

    printed = trueup("scan", tmp_path / "shop", *chosen, "--all").stdout
    assert "FAIL ours" in printed and re.findall(r"docs/reference\S+", printed) == [page]
    rules = json.loads(trueup("check", *chosen, "--format", "sarif").stdout)["runs"][0]["tool"]["driver"]
    links = {rule["id"]: re.findall(r"docs/reference\S+", rule["help"]["text"]) for rule in rules["rules"]}
    assert links == {"code/silent-catch": [page], "ours": []}
    explained = " ".join(trueup("explain", "code/silent-catch").stdout.split())
    assert page in explained and WHEN_WRONG["code/silent-catch"] in explained
    assert "docs/reference" not in trueup("explain", "ours", *own).stdout
