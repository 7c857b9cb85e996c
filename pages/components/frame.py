"""The line at the top of every page, which names the current data set and run."""

import html
from collections.abc import Callable

import numpy as np
import streamlit as st

from mlcore.data.notices import counted
from pages.components import rule_text, session, style

_STYLE = """
[data-testid="stMainBlockContainer"] { padding: 3.75rem 2.5rem 3rem; }
.rulescope-status { display: flex; gap: 2rem; font-size: 0.85rem; margin-bottom: -0.4rem; }
.rulescope-status > span { white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
.rulescope-status i { font-style: normal; opacity: 0.65; margin-right: 0.3rem; }
.rulescope-status mark { background: #E69F0033; color: inherit; padding: 0 0.3rem; }
"""


def around(page: Callable[[], None]) -> None:
    """Draw the line before the page, which may stop early, and after it, when it may be stale."""
    st.html(f"<style>{_STYLE}{rule_text.CSS}</style>")
    line = st.empty()
    with line.container():
        _status_line()
    page()
    run = session.current_run()
    with line.container():
        st.fragment(_status_line, run_every=None if run is None or run.over else 1)()


def _status_line() -> None:
    data, split = session.current_data()
    sizes = (
        f"{counted(len(data.Y), 'row')} ({len(split.test):,} held out), "
        f"{counted(data.X.shape[1], 'feature')}, {counted(data.Y.shape[1], 'label')}"
    )
    st.html(
        f'<div class="rulescope-status" data-testid="status-line">'
        f"<span><i>Data</i> <b>{html.escape(data.name)}</b> · {sizes}</span>"
        f"<span><i>Run</i> {_run_state()}</span></div>"
    )


def _run_state() -> str:
    run, bench = session.current_run(), session.current_bench()
    if run is None:
        return "none yet"
    parts: list[str] = [] if run.status == "finished" else [run.status]
    if bench is not None:
        rules = bench.draft.rules
        parts.append(style.size_text(len(rules), rules.n_conditions))
        parts += ["edited"] * bool(bench.draft.n_edits)
    data, split = session.current_data()
    if run.data is not data:
        other = "an earlier reading of" if run.data.name == data.name else "other data:"
        parts.append(f"<mark>made on {other} {html.escape(run.data.name)}</mark>")
    elif not np.array_equal(run.split.test, split.test):
        parts.append("<mark>made with other held-out rows</mark>")
    return " · ".join(parts)
