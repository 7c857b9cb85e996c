"""The line at the top of every page, which names the current data set and model."""

import html
from collections.abc import Callable

import streamlit as st

from mlcore.rules import rule_html
from mlcore.support.errors import DataError
from mlcore.support.messages import counted
from pages.state import address, guiding, run_control, server, session, visitors
from pages.state.visit import Visit
from pages.ui import controls, polling, safe_text, style


def around(page: Callable[[], None], is_lesson: bool) -> None:
    """Draw the line before the page, which may stop early, and after it, when it may be stale."""
    st.html(f"<style>{style.CSS}{rule_html.CSS}</style>")
    try:
        visit = session.visit()
    except DataError as error:
        safe_text.show_error(error)
        return
    line = st.empty()
    if visit.remembered is None:
        with line.container(), st.spinner("Opening your work…"):
            address.arrive(visit, st.query_params.to_dict())
    elif not st.query_params:  # A page switch empties it, and the new page may be slow to draw.
        _write_address(visit, is_lesson)
    visit.check_run()
    guiding.follow_data(visit)
    with line.container():
        _status_line()
    with visit.telling():
        page()
    if (run := visit.run) and not run.is_active and not run.saving_error:
        run.save()  # The page may have worked out its sizes.
    _write_address(visit, is_lesson)
    with line.container():
        seconds = 3 * server.tick_seconds() if run and run.is_active else None
        polling.follow(_status_line, seconds, lambda: run and run.is_open_to(visit.owner))
        _warnings(visit)
    with st.container(key="unseen"):
        controls.ignore_double_clicks()


def _write_address(visit: Visit, is_lesson: bool) -> None:
    """A lesson's address is handed out, so it names nothing of the visitor's."""
    address.remember(visit)
    given = st.query_params.to_dict()
    wanted = {name: text for name, text in given.items() if name not in address.KEYS}
    wanted |= {} if is_lesson else address.query(visit)
    if wanted != given:
        st.query_params.from_dict(wanted)


def _warnings(visit: Visit) -> None:
    for message in dict.fromkeys(visit.messages):
        safe_text.show_error(message)
    visit.messages.clear()
    if visitors.will_be_forgotten():
        safe_text.show_notices(
            ["Your browser sent no cookie, so a reload will empty your list of runs."]
        )
    if (run := visit.own_run) and run.saving_error:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            safe_text.show_error(
                f"This run could not be stored: {run.saving_error}. It lasts only while the server "
                "is up. Export it on the Runs page, or free some space and try again."
            )
            st.button("Try again", on_click=run.save)


def _status_line() -> None:
    _, data, split = (visit := session.visit()).subject
    sizes = (
        f"{counted(len(data.Y), 'row')} ({len(split.test):,} held out), "
        f"{counted(data.X.shape[1], 'feature')}, {counted(data.Y.shape[1], 'label')}"
    )
    st.html(
        f'<div class="rulescope-status" data-testid="status-line">'
        f"<span><i>Data</i> <b>{html.escape(data.name)}</b> · {sizes}</span>"
        f"<span>{_model_state(visit)}</span></div>"
    )


def _model_state(visit: Visit) -> str:
    if file := visit.model_file:
        parts = [f"<i>Model file</i> <b>{html.escape(file.name)}</b>"]
        parts.append(style.size_text(len(file.rules), file.rules.n_conditions))
        return " · ".join(parts + ["edited"] * (file.rules != file.saved.rules))
    if (run := visit.run) is None:
        return "<i>Run</i> none yet"
    run.watch()
    record, data = run.record, visit.subject.data
    parts = [f"<b>{html.escape(record.name)}</b>"] + ["live try"] * record.is_try
    if visit.own_run is None:
        parts.append("<mark>someone else's: read only</mark>")
    elif record.is_shared and visitors.is_shared():
        parts.append("<mark>shared</mark>")
    if run.status != "finished":
        parts.append(f"place {place} in the queue" if (place := run.place) else run.status)
    if editor := visit.editor:
        parts.append(style.size_text(len(editor.rules), editor.rules.n_conditions))
        parts += ["edited"] * bool(editor.n_edits)
    if run.subject.data is not data:
        other = "an earlier reading of" if run.subject.data.name == data.name else "other data:"
        parts.append(f"<mark>made on {other} {html.escape(run.subject.data.name)}</mark>")
    elif not run_control.fits_data(visit, run):
        parts.append("<mark>made with other held-out rows</mark>")
    return " · ".join(parts)
