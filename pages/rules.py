"""What did it learn, and can I trust this rule?"""

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES
from mlcore.metrics import METRICS
from mlcore.rules.model_file import SavedModel
from mlcore.runs.editor import RuleEditor
from mlcore.runs.run import Run
from mlcore.support.errors import DataError
from pages.state import session, uploaded_model
from pages.ui import lesson_links, safe_text, style
from pages.views.rules import by_label, decision_choice, edit_controls, rule_browser, size
from pages.views.shared import downloads, score_views


def headline(run: Run | SavedModel, editor: RuleEditor) -> None:
    tried, metric, scores = editor.current, METRICS[editor.metric], []
    for part in tried.parts:
        scores.append(f"{PART_NAMES[part]} rows **{tried.score(editor.metric, part):.3f}**")
        if editor.draft.n_edits:
            scores[-1] += f" :gray[(unedited {editor.learned.score(editor.metric, part):.3f})]"
    scores.insert(1, f"baseline **{tried.baseline_scores(tried.parts[0])[editor.metric]:.3f}**")
    meaning = f"{metric.help} The baseline always predicts the commonest labels."
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(
            f"{metric.title} on {' · '.join(scores)}", help=meaning + lesson_links.link("labels")
        )
        st.space("stretch")
        edit_controls.history(editor)
        downloads.menu(run, editor)


def progress_note(run: Run) -> None:
    is_behind = run.record.chosen is not None and run.record.kept < run.record.generation
    if is_behind or not run.over:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("These rules are from before the end of the run.", width="content")
            st.button(
                "Show the latest",
                on_click=run.keep if run is session.own_run() else None,
                args=(None,),
            )
        run.watch()


def show(run: Run | SavedModel, editor: RuleEditor) -> None:
    headline(run, editor)
    with st.container():
        if isinstance(run, Run):
            progress_note(run)
    views = {
        "Rules": rule_browser.text,
        "Inspect and edit": rule_browser.table,
        "Labels": by_label.show,
        "Overview": rule_browser.overview,
        "Size": size.show,
        "Decision": decision_choice.show,
        "All scores": score_views.scores,
    }
    if isinstance(run, SavedModel):
        del views["Size"]
    if not editor.learned.rules.voting_kind.has_points:
        del views["Decision"]
    style.tabs("rules_view", views, editor)


def show_saved() -> None:
    try:
        with st.container(horizontal=True, vertical_alignment="center"):
            opened = uploaded_model.choose()
            st.caption(
                "Tried on the current data. If it was trained on the held-out rows too, their "
                "scores flatter it. Download it to keep your edits."
            )
        assert opened is not None
        editor = opened.editor()
    except DataError as error:
        safe_text.show_error(error)
    else:
        show(opened.saved, editor)


if uploaded_model.is_chosen():
    show_saved()
elif (current := session.current_run()) and (latest := session.current_editor()):
    show(current, latest)
else:
    st.markdown("There are no rules yet.")
    if st.button("Evolve rules", type="primary"):
        st.switch_page("pages/evolve.py")
    with st.container(width=400):
        uploaded_model.choose()
