"""The Changes tab: what an update did to the rules. Each change can be declined."""

from html import escape

import streamlit as st

from mlcore.evaluation.rule_review import update_wording
from mlcore.learners.update.changes import RuleChange, changes_between
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.rules.display import rule_html
from mlcore.runs.editing.editor import RuleEditor
from pages.state import session

# Each change has a button, and a page with many more is slow to draw.
PAGE_LENGTH = 40


def show(earlier: EarlierModel, editor: RuleEditor) -> None:
    changes = changes_between(earlier.rules, editor.learned.rules)
    summary = update_wording.summary(earlier.rules, changes, earlier.is_new, editor.rules)
    scores = update_wording.scores(earlier.rules, editor.current, editor.metric, earlier.is_new)
    st.html(f'<div data-testid="update"><b>{escape(summary)}</b><br>{escape(scores)}</div>')
    shown = _choose_page(changes)
    with st.container(width=900, gap="xsmall"):
        for change in shown:
            _show_change(change, earlier, editor)
    if changes:
        st.caption("These changes are in force, except for those that you decline.")


def _choose_page(changes: list[RuleChange]) -> list[RuleChange]:
    if len(changes) <= PAGE_LENGTH:
        return changes
    first = st.selectbox(
        "Changes",
        range(0, len(changes), PAGE_LENGTH),
        format_func=lambda start: f"{start + 1} to {min(start + PAGE_LENGTH, len(changes))}",
        width=200,
    )
    return changes[first : first + PAGE_LENGTH]


def _show_change(change: RuleChange, earlier: EarlierModel, editor: RuleEditor) -> None:
    updated_rules = editor.learned.rules
    reason = update_wording.reason(change, earlier.rules, editor.learned, earlier.is_new)
    below = f"<div>{escape(reason)}</div>"
    if change.is_declined_in(editor.rules):
        below = rule_html.tag("declined", is_warning=True) + below
        title, source = "Accept", updated_rules
    else:
        title, source = "Decline", earlier.rules

    def take_rule(edited: RuleEditor) -> None:
        edited.draft.take_from(source, change.number)

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.html(rule_html.marked_rule(updated_rules, change.rule, change.number, below=below))
        # The key has the title, so the second click of a double-click does not undo the first.
        key = f"{title} {change.number}"
        st.button(title, key, on_click=session.editing(editor, take_rule, by_place=False))
