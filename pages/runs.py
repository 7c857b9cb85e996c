"""Which of my tries was best, and what differed?"""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from mlcore.runs.jobs.run import Run
from mlcore.runs.record import LONGEST_NAME, Record
from mlcore.runs.storage import run_files
from mlcore.runs.storage.entries import Entry
from mlcore.runs.stored import DamagedError
from pages.state import file_choice, run_control, server, session, visitors
from pages.state.data_choice import Uploaded
from pages.state.visit import Visit
from pages.ui import controls, safe_text
from pages.views.runs import side_by_side, table
from pages.views.shared import evolve_button, trash

WHAT_GUESTS_GET = (
    "**They see every row's features and labels, and can keep a copy.** They get neither the file "
    "nor the columns that you left out."
)
visit = session.visit()


def on_run(action: Callable[..., None], run_id: str, *arguments: Any) -> None:
    """Open a listed run, and call an action of `run_control` on it."""
    action(visit, visit.gate.open(Run, run_id), *arguments)


def go_to_run(entry: Entry, action: Callable[[Visit, Run], None]) -> None:
    """Open or replay a run, and show it on the Evolve page."""
    with visit.reporting_errors():
        try:
            on_run(action, entry.id)
        except DamagedError as error:
            visit.errors.append(str(error))
            go_to_its_model(entry)
        st.switch_page("pages/evolve.py")


def go_to_its_model(entry: Entry) -> None:
    """Show the rules of a damaged run as a model file. It raises if they are damaged too."""
    content = visit.gate.model_of(entry.id).to_whole_json()
    file_choice.take_model(visit, f"{entry.title}.json", content)
    visit.notices.append("Its rules are whole. Here they are, as a model file.")
    st.switch_page("pages/rules.py")


def import_runs(files: Uploaded) -> None:
    visit.widget_edition += 1
    for name, content in files:
        run_control.import_run(visit, name, content)
    visit.ticked_runs = None


def import_menu() -> None:
    key = f"import_{visit.widget_edition}"
    with st.popover("Import", key=f"{key}_popover"):
        controls.uploader("An exported run", key, session.doing(import_runs))


def share_menu(run_id: str, record: Record) -> None:
    with (
        st.popover("Shared" if record.is_shared else "Share", key=f"share_{run_id}"),
        st.container(width=640),
    ):
        if record.share_key is None:
            st.markdown(
                "Only you can open this run. If you share it, anyone with its link can. "
                f"{WHAT_GUESTS_GET} You can stop sharing at any time."
            )
        else:
            st.markdown(f"Anyone with this link can open the run. {WHAT_GUESTS_GET}")
            base_url = (st.context.url or "").rstrip("/").rpartition("/")[0]
            link = f"{base_url}/evolve?run={run_id}{record.share_key}"
            st.code(link, language=None, wrap_lines=True)
        title = "Stop sharing" if record.is_shared else "Share it, with its data"
        share = session.doing(on_run, run_control.share, run_id, not record.is_shared)
        st.button(title, f"{title}_{run_id}", on_click=share, type="primary")


def rename_menu(run_id: str, record: Record) -> None:
    key = f"rename {run_id} {record.name}"  # A new name makes a new popover, which is closed.

    def rename() -> None:
        on_run(run_control.change, run_id, Run.rename, st.session_state[f"{key} field"])

    with st.popover("Rename", key=key), st.form(f"{key} form", border=False):
        st.text_input("Name", record.name, max_chars=LONGEST_NAME, key=f"{key} field")
        st.form_submit_button("Save the name", type="primary", on_click=session.doing(rename))


def actions_on_one(entry: Entry) -> None:
    if st.button("Open", f"open_{entry.id}", type="primary"):
        go_to_run(entry, run_control.open_run)
    record = entry.record
    if record is None:  # It is damaged.
        return
    replay_help = "Run it again with the same seed, repeating any changes of settings on the way."
    if st.button("Replay", f"replay_{entry.id}", help=replay_help):
        go_to_run(entry, run_control.replay)
    rename_menu(entry.id, record)
    if visitors.is_shared():
        share_menu(entry.id, record)
    file_stem = re.sub(r"\W+", "-", record.name).strip("-") or "run"
    session.download_button(
        "Export",
        f"{file_stem}.zip",
        lambda: run_files.export(visit.gate.open(Run, entry.id)),
        key=f"export_{entry.id}",
        help="One file with the run's settings, history, rules and edits, and its data's features "
        "and labels. The file that you uploaded, and the columns that you left out, are not in it.",
    )


def show(entries: list[Entry]) -> None:
    bar = st.container(horizontal=True, vertical_alignment="center")
    # The actions stand above the table, but depend on what is ticked in it.
    actions = bar.container(horizontal=True, vertical_alignment="center")
    titles = table.metric_titles(entries)
    metric = bar.selectbox(
        "Score",
        list(titles),
        format_func=lambda name: f"Scores: {titles[name]}",
        label_visibility="collapsed",
        width=230,
    )
    bar.space(140)  # The grid's buttons appear here when the pointer is over it.
    ticked = table.show(entries, metric)
    with actions:
        if len(ticked) == 1:
            actions_on_one(ticked[0])
        if ticked:
            title = "Delete" if len(ticked) == 1 else f"Delete {len(ticked)} runs"
            trash.confirmation("Delete", title, ticked, "Rules, edits and any shared link go too.")
        import_menu()
        trash.listing()
        if len(ticked) != 1:
            st.caption("To open a run, tick it alone.", width="content")
    safe_text.show_notices([entry.fault for entry in ticked if entry.fault])
    records = {entry.id: entry.record for entry in ticked if entry.record}
    if records:
        side_by_side.show(records, metric)
    if len(records) < 2 <= len(entries):
        st.caption("Tick two or more runs to compare them.")


def statuses(entries: list[Entry]) -> dict[str, str]:
    return {entry.id: entry.status for entry in entries}


def redraw_if_changed() -> None:
    if statuses(visit.gate.entries(Run)) != listed_statuses:
        st.rerun()


# A run is listed only from its first rules on, so the current one may be yet to come.
is_awaited = visit.owned_run is not None and visit.owned_run.is_active
listed = visit.gate.entries(Run)
listed_statuses = statuses(listed)
for listed_run in listed:
    visit.gate.see(listed_run)
if listed:
    show(listed)
else:
    st.markdown("You have no runs yet. Each one that you start is kept here.")
    with st.container(horizontal=True):
        evolve_button.show()
        import_menu()
        trash.listing()
if "running" in listed_statuses.values() or is_awaited:
    session.follow(redraw_if_changed, 3 * server.tick_seconds())
