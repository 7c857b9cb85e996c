"""What did it learn, and can I trust this rule?"""

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES
from mlcore.metrics import METRICS
from pages.components import (
    downloads,
    edits,
    label_view,
    model_views,
    rule_browser,
    session,
)
from pages.components.work import Bench, Work


def headline(work: Work, bench: Bench) -> None:
    tried, metric, edited = bench.current, METRICS[bench.metric], bench.draft.n_edits > 0
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        for part in tried.parts:
            text = f"{metric.title} on {PART_NAMES[part]} rows"
            text += f" **{tried.score(bench.metric, part):.3f}**"
            if edited:
                text += f" :gray[(unedited {bench.learned.score(bench.metric, part):.3f})]"
            st.markdown(text, help=metric.help, width="content")
            if part == tried.parts[0]:
                st.markdown(
                    f"Baseline **{tried.baseline_scores(part)[bench.metric]:.3f}**",
                    help="The score on the same rows of always predicting the commonest labels.",
                    width="content",
                )
        st.space("stretch")
        downloads.menu(work, bench)


def progress_note(work: Work) -> None:
    if work.is_behind or not work.run.over:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("These rules are from before the end of the run.", width="content")
            title = "Drop my edits, and show the latest" if work.is_behind else "Show the latest"
            st.button(title, on_click=work.catch_up)
        work.run.watch()


def show(work: Work, bench: Bench) -> None:
    headline(work, bench)
    with st.container():
        progress_note(work)
        edits.history(bench)
    views = {
        "Rules": rule_browser.text,
        "Inspect and edit": rule_browser.table,
        "Labels": label_view.show,
        "Overview": rule_browser.overview,
        "Size": model_views.size,
        "All scores": model_views.scores,
    }
    tabs = st.tabs(list(views), key="rules_view", on_change="rerun")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                view(bench)


if (current := session.current_work()) and (latest := current.bench()):
    show(current, latest)
else:
    st.markdown("There are no rules yet.")
    if st.button("Evolve rules", type="primary"):
        st.switch_page("pages/evolve.py")
