"""What did it learn, and can I trust this rule?"""

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES
from mlcore.metrics import METRICS
from mlcore.rules.model_file import SavedModel
from mlcore.runs.editor import Bench, Work
from mlcore.support.errors import DataError
from pages.state import session, uploaded_model
from pages.ui import lesson_links, safe_text, style
from pages.views.rules import by_label, decision_choice, edit_controls, rule_browser, size
from pages.views.shared import downloads, score_views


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
            f"{metric.title} on {' · '.join(scores)}", help=meaning + lesson_links.link("labels")
        )
        st.space("stretch")
        edit_controls.history(bench)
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
        "Labels": by_label.show,
        "Overview": rule_browser.overview,
        "Size": size.show,
        "Decision": decision_choice.show,
        "All scores": score_views.scores,
    }
    if isinstance(work, SavedModel):
        del views["Size"]
    if bench.learned.rules.voting != "weighted":
        del views["Decision"]
    style.tabs("rules_view", views, bench)


def show_saved() -> None:
    try:
        with st.container(horizontal=True, vertical_alignment="center"):
            opened = uploaded_model.choose()
            st.caption(
                "Tried on the current data. If it was trained on the held-out rows too, their "
                "scores flatter it. Download it to keep your edits."
            )
        assert opened is not None
        bench = opened.bench()
    except DataError as error:
        safe_text.show_error(error)
    else:
        show(opened.saved, bench)


if uploaded_model.is_chosen():
    show_saved()
elif (current := session.current_work()) and (latest := current.bench()):
    show(current, latest)
else:
    st.markdown("There are no rules yet.")
    if st.button("Evolve rules", type="primary"):
        st.switch_page("pages/evolve.py")
    with st.container(width=400):
        uploaded_model.choose()
