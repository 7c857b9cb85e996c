"""The panel of one rule: how it does, buttons to change it, and its conditions, rows and genome."""

from collections.abc import Sequence

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES, Inspection, Part
from mlcore.evaluation.rule_review import ablation, past_dates
from mlcore.rules.display import rule_html
from mlcore.rules.display.rule_html import ListedRule
from mlcore.rules.editing import Draft
from mlcore.runs.editing.editor import RuleEditor
from mlcore.support.messages import counted
from pages.state.guiding import Notes
from pages.ui import row_table, safe_text
from pages.views.rules import (
    edit_controls,
    genome_picture,
    objections,
    rule_conditions,
    rule_distributions,
)
from pages.views.shared import verdict_view

# Another rule for the label is named if it fires on at least this share of the rule's rows.
NOTABLE_OVERLAP = 0.5
# Only so many of the label's other rules are tried, since the work grows with their square.
MOST_RULES_FOR_OVERLAP = 50


def show(editor: RuleEditor, tried: Inspection, line: ListedRule, notes: Notes | None) -> None:
    """`tried` judges the rule by the label that it is listed under: see `Inspection.about`."""
    text = rule_html.marked_rule(tried.rules, line.rule, line.number)
    st.html(f'<div data-testid="selected-rule">{text}</div>')
    place = line.place
    if place is None:
        _show_switched_off(editor, line, notes)
        return
    safe_text.show_notices(past_dates.warnings(tried, [place]))
    st.html(rule_html.note(_summary(editor, tried, line, place)))
    with st.container(horizontal=True, gap="xsmall"):
        if notes:
            objections.keep_button(notes, editor, place)
        edit_controls.retype(editor, place)
        edit_controls.button(editor, "Switch off", Draft.switch_off, place)
    if notes:
        objections.show(notes, tried.rules, line)

    view = st.segmented_control(
        "Show",
        ["Conditions", "Rows", "Distributions"],
        default="Conditions",
        required=True,
        label_visibility="collapsed",
        key="rule_view",
        persist_state="session",
    )
    if view == "Conditions":
        rule_conditions.show(editor, tried, place)
    elif view == "Rows":
        _show_rows(tried, line, place)
    else:
        rule_distributions.show(tried, tried.rules[place])

    if line.rule.genome:  # A rule that was typed, or joined from several, has none.
        fold = st.expander("Genome", key="genome", on_change="rerun", type="compact")
        if fold.open:
            with fold:
                genome_picture.show(line.rule.genome)


def _show_switched_off(editor: RuleEditor, line: ListedRule, notes: Notes | None) -> None:
    place_among_off = editor.draft.version.off.index(line.number)
    edit_controls.button(editor, "Switch on", Draft.switch_on, place_among_off)
    if notes:
        st.caption(
            "If you learn again, this rule may come back, unless you object to a part of it."
        )
        objections.show(notes, editor.rules, line)


def _summary(editor: RuleEditor, tried: Inspection, line: ListedRule, place: int) -> str:
    part = tried.fairer_part
    sentences = [how_often_right(tried, line, part)]

    figures = tried.votes[place, line.label]
    n_right, n_judged = figures["train_hits"], figures["train_judged"]
    if part == "test" and n_judged:
        sentences.append(f"In training it was right on {n_right:,.0f} of {n_judged:,.0f}.")

    score = f"{tried.score(editor.metric, part):.3f}"
    score_without = f"{ablation.score_without(tried, place, editor.metric, part):.3f}"
    change = "stay at" if score == score_without else f"go from {score} to"
    metric = verdict_view.metric_title(editor)
    sentences.append(f"Without it, {metric} would {change} {score_without}.")

    if line.label is not None and (overlap := _overlap_sentence(tried, place, line.label)):
        sentences.append(overlap)
    return " ".join(sentences)


def _overlap_sentence(tried: Inspection, place: int, label: str) -> str | None:
    others = [other for other in tried.rules.votes[label] if other != place]
    others = others[:MOST_RULES_FOR_OVERLAP]
    shares = tried.overlap([place, *others])[0, 1:]
    if not others or shares.max() < NOTABLE_OVERLAP:
        return None
    number = tried.rules.numbers[others[shares.argmax()]]
    return f"Rule {number} also fires on {shares.max():.0%} of its training rows."


