"""Cross-validating the chosen settings."""

from functools import partial

import streamlit as st

from mlcore.data.origin import column_of
from mlcore.evaluation.comparison import N_FOLDS, Comparison, fold_table, of_one
from mlcore.metrics import METRICS
from mlcore.runs.batches import Batch
from pages.state import parameters, server, session, visitors
from pages.ui import safe_text
from pages.views.shared import batch_progress, score_views


def show() -> None:
    found = session.batch("folds")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.button("Cross-validate", type="primary", on_click=session.telling(_begin))
        st.caption(
            f"One held-out part is noisy. This deals all labelled rows into {N_FOLDS} folds, at "
            "random or by your groups, and scores each with rules learned on the others."
        )
    if found is not None:
        batch_progress.follow(found[0], partial(_results, found[0], *found[1]))


def _begin() -> None:
    origin, data, _ = session.current_subject()
    comparison = of_one(parameters.learner(), data, column_of(data, origin.by))
    batch = Batch(comparison.trials, server.QUEUE, visitors.owner())
    session.set_batch("folds", batch, (comparison, parameters.chosen().copy()))


def _results(batch: Batch, comparison: Comparison, settings: dict[str, object]) -> None:
    batch_progress.show_failures(batch)
    if not (done := {place: own for place, own in batch.outcomes.items() if not own.error}):
        return
    table, metric = fold_table(comparison, done), str(settings["objective"])
    mean, spread, baseline = table.loc[metric]
    size, data = table["mean"]["size"], batch.trials[0].data
    st.markdown(
        f"{METRICS[metric].title} is **{mean:.3f}**{f' ± {spread:.3f}' * (len(done) > 1)} over "
        f"{len(done)} folds of {safe_text.literal(data.name)}, against a baseline of "
        f"{baseline:.3f}, with {size:,.0f} conditions on average.",
        help="The figure after ± is the standard deviation over the folds.",
    )
    if settings != parameters.chosen():
        safe_text.show_notices(
            ["The settings have changed since. Cross-validate again to score them."]
        )
    score_views.show_scores(score_views.described(table.loc[list(METRICS)]))
