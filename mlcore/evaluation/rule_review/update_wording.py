"""An update's changes in words, for the Rules page and the command alike.

`before` is the earlier model's rules. `is_new` marks the rows that it had not seen, and has shape
(n_rows,).
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.learners.update.changes import RuleChange
from mlcore.learners.update.labels import with_labels_of
from mlcore.metrics import metric_for
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.support.arrays import Flags
from mlcore.support.messages import counted


def summary(
    before: RuleSet, changes: Sequence[RuleChange], is_new: Flags, in_force: RuleSet
) -> str:
    """Count the changes. Those that the rules `in_force` lack have been declined."""
    rows = counted(int(is_new.sum()), "new row")
    if not changes:
        return f"Updated with {rows}: they call for no change to any rule."
    accepted = Counter(change.kind for change in changes if not change.is_declined_in(in_force))
    n_unchanged = len(before) - accepted["dropped"] - accepted["altered"]
    parts = [f"{counted(n_unchanged, 'rule')} unchanged"]
    parts += [
        f"{accepted[kind]:,} {kind}" for kind in ("dropped", "altered", "added") if accepted[kind]
    ]
    if n_declined := len(changes) - accepted.total():
        parts.append(f"{counted(n_declined, 'change')} declined")
    return f"Updated with {rows}: {', '.join(parts)}."


def scores(before: RuleSet, after: Inspection, metric: str, is_new: Flags) -> str:
    """Score both models on the same rows. The new ones lead: they are most like those to come."""
    title = metric_for(metric, after.target).title
    earlier = after.of(with_labels_of(before, after.rules))
    all_rows = f"all {PART_NAMES[after.fairer_part]} rows, old and new,"
    on_all_rows = _change_of_score(earlier, after, metric)
    new_rows = after.split.test[is_new[after.split.test]]
    if not len(new_rows):
        return f"On {all_rows} {title} {on_all_rows}."
    on_new_rows = _change_of_score(earlier.on_rows(new_rows), after.on_rows(new_rows), metric)
    return (
        f"On the {counted(len(new_rows), 'new held-out row')}, {title} {on_new_rows}. "
        f"On {all_rows} it {on_all_rows}."
    )


def reason(change: RuleChange, before: RuleSet, after: Inspection, is_new: Flags) -> str:
    """Say what happened to a rule, and how it does in the training rows, which decided that."""
    heard = _rows_heard(change, before if change.kind == "dropped" else after.rules, after)
    if change.kind != "altered":
        labels, are_present = after.rules.claim(change.rule)
        record = _how_often_right(after, heard, labels, are_present, is_new)
        if change.kind == "added":
            return f"Added: {record}."
        return f"Dropped, as the new rows are labelled no worse without it: {record}."

    assert change.before is not None
    assert change.after is not None
    old_votes, new_votes = change.before.votes, change.after.votes
    sentences = []
    for label, latest_weight in (old_votes | new_votes).items():
        old, new = old_votes.get(label), new_votes.get(label)
        if old != new:
            record = _how_often_right(after, heard, (label,), latest_weight > 0, is_new)
            sentences.append(f"{_change_of_vote(label, old, new, before)}: {record}.")
    return " ".join(sentences)


def _change_of_score(before: Inspection, after: Inspection, metric: str) -> str:
    then = f"{before.score(metric, before.fairer_part):.3f}"
    now = f"{after.score(metric, after.fairer_part):.3f}"
    return f"stays at {now}" if then == now else f"goes from {then} to {now}"


def _change_of_vote(label: str, old: float | None, new: float | None, rules: RuleSet) -> str:
    name = name_text(label)
    if old is None:
        return f"Now also speaks of {name}"
    if new is None:
        return f"No longer speaks of {name}"
    if rules.voting_kind.has_points:
        return f"Its points for {name} go from {old:+g} to {new:+g}"
    return f"Its probability of {name} goes from {old:.0%} to {new:.0%}"


def _rows_heard(change: RuleChange, rules: RuleSet, tried: Inspection) -> Flags:
    """Mark the rows in which the changed rule, one of `rules`, has a say. Shape (n_rows,)."""
    (cover,) = tried.covers([change.rule.body])
    if not rules.voting_kind.is_ordered:
        return cover
    rules_above = rules.rules[: rules.numbers.index(change.number)]
    return cover & ~tried.covers([rule.body for rule in rules_above]).any(axis=0)


def _how_often_right(
    tried: Inspection, heard: Flags, labels: Sequence[str], are_present: bool, is_new: Flags
) -> str:
    """Count the training rows where a rule is `heard`, and those where its claim is right."""
    train = tried.split.train
    truth = tried.data.Y[list(labels)].to_numpy(float)[train]
    is_judged = heard[train] & ~np.isnan(truth).any(axis=1)
    is_right = is_judged & (truth == are_present).all(axis=1)

    def among(rows: Flags) -> str:
        return f"{np.sum(is_right & rows):,} of {np.sum(is_judged & rows):,}"

    old, new = among(~is_new[train]), among(is_new[train])
    return f"right in {old} old training rows, and in {new} new ones"
