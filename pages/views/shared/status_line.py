"""The line at the top of every page, which names the current data set and run."""

import html
from collections.abc import Callable

import streamlit as st

from mlcore.support.messages import counted
from pages.state import address, run_control, server, session, visitors
from pages.ui import polling, rule_html, safe_text, style

_STYLE = """
[data-testid="stMainBlockContainer"] { padding: 3.75rem 2.5rem 3rem; }
.st-key-settings-panel { padding: 0 0.75rem 0 0.4rem; }
.rulescope-status { display: flex; gap: 2rem; font-size: 0.85rem; margin-bottom: -0.4rem; }
.rulescope-status > span { white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
.rulescope-status i { font-style: normal; opacity: 0.65; margin-right: 0.3rem; }
.rulescope-status mark { background: #E69F0033; color: inherit; padding: 0 0.3rem; }
"""


def around(page: Callable[[], None]) -> None:
    """Draw the line before the page, which may stop early, and after it, when it may be stale."""
    st.html(f"<style>{_STYLE}{rule_html.CSS}</style>")
    line = st.empty()
    with line.container():
        address.follow()
    with line.container():
        _status_line()
    page()
    if (run := session.own_run()) and (editor := session.current_editor()):
        if editor.edits != run.model.edits.get(editor.generation):
            run.model.adopt(editor)
            run.save(for_good=True)
        elif not run.is_active:
            run.save()
    address.write()
    is_going = (run := session.current_run()) is not None and run.is_active
    with line.container():
        polling.follow(_status_line, 3 * server.tick_seconds() if is_going else None)
        _warnings()


def _warnings() -> None:
    for message in st.session_state.pop("messages", []):
        safe_text.show_error(message)
    if visitors.will_be_forgotten():
        safe_text.show_notices(
            ["Your browser sent no cookie, so a reload will empty your list of runs."]
        )
    if (run := session.own_run()) and run.saving_error:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            safe_text.show_error(
                f"This run could not be stored: {run.saving_error}. It lasts only while the server "
                "is up. Export it on the Runs page, or free some space and try again."
            )
            st.button("Try again", on_click=run.save)


def _status_line() -> None:
    data, split = session.current_data()
    sizes = (
        f"{counted(len(data.Y), 'row')} ({len(split.test):,} held out), "
        f"{counted(data.X.shape[1], 'feature')}, {counted(data.Y.shape[1], 'label')}"
    )
    st.html(
        f'<div class="rulescope-status" data-testid="status-line">'
        f"<span><i>Data</i> <b>{html.escape(data.name)}</b> · {sizes}</span>"
        f"<span>{_run_state()}</span></div>"
    )


def _run_state() -> str:
    run, editor = session.current_run(), session.current_editor()
    if run is None:
        return "<i>Run</i> none yet"
    run.watch()
    parts = [f"<b>{html.escape(run.record.name)}</b>"] + ["live try"] * run.record.is_try
    parts += ["<mark>someone else's: read only</mark>"] * (run is not session.own_run())
    if run.status != "finished":
        parts.append(f"place {place} in the queue" if (place := run.place) else run.status)
    if editor is not None:
        rules = editor.rules
        parts.append(style.size_text(len(rules), rules.n_conditions))
        parts += ["edited"] * bool(editor.draft.n_edits)
    if run.subject.data is not (data := session.current_data()[0]):
        other = "an earlier reading of" if run.subject.data.name == data.name else "other data:"
        parts.append(f"<mark>made on {other} {html.escape(run.subject.data.name)}</mark>")
    elif not run_control.fits_data(run):
        parts.append("<mark>made with other held-out rows</mark>")
    return " · ".join(parts)
