"""Sweeping one or two parameters over several seeds, and adopting a result."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mlcore.evaluation.rule_stability import recurring_features, recurring_rules
from mlcore.evaluation.sweeps import Sweep, parse_values, values_around
from mlcore.evolution.settings import PARAMETERS
from mlcore.metrics import METRICS, metric_for, target_of
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.studies import Study
from mlcore.support.colours import PALETTE
from pages.state import parameters, run_control, session, studying
from pages.ui import live_chart, safe_text
from pages.ui.live_chart import Figure, axis, figure
from pages.views.shared import batch_progress

HEIGHT = 290
# Scores under different objectives cannot be compared.
_SWEEPABLE = [n for n in PARAMETERS if n not in ("objective", "guidance", *parameters.BY_PRESET)]


def show() -> None:
    found = studying.latest(session.visit(), "sweep")
    last: dict[str, Any] = found[1].options if found else {"values": {}, "n_seeds": 5}
    swept = iter(last["values"])
    first, second = next(swept, "max_conditions"), next(swept, None)
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        names = _axis("Parameter", _SWEEPABLE, first, last["values"])
        others = [name for name in _SWEEPABLE if name not in names]
        names += _axis("Second parameter", others, second, last["values"])
        st.number_input(
            "Seeds", 1, 20, last["n_seeds"], key="seeds", width=70, persist_state="session"
        )
        st.button("Sweep", type="primary", on_click=session.doing(_begin, names))
    if found is None:
        st.markdown(
            "A sweep tries each value under several seeds, with the other settings as they are. "
            "It scores them on validation rows from the training part, so the held-out score "
            "stays fair."
        )
    else:
        batch_progress.follow_study(*found, partial(_results, *found))


def _axis(title: str, names: list[str], first: str | None, last: dict[str, Any]) -> list[str]:
    name = st.selectbox(
        title,
        names,
        names.index(first) if first in names else None,
        lambda name: PARAMETERS[name].title,
        key=f"sweep {title}",
        placeholder="None",
        persist_state="session",
    )
    if name is None:
        return []
    key, visit = f"sweep values {name}", session.visit()
    usual = last.get(name) or values_around(
        visit.chosen.settings, name, visit.subject.data.Y.shape[1]
    )
    st.session_state.setdefault(key, ", ".join(map(str, usual)).lower())
    hint = f"With commas between. Each is {PARAMETERS[name].allowed}."
    st.text_input("Values", key=key, help=hint, persist_state="session")
    return [name]


def _begin(names: list[str]) -> None:
    # A field that is still being typed in has not been returned yet, but is in the state.
    values = {name: parse_values(name, st.session_state[f"sweep values {name}"]) for name in names}
    options = {"values": values, "n_seeds": st.session_state.seeds}
    studying.begin_on_current(session.visit(), "sweep", options)


def _results(batch: Batch, study: Study) -> None:
    outcomes, sweep = batch.outcomes, study.plan
    batch_progress.show_if_stale(study, "Sweep", sweep.values)
    table = sweep.table(outcomes)
    batch_progress.show_failures(batch)
    if not table.seeds.any():
        return
    chosen, best = session.visit().chosen, sweep.best(table)
    current = next((n for n, own in enumerate(sweep.points) if own.items() <= chosen.items()), None)
    shown = best if current is None else current
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        spread = f" ± {table.spread[best]:.3f}" * bool(table.seeds[best] > 1)
        st.markdown(
            f"Best{' so far' * (not batch.is_complete)}: "
            f"**{parameters.values_text(sweep.points[best])}**, with {_title(sweep)} "
            f"{table['mean'][best]:.3f}{spread} on validation rows."
        )
        adopted = best if st.button("Use the best", disabled=best == current) else None
    chart, recurring = st.columns([6, 5])
    with chart:
        draw = _curve if len(sweep.values) == 1 else _heat_map
        clicked = live_chart.show(draw(sweep, table, current), "sweep", clickable=True)
        st.caption(
            "Click a result to use its values. Means over seeds on "
            + safe_text.literal(sweep.data.name)
            + ", with one standard deviation." * (draw is _curve)
        )
    with recurring:
        _recurring(sweep, shown, outcomes)
    point = adopted if clicked is None else clicked
    if isinstance(point, int) and point in range(len(sweep.points)):
        session.doing(run_control.set_values, session.visit(), sweep.points[point])()
        st.rerun()


def _recurring(sweep: Sweep, point: int, outcomes: dict[int, Any]) -> None:
    rule_sets = sweep.rule_sets(point, outcomes)
    seeds = st.column_config.ProgressColumn(
        "seeds", format=f"%d of {sweep.n_seeds}", max_value=sweep.n_seeds, width=85
    )
    tables = {"Rules that recur": recurring_rules, "Features that recur": recurring_features}
    for tab, tabulate in zip(st.tabs(list(tables)), tables.values(), strict=True):
        table = tabulate(rule_sets).iloc[:200, [1, 0]]
        columns = {"count": seeds, "rule": st.column_config.TextColumn(width=330)}
        tab.dataframe(
            table, height=HEIGHT - 60, hide_index=True, column_config=columns, row_height=52
        )
    st.caption(
        f"With {parameters.values_text(sweep.points[point])}. Rules that differ only in their "
        "thresholds count as one."
    )


def _ticks(name: str, values: Any) -> dict[str, Any]:
    texts = [parameters.value_text(value) for value in values]
    return axis(PARAMETERS[name].title, tickvals=list(range(len(texts))), ticktext=texts)


def _curve(sweep: Sweep, table: pd.DataFrame, current: int | None) -> Figure:
    known = table.dropna(subset="mean").fillna(0).round(4)
    x, (along,) = known.index.tolist(), (_ticks(*own) for own in sweep.values.items())
    edge = {"x": x, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    traces = [
        edge | {"y": (known["mean"] - known.spread).tolist()},
        edge
        | {"y": (known["mean"] + known.spread).tolist()}
        | {"fill": "tonexty", "fillcolor": "rgba(0, 114, 178, 0.2)"},
        {"x": x, "y": known["mean"].tolist(), "customdata": x, "text": known["size"].tolist()}
        | {"mode": "lines+markers", "line": {"color": PALETTE[0]}}
        | {"marker": {"size": [18 if point == current else 10 for point in x]}}
        | {"hovertemplate": "%{y:.3f} with %{text:.0f} conditions<extra></extra>"},
    ]
    along["range"] = -0.3, len(table) - 0.7
    up = axis(_title(sweep))
    return figure(traces, HEIGHT, top=8, xaxis=along, yaxis=up, hovermode="x")


def _heat_map(sweep: Sweep, table: pd.DataFrame, current: int | None) -> Figure:
    along, up = (_ticks(*own) for own in sweep.values.items())
    height = len(up["tickvals"])

    def grid(column: Any) -> list[list[Any]]:
        cells = [None if pd.isna(cell) else cell for cell in column]
        return [cells[row::height] for row in range(height)]

    cells = (
        {"type": "heatmap", "z": grid(table["mean"]), "customdata": grid(table.index)}
        | {"text": grid(table.spread.fillna(0)), "texttemplate": "%{z:.3f}", "xgap": 2, "ygap": 2}
        | {"hovertemplate": "%{z:.3f} ± %{text:.3f}<extra></extra>", "showscale": False}
        | {"colorscale": "Cividis", "reversescale": METRICS[sweep.metric].is_loss}
    )
    outline = []
    if current is not None:
        x, y = divmod(current, height)
        corners = {"x0": x - 0.5, "x1": x + 0.5, "y0": y - 0.5, "y1": y + 0.5}
        outline = [corners | {"type": "rect", "line": {"color": PALETTE[5], "width": 3}}]
    bare = {"showgrid": False}
    return figure([cells], HEIGHT, top=8, xaxis=along | bare, yaxis=up | bare, shapes=outline)


def _title(sweep: Sweep) -> str:
    return metric_for(sweep.metric, target_of(sweep.data.Y)).title
