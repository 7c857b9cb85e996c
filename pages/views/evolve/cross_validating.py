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
    done = {place: outcome for place, outcome in batch.outcomes.items() if not outcome.error}
    if not done:
        return
    table, metric = fold_table(study.plan, done), batch.trials[0].learner.objective
    mean, spread, baseline = table.loc[metric]
    size, data = table["mean"]["size"], batch.trials[0].data
    target = target_of(data.Y)
    title = metric_for(metric, target).title
    st.markdown(
        f"{title} is **{mean:.3f}**{f' ± {spread:.3f}' * (len(done) > 1)} over "
        f"{counted(len(done), 'fold')}, against a baseline of "
        f"{baseline:.3f}, with {counted(round(size), 'condition')} on average.",
        help="The figure after ± is the standard deviation over the folds.",
    )
    safe_text.show_caption([batch_progress.scored_under(study), *study.about_folds])
    score_views.show_scores(score_views.described(table.loc[list(suited_metrics(target))], target))
