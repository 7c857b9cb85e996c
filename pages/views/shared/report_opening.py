"""What the report opens with: how good the rules are, on which rows, from where, and for whom."""

from html import escape

import numpy as np

from mlcore.data.splits import as_dates
from mlcore.evaluation import breakdown, verdict
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.guidance import Guidance
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.subject import Subject
from mlcore.support.messages import counted
from pages.ui import style
from pages.views.shared import group_table, verdict_view


def verdict_section(
    subject: Subject, editor: RuleEditor, guidance: Guidance, rival: Batch | None
) -> str:
    lines = {
        "Tested on": _tested_on(subject),
        "Score": verdict_view.score_sentence(editor),
        "Rival": verdict_view.rival_sentence(editor, guidance, rival),
        "Cut-off": _cut_off(editor, guidance),
    }
    listed = "".join(
        f"<dt>{title}</dt><dd>{escape(text)}</dd>" for title, text in lines.items() if text
    )
    figures = verdict_view.key_figures(editor.current)
    return f"{figures}<p><small>{verdict_view.INTERVALS}</small></p><dl>{listed}</dl>"


def groups_section(tried: Inspection, subject: Subject, chosen_column: str | None) -> str:
    """Give the groups that do worse, and tables by the worst one's column, by period and by choice.

    A left-out column may be private, so its other values are listed only if someone chose it.
    """
    worst = [
        own.column for own in breakdown.search(tried).findings[:1] if own.column in tried.data.X
    ]
    by_period = subject.origin.by if subject.dates is not None else None
    columns = dict.fromkeys([*worst, by_period, chosen_column])
    usable = breakdown.columns_of(tried.data)
    findings = "".join(f"<li>{escape(line)}</li>" for line in verdict_view.worse_groups(tried))
    tables = "".join(group_table.html(tried, name) for name in columns if name and name in usable)
    return f"<p>{group_table.searched(tried)}</p><ul>{findings}</ul>{tables}"


def _tested_on(subject: Subject) -> str:
    data, (train, test), by = subject.data, subject.split, subject.origin.by
    if not len(test):
        return f"The {counted(len(train), 'row')} that the rules were learned from."
    if data.given_test is not None:
        how = "those of the test file"
    elif subject.by is None:
        how = "chosen at random"
    elif as_dates(subject.by) is not None:
        how = f"the latest by {by}"
    else:
        how = f"chosen in whole groups by {by}"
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


def _cut_off(editor: RuleEditor, guidance: Guidance) -> str:
    """Say where the line is, who drew it, and what it costs."""
    tried, rules = editor.current, editor.rules
    if rules.voting_kind.is_ordered or rules.ranks_labels:
        return rules.how_rules_combine
    if rules.decision.cut_off is not None:
        line = f"A label is given from a probability of {verdict.percent(rules.decision.cut_off)}."
        return f"{line} That was set by hand. {_mistakes(tried, guidance)}"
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
    return f"{line} That was chosen on training rows alone, for {aim}. {_mistakes(tried, guidance)}"


def _mistakes(tried: Inspection, guidance: Guidance) -> str:
    counts = tried.counts(tried.parts[0])
    false_alarms, misses = counts.precision.opposite.hits, counts.recall.opposite.hits
    text = f"It makes {counted(round(false_alarms), 'false alarm')} and misses {misses:,.0f}."
    if (miss_cost := guidance.miss_cost(*tried.rules.labels)) is not None:
        text += (
            f" With a miss worth {miss_cost:g} false alarms, that costs "
            f"{counts.cost(miss_cost):,.0f}, against {miss_cost * counts.recall.tries:,.0f} for "
            "flagging none."
        )
    return text
