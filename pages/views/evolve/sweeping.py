"""Sweeping one or two parameters over several seeds, and adopting a result."""

import html
from collections.abc import Mapping
from functools import partial

import streamlit as st

from mlcore.evaluation.rule_review.rule_stability import recurring_features, recurring_rules
from mlcore.evaluation.tuning.gaps import FEWEST_SEEDS, Gap
from mlcore.evaluation.tuning.sweeps import Sweep, TrialOutcomes
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.studies import Study
from mlcore.support.messages import counted
from pages.state import parameters, run_control, session, studying
from pages.ui import controls, live_chart, safe_text, text_table
from pages.ui.text_table import ColumnHeading
from pages.views.evolve import gap_charts, sweep_form
from pages.views.shared import batch_progress

AROUND_CHART = 420
"""The pixels of the window's height that the rest of the page takes."""
MOST_RECURRING = 200
_RECURRING = {"Rules that recur": recurring_rules, "Features that recur": recurring_features}
_VERDICTS = {
    gap_charts.BETTER: "is better, beyond chance",
    gap_charts.WORSE: "is worse, beyond chance",
    gap_charts.UNCLEAR: "differs by no more than chance",
    gap_charts.UNJUDGED: "is not tested for chance",
}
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
    sweep = study.plan
    outcomes = batch.outcomes
    batch_progress.show_if_stale(study, "Sweep")
    batch_progress.show_failures(batch)
    table = sweep.table(outcomes)
    scored_points = table.index[table["seeds"] > 0].tolist()
    if not scored_points:
        return
    # A *point* is one value of each swept parameter, and is known by its number.
    current = sweep.point_of(session.visit().chosen)
    gaps = {} if current is None else sweep.gaps(current, outcomes)
    if not batch.is_active and not batch_progress.is_stale(study):
        _answer(study, outcomes, current, gaps)

    if len(sweep.values) == 1:
        chart = gap_charts.curve(sweep, table, current, gaps)
        key = _CURVE_KEY
    else:
        chart = gap_charts.heat_map(sweep, table, current, gaps)
        key = f"The cells show {gap_charts.metric_title(sweep)}. {_HEAT_MAP_KEY}"
    caption = batch_progress.saved_caption(batch, study, key)
    chart["layout"]["meta"] |= {"around": AROUND_CHART, "caption": caption}
    left, right = st.columns([6, 5])
    with left:
        picked = _picked(sweep, live_chart.show(chart, "sweep", clickable=True))
    with right:
        if picked is not None and picked != current:
            _offer(sweep, picked, gaps.get(picked))
        wanted = (point for point in (picked, current) if point is not None)
        listed = next((point for point in wanted if point in scored_points), scored_points[0])
        _recurring(sweep, listed, outcomes)
    seeds = counted(sweep.n_seeds, "seed") if batch.is_complete else "the seeds so far"
    about = (
        f"Click a result to see its rules. Each is the mean of {seeds} on validation rows. {key}"
    )
    safe_text.show_caption([about, batch_progress.scored_under(study)])


def _picked(sweep: Sweep, clicked: object) -> int | None:
    """Return the point that was clicked last. It stays picked in any sweep that has its values."""
    if isinstance(clicked, int) and clicked in range(sweep.n_points):
        st.session_state.swept_values = sweep.points[clicked]
    return sweep.point_of(st.session_state.get("swept_values", {}))


def _offer(sweep: Sweep, point: int, gap: Gap | None) -> None:
    """Offer a clicked value. One that does not win may still be wanted, for its smaller models."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        values = parameters.values_text(sweep.points[point])
        st.markdown(f"**{values}** {_VERDICTS[gap_charts.verdict(gap)]}.")
        if st.button("Use this value"):
            _adopt(sweep, point)


def _answer(
    study: Study, outcomes: TrialOutcomes, current: int | None, gaps: Mapping[int, Gap]
) -> None:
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
    elif study.has_outdated_splits:
        st.markdown("An earlier version made this sweep. Sweep again to tell its gaps from chance.")
    else:
        st.markdown(
            "This sweep is too small to tell a gap from chance. That needs at least two values "
            f"and {FEWEST_SEEDS} seeds, and enough rows, or groups of rows, to score them on."
        )


def _adopt(sweep: Sweep, point: int) -> None:
    session.do(run_control.choose_settings, session.visit(), sweep.points[point])
    st.rerun()


def _recurring(sweep: Sweep, point: int, outcomes: TrialOutcomes) -> None:
    """List the rules or the features that a point's seeds found, the most often found first."""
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
    heading = f"Found with {parameters.values_text(sweep.points[point])}"
    if shown == "Rules that recur":
        heading += ". Rules that differ only in their numbers count as one"
    rows = [
        (f"{n_seeds} of {len(rule_sets)}", html.escape(text))
        for text, n_seeds in table.itertuples(index=False)
    ]
    text_table.show([ColumnHeading("Seeds", width=1.2), ColumnHeading(heading, width=4.5)], rows)
