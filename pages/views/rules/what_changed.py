"""What learning again did to the rules, and to their score."""

from html import escape
from typing import NamedTuple

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.rule_review.rule_stability import Changes, changes
from mlcore.metrics import metric_for
from mlcore.rules.display import rule_html
from mlcore.rules.text.printing import expression_text
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Inheritance, Record
from mlcore.support.messages import counted
from pages.state import guiding, session

MOST_LISTED = 100


class Since(NamedTuple):
    earlier: Record
    before: Inspection
    changes: Changes
    inheritance: Inheritance


def of(run: Run, editor: RuleEditor) -> Since | None:
    """Both runs' rules count as they were learned, so that only the guidance differs."""
    parent = guiding.parent(session.visit(), run)
    if parent is None or (earlier := parent.model.editor) is None:
        return None
    before = earlier.learned
    if set(before.rules.labels) != set(editor.rules.labels):
        return None
    found = changes(before.rules, editor.learned.rules)
    return Since(parent.record, before, found, earlier.inheritance)


def show(since: Since, editor: RuleEditor) -> None:
    after, part, metric = editor.learned, editor.learned.parts[0], editor.objective
    old, new = (round(tried.score(metric, part), 3) for tried in (since.before, after))
    came, went, moved = since.changes
    score = (
        f"Since {escape(since.earlier.name)}, "
        f"{metric_for(metric, editor.learned.target).title} on {PART_NAMES[part]} rows "
        f"went from {old:.3f} to <b>{new:.3f}</b> ({new - old:+.3f})"
        + (", before your edits." if editor.n_edits else ".")
    )
    if since.inheritance.n_conditions is not None and editor.size is not None:
        score += " Both are at the size nearest to the one that you picked."
    if since.inheritance.decision == editor.rules.decision:
        score += f" Your decision was kept: {editor.rules.decision.title_for(after.target)}."
    if (first := _unguided(since.earlier)) and first is not since.earlier:
        score += (
            f" With no guidance it was {first.progress[first.kept].get(f'{part}_{metric}', 0):.3f}."
        )
    counts = f"{counted(len(came), 'rule')} came and {len(went):,} went"
    counts += f", and {len(moved):,} changed a little" * bool(moved)
    lines = [(rule, "+", "") for rule in came] + [(rule, "−", "") for rule in went]
    lines += [(now, "≈", rule_html.note(f"was {expression_text(was.body)}")) for was, now in moved]
    listed = "".join(
        rule_html.marked_rule(after.rules, rule, mark, below=below)
        for rule, mark, below in lines[:MOST_LISTED]
    ) + rule_html.more(len(lines) - MOST_LISTED, "change")
    st.html(
        f'<div data-testid="what-changed"><div style="font-size: 0.9rem">{score}</div>'
        f'<details class="changes"><summary>{counts}.</summary><div>{listed}</div></details></div>'
    )


def _unguided(record: Record) -> Record | None:
    """Go back along the runs that were learned again, to one without guidance."""
    visit = session.visit()
    records = {entry.id: entry.record for entry in visit.gate.entries(Run)}
    found: Record | None = record
    while found and found.settings.guidance:
        found = records.pop(found.parent, None)
    return found
