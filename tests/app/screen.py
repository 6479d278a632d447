"""What a page shows as HTML, which Streamlit's test runner does not take apart."""

from bs4 import BeautifulSoup


def _soup(app):
    return BeautifulSoup("".join(element.proto.body for element in app.get("html")), "html.parser")


def said(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


def cards(app):
    return [" ".join(card.stripped_strings) for card in _soup(app).select(".card")]


def tiles(app):
    return {tile.small.text: tile.b.text for tile in _soup(app).select(".tiles > *")}


def links(app):
    return {link.text: link["href"] for link in _soup(app).select("a")}


def tables(app):
    return [
        [
            dict(
                zip((th.text for th in table.select("th")), (td.text for td in row.select("td")), strict=True)
            )
            for row in table.select("tbody tr")
        ]
        for table in _soup(app).select("table")
    ]
