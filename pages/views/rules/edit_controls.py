"""Controls that edit the rules, and undo that."""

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

SYNTAX = (
    "Conditions: `age > 40`, `18 <= age < 65`, `colour = red`, `colour != red`, "
    "`colour in {red, blue}`, `age is missing`, `note contains refund`, "
    '`note contains "how much"`, `note contains cancel*`, `tools has java`, `health >= fair`. '
    "Join them with AND, OR, NOT and brackets. "
    "A formula is a condition too: `price * count > 100`, `debt per income > 0.4`, "
    "`2 * age - height / 3 + [colour = red] > 10`. "
    'Put a name with spaces in "double quotes". After THEN come labels, with commas between; '
    "under weighted voting each has its points: `THEN refund +20, alert -5`."
)


def key(editor: RuleEditor, name: str) -> str:
    """Name a widget by what stands where, so that a late click never reaches another rule.

    It stays the same widget while a threshold moves, so a click that follows typing one counts.
    """
    return f"{name}_{hash(editor.layout)}"


def button(
    editor: RuleEditor, title: str, method: Callable[..., object], *places: int, **options: Any
) -> None:
    """Show a button that calls a method of `Draft`, on the rules that are on screen."""
    action = session.editing(editor, lambda edited: method(edited.draft, *places))
    st.button(title, key(editor, f"{title}_{places}"), on_click=action, **options)


def setting(editor: RuleEditor, setter: Callable[[Draft, Any], None]) -> Callable[[Any], None]:
    """Return what a widget hands a new value to."""
    return session.editing(editor, lambda edited, new: setter(edited.draft, new))


def value(
    editor: RuleEditor, name: str, shown: Any, setter: Callable[[Draft, Any], None]
) -> dict[str, Any]:
    """Return the options of a widget that sets a value."""
    return controls.showing(key(editor, name), shown, setting(editor, setter))


def caution(editor: RuleEditor) -> str:
    return " Held-out scores grow optimistic if they guide your edits." * bool(editor.n_edits)


def history(editor: RuleEditor) -> None:
    def travel(edited: RuleEditor, clicks: list[str]) -> None:
        for title in clicks:
            if title == "Undo":
                edited.draft.undo()
            else:
                edited.draft.redo()

    draft = editor.draft
    if draft.n_edits or draft.n_undone:
        edits = counted(draft.n_edits, "edit")
        undoes = f"Takes back the last of your {edits}."
        buttons = [
            Button("Undo", undoes, disabled=not draft.n_edits),
            Button("Redo", disabled=not draft.n_undone),
        ]
        counting_buttons.show("history", buttons, session.editing(editor, travel, by_place=False))


def new_rule(editor: RuleEditor) -> None:
    def add(edited: RuleEditor, text: str) -> None:
        visit = session.visit()
        place = edited.draft.add_lines(text)
        visit.selected, visit.search = Pick(edited.rules.numbers[place]), ""

    rules = editor.rules
    example = rules.rule_text(min(rules, key=lambda r: r.n_conditions != 1)) if len(rules) else ""
    with st.popover("New rule", key=key(editor, "new")), st.container(width=600):
        field = partial(st.text_area, "Rules, one a line", placeholder=example or "IF … THEN …")
        _typed(editor, "new_text", field, editor.draft.parse_lines, "Add the rules", add)


def retype(editor: RuleEditor, place: int) -> None:
    def change(edited: RuleEditor, text: str) -> None:
        edited.draft.retype(place, text)

    with st.popover("Retype", key=key(editor, "retype")), st.container(width=600):
        text = editor.rules.rule_text(editor.rules[place])
        name, field = f"retype_{place}_{hash(text)}", partial(st.text_input, "Rule", text)
        _typed(editor, name, field, editor.draft.parse, "Change the rule", change)


def _typed(
    editor: RuleEditor,
    name: str,
    show_field: Callable[..., object],
    parse: Callable[[str], object],
    title: str,
    action: Callable[[RuleEditor, str], None],
) -> None:
    field, take = key(editor, name), session.editing(editor, action)

    def fault() -> DataError | None:
        try:
            parse(st.session_state[field])
        except DataError as error:
            return error
        return None

    def submit() -> None:
        if fault() is None:
            take(st.session_state[field])

    with st.form(f"{field}_form", border=False):
        show_field(key=field)
        if st.form_submit_button(title, type="primary", on_click=submit) and (error := fault()):
            safe_text.show_error(error)
            if isinstance(error, RuleSyntaxError):
                st.code(error.excerpt, language=None)
        st.caption(SYNTAX)
