"""`rulescope fit`: learn rules from a file, and save the model."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlcore import metrics
from mlcore.commands import console, learning, reading
from mlcore.data.dataset import Dataset
from mlcore.data.formats.files import File
from mlcore.data.formats.text import TextFile
from mlcore.data.notices import Notice
from mlcore.data.split_wording import about_split
from mlcore.data.splits import Split, groups_of
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.checking.records import record_of
from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.performance import breakdown, verdict
from mlcore.evaluation.rule_review import past_dates
from mlcore.learners.base import whole_row_notice
from mlcore.learners.registry import LEARNERS
from mlcore.learners.rule_learner import RuleLearner
from mlcore.learners.specs import configure, learner_of
from mlcore.rules.display.rule_html import without_rules_title
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError
from mlcore.support.key_values import pairs
from mlcore.support.limits import check_guidance_size
from mlcore.support.messages import counted, named


def run(arguments: Namespace) -> None:
    output = console.writable(arguments.output, arguments.file, arguments.test, arguments.guidance)
    learner = _configured_learner(arguments)
    data, by = reading.dataset_and_by(arguments, arguments.file, arguments.test)
    split = learning.split(arguments, data, by)
    console.note(notice for notice in reading.notices(data) if not _is_about_rare_labels(notice))
    console.note(about_split(data, split, by))
    if learner.needs_whole_rows:
        split = _training_on_whole_rows(split, data, arguments.learner)

    rules = learning.fitted(learner, data, split.train).rules_
    tried = Inspection(rules, data, split, groups_of(data, by))
    saved = replace(learner.saved_model(rules), track_record=record_of(tried))
    saved.with_reading_of(data).save(output)

    console.note(rules.notices)
    console.note(past_dates.warnings(tried), "Warning")
    size = f"{counted(len(rules), 'rule')} with {counted(rules.n_conditions, 'condition')}"
    console.write(f"Saved {size} to {arguments.output}.\n")
    console.write(f"\n{_verdict(tried)}\n\n{_scores(tried)}\n")


def _configured_learner(arguments: Namespace) -> RuleLearner:
    learner = learner_of(arguments.learner)
    if not isinstance(learner, RuleLearner):
        saveable = (name for name, make in LEARNERS.items() if isinstance(make(), RuleLearner))
        raise DataError(
            f"{arguments.learner} cannot be saved: a model file holds rules or formulas, and it "
            f"learns neither. Score it with `rulescope compare`, or fit {', '.join(saveable)}."
        )
    settings = pairs("--set", arguments.set, "generations=50")
    configure(learner, {"random_state": str(arguments.seed)} | settings, arguments.learner)
    if arguments.guidance:
        _guide(learner, arguments)
    return learner


def _training_on_whole_rows(split: Split, data: Dataset, learner_name: str) -> Split:
    """Leave out the training rows in which some label is unknown, and say so."""
    is_whole = data.labelled[split.train]
    if not is_whole.any():  # The learner then says why it cannot learn.
        return split
    if notice := whole_row_notice(learner_name, is_whole, data.annotated[split.train]):
        console.note([notice])
    return split._replace(train=split.train[is_whole])


def _is_about_rare_labels(notice: str) -> bool:
    """Whether it foresees labels that will get no rules, which `_without_rules` lists anyway."""
    return isinstance(notice, Notice) and notice.option == "drop_labels" and not notice.is_danger


def _guide(learner: Any, arguments: Namespace) -> None:
    if "guidance" not in learner.get_params():
        raise DataError(f"{arguments.learner} cannot obey guidance. Use gc-k, or leave it out.")
    if learner.guidance:
        raise DataError("Give the guidance once: as a file, or with --set.")
    path = Path(arguments.guidance)
    check_guidance_size(f"{path.name}: ", path.stat().st_size)
    text = TextFile(File(path.name, path.read_bytes()))
    console.note(text.notices())
    learner.guidance = "".join(text.lines()).rstrip() or None


def _verdict(tried: Inspection) -> str:
    weighted = "" if tried.weights is None else ", weighted so that an average row counts as 1"
    lines = [f"On the {PART_NAMES[tried.fairer_part]} rows{weighted}, with 95% intervals:"]
    *figures, _size = verdict.key_figures(tried)
    lines += [
        f"  {figure.title:<8}{figure.value:>6}  {figure.interval:<11} {figure.detail}"
        for figure in figures
    ]
    lines += [finding.sentence(tried) for finding in breakdown.search(tried).findings]
    return "\n".join(lines)


def _scores(tried: Inspection) -> str:
    lines = [_table_text(_overall_scores(tried)), ""]
    lines += _by_label(tried)
    lines += _without_rules(tried.rules)
    lines.append(
        "The baseline gives every row the same answer: the best by each score in training."
    )
    if not len(tried.split.test):
        lines.append(
            "Scores on training rows flatter the rules. Give --hold-out 0.25 or --test FILE for "
            "fair ones."
        )
    return "\n".join(lines)


def _overall_scores(tried: Inspection) -> pd.DataFrame:
    """Return a row for each metric, with the rules' and the baseline's score on each part."""
    names = list(metrics.suited_metrics(tried.target))
    if tried.target != "one label":  # Many would suit, so only the main ones are shown.
        names = [name for name in names if name in OBJECTIVES]
    columns = {}
    for part in tried.parts:
        heading = counted(len(tried.rows(part)), f"{PART_NAMES[part]} row")
        scores = tried.scores(part)
        columns[heading, "rules"] = [scores[name] for name in names]
        columns[heading, "baseline"] = [tried.baseline_score(name, part) for name in names]
    titles = [metrics.metric_for(name, tried.target).title for name in names]
    return pd.DataFrame(columns, index=titles)


def _by_label(tried: Inspection) -> list[str]:
    labels = [label for label in tried.label_order if label not in tried.rules.idle_labels]
    if not labels:
        return []
    part = tried.fairer_part
    table = tried.label_table(part).loc[labels]
    table = table.assign(
        rows=(table.tp + table.fn).round().astype(int),
        precision=table.precision.where(table.tp + table.fp > 0),  # Given to no row, it has none.
    )
    shown = table[["rows", "precision", "recall", "rules"]].rename_axis(index=None)
    return [
        f"Each label, on the {PART_NAMES[part]} rows:",
        _table_text(shown),
        *_withheld(tried.rules),
        "",
    ]


def _table_text(table: pd.DataFrame) -> str:
    return table.to_string(float_format="{:.3f}".format, na_rep="-", col_space=10)


def _withheld(rules: RuleSet) -> list[str]:
    """Say why some labels that have rules are given to no row."""
    by_reason: dict[str, list[str]] = {}
    for label, reason in rules.withheld.items():
        by_reason.setdefault(reason, []).append(label)
    return [f"Given to no row ({why}): {named(labels)}" for why, labels in by_reason.items()]


def _without_rules(rules: RuleSet) -> list[str]:
    reasons = [f"  {why}: {named(labels)}" for why, labels in rules.labels_without_rules.items()]
    return [f"{without_rules_title(rules)}:", *reasons, ""] if reasons else []
