"""Which of the main parameters matter on the current data."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from mlcore.data.origin import Origin
from mlcore.data.samples import list_samples
from mlcore.evaluation.tuning.knobs import Effect, Knobs
from mlcore.evaluation.tuning.sweeps import USUAL_SEEDS
from mlcore.evolution.settings import PARAMETERS
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.studies import Study
from mlcore.support.messages import counted
from pages.state import data_choice, parameters, session, studying
from pages.state.visit import Visit
from pages.ui import live_chart, safe_text
from pages.views.evolve import gap_charts, sweep_form
from pages.views.shared import batch_progress

BUTTON = "Which knobs matter here?"
OPENS_SWEEP = "opens_sweep"
"""A flag in the session's state that asks for the Sweep tab. Tabs must be set before drawing."""
SENSITIVE_SAMPLE = "rooms"
"""Its rules need evolution, so the search's parameters matter on it."""
AROUND_CHART = 400
"""The pixels of the window's height that the rest of the page takes."""
_ABOUT_GREY = "Grey is the noise between seeds and rows: a change inside it could be chance."


def show() -> None:
    visit = session.visit()
    found = studying.latest(visit, "knobs")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(BUTTON, type="primary", on_click=session.doing(studying.begin_knobs, visit))
        st.caption(
            f"This tries each main parameter lower and higher, under {USUAL_SEEDS} seeds. It uses "
            "only the training rows."
        )
    if found is not None:
        batch_progress.follow_study(*found, partial(_results, *found))


def _results(batch: Batch, study: Study) -> None:
    knobs = study.plan
    batch_progress.show_if_stale(study, BUTTON)
    batch_progress.show_failures(batch)
    if not (effects := knobs.effects(batch.outcomes)):
        return
    with st.container():  # So the chart keeps its place, and is not drawn anew, at the end.
        if batch.is_complete and not batch_progress.is_stale(study):
            _answer(study, effects)
    chart = gap_charts.effects(knobs, effects)
    caption = "<b>Which knobs matter?</b><br>"
    caption += batch_progress.saved_caption(batch, study, _ABOUT_GREY)
    chart["layout"]["meta"] |= {"around": AROUND_CHART, "caption": caption, "file_name": "knobs"}
    clicked = live_chart.show(chart, "knobs", clickable=True)
    safe_text.show_caption(
        [
            f"Click a row to sweep its parameter. {_ABOUT_GREY}",
            batch_progress.scored_under(study) + _about_rows(knobs),
        ]
    )
    if isinstance(clicked, str) and clicked in knobs.values:
        session.do(sweep_form.open_on, clicked)
        st.session_state[OPENS_SWEEP] = True
        st.rerun()


def _answer(study: Study, effects: Sequence[Effect]) -> None:
    if all(gap_charts.verdict(effect.gap) == gap_charts.UNJUDGED for effect in effects):
        st.markdown("There are too few rows, or groups of rows, to tell changes from chance.")
    elif beyond_chance := [effect for effect in effects if effect.gap.is_beyond_chance]:
        st.markdown(_what_matters(beyond_chance))
    else:
        _nothing_matters(study)


def _what_matters(beyond_chance: Sequence[Effect]) -> str:
    titles = list(dict.fromkeys(PARAMETERS[effect.name].title for effect in beyond_chance))
    verb = "matters" if len(titles) == 1 else "matter"
    text = f"**{counted(len(titles), 'knob')} {verb} here:** {', '.join(titles)}. "
    best = max(beyond_chance, key=lambda effect: effect.gap.gain)
    if best.gap.gain < 0:
        return text + "No change beats your settings beyond chance."
    return text + f"The largest gain is from {parameters.values_text({best.name: best.value})}."


def _nothing_matters(study: Study) -> None:
    (subject,) = study.subjects.values()
    sample = list_samples()[SENSITIVE_SAMPLE]
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(
            "**None of these knobs matters here:** every change could be chance. That is usual "
            "for noisy data and short rules."
        )
        if subject.origin.sample != sample and st.button(
            f"See them matter on {sample.title}",
            help="This switches to that sample. Your data and your runs stay stored.",
        ):
            session.do(_try_on_sample, session.visit())
            st.rerun()


def _try_on_sample(visit: Visit) -> None:
    data_choice.take(visit, Origin.of_sample(SENSITIVE_SAMPLE))
    studying.begin_knobs(visit)


def _about_rows(knobs: Knobs) -> str:
    n_used, n_training = len(knobs.rows), len(knobs.split.train)
    if n_used == n_training:
        return ""
    return f" To be quick, it used {n_used:,} of the {n_training:,} training rows."
