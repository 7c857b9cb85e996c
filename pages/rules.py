"""The Rules page: what did it learn, and can I trust this rule?"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from mlcore.rules.display import rule_html
from mlcore.rules.text.unmeasured import is_measured
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.kept_files import ModelFile
from mlcore.support.messages import MOST_SHOWN
from pages.state import run_control, session
from pages.ui import safe_text, style
from pages.views.rules import (
    beside_learned,
    decision,
    headline,
    report_tab,
    rule_browser,
    scores,
    size,
    update_changes,
    waiting,
)
from pages.views.shared import downloads, evolve_button, file_pickers, risk_table

Tabs = dict[str, Callable[[RuleEditor], None]]

visit = session.visit()


def show_run(run: Run, editor: RuleEditor) -> None:
    with st.container(key="headline", gap="xsmall"):
        headline.show_for_run(run, editor)
        show_generation_note(run, editor)
    last_tabs: Tabs = {
        "Decision": decision.show,
        "Scores": scores.show,
        "Report": partial(report_tab.show, run),
    }
    if earlier := run.history.earlier:
        # An update has one size. Its tabs have their own key, so that it opens on its changes.
        first_tabs: Tabs = {
            "Changes": partial(update_changes.show, earlier),
            "Rules": rule_browser.show,
        }
        key = f"update_view_{run.id}"
    else:
        first_tabs = {"Rules": rule_browser.show, "Size": partial(size.show, run)}
        key = "rules_view"
    show_tabs(key, first_tabs | last_tabs, editor)


def show_generation_note(run: Run, editor: RuleEditor) -> None:
    """Say which generation the rules are from, unless it is the last of a run that is over."""
    is_behind = editor.generation < run.record.generation
    if run.over and not is_behind:
        return
    opening = f"These rules are from generation {editor.generation}"
    with st.container(horizontal=True, vertical_alignment="center"):
        if run.record.chosen is None:
            st.caption(f"{opening}, and the run is not over.", width="content")
            if is_behind or run.is_active:
                st.button("Show the latest")  # Any click redraws the page.
        else:
            st.caption(f"{opening}, which was kept or edited.", width="content")
            if run is visit.owned_run:
                st.button(
                    "Use the latest",
                    help="Your edits stay with this generation. The Evolve page can bring it back.",
                    on_click=session.doing(run_control.keep_generation, visit, run, None),
                )


def show_model_file(file: ModelFile, editor: RuleEditor) -> None:
    caption = (
        "These rules are scored on the current data. If they were learned or written from its "
        "held-out rows, the scores are too good."
    )
    if not is_measured(file.rules):
        caption += " Their probabilities are estimated from the training rows."
    with st.container(horizontal=True, vertical_alignment="center"):
        file_pickers.model()
        st.caption(caption)
    with st.container(key="headline", gap="xsmall"):
        headline.show_for_file(file, editor)
        beside_learned.show_summary(editor)
    tabs: Tabs = {
        "Rules": rule_browser.show,
        "Decision": decision.show,
        "Scores": scores.show,
        "Against learned rules": beside_learned.show,
    }
    show_tabs("rules_view", tabs, editor)


def show_unscored_model_file(file: ModelFile) -> None:
    """List rules that do not fit the current data, and say why they don't."""
    with st.container(horizontal=True, vertical_alignment="center"):
        file_pickers.model()
        st.space("stretch")
        downloads.menu(replace(file.saved, rules=file.rules))
    advice = (
        "These rules do not fit the current data. To score or edit them, load the data that they "
        "were made for on the Data page. The Predict page works without that data."
    )
    reasons = [misfit.sentence for misfit in file.misfits(visit.subject)]
    if len(reasons) > MOST_SHOWN:
        reasons = [*reasons[:MOST_SHOWN], f"And {len(reasons) - MOST_SHOWN:,} more."]
    safe_text.show_notices([advice, *reasons])
    risks = risk_table.html(file.rules) if is_measured(file.rules) else ""
    st.html(rule_html.whole_model(file.rules) + risks)


def show_tabs(key: str, tabs: Tabs, editor: RuleEditor) -> None:
    if visit.is_sent_to_rule:
        st.session_state[key] = "Rules"
    style.tabs(key, tabs, editor)


def show_page() -> None:
    if file := visit.model_file:
        if editor := visit.editor:
            show_model_file(file, editor)
        else:
            show_unscored_model_file(file)
    elif visit.run and waiting.wait_for_rules(visit.run):
        waiting.show_progress(visit.run)
    elif visit.run and (editor := visit.editor):  # Waiting may have led back to an earlier run.
        show_run(visit.run, editor)
    else:
        st.markdown("There are no rules yet.")
        evolve_button.show()
        with st.container(width=400):
            file_pickers.model()


show_page()
