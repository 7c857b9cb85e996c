"""What did it learn, and can I trust this rule?"""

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
    guidance_box,
    headline,
    report,
    rule_browser,
    scores,
    size,
    update_changes,
)
from pages.views.shared import downloads, evolve_button, file_pickers, risk_table

visit = session.visit()


def progress_note(run: Run, editor: RuleEditor) -> None:
    is_held = run.record.chosen is not None
    is_behind = editor.generation < run.record.generation
    if not run.over or is_behind:
        with st.container(horizontal=True, vertical_alignment="center"):
            why = ", which was kept or edited." if is_held else ", and the run is not over."
            st.caption(f"These rules are from generation {editor.generation}{why}", width="content")
            if not is_held and (is_behind or run.is_active):
                st.button("Show the latest")
            elif is_held and run is visit.owned_run:
                kept = "Your edits stay with this generation. The Evolve page can bring it back."
                use_latest = session.doing(run_control.keep_generation, visit, run, None)
                st.button("Use the latest", help=kept, on_click=use_latest)


def show(source: Run | ModelFile, editor: RuleEditor) -> None:
    with st.container(key="headline", gap="xsmall"):
        headline.show(source, editor)
        if isinstance(source, Run):
            progress_note(source, editor)
        else:
            beside_learned.lead(editor)
    views: dict[str, Callable[[RuleEditor], None]] = {
        "Rules": rule_browser.show,
        "Size": size.show,
        "Decision": decision.show,
        "Scores": scores.show,
    }
    if isinstance(source, Run):
        views["Report"] = partial(report.show, source)
    else:
        views["Against learned rules"] = beside_learned.show
        del views["Size"]
    tabs_key = "rules_view"
    if isinstance(source, Run) and (earlier := source.history.earlier):
        del views["Size"]
        views = {"Changes": partial(update_changes.show, earlier), **views}
        tabs_key = f"update_view_{source.id}"  # Each update opens on its changes.
    if visit.is_sent_to_rule:
        st.session_state[tabs_key] = "Rules"
    style.tabs(tabs_key, views, editor)


def show_file(file: ModelFile) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        file_pickers.model()
        if editor := visit.editor:
            caption = (
                "These rules are scored on the current data. If they were learned or written "
                "from its held-out rows, the scores are too good."
            )
            if not is_measured(file.rules):
                caption += " Their probabilities are estimated from the training rows."
            st.caption(caption)
        else:
            st.space("stretch")
            downloads.menu(replace(file.saved, rules=file.rules))
    if editor:
        show(file, editor)
        return
    reasons = [misfit.sentence for misfit in file.misfits(visit.subject)]
    if len(reasons) > MOST_SHOWN:
        reasons[MOST_SHOWN:] = [f"And {len(reasons) - MOST_SHOWN:,} more."]
    lead = (
        "These rules do not fit the current data. To score or edit them, load the data that they "
        "were made for on the Data page. The Predict page works without that data."
    )
    safe_text.show_notices([lead, *reasons])
    risks = risk_table.html(file.rules) if is_measured(file.rules) else ""
    st.html(rule_html.whole(file.rules) + risks)


if visit.model_file:
    show_file(visit.model_file)
elif visit.run and guidance_box.is_learning(visit.run):
    pass
elif visit.run and (latest := visit.editor):
    show(visit.run, latest)
else:
    st.markdown("There are no rules yet.")
    evolve_button.show()
    with st.container(width=400):
        file_pickers.model()
