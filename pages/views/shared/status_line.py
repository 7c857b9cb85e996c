"""The line at the top of every page, which names the current data set and model."""

import html
from collections.abc import Callable

import streamlit as st

from mlcore.rules.display import rule_html
from mlcore.runs.stored import GoneError
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, some
from pages.state import address, run_control, server, session, visitors
from pages.state.visit import Visit
from pages.ui import controls, gone_widgets, safe_text, style
from pages.views.shared import trash

LESSONS = "learn"


def around(page: Callable[[], None], path: str) -> None:
    """Draw the line before the page, which may stop early, and after it, when it may be stale."""
    st.html(f"<style>{style.CSS}{rule_html.CSS}</style>")
    try:
        visit = session.visit()
    except DataError as error:
        safe_text.show_error(error)
        return
    line = st.empty()
    with visit.lock.held(), visit.reporting_errors():
        is_new = visit.stored_address is None
        if is_new:
            with line.container(), st.spinner("Opening your work…"):
                address.arrive(visit, st.query_params.to_dict())
        visit.refresh(path)
        run_control.follow_run(visit)
        # A page switch empties the address, and the new page may be slow to draw.
        if not (is_new or st.query_params):
            _write_address(visit, path == LESSONS)
    with line.container():
        _status_line()
    with visit.reporting_errors():
        page()
    with visit.reporting_errors():
        visit.drop_lost_things()  # Drawing takes a while.
    if (run := visit.run) and not run.is_active and run not in visit.gate.unsaved():
        run.save()  # The page may have worked out its sizes.
    with visit.reporting_errors():
        _write_address(visit, path == LESSONS)
    with line.container():
        has_news = (run and run.is_active) or visit.gate.unsaved()
        seconds = 3 * server.tick_seconds() if has_news else None
        session.follow(_status_line, seconds, lambda: len(visit.gate.unsaved()))
        _warnings(visit)
        trash.undo_line()
    with st.container(key="unseen"):
        controls.run_page_script()
    gone_widgets.forget()


def _write_address(visit: Visit, is_lesson: bool) -> None:
    """A lesson's address is handed out, so it names nothing of the visitor's."""
    address.remember(visit)
    given = st.query_params.to_dict()
    wanted = {name: text for name, text in given.items() if name not in address.KEYS}
    wanted |= {} if is_lesson else address.query(visit)
    if wanted != given:
        st.query_params.from_dict(wanted)


def _warnings(visit: Visit) -> None:
    messages = visit.take_messages()
    for message in messages.errors:
        safe_text.show_error(message)
    notices = list(messages.notices)
    if visitors.will_be_forgotten():
        notices.append("Your browser sent no cookie, so a reload will empty your list of runs.")
    safe_text.show_notices(notices)
    if unsaved := visit.gate.unsaved():
        titles, cause = some([thing.title for thing in unsaved]), next(iter(unsaved.values()))
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            safe_text.show_error(
                f"This could not be stored: {titles}. {cause}. It lasts while the server is up, "
                "and is stored as soon as the disk takes it. Free some space, or export your runs."
            )
            st.button("Try again", on_click=visit.gate.try_saving_again)


def _status_line() -> None:
    visit = session.visit()
    data, split = visit.subject.data, visit.subject.split
    sizes = (
        f"{counted(len(data.Y), 'row')} ({len(split.test):,} held out), "
        f"{counted(data.X.shape[1], 'feature')}, {counted(data.Y.shape[1], 'label')}"
    )
    try:
        model = _model_state(visit)
    except GoneError:  # It has gone in this instant, and the next drawing will say so.
        model = ""
    st.html(
        f'<div class="rulescope-status" data-testid="status-line">'
        f"<span><i>Data</i> <b>{html.escape(data.name)}</b> · {sizes}</span>"
        f"<span>{model}</span></div>"
    )


def _model_state(visit: Visit) -> str:
    if file := visit.model_file:
        parts = [f"<i>Model file</i> <b>{html.escape(file.title)}</b>"]
        parts.append(style.size_text(len(file.rules), file.rules.n_conditions))
        if file.rules != file.saved.rules:
            parts.append("edited")
        return " · ".join(parts)
    if (run := visit.run) is None:
        return "<i>Run</i> none yet"
    run.watch()
    record, data = run.record, visit.subject.data
    parts = [f"<b>{html.escape(record.name)}</b>"]
    if record.is_try:
        parts.append("live try")
    if visit.owned_run is None:
        parts.append("<mark>someone else's: read only</mark>")
    elif record.is_shared and visitors.is_shared():
        parts.append("<mark>shared</mark>")
    if run.status != "finished":
        parts.append(f"place {place} in the queue" if (place := run.place) else run.status)
    if editor := visit.editor:
        parts.append(style.size_text(len(editor.rules), editor.rules.n_conditions))
        if editor.n_edits:
            parts.append("edited")
    if (made_on := visit.gate.subject_of(run).data) is not data:
        other = "an earlier reading of" if made_on.name == data.name else "other data:"
        parts.append(f"<mark>made on {other} {html.escape(made_on.name)}</mark>")
    elif not run_control.is_on_current_data(visit, run):
        parts.append("<mark>made with other held-out rows</mark>")
    return " · ".join(parts)
