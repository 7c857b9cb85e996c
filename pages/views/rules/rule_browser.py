"""The list of rules by label, and beside it the guidance and whatever is picked."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES
from mlcore.evaluation.rule_review.past_dates import PAST_DATES, past_columns
from mlcore.rules.display import rule_html
from mlcore.rules.display.rule_html import Groups, ListedRule, Remarks, tag
from mlcore.rules.expressions import Expression
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.editor import RuleEditor
from pages.state import guiding, session
from pages.state.visit import Pick
from pages.ui import controls, rule_picker, style
from pages.views.rules import (
    edit_controls,
    guidance_box,
    label_detail,
    rule_detail,
    what_changed,
)
from pages.views.shared import risk_table


def show(editor: RuleEditor) -> None:
    visit, rules, tried = session.visit(), editor.rules, editor.current
    notes = guiding.notes(visit)
    since = notes and what_changed.of(notes.run, editor)
    listing, beside = st.columns(2, gap="medium")
    with listing:
        groups = _found(editor)
        line = _pick_one(groups)
        number, label = visit.selected
        remarks = _remarks(
            editor, notes.guidance if notes else Guidance(), _came(editor, notes, since)
        )
        heading = _heading(editor, groups) + rule_html.without_rules(rules)
        rule_picker.show(
            heading + rule_html.listing(rules, groups, remarks),
            f"{number} {-1 if label is None else rules.labels.index(label)}",
            partial(_pick, rules),
            opens=visit.is_sent_to_rule,
        )
        visit.is_sent_to_rule = False
        if risks := risk_table.html(rules, tried):
            st.html(risks)
    with beside:
        if notes:
            guidance_box.show(notes, editor, since)
        with st.container(key=rule_picker.PANEL, gap="xsmall"):
            if line:
                rule_detail.show(editor, tried.about(label), line, notes)
            elif label is not None:
                label_detail.show(editor, label, notes)


def _found(editor: RuleEditor) -> Groups:
    """Show the search box, and return the lines that pass it, the commonest labels first."""
    visit, rules, draft = session.visit(), editor.rules, editor.draft
    with st.container(horizontal=True, wrap=False):
        st.text_input(
            "Search",
            placeholder="Search for a label, a column or a word",
            label_visibility="collapsed",
            **controls.showing("search", visit.search, partial(setattr, visit, "search")),
        )
        edit_controls.new_rule(editor)
    listed = draft.version.whole.numbered
    wanted, found = visit.search.strip().casefold(), Groups()
    # A label with no rules can still be searched for, to see its rows or to ask for a recall.
    groups = rule_html.grouped(rules, listed, editor.current.label_order, with_idle=bool(wanted))
    for label, lines in groups.items():
        if label is not None and wanted in label.casefold():
            found[label] = lines
        elif passing := [line for line in lines if wanted in rules.rule_text(line.vote).casefold()]:
            found[label] = passing
    return found


def _pick(rules: RuleSet, clicked: object) -> None:
    number, _, place = str(clicked).partition(" ")
    labels = {str(index): label for index, label in enumerate(rules.labels)}
    if number.isdecimal():
        session.visit().selected = Pick(int(number), labels.get(place))


def _pick_one(groups: Groups) -> ListedRule | None:
    """Return the picked line. If what was picked is not listed, pick the first."""
    visit = session.visit()
    number, label = visit.selected
    if not number and label is not None and label in groups:
        return None
    lines = [line for group in groups.values() for line in group]
    line = min(lines, key=lambda line: (line.number != number, line.label != label), default=None)
    visit.selected = Pick(line.number, line.label) if line else Pick(0, next(iter(groups), None))
    return line


def _heading(editor: RuleEditor, groups: Groups) -> str:
    if not len(editor.rules):
        return rule_html.note(f"There are no rules at this size. {style.WHY_NONE}")
    if not groups:
        return rule_html.note("No rule or label matches your search.")
    rows = PART_NAMES[editor.current.parts[0]]
    return rule_html.note(
        f"{rule_html.how_they_combine(editor.rules)} {rule_html.against(editor.rules)}"
        f"The counts are of {rows} rows. {style.weighted_by(editor.current.data)}Click a rule"
        + " or a label" * (None not in groups)
        + " to open it."
    )


def _came(
    editor: RuleEditor, notes: guiding.Notes | None, since: what_changed.Since | None
) -> set[Expression]:
    """Return the IFs of the rules that an update or learning again has brought."""
    if notes and (earlier := notes.run.history.earlier):
        had = earlier.rules.numbers
        return {rule.body for rule in editor.learned.rules.numbered if rule.number not in had}
    return {rule.body for rule in since.changes.came} if since else set()


def _remarks(
    editor: RuleEditor, guidance: Guidance, new: set[Expression]
) -> Callable[[ListedRule | str], Remarks]:
    tried, part = editor.current, editor.current.parts[0]

    def remarks(line: ListedRule | str) -> Remarks:
        if isinstance(line, str):
            tp, fp, fn = tried.label_counts[line]
            found = f"finds {tp / (tp + fn):.0%} · " if tp + fn else ""
            figures_of_label = found + _right(tp, tp + fp)
            asked = guidance.promises_for(line).values()
            tags = "".join(tag(f"asked for {promise.wish}") for promise in asked)
            return Remarks(tags, figures_of_label * bool(tried.rules.votes[line]))
        if line.place is None:
            return Remarks(figures="switched off")
        figures, is_kept = tried.votes[line.place, line.label], guidance.line_keeping(line.rule)
        broken, warning = guidance.broken_line(line.vote), figures["warning"]
        tags = tag("kept" if is_kept else "new" * (line.rule.body in new))
        tags += tag(rule_html.WARNING_WORDS.get(warning, ""), True)
        tags += tag(PAST_DATES, True) if past_columns(tried, line.rule.body) else ""
        tags += tag(f"against line {broken} of the guidance", True) if broken else ""
        return Remarks(tags, _right(figures[f"{part}_hits"], figures[f"{part}_judged"]))

    return remarks


def _right(hits: float, rows: float) -> str:
    if not rows:
        return "no rows"
    if rows == 1 and hits in (0, 1):
        return f"{'right' if hits else 'wrong'} on its one row"
    return f"right on {hits:,.0f} of {rows:,.0f} (<b>{hits / rows:.0%}</b>)"
