"""The table of runs. A tick belongs to a run, wherever that now stands in the table."""

import pandas as pd
import streamlit as st

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.metrics import common_target, metric_for, suited_metrics
from mlcore.runs.storage.entries import Entry
from pages.state import parameters, session, visitors
from pages.state.parameters import ChosenSettings
from pages.ui import grid_names, style

ROWS_IN_VIEW = 6  # At its least height, which page.css sets.


def metric_titles(entries: list[Entry]) -> dict[str, str]:
    """Return the metrics that the runs can be listed by, with the titles that fit them all."""
    target = common_target(entry.record.target for entry in entries if entry.record)
    suited = suited_metrics(target)
    return {name: metric_for(name, target).title for name in OBJECTIVES if name in suited}


def show(entries: list[Entry], metric: str) -> list[Entry]:
    """Show the runs with their scores under a metric, and return the ticked ones."""
    visit = session.visit()
    ids = [entry.id for entry in entries]
    ticked = _first_ticks(ids) if visit.ticked_runs is None else visit.ticked_runs
    # The browser knows rows only by their places, so each list of runs gets a new widget.
    key = f"runs_{hash(tuple(ids))}"

    def tick() -> None:
        visit.ticked_runs = [ids[place] for place in st.session_state[key]["selection"]["rows"]]

    score = st.column_config.NumberColumn(format=style.SCORE_FORMAT)
    ticked_places = [place for place, run_id in enumerate(ids) if run_id in ticked]
    data_names = grid_names.shortened(
        (entry.record.data_name for entry in entries if entry.record), grid_names.WIDE
    )
    shown = style.tall_table(
        "runs",
        pd.DataFrame([_row(entry, metric, data_names) for entry in entries]),
        hide_index=True,
        placeholder="",
        column_config={
            "held out": score,
            "training": score,
            "started": st.column_config.DatetimeColumn(format="distance"),
        },
        key=key,
        on_select=tick,
        selection_mode="multi-row",
        selection_default={"selection": {"rows": ticked_places}},
    )
    chosen = [entries[place] for place in sorted(shown["selection"]["rows"])]
    visit.ticked_runs = [entry.id for entry in chosen]
    return chosen


def _first_ticks(ids: list[str]) -> list[str]:
    """Tick the current run, or else the latest, but never one that is out of view."""
    run = session.visit().run
    wanted = run.id if run and run.id in ids else ids[0]
    return [wanted] if wanted in ids[:ROWS_IN_VIEW] else []


def _row(entry: Entry, metric: str, data_names: dict[str, str]) -> dict[str, object]:
    if (record := entry.record) is None:
        return {"name": entry.title, "status": entry.status}
    status = [entry.status]
    if record.edited:
        status.append("edited")
    if record.is_shared and visitors.is_shared():
        status.append("shared")
    settings = parameters.values_text(ChosenSettings.of_model(record).non_default)
    if record.changes():
        settings += ", changed in mid-run"
    return {
        "name": f"{record.name} (live try)" if record.is_try else record.name,
        "data": data_names[record.data_name],
        "held out": record.figures.get(f"test_{metric}"),
        "training": record.figures.get(f"train_{metric}"),
        "rules": record.figures.get("rules"),
        "conditions": record.figures.get("conditions"),
        "status": ", ".join(status),
        "started": record.created,
        "settings": settings,
    }
