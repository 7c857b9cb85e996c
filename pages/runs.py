"""Which of my tries was best, and what differed?"""

import re
from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.metrics import METRICS
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import LONGEST_NAME, Record
from mlcore.runs.storage.store import Entry
from pages.state import parameters, run_control, session, visitors
from pages.state.parameters import Chosen
from pages.state.visit import Visit
from pages.ui import controls, safe_text, style
from pages.views.runs import side_by_side

visit = session.visit()


def go_to_run(run_id: str, action: Callable[[Visit, Run], None]) -> None:
    with visit.telling():
        action(visit, visit.store.open(run_id))
        st.switch_page("pages/evolve.py")


def delete(entries: list[Entry]) -> None:
    for entry in entries:
        visit.store.delete(visit.owner, entry.id)
        if visit.run and visit.run.id == entry.id:
            visit.set_run(None)


def take_in(files: dict[str, bytes]) -> None:
    visit.n_uploads += 1
    for name, content in files.items():
        run_control.take_up(visit, visit.store.take_in(visit.owner, name, content))


def importer() -> None:
    with st.popover("Import", key=f"import_{visit.n_uploads}_popover"):
        controls.uploader("An exported run", f"import_{visit.n_uploads}", session.doing(take_in))


def row(entry: Entry, metric: str) -> dict[str, object]:
    if (record := entry.record) is None:
        return {"name": entry.id[:6], "status": entry.status}
    model = record.figures
    unusual = Chosen.of_model(record).unusual
    return {
        "name": record.name + " (live try)" * record.is_try,
        "data": record.data_name,
        "held out": model.get(f"test_{metric}"),
        "training": model.get(f"train_{metric}"),
        "rules": model.get("rules"),
        "conditions": model.get("conditions"),
        "status": entry.status
        + ", edited" * bool(record.edited)
        + ", shared" * (record.is_shared and visitors.is_shared()),
        "started": record.created,
        "settings": parameters.values_text(unusual)
        + ", changed in mid-run" * bool(record.changes()),
    }


def choose(entries: list[Entry], metric: str) -> list[Entry]:
    ids, run = [entry.id for entry in entries], visit.run
    score = st.column_config.NumberColumn(format=style.SCORE_FORMAT)
    shown = style.tall_table(
        "runs",
        pd.DataFrame([row(entry, metric) for entry in entries]),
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


def sharing(run_id: str, record: Record) -> None:
    with (
        st.popover("Shared" if record.is_shared else "Share", key=f"share_{run_id}"),
        st.container(width=640),
    ):
        if record.is_shared:
            st.markdown(
                "Anyone with this link can open the run, **and see every row of its data**."
            )
            page = (st.context.url or "").rstrip("/").rpartition("/")[0]
            st.code(f"{page}/evolve?run={run_id}", language=None, wrap_lines=True)
        else:
            st.markdown(
                "Only you can open this run. If you share it, anyone with its link can, and **its "
                "data goes with it**: they see every row. You can stop sharing at any time."
            )
        title, wanted = (
            "Stop sharing" if record.is_shared else "Share it, with its data",
            not record.is_shared,
        )
        share = session.doing(lambda: visit.store.open(run_id).share(wanted))
        st.button(title, f"{title}_{run_id}", on_click=share, type="primary")


def actions_on_one(run_id: str, record: Record) -> None:
    if st.button("Open", f"open_{run_id}", type="primary"):
        go_to_run(run_id, run_control.take_up)
    replays = "Run it again from its seed, with each change that it recorded."
    if st.button("Replay", f"replay_{run_id}", help=replays):
        go_to_run(run_id, run_control.replay)
    with (
        st.popover("Rename", key=f"rename_{run_id}_{record.name}"),
        st.form(f"rename_{run_id}", border=False),
    ):
        st.text_input("Name", record.name, max_chars=LONGEST_NAME, key=(key := f"name_{run_id}"))
        rename = session.doing(lambda: visit.store.open(run_id).rename(st.session_state[key]))
        st.form_submit_button("Save the name", type="primary", on_click=rename)
    if visitors.is_shared():
        sharing(run_id, record)
    st.download_button(
        "Export",
        partial(visit.store.export, run_id),
        (re.sub(r"\W+", "-", record.name).strip("-") or "run") + ".zip",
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
            key = f"delete_{hash(tuple(entry.id for entry in chosen))}"
            with st.popover(title, key=key):
                st.markdown(
                    "Rules and edits go too, and links stop working. An upload stays until you "
                    "remove it on the Data page."
                )
                st.button("Delete for good", f"{key}_now", on_click=session.doing(delete, chosen))
        importer()
        if len(chosen) != 1:
            st.caption("To open a run, tick it alone.", width="content")
    safe_text.show_notices([entry.fault for entry in chosen if entry.fault])
    if sound:
        side_by_side.show(sound, metric)
    if len(sound) < 2:
        st.caption("Tick two or more runs to compare them.")


if listed := visit.store.entries(visit.owner):
    show(listed)
else:
    st.markdown("You have no runs yet. Each one that you start is kept here.")
    with st.container(horizontal=True):
        if st.button("Evolve rules", type="primary"):
            st.switch_page("pages/evolve.py")
        importer()
