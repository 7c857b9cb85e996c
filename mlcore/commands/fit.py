"""`rulescope fit`: learn rules from a file, and save the model."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlcore import metrics
from mlcore.commands import console, learning, reading
from mlcore.data.formats.files import File
from mlcore.data.formats.text import TextFile
from mlcore.data.notices import Notice
from mlcore.data.split_wording import about_split
from mlcore.data.splits import groups_of
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.checking.records import record_of
from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.performance import breakdown, verdict
from mlcore.evaluation.rule_review import past_dates
from mlcore.learners.base import whole_row_notice
from mlcore.learners.registry import LEARNERS
from mlcore.learners.specs import configure, learner_of
from mlcore.rules.display.rule_html import without_rules_title
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError
from mlcore.support.key_values import pairs
from mlcore.support.limits import check_guidance_size
from mlcore.support.messages import counted, named


def run(arguments: Namespace) -> None:
    output = console.writable(arguments.output, arguments.file, arguments.test, arguments.guidance)
    learner = learner_of(arguments.learner)
    if not hasattr(learner, "save"):
        saveable = (name for name, make in LEARNERS.items() if hasattr(make(), "save"))
        raise DataError(
            f"{arguments.learner} cannot be saved: a model file holds rules or formulas, and it "
            f"learns neither. Score it with `rulescope compare`, or fit {', '.join(saveable)}."
        )
    settings = pairs("--set", arguments.set, "generations=50")
    configure(learner, {"random_state": str(arguments.seed)} | settings, arguments.learner)
    if arguments.guidance:
        _guide(learner, arguments)
    data, by = reading.dataset_and_by(arguments, arguments.file, arguments.test)
    split = learning.split(arguments, data, by)
    console.note(notice for notice in reading.notices(data) if not _is_about_rare_labels(notice))
    console.note(about_split(data, split, by))
    if learner.needs_whole_rows and (labelled := data.labelled[split.train]).any():
        notice = whole_row_notice(arguments.learner, labelled, data.annotated[split.train])
        console.note(filter(None, [notice]))
        split = split._replace(train=split.train[labelled])
    rules = learning.fitted(learner, data, split.train).rules_
    tried = Inspection(rules, data, split, groups_of(data, by))
    saved = replace(learner.saved_model(rules), track_record=record_of(tried))
    saved.with_ids_of(data).save(output)
    console.note(rules.notices)
    console.note(past_dates.warnings(tried), "Warning")
    size = f"{counted(len(rules), 'rule')} with {counted(rules.n_conditions, 'condition')}"
    console.write(f"Saved {size} to {arguments.output}.\n")
    console.write(f"\n{_verdict(tried)}\n\n{_score_table(tried)}\n")


def _is_about_rare_labels(notice: str) -> bool:
    """The reader foresees which labels will get no rules, and `_without_rules` lists them."""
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
    for title, value, interval, detail, _ in verdict.key_figures(tried)[:-1]:
        lines.append(f"  {title:<8}{value:>6}  {interval:<11} {detail}")
    lines += [finding.sentence(tried) for finding in breakdown.search(tried).findings]
    return "\n".join(lines)


def _score_table(tried: Inspection) -> str:
    split, columns = tried.split, dict[tuple[str, str], Any]()
    suited = metrics.suited_metrics(tried.target)
    names = [name for name in suited if name in OBJECTIVES or tried.target == "one label"]
    for part in tried.parts:
        rows = counted(len(getattr(split, part)), f"{PART_NAMES[part]} row")
        columns[rows, "rules"] = [*map(tried.scores(part).get, names)]
        columns[rows, "baseline"] = [tried.baseline_score(name, part) for name in names]
    table = pd.DataFrame(columns, [metrics.metric_for(name, tried.target).title for name in names])
    lines = [table.to_string(float_format="{:.3f}".format, col_space=10), ""]
    lines += _by_label(tried) + _without_rules(tried.rules)
    lines.append(
        "The baseline gives every row the same answer: the best by each score in training."
    )
    if not len(split.test):
        lines.append(
            "Scores on training rows flatter the rules. Give --hold-out 0.25 or --test FILE for "
            "fair ones."
        )
    return "\n".join(lines)


def _by_label(tried: Inspection) -> list[str]:
    labels = [label for label in tried.label_order if label not in tried.rules.idle_labels]
    if not labels:
        return []
    table = tried.label_table(part := tried.fairer_part).loc[labels]
    table = table.assign(
        rows=(table.tp + table.fn).round().astype(int),
        precision=table.precision.where(table.tp + table.fp > 0),  # Given to no row, it has none.
    )
    shown = table[["rows", "precision", "recall", "rules"]].rename_axis(index=None)
    return [
        f"Each label, on the {PART_NAMES[part]} rows:",
        shown.to_string(float_format="{:.3f}".format, na_rep="-", col_space=10),
        *_withheld(tried.rules),
        "",
    ]


def _withheld(rules: RuleSet) -> list[str]:
    """Say why some labels that have rules are given to no row."""
    by_reason: dict[str, list[str]] = {}
    for label, reason in rules.withheld.items():
        by_reason.setdefault(reason, []).append(label)
    return [f"Given to no row ({why}): {named(labels)}" for why, labels in by_reason.items()]


def _without_rules(rules: RuleSet) -> list[str]:
    reasons = [f"  {why}: {named(labels)}" for why, labels in rules.labels_without_rules.items()]
    return [f"{without_rules_title(rules)}:", *reasons, ""] if reasons else []
