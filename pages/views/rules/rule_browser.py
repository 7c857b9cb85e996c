"""The Rules tab: the list of rules by label, and beside it the guidance and whatever is picked."""

from functools import partial

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.rule_review.past_dates import PAST_DATES, past_columns
from mlcore.rules.display import rule_html
from mlcore.rules.display.rule_html import Groups, ListedRule, Remarks, tag
from mlcore.rules.expressions import Expression
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.editor import RuleEditor
from pages.state import guiding, session
from pages.state.guiding import Notes
from pages.state.visit import Pick
from pages.ui import controls, rule_picker, style
from pages.views.rules import edit_controls, guidance_box, label_detail, rule_detail, what_changed
from pages.views.rules.what_changed import SinceParent
from pages.views.shared import risk_table


def show(editor: RuleEditor) -> None:
    visit = session.visit()
    notes = guiding.notes(visit)
    since = None if notes is None else what_changed.since_parent(notes.run, editor)
    left, right = st.columns(2, gap="medium")
    with left:
        _show_search_box(editor)
        groups = _matching_groups(editor, visit.search)
        picked_line = _settle_pick(groups)
        _show_list(editor, groups, notes, since)
        if risks := risk_table.html(editor.rules, editor.current):
            st.html(risks)
    with right:
        if notes:
            guidance_box.show(notes, editor, since)
        label = visit.selected.label
        with st.container(key=rule_picker.PANEL, gap="xsmall"):
            if picked_line:
                rule_detail.show(editor, editor.current.about(label), picked_line, notes)
            elif label is not None:
                label_detail.show(editor, label, notes)


def _show_search_box(editor: RuleEditor) -> None:
    visit = session.visit()
    with st.container(horizontal=True, wrap=False):
        st.text_input(
            "Search",
            placeholder="Search for a label, a column or a word",
            label_visibility="collapsed",
            **controls.showing("search", visit.search, partial(setattr, visit, "search")),
        )
        edit_controls.new_rule(editor)


def _matching_groups(editor: RuleEditor, search: str) -> Groups:
    """Return the lines of the list that match a search, by label, the commonest label first."""
    rules = editor.rules
    wanted = search.strip().casefold()
    with_switched_off = editor.draft.version.whole.numbered
    # A label with no rules can still be searched for, to see its rows or to ask for a recall.
    groups = rule_html.grouped(
        rules, with_switched_off, editor.current.label_order, with_idle=bool(wanted)
    )
    matching = Groups()
    for label, lines in groups.items():
        if label is not None and wanted in label.casefold():
            matching[label] = lines
        elif found := [line for line in lines if wanted in rules.rule_text(line.vote).casefold()]:
            matching[label] = found
    return matching


def _settle_pick(groups: Groups) -> ListedRule | None:
    """Make sure that the visitor's pick is listed, and return its line, or None for a label.

    If it is not, the same rule under another label is picked, or else the first of the label's
    rules, or else the first of all.
    """
    visit = session.visit()
    number, label = visit.selected
    if not number and label is not None and label in groups:
        return None
    lines = [line for group in groups.values() for line in group]
    if not lines:
        visit.selected = Pick(label=next(iter(groups), None))
        return None
    nearest = min(lines, key=lambda line: (line.number != number, line.label != label))
    visit.selected = Pick(nearest.number, nearest.label)
    return nearest


def _show_list(
    editor: RuleEditor, groups: Groups, notes: Notes | None, since: SinceParent | None
) -> None:
    visit, rules, tried = session.visit(), editor.rules, editor.current
    guidance = notes.guidance if notes else Guidance()
    new_bodies = _bodies_of_new_rules(editor, notes, since)

    def remarks(line: ListedRule | str) -> Remarks:
        if isinstance(line, str):
            return _remarks_on_label(tried, guidance, line)
        return _remarks_on_rule(tried, guidance, line, is_new=line.rule.body in new_bodies)

    html = rule_html.note(_introduction(editor, groups))
    html += rule_html.without_rules(rules)
    html += rule_html.listing(rules, groups, remarks)
    # `rule_html.listing` names each line by its rule's number and its label's place.
    number, label = visit.selected
    label_place = -1 if label is None else rules.labels.index(label)
    on_click = partial(_pick_clicked_line, rules)
    rule_picker.show(html, f"{number} {label_place}", on_click, opens=visit.is_sent_to_rule)
    visit.is_sent_to_rule = False


