"""Cross-validating the chosen settings."""

from functools import partial

import streamlit as st

from mlcore.evaluation.comparison import N_FOLDS, fold_table
from mlcore.metrics import metric_for, suited_metrics, target_of
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.studies import Study
from mlcore.support.messages import counted
from pages.state import session, studying
from pages.ui import safe_text
from pages.views.shared import batch_progress, score_views


def show() -> None:
    visit = session.visit()
    found = studying.latest(visit, "folds")
    begin = session.doing(studying.begin_on_current, visit, "folds", {})
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.button("Cross-validate", type="primary", on_click=begin)
        st.caption(
            f"One held-out score is partly luck. This scores the settings on up to {N_FOLDS} "
            "folds of all labelled rows. They follow the groups or dates set on the Data page."
        )
    if found is not None:
        batch_progress.follow_study(*found, partial(_results, *found))


def _results(batch: Batch, study: Study) -> None:
    batch_progress.show_if_stale(study, "Cross-validate")
    batch_progress.show_failures(batch)
    scored = {place: outcome for place, outcome in batch.outcomes.items() if not outcome.error}
    if not scored:
        return
    table = fold_table(study.plan, scored)
    any_trial = batch.trials[0]
    metric = any_trial.learner.objective
    target = target_of(any_trial.data.Y)
    mean, spread, baseline = table.loc[metric]
    score = f"**{mean:.3f}** ± {spread:.3f}" if len(scored) > 1 else f"**{mean:.3f}**"
    n_conditions = round(table["mean"]["size"])
    st.markdown(
        f"{metric_for(metric, target).title} is {score} over {counted(len(scored), 'fold')}, "
        f"against a baseline of {baseline:.3f}, with {counted(n_conditions, 'condition')} on "
        "average.",
        help="The figure after ± is the standard deviation over the folds.",
    )
    safe_text.show_caption([batch_progress.scored_under(study), *study.about_folds])
    score_views.show_scores(score_views.described(table.loc[list(suited_metrics(target))], target))
