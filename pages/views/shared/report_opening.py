"""What the report opens with: how good the rules are, on which rows, from where, and for whom."""

from html import escape

import numpy as np

from mlcore.data.split_wording import how_held_out
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance import breakdown, verdict
from mlcore.rules.guidance.statements import Guidance
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.subject import Subject
from mlcore.support.messages import counted
from pages.ui import style
from pages.views.shared import group_table, verdict_view


def verdict_section(
    subject: Subject,
    editor: RuleEditor,
    guidance: Guidance,
    rival: Batch | None,
    typed_cost: float | None,
) -> str:
    lines = {
        "Tested on": _tested_on(subject),
        "Score": verdict_view.score_sentence(editor),
        "Rival": _rival(editor, guidance, rival),
        "Cut-off": _cut_off(editor, guidance, typed_cost),
    }
    listed = "".join(
        f"<dt>{title}</dt><dd>{escape(text)}</dd>" for title, text in lines.items() if text
    )
    figures = verdict_view.key_figures(editor.current)
    return f"{figures}<p><small>{verdict_view.INTERVALS}</small></p><dl>{listed}</dl>"


def groups_section(tried: Inspection, subject: Subject, chosen_column: str | None) -> str:
    """Give the groups that do worse, and tables by the worst one's column, by period and by choice.

    Others will read the report, so it quotes few cells of a column that nobody chose.
    """
    public = {chosen_column, *(column.name for column in tried.rules.used_columns)}

    def can_quote(name: str) -> bool:
        return name in public or not breakdown.may_name_people(tried, name)

    findings = breakdown.search(tried).findings
    sentences = [finding.sentence(tried, can_quote(finding.column)) for finding in findings]
    columns = [finding.column for finding in findings[:1] if finding.column in tried.data.X]
    columns = list(filter(can_quote, columns))
    if subject.dates is not None and subject.dates.iloc[subject.split.test].nunique() > 1:
        columns.append(str(subject.origin.by))
    if chosen_column is not None and chosen_column in breakdown.columns_of(tried.data):
        columns.append(chosen_column)
    listed = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    tables = "".join(group_table.html(tried, name) for name in dict.fromkeys(columns))
    return f"<p>{group_table.searched(tried)}</p><ul>{listed}</ul>{tables}"


def _rival(editor: RuleEditor, guidance: Guidance, fit: Batch | None) -> str:
    if "test" in editor.current.parts and (fit is None or fit.is_active):
        return "The black box that the rules are compared with was not ready when this was made."
    return verdict_view.rival_sentence(editor, guidance, fit)


def _tested_on(subject: Subject) -> str:
    data, (train, test) = subject.data, subject.split
    if not len(test):
        return f"The {counted(len(train), 'row')} that the rules were learned from."
    how = how_held_out(data, subject.split, subject.by)
    return (
        f"{counted(len(test), 'held-out row')}, {how}{_period(subject, 'test')}. The rules were "
        f"learned from {len(train):,} others{_period(subject, 'train')}. {style.weighted_by(data)}"
    )


def _period(subject: Subject, part: str) -> str:
    """Say from when to when a part's rows are, in the words of the column that dates them."""
    if subject.dates is None or subject.by is None:
        return ""
    dated = subject.by.iloc[getattr(subject.split, part)].dropna()
    if dated.empty:
        return ""
    form = "%Y-%m-%d" if dated.dtype.kind == "M" else ".0f"
    first, last = f"{dated.min():{form}}", f"{dated.max():{form}}"
    return f", of {first}" if first == last else f", from {first} to {last}"


def _cut_off(editor: RuleEditor, guidance: Guidance, typed_cost: float | None) -> str:
    """Say where the line is, who drew it, and what it costs."""
    tried, rules = editor.current, editor.rules
    if rules.voting_kind.is_ordered or rules.ranks_labels:
        return rules.how_rules_combine
    mistakes = verdict_view.mistakes(tried, typed_cost or guidance.miss_cost(*rules.labels))
    if rules.decision.cut_off is not None:
        giver = "A label is given" if rules.voting_kind.has_points else "A rule gives its label"
        line = f"{giver} from a probability of {verdict.percent(rules.decision.cut_off)}."
        return f"{line} That was set by hand. {mistakes}"
    if not rules.voting_kind.has_points:
        line = "A row gets a label if it meets any rule for it."
    elif len(rules.labels) > 1:
        line = "A row gets each label whose points reach the number that it needs."
    elif rules.withheld:
        line = "No row is flagged."
    else:
        at_the_mark = rules.probabilities(np.array([rules.pass_marks], np.float32)).item()
        line = (
            f"A row is flagged from {counted(rules.pass_marks[0], 'point')}, "
            f"which is a probability of {verdict.percent(at_the_mark)}."
        )
    aim = verdict_view.metric_title(editor)
    if guidance.promises and rules.decision == editor.learned.rules.decision:
        aim = "what the guidance asks"
    return f"{line} That was chosen on training rows alone, for {aim}. {mistakes}"
