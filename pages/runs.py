"""Which of my tries was best, and what differed?"""

from functools import partial

import pandas as pd
import streamlit as st

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.state import SEARCH
from mlcore.metrics import METRICS
from mlcore.runs.record import LONGEST_NAME, Record
from mlcore.runs.store import Entry
from pages.state import parameters, run_control, server, session, visitors
from pages.ui import safe_text, style
from pages.views.runs import side_by_side

STORE, OWNER = server.STORE, visitors.owner()


def go_to_run(run_id: str, replay: bool = False) -> None:
    run = STORE.open(run_id)
    run_control.take_up(
        STORE.replay(OWNER, run, run_control.PACES["Easy to watch"]) if replay else run
    )
    st.session_state.previous = run.record if replay else None
    if replay and run.record.search != SEARCH:
        session.tell("The search has changed since the original was made, so the rules may differ.")
    st.switch_page("pages/evolve.py")


def delete(entries: list[Entry]) -> None:
    for entry in entries:
        STORE.delete(OWNER, entry.id)
        if (run := session.current_run()) and run.id == entry.id:
            session.set_run(None)


def take_in(key: str) -> None:
    st.session_state.imports = st.session_state.get("imports", 0) + 1
    if file := st.session_state[key]:
        run_control.take_up(STORE.take_in(OWNER, file.name, file.getvalue()))


def importer() -> None:
    key = f"import_{st.session_state.get('imports', 0)}"
    with st.popover("Import", key=f"{key}_popover"):
        st.file_uploader(
            "An exported run", key=key, on_change=session.telling(take_in), args=(key,)
        )


def row(entry: Entry, metric: str) -> dict[str, object]:
    if (record := entry.record) is None:
        return {"name": entry.id[:6], "status": entry.status}
    model = record.figures
    unusual = parameters.unusual(side_by_side.settings_of(record))
    return {
        "name": record.name + " (live try)" * record.is_try,
        "data": record.data_name,
        "held out": model.get(f"test_{metric}"),
        "training": model.get(f"train_{metric}"),
        "rules": model.get("rules"),
        "conditions": model.get("conditions"),
        "status": entry.status,
        "started": record.created,
        "settings": parameters.values_text(unusual)
        + ", changed in mid-run" * bool(record.changes()),
    }


def choose(entries: list[Entry], metric: str) -> list[Entry]:
    ids, run = [entry.id for entry in entries], session.current_run()
    score = st.column_config.NumberColumn(format=style.SCORE_FORMAT)
    shown = st.dataframe(
        pd.DataFrame([row(entry, metric) for entry in entries]),
        height=min(38 + 35 * len(entries), 230),
        hide_index=True,
        placeholder="",
        column_config={
            "held out": score,
            "training": score,
            "started": st.column_config.DatetimeColumn(format="distance"),
        },
        key=f"runs_{hash(tuple(ids))}",
        on_select="rerun",
        selection_mode="multi-row",
        selection_default={
            "selection": {"rows": [ids.index(run.id) if run and run.id in ids else 0]}
        },
    )
    return [entries[place] for place in sorted(shown["selection"]["rows"])]


def actions_on_one(run_id: str, record: Record) -> None:
    if st.button("Open", type="primary"):
        session.telling(go_to_run)(run_id)
    if st.button("Replay", help="Run it again from its seed, with each change that it recorded."):
        session.telling(go_to_run)(run_id, replay=True)
    with (
        st.popover("Rename", key=f"rename_{run_id}_{record.name}"),
        st.form("rename", border=False),
    ):
        name = st.text_input("Name", record.name, max_chars=LONGEST_NAME, key=f"name_{run_id}")
        if st.form_submit_button("Save the name", type="primary"):
            session.telling(lambda: STORE.open(run_id).rename(name))()
            st.rerun()
    st.download_button(
        "Export",
        partial(STORE.export, run_id),
        f"run-{run_id[:6]}.zip",
        help="One file with the run's data, settings, history, rules and edits.",
        on_click="ignore",
    )


def show(entries: list[Entry]) -> None:
    bar = st.container(horizontal=True, vertical_alignment="center")
    actions = bar.container(horizontal=True, vertical_alignment="center")
    metric = bar.selectbox(
        "Score",
        OBJECTIVES,
        format_func=lambda name: f"Scores: {METRICS[name].title}",
        label_visibility="collapsed",
        width=230,
    )
    bar.space(140)  # The table's own buttons appear here.
    chosen = choose(entries, metric)
    sound = {entry.id: entry.record for entry in chosen if entry.record}
    with actions:
        if len(sound) == len(chosen) == 1:
            actions_on_one(*next(iter(sound.items())))
        if chosen:
            title = "Delete" if len(chosen) == 1 else f"Delete {len(chosen)} runs"
            with st.popover(title, key=f"delete_{hash(tuple(entry.id for entry in chosen))}"):
                st.markdown("Data, rules and edits go too, and links stop working.")
                st.button("Delete for good", on_click=session.telling(delete), args=(chosen,))
        importer()
    safe_text.show_notices([entry.fault for entry in chosen if entry.fault])
    if sound:
        side_by_side.show(sound, metric)
    if len(sound) < 2:
        st.caption("Tick two or more runs to compare them.")


if listed := STORE.entries(OWNER):
    show(listed)
else:
    st.markdown("You have no runs yet. Each one that you start is kept here.")
    with st.container(horizontal=True):
        if st.button("Evolve rules", type="primary"):
            st.switch_page("pages/evolve.py")
        importer()
