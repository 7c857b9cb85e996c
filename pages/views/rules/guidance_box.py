"""The box in which guidance is written, and the button that learns again under it."""

import streamlit as st

from mlcore.runs.editing.editor import RuleEditor
from mlcore.support.messages import counted
from pages.state import guiding, session
from pages.state.guiding import Notes
from pages.ui import controls, safe_text
from pages.views.rules import edit_controls, what_changed
from pages.views.rules.what_changed import SinceParent

_KEEP_EDITS_KEY = "keep_edits"
_NOT_INHERITED = (
    "This run ended early, so the size or the decision that you chose has not been applied. Let "
    "it finish on the Evolve page to apply them."
)
_STATEMENTS_HELP = """Tell the learner what you know, a statement on each line.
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


def show(notes: Notes, editor: RuleEditor, since: SinceParent | None) -> None:
    visit, run = session.visit(), notes.run
    # Each run has its own box. The page drops the box while it learns again, and one that came back
    # under the same name could start empty, and so erase the guidance.
    text_options = controls.showing(
        f"guidance {run.id}", notes.text, session.doing(guiding.write, visit, run)
    )
    has_edits = guiding.with_edits(notes, editor) != notes.text

    def learn_again() -> None:
        # What was typed last may arrive together with the click. So may a threshold, and if that
        # is the first edit, the box about keeping edits has not been shown yet.
        text_options["on_change"]()
        keeps_edits = st.session_state.get(_KEEP_EDITS_KEY, True)
        guiding.learn_again(visit, run, visit.editor or editor, keeps_edits)

    with st.container(border=True, key="guidance", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="top"):
            st.text_area(
                "Guidance",
                height="content",
                placeholder="Object to a rule below, or type a line such as\n"
                "PRECISION 0.9\nAT MOST 2 CONDITIONS",
                help=_STATEMENTS_HELP,
                **text_options,
            )
            st.button(
                "Learn again",
                f"learn {run.id}",
                type="primary" if notes.is_new or has_edits else "secondary",
                on_click=session.doing(learn_again),
            )
        if has_edits:
            _ask_to_keep_edits(notes, editor)
        if notes.fault:
            edit_controls.show_fault(notes.fault)
        elif notes.is_new:
            st.caption("Press **Learn again** to get rules that follow this.")
        else:
            safe_text.show_notices(editor.learned.rules.notices)
            if not run.record.inheritance.is_empty and not run.is_active:
                safe_text.show_notices([_NOT_INHERITED])
            if since:
                what_changed.show(since, editor)


def _ask_to_keep_edits(notes: Notes, editor: RuleEditor) -> None:
    if edited_rules := guiding.edits_to_keep(notes, editor):
        title = f"Keep my {counted(len(edited_rules), 'edited or added rule')}"
    else:
        title = "Stop keeping the rules that I switched off"
    st.checkbox(
        title,
        value=True,
        key=_KEEP_EDITS_KEY,
        help="The new run keeps these rules, and learns others to go with them. This run keeps "
        "your edits either way.",
    )
