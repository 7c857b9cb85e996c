"""Sweeping one or two parameters over several seeds, and adopting a result."""

import html
from collections.abc import Mapping
from functools import partial

import streamlit as st

from mlcore.evaluation.gaps import FEWEST_SEEDS, Gap
from mlcore.evaluation.rule_stability import recurring_features, recurring_rules
from mlcore.evaluation.sweeps import Outcomes, Sweep
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.studies import Study
from mlcore.support.messages import counted
from pages.state import parameters, run_control, session, studying
from pages.ui import controls, live_chart, safe_text
from pages.views.evolve import gap_charts, sweep_form
from pages.views.shared import batch_progress

AROUND_CHART = 420
"""The pixels of the window's height that the rest of the page takes."""
MOST_RECURRING = 200
_RECURRING = {"Rules that recur": recurring_rules, "Features that recur": recurring_features}
_CURVE_KEY = "Lines show one standard deviation, and grey how far chance could go."
_HEAT_MAP_KEY = "Beyond chance, ▲ is better and ▼ is worse than your outlined values."


def show() -> None:
    found = studying.latest(session.visit(), "sweep")
    sweep_form.show(found[1].options if found else None)
    if found is None:
        st.markdown(
            "A sweep tries each value under several seeds, with the other settings as they are, "
            "and says whether any beats your current one. It uses only the training rows, so the "
            "held-out score stays fair."
        )
    else:
        batch_progress.follow_study(*found, partial(_results, *found))


def _results(batch: Batch, study: Study) -> None:
    outcomes, sweep = batch.outcomes, study.plan
    batch_progress.show_if_stale(study, "Sweep")
    batch_progress.show_failures(batch)
    table = sweep.table(outcomes)
    if not table.seeds.any():
        return
    current = sweep.point_of(session.visit().chosen)
    gaps = {} if current is None else sweep.gaps(current, outcomes)
    if not batch.is_active and not batch_progress.is_stale(study):
        _answer(study, outcomes, current, gaps)

    chart, recurring = st.columns([6, 5])
    with chart:
        is_curve = len(sweep.values) == 1
        draw = gap_charts.curve if is_curve else gap_charts.heat_map
        drawn = draw(sweep, table, current, gaps)
        key = _CURVE_KEY if is_curve else _HEAT_MAP_KEY
        drawn["layout"]["meta"] |= {"around": AROUND_CHART, "caption": key}
        clicked = live_chart.show(drawn, "sweep", clickable=True)
    with recurring:
        top_scoring = int((sweep.sign * table["mean"]).idxmax())
        _recurring(sweep, top_scoring if current is None else current, outcomes)
    seeds = counted(sweep.n_seeds, "seed") if batch.is_complete else "the seeds so far"
    about = f"Click a result to use it. Each is the mean of {seeds} on validation rows. {key}"
    safe_text.show_caption([about, batch_progress.scored_under(study)])
    if isinstance(clicked, int) and clicked in range(sweep.n_points):
        _adopt(sweep, clicked)


def _answer(study: Study, outcomes: Outcomes, current: int | None, gaps: Mapping[int, Gap]) -> None:
    sweep = study.plan
    if current is None:
        st.markdown("This sweep did not try your current value. Sweep again to compare with it.")
        return
    now = parameters.values_text(sweep.points[current])
    if (better := sweep.improvement(current, outcomes)) is not None:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(
                f"**{parameters.values_text(sweep.points[better])}** beats your current {now} "
                f"beyond chance: {gap_charts.metric_title(sweep)} improves by "
                f"{gaps[better].gain:.3f}."
            )
            if st.button("Use it", type="primary"):
                _adopt(sweep, better)
    elif any(gap_charts.verdict(gap) != gap_charts.UNJUDGED for gap in gaps.values()):
        st.markdown(f"**Keep {now}.** Nothing that was tried beats it beyond chance.")
    elif study.has_lost_its_splits:
        st.markdown("An earlier version made this sweep. Sweep again to tell its gaps from chance.")
    else:
        st.markdown(
            f"It takes two values, {FEWEST_SEEDS} seeds and enough rows to tell a gap from chance."
        )


def _adopt(sweep: Sweep, point: int) -> None:
    session.doing(run_control.set_values, session.visit(), sweep.points[point])()
    st.rerun()


def _recurring(sweep: Sweep, point: int, outcomes: Outcomes) -> None:
    state = st.session_state
    shown = state.setdefault("recurring", next(iter(_RECURRING)))
    st.segmented_control(
        "What recurs",
        list(_RECURRING),
        required=True,
        label_visibility="collapsed",
        **controls.showing("recurring", shown, partial(setattr, state, "recurring")),
    )
    rule_sets = sweep.rule_sets(point, outcomes)
    table = _RECURRING[shown](rule_sets).iloc[:MOST_RECURRING, :2]
    rows = "".join(
        f'<tr><td style="white-space: nowrap">{count} of {len(rule_sets)}</td>'
        f'<td style="overflow-wrap: anywhere">{html.escape(text)}</td></tr>'
        for text, count in table.itertuples(index=False)
    )
    heading = f"Found with {parameters.values_text(sweep.points[point])}"
    if shown == "Rules that recur":
        heading += ", whatever the thresholds"
    # Its height follows the chart's, less the buttons above it.
    height = f"calc(max({gap_charts.SWEEP_HEIGHT}px, 100vh - {AROUND_CHART}px) - 3.5rem)"
    st.html(
        f'<div tabindex="0" role="region" aria-label="{shown}" style="max-height: {height}; '
        f'overflow: auto"><table class="texts"><tr><th>Seeds</th><th>{html.escape(heading)}</th>'
        f"</tr>{rows}</table></div>"
    )
