"""Photograph pages, light and dark: python -m tests.app.screenshots overview 'findings?env=prod' --out DIR"""

import argparse
import re
from contextlib import nullcontext
from pathlib import Path

from tests.app.browser import chromium, serving, settle


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--store", default=".trueup")
    parser.add_argument("--url", help="an app that is already running")
    parser.add_argument("--width", type=int, default=1440)
    parser.add_argument("--height", type=int, default=1400)
    parser.add_argument("--themes", nargs="+", default=["light", "dark"])
    given = parser.parse_args()
    with nullcontext(given.url) if given.url else serving(given.store) as url, chromium() as browser:
        for theme in given.themes:
            tab = browser.new_page(
                color_scheme=theme, viewport={"width": given.width, "height": given.height}
            )
            for page in given.pages:
                tab.goto(f"{url}/{page.removeprefix('overview')}")
                settle(tab)
                tab.wait_for_timeout(1500)
                path = given.out / f"{re.sub(r'[^a-zA-Z0-9]+', '-', page)}-{theme}.png"
                tab.screenshot(path=path)
                print(path, flush=True)
            tab.close()


if __name__ == "__main__":
    main()