def how_often_right(tried: Inspection, line: ListedRule, part: Part) -> str:
    """Say on how many of a part's rows a rule fires, and on how many of those it is right."""
    assert line.place is not None
    figures = tried.votes[line.place, line.label]
    outcomes = tried.outcomes(line.place, part)
    n_rows = len(outcomes.right) + len(outcomes.wrong)
    noun = f"{PART_NAMES[part]} row"
    text = f"It fires {_fires_on(tried)} {counted(n_rows, noun) if n_rows else f'no {noun}'}"
    if n_rows < figures[f"{part}_coverage"]:  # The others have an unknown label, or a weight of 0.
        text += " that can be scored"
    if not n_rows:
        return f"{text}."
    if tried.weights is not None:
        text += f", or {figures[f'{part}_judged']:,.0f} by weight"
    text += f", and is right on {figures[f'{part}_hits']:,.0f}"
    labels, are_present = tried.claim(line.rule)
    if len(line.rule.labels) > 1 or not are_present:
        when_right, _ = _claim_in_words(labels, are_present)
        text += f" (those that {when_right})"
    low = abs(figures[f"{part}_low"])  # Rounding can leave it just below 0, which prints as -0%.
    text += f". On more rows like these, expect {low:.0%} to {figures[f'{part}_high']:.0%}"
    if (lift := figures[f"{part}_lift"]) > 0:
        text += f"; on rows picked at random, {figures[f'{part}_precision'] / lift:.0%}"
    return f"{text}."


def _fires_on(tried: Inspection) -> str:
    """Where the order matters, a rule's figures leave out the rows that an earlier rule took."""
    return "first on" if tried.rules.voting_kind.is_ordered else "on"


def _claim_in_words(labels: Sequence[str], are_present: bool) -> tuple[str, str]:
    """Return what is true of the rows that a rule is right about, and of the others."""
    if len(labels) == 1:
        have, lack = f"have {labels[0]}", f"don't have {labels[0]}"
        return (have, lack) if are_present else (lack, have)
    if are_present:
        return "have all its labels", "lack some of its labels"
    return "have no label", "have a label"


def outcome_counts(tried: Inspection, line: ListedRule, part: Part) -> dict[str, int]:
    """Count a rule's right, wrong and missed rows by their weights, as its other figures do."""
    assert line.place is not None
    figures = tried.votes[line.place, line.label]
    n_right = round(figures[f"{part}_hits"])
    n_judged = round(figures[f"{part}_judged"])
    missed = tried.outcomes(line.place, part).missed
    return {
        "right": n_right,
        "wrong": n_judged - n_right,  # If it were rounded by itself, they might not add up.
        "missed": len(missed) if tried.weights is None else round(tried.weights[missed].sum()),
    }


def _show_rows(tried: Inspection, line: ListedRule, place: int) -> None:
    with st.container(horizontal=True):
        part = row_table.choose_part(tried, "rule_part")
        counts = outcome_counts(tried, line, part)
        outcome = st.segmented_control(
            "Outcome",
            list(counts),
            default="wrong",
            required=True,
            format_func=lambda name: f"{name.capitalize()}: {counts[name]:,}",
            label_visibility="collapsed",
            key="outcome",
        )
        rows = getattr(tried.outcomes(place, part), outcome)
        when_right, when_wrong = _claim_in_words(*tried.claim(line.rule))
        on = _fires_on(tried)
        meanings = {
            "right": f"The rule fires {on} these rows, and they {when_right}.",
            "wrong": f"The rule fires {on} these rows, but they {when_wrong}.",
            "missed": f"The rule does not fire {on} these rows, though they {when_right}.",
        }
        meaning = meanings[outcome]
        if tried.weights is not None:
            meaning += f" That is {counted(len(rows), 'row')}, or {counts[outcome]:,} by weight."
        st.html(rule_html.note(meaning))
    row_table.show(tried, rows, [tried.rules[place]])
