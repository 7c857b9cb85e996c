"""An update's changes in words, for the Rules page and the command alike."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.learners.update.changes import RuleChange
from mlcore.learners.update.labels import with_labels_of
from mlcore.metrics import metric_for
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.support.messages import counted


def summary(
    before: RuleSet, changes: Sequence[RuleChange], is_new: NDArray[np.bool_], in_force: RuleSet
) -> str:
    rows = counted(int(is_new.sum()), "new row")
    if not changes:
        return f"Updated with {rows}: they call for no change to any rule."
    kinds = Counter(change.kind for change in changes if not change.is_declined_in(in_force))
    n_kept = len(before) - kinds["dropped"] - kinds["altered"]
    n_declined = len(changes) - kinds.total()
    parts = [f"{counted(n_kept, 'rule')} unchanged"]
    parts += [f"{kinds[kind]:,} {kind}" for kind in ("dropped", "altered", "added") if kinds[kind]]
    parts += [f"{counted(n_declined, 'change')} declined"] if n_declined else []
    return f"Updated with {rows}: {', '.join(parts)}."


def scores(before: RuleSet, after: Inspection, metric: str, is_new: NDArray[np.bool_]) -> str:
    """Score both models on the same rows. The new ones lead: they are most like those to come."""
    part, title = after.parts[0], metric_for(metric, after.target).title
    earlier = after.of(with_labels_of(before, after.rules))

    def step(old: Inspection, new: Inspection) -> str:
        then, now = (f"{tried.score(metric, part):.3f}" for tried in (old, new))
        return f"stays at {now}" if then == now else f"goes from {then} to {now}"

    in_all = f"all {PART_NAMES[part]} rows, old and new,"
    if not len(new_rows := after.split.test[is_new[after.split.test]]):
        return f"On {in_all} {title} {step(earlier, after)}."
    in_new = step(earlier.on_rows(new_rows), after.on_rows(new_rows))
    return (
        f"On the {counted(len(new_rows), 'new held-out row')}, {title} {in_new}. "
        f"On {in_all} it {step(earlier, after)}."
    )


def reason(
    change: RuleChange, before: RuleSet, after: Inspection, is_new: NDArray[np.bool_]
) -> str:
    """Say what happened to a rule, and how it does in the training rows, which decided that."""
    old, new = (rule.votes if rule else {} for rule in (change.before, change.after))
    if change.kind != "altered":
        labels, are_present = after.rules.claim(change.rule)
        source = before if change.kind == "dropped" else after.rules
        record = _rights(change, source, labels, are_present, after, is_new)
        what = (
            "Added"
            if change.kind == "added"
            else "Dropped, as the new rows are labelled no worse without it"
        )
        return f"{what}: {record}."
    parts = []
    for label in old | new:
        if old.get(label) != new.get(label):
            is_for = (old | new)[label] > 0
            record = _rights(change, after.rules, (label,), is_for, after, is_new)
            parts.append(f"{_what(label, old.get(label), new.get(label), before)}: {record}.")
    return " ".join(parts)


def _what(label: str, old: float | None, new: float | None, rules: RuleSet) -> str:
    name = name_text(label)
    if old is None or new is None:
        return f"{'Now also' if old is None else 'No longer'} speaks of {name}"
    if rules.voting_kind.has_points:
        return f"Its points for {name} go from {old:+g} to {new:+g}"
    return f"Its probability of {name} goes from {old:.0%} to {new:.0%}"


def _rights(
    change: RuleChange,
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
