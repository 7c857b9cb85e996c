"""Controls that edit the rules, and Undo and Redo."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from mlcore.rules.editing import Draft
from mlcore.rules.parsing import RuleSyntaxError
from mlcore.runs.editing.editor import RuleEditor
from mlcore.support.errors import DataError
from mlcore.support.messages import counted
from pages.state import session
from pages.state.visit import Pick
from pages.ui import controls, counting_buttons, safe_text
from pages.ui.counting_buttons import Button

Setter = Callable[[Draft, Any], None]
"""Changes a draft to have a widget's new value."""

_SYNTAX_HELP = (
    "Conditions: `age > 40`, `18 <= age < 65`, `colour = red`, `colour != red`, "
    "`colour in {red, blue}`, `age is missing`, `note contains refund`, "
    '`note contains "how much"`, `note contains cancel*`, `tools has java`, `health >= fair`. '
    "Join them with AND, OR, NOT and brackets. "
    "A formula is a condition too: `price * count > 100`, `debt per income > 0.4`, "
    "`2 * age - height / 3 + [colour = red] > 10`. "
    'Put a name with spaces in "double quotes". After THEN come labels, with commas between; '
    "under weighted voting each has its points: `THEN refund +20, alert -5`."
)
_POPOVER_WIDTH = 600  # In pixels.


def widget_key(editor: RuleEditor, name: str) -> str:
    """Return a key that changes when the rules move, so a late click never reaches another rule.

    It stays the same when a threshold changes, so a click that follows typing one still counts.
    """
    return f"{name}_{hash(editor.layout)}"


def button(editor: RuleEditor, title: str, method: Callable[..., object], *places: int) -> None:
    """Show a button that calls a method of `Draft` with some places, on the rules on screen."""
    action = session.editing(editor, lambda edited: method(edited.draft, *places))
    st.button(title, widget_key(editor, f"{title}_{places}"), on_click=action)


def on_new_value(editor: RuleEditor, setter: Setter) -> Callable[[Any], None]:
    """Return the callback for a widget whose value is a part of the rules."""
    return session.editing(editor, lambda edited, new: setter(edited.draft, new))


def widget_options(editor: RuleEditor, name: str, value: Any, setter: Setter) -> dict[str, Any]:
    """Return the options of a widget that shows a value of the rules, and edits it."""
    return controls.showing(widget_key(editor, name), value, on_new_value(editor, setter))


def undo_and_redo(editor: RuleEditor) -> None:
    def apply_clicks(edited: RuleEditor, titles: list[str]) -> None:
        for title in titles:
            if title == "Undo":
                edited.draft.undo()
            else:
                edited.draft.redo()

    draft = editor.draft
    if not (draft.n_edits or draft.n_undone):
        return
    undo_help = f"Takes back the last of your {counted(draft.n_edits, 'edit')}."
    buttons = [
        Button("Undo", undo_help, disabled=not draft.n_edits),
        Button("Redo", disabled=not draft.n_undone),
    ]
    counting_buttons.show("history", buttons, session.editing(editor, apply_clicks, by_place=False))


def new_rule(editor: RuleEditor) -> None:
    def add_and_open(edited: RuleEditor, text: str) -> None:
        place = edited.draft.add_lines(text)
        visit = session.visit()
        visit.selected = Pick(edited.rules.numbers[place])
        visit.search = ""

    with st.popover("New rule", key=widget_key(editor, "new")), st.container(width=_POPOVER_WIDTH):
        _rule_form(
            key=widget_key(editor, "new_text"),
            show_field=partial(st.text_area, "Rules, one a line", placeholder=_example(editor)),
            check=editor.draft.parse_lines,
            button_title="Add the rules",
            on_submit=session.editing(editor, add_and_open),
        )


def _example(editor: RuleEditor) -> str:
    """Return one of the rules as it is typed, with a single condition if any has."""
    rules = editor.rules
    examples = [rule for rule in rules if rule.n_conditions == 1] or list(rules)
    return rules.rule_text(examples[0]) if examples else "IF … THEN …"


def retype(editor: RuleEditor, place: int) -> None:
    def change(edited: RuleEditor, text: str) -> None:
        edited.draft.retype(place, text)

    text = editor.rules.rule_text(editor.rules[place])
    with st.popover("Retype", key=widget_key(editor, "retype")), st.container(width=_POPOVER_WIDTH):
        _rule_form(
            key=widget_key(editor, f"retype_{place}_{hash(text)}"),
            show_field=partial(st.text_input, "Rule", text),
            check=editor.draft.parse,
            button_title="Change the rule",
            on_submit=session.editing(editor, change),
        )


def _rule_form(
    key: str,
    show_field: Callable[..., object],
    check: Callable[[str], object],
    button_title: str,
    on_submit: Callable[[str], None],
) -> None:
    """Show a form for typing rules. If `check` refuses the text, the reason is shown below it."""

    def fault() -> DataError | None:
        try:
            check(st.session_state[key])
        except DataError as error:
            return error
        return None

    def submit() -> None:
        if fault() is None:
            on_submit(st.session_state[key])

    with st.form(f"{key}_form", border=False):
        show_field(key=key)
        was_submitted = st.form_submit_button(button_title, type="primary", on_click=submit)
        if was_submitted and (error := fault()):
            show_fault(error)
        st.caption(_SYNTAX_HELP)


def show_fault(error: DataError) -> None:
    """Say what is wrong with typed rules or guidance, and point at the place if it is known."""
    safe_text.show_error(error)
    if isinstance(error, RuleSyntaxError):
        st.code(error.excerpt, language=None)
