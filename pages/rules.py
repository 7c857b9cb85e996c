"""What did it learn, and can I trust this rule?"""

import streamlit as st

from mlcore.data.errors import DataError
from mlcore.evaluation.inspection import PART_NAMES
from mlcore.metrics import METRICS
from mlcore.rules.storage import SavedModel
from pages.components import (
    decision_view,
    downloads,
    edits,
    label_view,
    model_views,
    rule_browser,
    saved_model,
    session,
    style,
)
from pages.components.lessons import catalogue
from pages.components.work import Bench, Work


def headline(work: Work | SavedModel, bench: Bench) -> None:
    tried, metric, scores = bench.current, METRICS[bench.metric], []
    for part in tried.parts:
        scores.append(f"{PART_NAMES[part]} rows **{tried.score(bench.metric, part):.3f}**")
        if bench.draft.n_edits:
            scores[-1] += f" :gray[(unedited {bench.learned.score(bench.metric, part):.3f})]"
    scores.insert(1, f"baseline **{tried.baseline_scores(tried.parts[0])[bench.metric]:.3f}**")
    meaning = f"{metric.help} The baseline always predicts the commonest labels."
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(
            f"{metric.title} on {' · '.join(scores)}", help=meaning + catalogue.link("labels")
        )
        st.space("stretch")
        edits.history(bench)
        downloads.menu(work, bench)


def progress_note(work: Work) -> None:
    if work.is_behind or not work.run.over:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("These rules are from before the end of the run.", width="content")
            title = "Drop my edits, and show the latest" if work.is_behind else "Show the latest"
            st.button(title, on_click=work.catch_up)
        work.run.watch()


def show(work: Work | SavedModel, bench: Bench) -> None:
    headline(work, bench)
    with st.container():
        if isinstance(work, Work):
            progress_note(work)
    views = {
        "Rules": rule_browser.text,
        "Inspect and edit": rule_browser.table,
        "Labels": label_view.show,
        "Overview": rule_browser.overview,
        "Size": model_views.size,
        "Decision": decision_view.show,
        "All scores": model_views.scores,
    }
    if isinstance(work, SavedModel):
        del views["Size"]
    if bench.learned.rules.voting != "weighted":
        del views["Decision"]
    style.tabs("rules_view", views, bench)


def show_saved() -> None:
    try:
        with st.container(horizontal=True, vertical_alignment="center"):
            opened = saved_model.choose()
            st.caption(
                "Tried on the current data. If it was trained on the held-out rows too, their "
                "scores flatter it. Download it to keep your edits."
            )
        assert opened is not None
        bench = opened.bench()
    except DataError as error:
        style.show_error(error)
    else:
        show(opened.saved, bench)


if saved_model.is_chosen():
    show_saved()
elif (current := session.current_work()) and (latest := current.bench()):
    show(current, latest)
else:
    st.markdown("There are no rules yet.")
    if st.button("Evolve rules", type="primary"):
        st.switch_page("pages/evolve.py")
    with st.container(width=400):
        saved_model.choose()
