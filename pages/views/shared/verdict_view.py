"""The verdict on a model, in the figures and sentences that the Rules page and the report share."""

from html import escape

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.performance import breakdown, readability_cost, resampled_scores, verdict
from mlcore.metrics import metric_for
from mlcore.metrics.uncertainty import Estimate
from mlcore.rules.guidance.statements import Guidance
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs import rival
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.run import Run
from mlcore.support.messages import counted
from mlcore.support.remembering import remembered

CSS = """
.key-figures { display: flex; flex-wrap: wrap; gap: 0.3rem 1.6rem; }
.key-figures > div { font-size: 0.8rem; line-height: 1.25; white-space: nowrap; }
.key-figures > .which-rows { flex-basis: 100%; }
.key-figures b { font-size: 1.55rem; font-weight: 600; margin-right: 0.2rem; }
.key-figures small { font-size: inherit; opacity: 0.75; }
"""
# How often a page looks whether the black box is done. It takes seconds, or minutes.
BLACK_BOX_TICK_SECONDS = 1.5

# The sentences are written again at each such tick, so their figures are remembered.
_score = remembered(Inspection.score)


def key_figures(tried: Inspection) -> str:
    """Return the large figures as HTML."""
    tiles = [
        f'<div title="{escape(figure.meaning)}">{figure.title}<br><b>{figure.value}</b> '
        f"<small>{figure.interval}<br>{figure.detail}</small></div>"
        for figure in verdict.key_figures(tried)
    ]
    if "test" not in tried.parts:
        warning = '<span class="tag warning">On training rows</span>'
        tiles.insert(0, f'<div class="which-rows">{warning}</div>')
    return f'<div class="key-figures" data-testid="key-figures">{"".join(tiles)}</div>'


def metric_title(editor: RuleEditor) -> str:
    return metric_for(editor.metric, editor.current.target).title


def score_sentence(editor: RuleEditor) -> str:
    """Give the score that the rules were chosen for, beside that in training and the baseline."""
    tried, metric = editor.current, editor.metric
    part = tried.fairer_part
    estimate = _estimate(tried, metric)
    remarks = []
    if interval := verdict.interval_text(estimate, ".3f"):
        remarks.append(interval)
    if editor.n_edits:
        remarks.append(f"unedited {_score(editor.learned, metric, part):.3f}")

    text = f"{metric_title(editor)} on {PART_NAMES[part]} rows is {_score(tried, metric, part):.3f}"
    if remarks:
        text += f" ({'; '.join(remarks)})"
    if part == "test":
        text += f", and on training rows {_score(tried, metric, 'train'):.3f}"
    baseline = tried.baseline_score(metric, part)
    text += f". Giving every row the same answer scores {baseline:.3f}"
    if metric_for(metric, tried.target).is_loss:
        may_be_no_better = estimate.high >= baseline
    else:
        may_be_no_better = estimate.low <= baseline
    if may_be_no_better:
        text += ", and the rules are not clearly better"
    return f"{text}."


@remembered
def _estimate(tried: Inspection, metric: str) -> Estimate:
    part = tried.fairer_part
    predicted = tried.predicted[tried.rows(part)]
    return tried.scored(part).estimate(resampled_scores.objective(metric, tried, part, predicted))


def awaits_black_box(editor: RuleEditor, black_box: Batch | None) -> bool:
    """Whether a comparison with a black box is still to come. It needs held-out rows."""
    return "test" in editor.current.parts and (black_box is None or black_box.is_active)


def black_box_sentence(editor: RuleEditor, guidance: Guidance, black_box: Batch | None) -> str:
    """Say how the black box does, or why that is not known. `black_box` is from `rival.trying`."""
    if black_box is None:
        return ""
    if rival.answers(black_box) is not None:
        has_other_aim = bool(guidance.promises) or editor.rules.decision.cut_off is not None
        return _against_black_box(editor.current, editor.metric, has_other_aim, black_box)
    if failure := rival.failure(black_box):
        return f"A black box could not be fitted for comparison. {failure}"
    return "Training a black-box model on the same rows, to see if it beats the rules…"


@remembered
def _against_black_box(
    tried: Inspection, metric: str, has_other_aim: bool, black_box: Batch
) -> str:
    answers = rival.answers(black_box)
    assert answers is not None
    method = answers.method
    n_training_rows = rival.n_training_rows(black_box)
    if n_training_rows < len(tried.split.train):
        method += f", on {n_training_rows:,} of the training rows"
    # The black box's cut-off is tuned for the metric. Rules that aim at something else would lose
    # unfairly by that, so the black box is then made to give as many labels as they do.
    is_by_count = tried.target == "one label" or (has_other_aim and tried.target != "classes")
    counts = tried.counts("test")
    if is_by_count and 0 < counts.given.sum() < counts.known.sum():
        comparison = readability_cost.at_equal_counts(tried, answers.probabilities)
    else:
        comparison = readability_cost.by_score(tried, metric, answers.predicted == 1)
    return f"A black box ({method}) {comparison}"


def mistakes_sentence(tried: Inspection, miss_cost: float | None) -> str:
    """Count the false alarms and the misses, and what they cost if a miss has a cost."""
    counts = tried.counts(tried.fairer_part)
    false_alarms = counted(round(counts.precision.opposite.hits), "false alarm")
    text = f"The rules make {false_alarms}, and miss {counts.recall.opposite.hits:,.0f}."
    if miss_cost is None:
        return text
    cost_of_none = miss_cost * counts.prevalence.hits
    cost_of_all = counts.prevalence.opposite.hits
    return (
        f"{text} With a miss worth {miss_cost:g}, that costs {counts.cost(miss_cost):,.0f}, "
        f"against {cost_of_none:,.0f} for flagging none and {cost_of_all:,.0f} for flagging all."
    )


def failing_groups(tried: Inspection) -> list[str]:
    """Return a sentence for each group of rows that does clearly worse, the worst first."""
    return [finding.sentence(tried) for finding in breakdown.search(tried).findings]


def optimism_warning(editor: RuleEditor, guidance: Guidance, run: Run | None) -> str:
    """Say why the figures may be too good, or return "" if there is no reason to think so."""
    if "test" not in editor.current.parts:
        return "No rows were held out. All figures are from training rows, which flatter the rules."
    choices = _choices_by_eye(editor, guidance, run)
    if not choices:
        return ""
    return f"These figures may be optimistic: {'; '.join(choices)}. Check them on new rows."


def _choices_by_eye(editor: RuleEditor, guidance: Guidance, run: Run | None) -> list[str]:
    """Name the choices that a person may have made with the held-out figures in view."""
    decision = editor.rules.decision
    choices = []
    if editor.draft.version.off or any(rule.edited for rule in editor.rules):
        choices.append("rules were edited by hand")
    if guidance.keeps:
        choices.append("the guidance keeps rules that a person chose")
    if editor.size is not None:
        choices.append("the size was picked by eye")
    # No learner sets a cut-off, so one that a model file came with was set by hand too.
    if decision != editor.learned.rules.decision or decision.cut_off is not None:
        choices.append("the decision was set by hand")
    if run is not None:
        record = run.record
        if record.parent:
            choices.append("the guidance was changed after an earlier run")
        if record.chosen is not None and editor.generation < record.generation:
            choices.append("an earlier generation was picked")
    return choices
