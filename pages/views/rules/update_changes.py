"""What an update did to the rules. Each change can be declined."""

from html import escape

import streamlit as st

from mlcore.evaluation.rule_review import update_wording
from mlcore.learners.update.changes import RuleChange, changes_between
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.rules.display import rule_html
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.editor import RuleEditor
from pages.state import session

# Each change has a button, and a page with many more is slow to draw.
PAGE_LENGTH = 40


def show(earlier: EarlierModel, editor: RuleEditor) -> None:
    before = earlier.rules
    changes = changes_between(before, editor.learned.rules)
    lead = update_wording.summary(before, changes, earlier.is_new, editor.rules)
    score = update_wording.scores(before, editor.current, editor.metric, earlier.is_new)
    st.html(f'<div data-testid="update"><b>{escape(lead)}</b><br>{escape(score)}</div>')
    first = 0
    if len(changes) > PAGE_LENGTH:
        first = st.selectbox(
            "Changes",
            range(0, len(changes), PAGE_LENGTH),
            format_func=lambda start: f"{start + 1} to {min(start + PAGE_LENGTH, len(changes))}",
            width=200,
        )
    with st.container(width=900, gap="xsmall"):
        for change in changes[first : first + PAGE_LENGTH]:
            _line(change, earlier, editor)
    if changes:
        st.caption("These changes are in force, except for those that you decline.")


def _line(change: RuleChange, earlier: EarlierModel, editor: RuleEditor) -> None:
    before, after = earlier.rules, editor.learned.rules
    is_declined = change.is_declined_in(editor.rules)
    why = update_wording.reason(change, before, editor.learned, earlier.is_new)
    below = rule_html.tag("declined" * is_declined, True) + f"<div>{escape(why)}</div>"
    text = rule_html.marked_rule(after, change.rule, change.number, below=below)

    def take(edited: RuleEditor, source: RuleSet) -> None:
        edited.draft.take_from(source, change.number)

    title, source = ("Accept", after) if is_declined else ("Decline", before)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.html(text)
        action = session.editing(editor, take, by_place=False)
        # The key has the title, so the second click of a double-click does not undo the first.
        st.button(title, f"{title} {change.number}", on_click=action, args=(source,))
