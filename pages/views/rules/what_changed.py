"""What learning again did to the rules, and to their score.

The *parent* of a run is the one that it was learned again from.
"""

from html import escape
from typing import NamedTuple

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.rule_review.rule_stability import Changes, changes
from mlcore.metrics import metric_for
from mlcore.rules.display import rule_html
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import expression_text
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Inheritance, Record
from mlcore.support.messages import counted
from pages.state import guiding, session

MOST_LISTED = 100


class SinceParent(NamedTuple):
    record: Record
    """The parent's, as are the rules `before` and the `inheritance`."""
    before: Inspection
    inheritance: Inheritance
    changes: Changes


def since_parent(run: Run, editor: RuleEditor) -> SinceParent | None:
    """Compare a run with its parent, if it has one with the same labels.

    Both runs' rules count as they were learned, without edits, so that only the guidance differs.
    """
    parent = guiding.parent(session.visit(), run)
    if parent is None or (parents_editor := parent.model.editor) is None:
        return None
    before = parents_editor.learned
    if set(before.rules.labels) != set(editor.rules.labels):
        return None
    return SinceParent(
        record=parent.record,
        before=before,
        inheritance=parents_editor.inheritance,
        changes=changes(before.rules, editor.learned.rules),
    )


def show(since: SinceParent, editor: RuleEditor) -> None:
    st.html(
        '<div data-testid="what-changed">'
        f'<div style="font-size: 0.9rem">{_score_html(since, editor)}</div>'
        f"{_changes_html(since.changes, editor.learned.rules)}</div>"
    )


def _score_html(since: SinceParent, editor: RuleEditor) -> str:
    after, metric = editor.learned, editor.objective
    part = after.fairer_part
    # They are rounded first, so that the difference is that of the printed figures.
    old = round(since.before.score(metric, part), 3)
    new = round(after.score(metric, part), 3)
    text = (
        f"Since {escape(since.record.name)}, {metric_for(metric, after.target).title} on "
        f"{PART_NAMES[part]} rows went from {old:.3f} to <b>{new:.3f}</b> ({new - old:+.3f})"
    )
    text += ", before your edits." if editor.n_edits else "."
    if since.inheritance.n_conditions is not None and editor.size is not None:
        text += " Both are at the size nearest to the one that you picked."
    if since.inheritance.decision == editor.rules.decision:
        text += f" Your decision was kept: {editor.rules.decision.title_for(after.target)}."
    unguided = _unguided_ancestor(since.record)
    if unguided and unguided is not since.record:
        score = unguided.progress[unguided.kept].get(f"{part}_{metric}")
        if score is not None:
            text += f" With no guidance it was {score:.3f}."
    return text


def _changes_html(found: Changes, rules: RuleSet) -> str:
    """Count the changes, and list them in a fold."""
    came, went, moved = found
    if not (came or went or moved):
        return rule_html.note("No rule came or went.")
    counts = f"{counted(len(came), 'rule')} came and {len(went):,} went"
    if moved:
        counts += f", and {len(moved):,} changed a little"
    lines = [rule_html.marked_rule(rules, rule, "+") for rule in came]
    lines += [rule_html.marked_rule(rules, rule, "−") for rule in went]
    for before, after in moved:
        note = rule_html.note(f"was {expression_text(before.body)}")
        lines.append(rule_html.marked_rule(rules, after, "≈", below=note))
    listed = "".join(lines[:MOST_LISTED]) + rule_html.and_more(len(lines) - MOST_LISTED, "change")
    return f'<details class="changes"><summary>{counts}.</summary><div>{listed}</div></details>'


def _unguided_ancestor(record: Record) -> Record | None:
    """Go from a run to its parent, and so on, until one has no guidance."""
    records = {entry.id: entry.record for entry in session.visit().gate.entries(Run)}
    ancestor: Record | None = record
    while ancestor and ancestor.settings.guidance:
        # Each is taken out, so that runs which name each other as parents cannot loop.
        ancestor = records.pop(ancestor.parent, None)
    return ancestor
