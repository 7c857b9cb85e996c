"""Controls that edit the rules, and undo that."""

from collections.abc import Callable
from html import escape

import streamlit as st

from mlcore.rules.parsing import RuleSyntaxError
from mlcore.runs.editor import RuleEditor
from mlcore.support.errors import DataError
from mlcore.support.messages import counted
from pages.ui import safe_text

SYNTAX = (
    "Conditions: `age > 40`, `18 <= age < 65`, `colour = red`, `colour != red`, "
    "`colour in {red, blue}`, `age is missing`. Join them with AND, OR, NOT and brackets. "
    "A formula is a condition too: `2 * age - height / 3 + [colour = red] > 10`. "
    'Put a name with spaces in "double quotes". After THEN come labels, with commas between; '
    "under weighted voting each has its points: `THEN refund +20, alert -5`."
)


def key(editor: RuleEditor, name: str) -> str:
    """Make a widget's key change with the rules, so that it shows what is now in force."""
    return f"{name}_{id(editor.current.rules)}_{editor.draft.n_edits}"


def caution(editor: RuleEditor) -> str:
    return " Held-out scores grow optimistic as you edit towards them." * bool(editor.draft.n_edits)


def history(editor: RuleEditor) -> None:
    draft = editor.draft
    if not draft.n_edits:
        return
    kept = f"Takes back the last of {counted(draft.n_edits, 'edit')}. The learned rules are kept."
    st.button("Undo", on_click=draft.undo, help=kept)
    if draft.switched_off:
        with st.popover(f"{len(draft.switched_off)} switched off"):
            for which, rule in enumerate(draft.switched_off):
                st.html(escape(draft.rules.rule_text(rule)))
                st.button("Switch on", f"on_{which}", on_click=draft.switch_on, args=(which,))


def new_rule(editor: RuleEditor) -> None:
    def add(text: str) -> None:
        editor.selected = editor.draft.add(text)

    rules = editor.current.rules
    example = rules.rule_text(min(rules, key=lambda r: r.n_conditions != 1)) if len(rules) else ""
    with st.popover("New rule", key=key(editor, "new")), st.container(width=600):
        _typed(key(editor, "new_text"), "", example or "IF … THEN …", "Add the rule", add)


def retype(editor: RuleEditor) -> None:
    rules, place = editor.current.rules, editor.selected
    with st.popover("Retype", key=key(editor, "retype")), st.container(width=600):
        _typed(
            key(editor, f"retype_{place}"),
            rules.rule_text(rules[place]),
            "",
            "Change the rule",
            lambda text: editor.draft.retype(place, text),
        )


def _typed(key: str, text: str, example: str, action: str, apply: Callable[[str], None]) -> None:
    with st.form(key, border=False):
        typed = st.text_input("Rule", text, placeholder=example)
        st.caption(SYNTAX)
        if st.form_submit_button(action, type="primary"):
            try:
                apply(typed)
            except DataError as error:
                safe_text.show_error(error)
                if isinstance(error, RuleSyntaxError):
                    st.code(error.excerpt, language=None)
            else:
                st.rerun()
