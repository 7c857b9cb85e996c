"""An update's changes in words, for the Rules page and the command alike."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.learners.updating import Change, with_labels_of
from mlcore.metrics import metric_for
from mlcore.rules.printing import name_text
from mlcore.rules.ruleset import RuleSet
from mlcore.support.messages import counted


def summary(before: RuleSet, changes: Sequence[Change], n_new_rows: int) -> str:
    rows = counted(n_new_rows, "new row")
    if not changes:
        return f"Updated with {rows}: no rule needs to change."
    kinds = Counter(change.kind for change in changes)
    n_kept = len(before) - kinds["dropped"] - kinds["altered"]
    others = [f"{kinds[kind]:,} {kind}" for kind in ("dropped", "altered", "added") if kinds[kind]]
    return f"Updated with {rows}: {', '.join([counted(n_kept, 'rule') + ' kept', *others])}."


def scores(before: RuleSet, after: Inspection, metric: str) -> str:
    """Score both models on the same rows, which are old and new ones."""
    part, title = after.parts[0], metric_for(metric, after.target).title
    old = f"{after.of(with_labels_of(before, after.rules)).score(metric, part):.3f}"
    new = f"{after.score(metric, part):.3f}"
    figures = f"stays at {new}" if old == new else f"goes from {old} to {new}"
    return f"{title} on the old and new {PART_NAMES[part]} rows {figures}."


def reason(change: Change, before: RuleSet, after: Inspection, is_new: NDArray[np.bool_]) -> str:
    """Say what happened to a rule, and how it does in the training rows, which decided that."""
    old, new = (rule.votes if rule else {} for rule in (change.before, change.after))
    if change.kind != "altered":
        labels, are_present = after.rules.claim(change.rule)
        source = before if change.kind == "dropped" else after.rules
        record = _record(change, source, labels, are_present, after, is_new)
        return f"{change.kind.capitalize()}: {record}."
    parts = []
    for label in old | new:
        if old.get(label) != new.get(label):
            is_for = (old | new)[label] > 0
            record = _record(change, after.rules, (label,), is_for, after, is_new)
            parts.append(f"{_what(label, old.get(label), new.get(label), before)}: {record}.")
    return " ".join(parts)


def _what(label: str, old: float | None, new: float | None, rules: RuleSet) -> str:
    name = name_text(label)
    if old is None or new is None:
        return f"{'Now also' if old is None else 'No longer'} speaks of {name}"
    if rules.voting_kind.has_points:
        return f"Its points for {name} go from {old:+g} to {new:+g}"
    return f"Its probability of {name} goes from {old:.0%} to {new:.0%}"


def _record(
    change: Change,
    rules: RuleSet,
    labels: Sequence[str],
    are_present: bool,
    tried: Inspection,
    is_new: NDArray[np.bool_],
) -> str:
    """Count the rows where one of some `rules` is heard, and those where it is right."""
    place, train = rules.numbers.index(change.number), tried.split.train
    silencing = rules.rules[:place] if rules.voting_kind.is_ordered else ()
    meets, *silenced = tried.covers([rule.body for rule in (change.rule, *silencing)])[:, train]
    truth = tried.data.Y[list(labels)].to_numpy(float)[train]
    is_judged = meets & ~np.any(silenced, axis=0) & ~np.isnan(truth).any(axis=1)
    is_right = is_judged & (truth == are_present).all(axis=1)
    old, new = (
        f"{np.sum(is_right & rows):,} of {np.sum(is_judged & rows):,}"
        for rows in (~is_new[train], is_new[train])
    )
    return f"right in {old} old training rows, and in {new} new ones"
