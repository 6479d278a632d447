import pytest

from trueup.app.navigation import UNLISTED, page_modules

pytestmark = pytest.mark.parametrize("page", [page for page in page_modules() if page not in UNLISTED])


def test_on_the_demo(page, demo_store, open_page):
    app = open_page(demo_store, page)
    assert app.header[0].value == page_modules()[page].TITLE
    assert len(app.main.children) > 2
    assert app.query_params["snapshot"]


def test_on_a_dump_alone(page, dump_store, open_page):
    app = open_page(dump_store, page)
    assert app.header[0].value == page_modules()[page].TITLE
    assert not app.error


def test_with_a_failed_source(page, failed_store, open_page):
    app = open_page(failed_store, page)
    assert "trueup doctor" in app.error[0].value
    assert not app.success


def test_on_an_empty_store(page, tmp_path, open_page):
    assert any("trueup demo" in code.value for code in open_page(tmp_path, page).code)
