"""What a first visit to each page costs on a year of snapshots, beside the same on the last one alone.

python -m benchmarks.app_pages [--year FOLDER]

Nothing is cached, on disk or in the app. It exits with 1 on a miss. A folder that is given is kept.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import streamlit as st
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from benchmarks.year import copy_of
from benchmarks.year_store import build_year_store
from trueup.app.navigation import UNLISTED, page_modules

APP = Path(__file__).parents[1] / "app.py"
TARGET = 5


def first_visit(store, page):
    """CPU seconds of every thread, which other work disturbs less than the clock."""
    os.environ |= {"TRUEUP_STORE": str(store.folder), "TRUEUP_DEBUG": "1"}
    shutil.rmtree(store.cache_folder, ignore_errors=True)
    st.cache_resource.clear()
    st.cache_data.clear()
    app = AppTest.from_file(str(APP), default_timeout=600)
    app._page_hash = calc_hash(page)
    started = time.process_time()
    app.run()
    seconds = time.process_time() - started
    assert not app.exception and app.header[0].value == page_modules()[page].TITLE
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--year", type=Path)
    given, missed = parser.parse_args(), False
    pages = [page for page in page_modules() if page not in UNLISTED]
    with tempfile.TemporaryDirectory() as scratch:
        year = build_year_store(given.year or Path(scratch, "year"))
        snapshots = year.snapshots()
        alone, pair, whole = (
            copy_of(year, snapshots[-n:], Path(scratch, str(n))) for n in (1, 2, len(snapshots))
        )
        # Imports are paid for here, and by neither side.
        first_visit(alone, "startup")
        print("| Page | One snapshot s | Year s | Ratio |\n|---|--:|--:|--:|")
        for page in pages:
            # One snapshot has no changes to show.
            one, many = (first_visit(store, page) for store in (pair if page == "changes" else alone, whole))
            ratio = f"{many / one:.1f}{' (miss)' * (many > TARGET * one)}"
            print(f"| {page_modules()[page].TITLE} | {one:.2f} | {many:.2f} | {ratio} |", flush=True)
            missed |= many > TARGET * one
    return missed


if __name__ == "__main__":
    sys.exit(main())
