"""The verdict on a model, as the Rules page and the report both give it."""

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
.key-figures b { font-size: 1.55rem; font-weight: 600; margin-right: 0.2rem; }
.key-figures small { font-size: inherit; opacity: 0.75; }
"""
INTERVALS = "Beside a figure is its 95% interval: where it probably lies among all rows like these."


def key_figures(tried: Inspection) -> str:
    tiles = "".join(
        f'<div title="{escape(figure.meaning)}">{figure.title}<br><b>{figure.value}</b> '
        f"<small>{figure.interval}<br>{figure.detail}</small></div>"
        for figure in verdict.key_figures(tried)
    )
    return f'<div class="key-figures" data-testid="key-figures">{tiles}</div>'


def metric_title(editor: RuleEditor) -> str:
    return metric_for(editor.metric, editor.current.target).title


def score_sentence(editor: RuleEditor) -> str:
    """Give the score that the rules were chosen for, with the baseline's and training's."""
    tried, metric = editor.current, editor.metric
    part = tried.parts[0]
    remarks = list(filter(None, [verdict.interval_text(_estimate(tried, metric), ".3f")]))
    if editor.n_edits:
        remarks.append(f"unedited {_score(editor.learned, metric, part):.3f}")
    text = f"{metric_title(editor)} on {PART_NAMES[part]} rows is {_score(tried, metric, part):.3f}"
    if remarks:
        text += f" ({'; '.join(remarks)})"
    if part == "test":
        text += f", and on training rows {_score(tried, metric, 'train'):.3f}"
    baseline = tried.baseline_score(metric, part)
    _, low, high = _estimate(tried, metric)
    text += f". Giving every row the same answer scores {baseline:.3f}"
    is_no_better = high >= baseline if metric_for(metric, tried.target).is_loss else low <= baseline
    return f"{text}, and the rules are not clearly better." if is_no_better else f"{text}."


def rival_sentence(editor: RuleEditor, guidance: Guidance, batch: Batch | None) -> str:
    """Say how the black box does, or why that is not known. `batch` is from `rival.trying`."""
    if batch is None:
        return ""
    if rival.answers(batch) is not None:
        has_own_line = bool(guidance.promises or editor.rules.decision.cut_off)
        return _against_rival(editor.current, editor.metric, has_own_line, batch)
    if failure := rival.failure(batch):
        return f"A black box could not be fitted for comparison. {failure}"
    return "Training a black-box model on the same rows, to see if it beats the rules…"


def mistakes(tried: Inspection, miss_cost: float | None) -> str:
    """Count the false alarms and the misses, and what they cost if a miss has a cost."""
    counts = tried.counts(tried.parts[0])
    false_alarms = counted(round(counts.precision.opposite.hits), "false alarm")
    text = f"The rules make {false_alarms}, and miss {counts.recall.opposite.hits:,.0f}."
    if miss_cost is None:
        return text
    return (
        f"{text} With a miss worth {miss_cost:g}, that costs {counts.cost(miss_cost):,.0f}, "
        f"against {miss_cost * counts.recall.tries:,.0f} for flagging none and "
        f"{counts.scored.weights @ (counts.known - counts.present):,.0f} for flagging all."
    )


def worse_groups(tried: Inspection) -> list[str]:
    return [finding.sentence(tried) for finding in breakdown.search(tried).findings]


def optimism(editor: RuleEditor, guidance: Guidance, run: Run | None) -> str:
    """Name the choices that a person may have made with the held-out figures in view."""
    if "test" not in editor.current.parts:
        return "No rows were held out. All figures are from training rows, which flatter the rules."
    rules, learned = editor.rules, editor.learned.rules
    choices: dict[str, object] = {
        "rules were edited by hand": editor.draft.version.off or any(rule.edited for rule in rules),
        "the guidance keeps rules that a person chose": guidance.keeps,
        "the size was picked by eye": editor.size is not None,
        "the decision was set by hand": rules.decision != learned.decision
        or rules.decision.cut_off,
    }
    if run is not None:
        record = run.record
        choices["the guidance was changed after an earlier run"] = record.parent
        choices["an earlier generation was picked"] = editor.generation < record.generation and (
            record.chosen is not None
        )
    if made := [choice for choice, was_made in choices.items() if was_made]:
        return f"These figures may be optimistic: {'; '.join(made)}. Check them on new rows."
    return ""


_score = remembered(Inspection.score)
"""The page asks again at each tick while it waits for the rival."""


@remembered
def _estimate(tried: Inspection, metric: str) -> Estimate:
    part = tried.parts[0]
    predicted = tried.predicted[getattr(tried.split, part)]
    return tried.scored(part).estimate(resampled_scores.objective(metric, tried, part, predicted))


@remembered
def _against_rival(tried: Inspection, metric: str, has_own_line: bool, batch: Batch) -> str:
    answers = rival.answers(batch)
    assert answers is not None
    name = f"A black box ({answers.method}"
    if answers.n_training_rows < len(tried.split.train):
        name += f", on {answers.n_training_rows:,} of the training rows"
    # The rival's line is drawn for the objective, so a score would wrong rules with another aim.
    is_by_count = tried.target == "one label" or (has_own_line and tried.target != "classes")
    counts = tried.counts("test")
    if is_by_count and 0 < counts.given.sum() < counts.known.sum():
        return f"{name}) {readability_cost.at_equal_counts(tried, answers.probabilities)}"
    return f"{name}) {readability_cost.by_score(tried, metric, answers.predicted == 1)}"
