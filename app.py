"""The dashboard's navigation, and the frame that all pages share."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware
from streamlit import net_util

from pages.state import launch, visitors
from pages.ui import browser_history, live_chart

# After each kernel, a thread must wait this long for the GIL while another runs Python. A small run
# calls thousands of them, so at the usual 0.005 one visitor's large file would hold up all others.
SWITCH_SECONDS = 0.0005
# The pages that open on a chart, or soon have one, by their paths.
CHARTING_PAGES = "", "evolve"


def main() -> None:
    st.set_page_config(page_title="rulescope", layout="wide")
    page = st.navigation(
        [
            st.Page("pages/data.py", title="Data", default=True),
            st.Page("pages/evolve.py", title="Evolve"),
            st.Page("pages/rules.py", title="Rules"),
            st.Page("pages/predict.py", title="Predict"),
            st.Page("pages/runs.py", title="Runs"),
            st.Page("pages/compare.py", title="Compare"),
            st.Page("pages/learn.py", title="Lessons"),
        ],
        position="top",
    )
    with st.empty():  # First, so that the browser loads it while a new server is still importing.
        if page.url_path in CHARTING_PAGES:
            live_chart.load_script()
    with launch.drawing():
        from pages.views.shared import status_line

        if page.url_path:  # Only the first page does without them.
            launch.import_learners()
        status_line.around(page.run, page.url_path)
    launch.first_page_drawn.set()


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    # Given a WebSocket of unknown origin, Streamlit would ask the internet for our own addresses.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    sys.setswitchinterval(SWITCH_SECONDS)
    launch.begin()
    yield
    launch.end()


app = st.App(
    main,
    lifespan=lifespan,
    routes=[live_chart.ROUTE],
    middleware=[Middleware(visitors.give_cookies), Middleware(browser_history.add_script)],
)