def _pick_clicked_line(rules: RuleSet, clicked: object) -> None:
    """`clicked` comes from the browser, so it may be anything."""
    number, _, label_place = str(clicked).partition(" ")
    labels = {str(place): label for place, label in enumerate(rules.labels)}
    if number.isdecimal():
        session.visit().selected = Pick(int(number), labels.get(label_place))


def _introduction(editor: RuleEditor, groups: Groups) -> str:
    rules, tried = editor.rules, editor.current
    if not len(rules):
        return f"There are no rules at this size. {style.WHY_NONE}"
    if not groups:
        return "No rule or label matches your search."
    clickable = "a rule" if None in groups else "a rule or a label"
    return (
        f"{rule_html.how_they_combine(rules)} {rule_html.note_on_negative_points(rules)}"
        f"The counts are of {PART_NAMES[tried.fairer_part]} rows. {style.weighted_by(tried.data)}"
        f"Click {clickable} to open it."
    )


def _bodies_of_new_rules(
    editor: RuleEditor, notes: Notes | None, since: SinceParent | None
) -> set[Expression]:
    """Return the IF parts of the rules that an update, or learning again, has brought."""
    if notes and (earlier := notes.run.history.earlier):
        old_numbers = earlier.rules.numbers
        rules = editor.learned.rules.numbered
        return {rule.body for rule in rules if rule.number not in old_numbers}
    return {rule.body for rule in since.changes.came} if since else set()


def _remarks_on_label(tried: Inspection, guidance: Guidance, label: str) -> Remarks:
    # A promise for each label is in the box beside the list, and would repeat on every line.
    promises = [promise for promise in guidance.promises if promise.label == label]
    tags = "".join(tag(f"asked for {promise.wish}") for promise in promises)
    if not tried.rules.votes[label]:
        return Remarks(tags=tags)
    n_right, n_wrong, n_missed = tried.label_counts[label]
    figures = _how_often_right(n_right, n_right + n_wrong)
    if n_present := n_right + n_missed:
        figures = f"finds {n_right / n_present:.0%} · {figures}"
    return Remarks(tags=tags, figures=figures)


def _remarks_on_rule(
    tried: Inspection, guidance: Guidance, line: ListedRule, is_new: bool
) -> Remarks:
    if line.place is None:
        return Remarks(figures="switched off")
    figures = tried.votes[line.place, line.label]
    tags = ""
    if guidance.line_keeping(line.rule):
        tags += tag("kept")
    elif is_new:
        tags += tag("new")
    if warning := figures["warning"]:
        tags += tag(rule_html.WARNING_WORDS[warning], is_warning=True)
    if past_columns(tried, line.rule.body):
        tags += tag(PAST_DATES, is_warning=True)
    if broken_line := guidance.broken_line(line.vote):
        tags += tag(f"against line {broken_line} of the guidance", is_warning=True)
    part = tried.fairer_part
    right = _how_often_right(figures[f"{part}_hits"], figures[f"{part}_judged"])
    return Remarks(tags=tags, figures=right)


def _how_often_right(n_right: float, n_rows: float) -> str:
    """The counts are fractions if the rows have weights."""
    if not n_rows:
        return "no rows"
    if n_rows == 1 and n_right in (0, 1):
        return f"{'right' if n_right else 'wrong'} on its one row"
    return f"right on {n_right:,.0f} of {n_rows:,.0f} (<b>{n_right / n_rows:.0%}</b>)"
