"""Writing guidance, and learning again under it."""

from collections.abc import Hashable

import streamlit as st

from mlcore.rules.parsing import RuleSyntaxError
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.support.messages import counted
from pages.state import guiding, server, session
from pages.state.guiding import Notes
from pages.ui import controls, safe_text, style
from pages.views.rules import what_changed
from pages.views.rules.what_changed import Since

WAIT_SECONDS = 1.5
"""A run that ends this soon is drawn once, whole."""
NOT_INHERITED = (
    "This run ended early, so the size or the decision that you chose has not been applied. Let "
    "it finish on the Evolve page to apply them."
)
STATEMENTS = """Tell the learner what you know, a statement on each line.
The buttons below write them for you.

```text
KEEP IF age > 60 AND bmi > 35 THEN diabetes
NEVER race                 # a column, for any label
NEVER height FOR diabetes  # or only for some
NEVER missing              # no "is missing" tests
NEVER note contains please
diabetes RISES WITH age, bmi
hypertension FALLS WITH income
diabetes PRECISION 0.5     # right this often
diabetes RECALL 0.8        # or finds this many
diabetes FLAGS 10%         # of rows, at most
diabetes MISS COSTS 10     # false alarms
PRECISION 0.9              # for each label
AT MOST 2 CONDITIONS       # in a rule
```"""


def show(notes: Notes, editor: RuleEditor, since: Since | None) -> None:
    visit, run = session.visit(), notes.run
    typing = controls.showing("guidance", notes.text, session.doing(guiding.write, visit, run))
    n_edited = len(guiding.edits_to_keep(notes, editor))
    has_edits = guiding.with_edits(notes, editor) != notes.text

    def learn() -> None:
        typing["on_change"]()  # What was typed last may arrive with the click.
        # So may a threshold, and with it the first edit, for which no box was shown.
        keeps_edits = st.session_state.get("keep_edits", True)
        guiding.learn_again(visit, run, visit.editor or editor, keeps_edits)

    with st.container(border=True, key="guidance", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="top"):
            st.text_area(
                "Guidance",
                height="content",
                placeholder="Object to a rule below, or type: AT MOST 2 CONDITIONS",
                help=STATEMENTS,
                **typing,
            )
            st.button(
                "Learn again",
                f"learn {run.id}",
                type="primary" if notes.is_new or has_edits else "secondary",
                on_click=session.doing(learn),
            )
        if has_edits:
            st.checkbox(
                f"Keep my {counted(n_edited, 'edited or added rule')}"
                if n_edited
                else "Stop keeping the rules that I switched off",
                True,
                key="keep_edits",
                help="The new run keeps these rules, and learns others to go with them. This run "
                "keeps your edits either way.",
            )
        if notes.fault:
            safe_text.show_error(notes.fault)
            if isinstance(notes.fault, RuleSyntaxError):
                st.code(notes.fault.excerpt, language=None)
        elif notes.is_new:
            st.caption("Press **Learn again** to get rules that follow this.")
        else:
            safe_text.show_notices(editor.learned.rules.notices)
            if not run.record.inheritance.is_empty and not run.is_active:
                safe_text.show_notices([NOT_INHERITED])
            if since:
                what_changed.show(since, editor)


def is_learning(run: Run) -> bool:
    """Stand in for the page until a run has rules to show, or has been learned again or updated.

    One of those two that fails is given up.
    """
    visit = session.visit()
    has_nothing_to_show = run.is_active and (run.record.is_update or not run.model.editor)
    if run is not visit.relearning and not has_nothing_to_show:
        return False
    if not server.QUEUE.is_contested:
        run.wait(WAIT_SECONDS)
    if run.status == "failed" and not run.model.editor:
        visit.errors.append(run.error)
        guiding.go_back(visit, run)
    if run is not visit.run or not run.is_active:
        visit.relearning, visit.before_update = None, None
        return False

    def progress() -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            doing = style.queue_text(run.place) or f"Generation {max(0, run.record.generation)}."
            again = "Learning again under your guidance" if run.record.parent else "Learning"
            what = "Updating" if run.record.is_update else again
            st.markdown(f"{what}. {doing}", width="content")
            if run is visit.relearning:
                st.button("Cancel", on_click=session.doing(guiding.go_back, visit, run))

    def state() -> Hashable:
        is_awaited_whole = run is visit.relearning or run.record.is_update
        return run.is_active, visit.run, is_awaited_whole or run.model.editor is None

    session.follow(progress, server.tick_seconds(), state)
    return True
