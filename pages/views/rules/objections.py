"""Buttons beside a rule, each of which adds a line to the guidance."""

from collections.abc import Callable

import streamlit as st

from mlcore.evaluation.rule_review.compared_values import terms_in
from mlcore.rules.display.rule_html import ListedRule
from mlcore.rules.expressions import FINDING, Condition, readings
from mlcore.rules.guidance.statements import Banned, Guidance, Use, has_direction
from mlcore.rules.guidance.text import direction_line, keep_line, never_line
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.rules.text.printing import constant_text
from mlcore.runs.editing.editor import RuleEditor
from pages.state import guiding, session
from pages.state.guiding import Notes
from pages.ui import safe_text
from pages.views.rules import edit_controls

Objections = dict[str, str]
"""By a button's title, the line of guidance that it adds."""

# With more columns or words than this, a list to choose from replaces the row for each.
MOST_ROWS = 4
# In characters. A longer name would not fit beside its buttons, so it gets a line above them.
LONGEST_NAME_BESIDE = 24
# In pixels. Streamlit narrows the second to the room that there is.
NAME_WIDTH, WHOLE_LINE = 170, 2000


def keep_button(notes: Notes, editor: RuleEditor, place: int) -> None:
    visit = session.visit()

    def keep() -> None:
        # A threshold that was being typed arrives just before the click, and is kept too.
        latest = visit.editor
        rules = latest.rules if latest and latest.layout == editor.layout else editor.rules
        guiding.add(visit, notes.run, keep_line(rules, rules[place]))

    is_kept = bool(notes.guidance.line_keeping(editor.rules[place]))
    _button(
        "Kept" if is_kept else "Keep this rule",
        key=edit_controls.widget_key(editor, f"keep_{place}"),
        statement=keep_line(editor.rules, editor.rules[place]),
        on_click=session.doing(keep),
        is_in_guidance=is_kept,
    )


def show(notes: Notes, rules: RuleSet, line: ListedRule) -> None:
    """Offer, for each column or word of a rule, the objections that the learner could obey."""
    by_name = {}
    for name, objections in _objections_by_name(rules, line).items():
        if possible := {title: text for title, text in objections.items() if notes.can_obey(text)}:
            by_name[name] = possible
    are_short = all(len(name) <= LONGEST_NAME_BESIDE for name in by_name)
    width = NAME_WIDTH if are_short else WHOLE_LINE
    with st.container(key="objections", gap="xxsmall"):
        if len(by_name) > MOST_ROWS:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                name = st.selectbox("Object to", by_name, label_visibility="collapsed", width=width)
                _show_buttons(notes, by_name[name])
        else:
            for name, objections in by_name.items():
                with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                    st.text(name, width=width)
                    _show_buttons(notes, objections)
        if _has_wildcard(rules, line.rule):
            st.caption(r"A \* stands for any letters, so a ban covers every word that fits.")


def _has_wildcard(rules: RuleSet, rule: Rule) -> bool:
    texts = (column.name for column in rules.columns if column.kind == "text")
    return any(term.endswith("*") for name in texts for term in terms_in([rule], name))


def _objections_by_name(rules: RuleSet, line: ListedRule) -> dict[str, Objections]:
    """Return the objections to each column that a rule reads, and each word that it looks for."""
    columns = {column.name: column for column in rules.columns}
    uses = Guidance(columns).uses(line.rule.body)
    vote = line.vote
    label = vote.labels[0] if len(vote.labels) == 1 else None
    by_name = {}
    for reading in readings(line.rule.body):
        column = columns[reading.column]
        name = column.name
        banned: Banned = column.name
        if isinstance(reading, Condition) and reading.sought is not None:
            name = constant_text(reading.value)
            banned = Condition(column.name, FINDING[column.kind], reading.value)
        column_uses = [use for used, use in uses if used == column.name]

        objections = {"Never use it": never_line(banned)}
        if label is not None and len(rules.labels) > 1:
            objections["Not for this label"] = never_line(banned, label)
        if label is not None and has_direction(column):
            objections |= _objections_to_direction(vote, column.name, column_uses)
        by_name[name] = objections
        if Use.GAP in column_uses:
            by_name["is missing, is known"] = {"Never test for gaps": never_line(None)}
    return by_name


def _objections_to_direction(vote: Rule, column: str, uses: list[Use]) -> Objections:
    """Offer the opposite of each direction in which a rule for one label uses a column."""
    directions = [each for each in (Use.UP, Use.DOWN) if any(each & use for use in uses)]
    is_in_favour = vote.weights[0] > 0
    objections = {}
    for direction in directions:
        label_rises_now = (direction == Use.UP) == is_in_favour
        if len(directions) == 1:
            title = "Wrong direction"
        else:
            title = "Only falls" if label_rises_now else "Only rises"
        objections[title] = direction_line(vote.labels[0], column, not label_rises_now)
    return objections


def _show_buttons(notes: Notes, objections: Objections) -> None:
    for title, statement in objections.items():
        _button(
            title,
            key=f"say {title} {statement}",
            statement=statement,
            on_click=session.doing(guiding.add, session.visit(), notes.run, statement),
            is_in_guidance=statement in notes.text.split("\n"),
        )


def _button(
    title: str, key: str, statement: str, on_click: Callable[[], None], is_in_guidance: bool
) -> None:
    hint = f"Adds {safe_text.literal(statement)} to the guidance."
    st.button(title, key, help=hint, on_click=on_click, disabled=is_in_guidance)
