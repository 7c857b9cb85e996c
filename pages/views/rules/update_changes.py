"""What an update did to the rules. Each change can be declined."""

from html import escape

import numpy as np
import streamlit as st

from mlcore.evaluation import update_wording
from mlcore.learners.updating import Change, Earlier, changes_between
from mlcore.rules import rule_html
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.editor import RuleEditor
from pages.state import session

# Each has a button, and a page with many more is slow to draw. The list beside them has all rules.
MOST_LISTED = 60
# Beyond so many, the changes scroll in a box of this many pixels, and leave room for the rest.
MOST_UNSCROLLED, HEIGHT = 3, 300


def show(earlier: Earlier, editor: RuleEditor) -> None:
    before, tried = earlier.version.rules, editor.current
    changes = changes_between(before, editor.learned.rules)
    with st.container(border=True, key="update", gap="xsmall"):
        lead = update_wording.summary(before, changes, int(np.sum(earlier.is_new)))
        score = update_wording.scores(before, tried, editor.metric)
        st.html(f'<div data-testid="update"><b>{escape(lead)}</b> {escape(score)}</div>')
        scrolls = len(changes) > MOST_UNSCROLLED
        with st.container(height=HEIGHT if scrolls else "content", border=False, gap="xsmall"):
            for change in changes[:MOST_LISTED]:
                _line(change, earlier, editor)
            if len(changes) > MOST_LISTED:
                st.html(rule_html.more(len(changes) - MOST_LISTED, "change"))


def _line(change: Change, earlier: Earlier, editor: RuleEditor) -> None:
    before, after = earlier.version.rules, editor.learned.rules
    is_declined = change.is_declined_in(editor.rules)
    why = update_wording.reason(change, before, editor.learned, earlier.is_new)
    below = rule_html.tag("declined" * is_declined, True) + rule_html.note(why)
    text = rule_html.marked_rule(after, change.rule, change.number, below=below)

    def take(edited: RuleEditor, source: RuleSet) -> None:
        edited.draft.take_from(source, change.number)

    title, source = ("Accept", after) if is_declined else ("Decline", before)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.html(text)
        action = session.editing(editor, take, by_place=False)
        # The key has the title, so the second click of a double-click does not undo the first.
        st.button(title, f"{title} {change.number}", on_click=action, args=(source,))
