"""Buttons that each add a line to the guidance."""

from collections.abc import Callable, Iterator

import streamlit as st

from mlcore.evaluation.rule_review.compared_values import terms_in
from mlcore.rules.display.rule_html import ListedRule
from mlcore.rules.expressions import FINDING, Condition, readings
from mlcore.rules.guidance.statements import Banned, Guidance, Use, has_direction
from mlcore.rules.guidance.text import direction_line, keep_line, never_line
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import constant_text
from mlcore.runs.editing.editor import RuleEditor
from pages.state import guiding, session
from pages.state.guiding import Notes
from pages.ui import safe_text
from pages.views.rules import edit_controls

IN_VIEW = 4
LONGEST_BESIDE = 24  # In characters: a name that fits on one line, beside its buttons.
WHOLE_LINE = 2000  # In pixels. Streamlit narrows it to the room that there is.


def keep(notes: Notes, editor: RuleEditor, place: int) -> None:
    visit = session.visit()

    def keep_as_it_stands() -> None:
        """A threshold that was being typed arrives just before the click."""
        now = visit.editor
        rules = now.rules if now and now.layout == editor.layout else editor.rules
        guiding.add(visit, notes.run, keep_line(rules, rules[place]))

    is_kept = bool(notes.guidance.line_keeping(editor.rules[place]))
    _button(
        "Kept" if is_kept else "Keep this rule",
        key=edit_controls.key(editor, f"keep_{place}"),
        text=keep_line(editor.rules, editor.rules[place]),
        add=session.doing(keep_as_it_stands),
        is_said=is_kept,
    )


def show(notes: Notes, rules: RuleSet, line: ListedRule) -> None:
    """Offer, for each column or word of a rule, what the learner could obey."""
    offers = {
        name: obeyed
        for name, lines in dict(_offers(rules, line)).items()
        if (obeyed := {title: text for title, text in lines.items() if notes.can_obey(text)})
    }
    with st.container(key="objections", gap="xxsmall"):
        # A long name takes a line of its own, above its buttons.
        are_short = max(map(len, offers), default=0) <= LONGEST_BESIDE
        for first in list(offers)[: 1 if len(offers) > IN_VIEW else None]:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                if len(offers) > IN_VIEW:
                    name = st.selectbox(
                        "Object to",
                        offers,
                        label_visibility="collapsed",
                        width=170 if are_short else WHOLE_LINE,
                    )
                else:
                    st.text(name := first, width=160 if are_short else WHOLE_LINE)
                for title, text in offers[name].items():
                    _button(
                        title,
                        key=f"say {title} {text}",
                        text=text,
                        add=session.doing(guiding.add, session.visit(), notes.run, text),
                        is_said=text in notes.text.split("\n"),
                    )
        if _has_star(rules, line):
            st.caption(r"A \* stands for any letters, so a ban covers every word that fits.")


def _has_star(rules: RuleSet, line: ListedRule) -> bool:
    texts = (column.name for column in rules.columns if column.kind == "text")
    return any(term.endswith("*") for name in texts for term in terms_in([line.rule], name))


def _offers(rules: RuleSet, line: ListedRule) -> Iterator[tuple[str, dict[str, str]]]:
    columns = {column.name: column for column in rules.columns}
    uses, vote = Guidance(columns).uses(line.rule.body), line.vote
    label = vote.labels[0] if len(vote.labels) == 1 else None
    for reading in readings(line.rule.body):
        name = reading.column
        subject: Banned = name
        column, offers = columns[name], {}
        if isinstance(reading, Condition) and reading.sought is not None:
            subject = Condition(name, FINDING[column.kind], reading.value)
            name = constant_text(reading.value)
        offers["Never use it"] = never_line(subject)
        if label is not None and len(rules.labels) > 1:
            offers["Not for this label"] = never_line(subject, label)
        its_uses = [use for used, use in uses if used == column.name]
        turns = [turn for turn in Use.EITHER if any(turn & use for use in its_uses)]
        for turn in turns if label is not None and has_direction(column) else ():
            should_rise = (turn == Use.DOWN) == (vote.weights[0] > 0)
            title = (
                "Wrong direction"
                if len(turns) == 1
                else f"Only {'rises' if should_rise else 'falls'}"
            )
            offers[title] = direction_line(str(label), column.name, should_rise)
        yield name, offers
        if Use.GAP in its_uses:
            yield "is missing, is known", {"Never test for gaps": never_line(None)}


def _button(title: str, key: str, text: str, add: Callable[[], None], is_said: bool) -> None:
    hint = f"Adds {safe_text.literal(text)} to the guidance."
    st.button(title, key, help=hint, on_click=add, disabled=is_said)
