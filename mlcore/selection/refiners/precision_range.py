"""The refiner that adds stricter and broader rules for a label than evolution had any use for.

A promise needs those, and so does the curve of a label's trade-offs.
"""

from collections.abc import Sequence

import numpy as np

from mlcore.selection.draft import SelectionDraft
from mlcore.selection.refiners.greedy import GreedyLearner, may_learn_greedily
from mlcore.support.arrays import Ints

# The greedy learner runs at so many break-even precisions, from half of the label's rate up to the
# strictest. A rule is more precise than that, since its last rows only just pay.
N_PRECISIONS = 8
STRICTEST = 0.9
# An F1 never has use for a higher break-even precision, so evolution leaves few rules for one.
STRICT = 0.5


def add_rules_for_promises(draft: SelectionDraft) -> SelectionDraft:
    return add_rules_of_all_precisions(list(draft.task.guide.promises), draft)


def add_rules_of_all_precisions(labels: Sequence[int], draft: SelectionDraft) -> SelectionDraft:
    task, editor = draft.task, draft.genome_kind.editor
    if not (labels and editor and may_learn_greedily(draft)):
        return draft

    def learn(label: int) -> list[Ints]:
        found: list[Ints] = []
        rules: list[Ints] = []
        for break_even in _precisions(task.frequencies[label]):
            # Strict rules are narrow and seldom wrong, so their conditions owe the least to luck.
            is_strict = break_even > STRICT
            price = task.lucky_hits if is_strict else task.foreseen_prices[label]
            # No one condition is so precise, so they are found by tightening the rules before.
            _, rules = GreedyLearner(draft, label, break_even, price).learn(
                rules if is_strict else []
            )
            found += rules
        return found

    rules = [rule for found in task.workers.map(learn, list(labels)) for rule in found]
    return draft.with_new_rules(editor.conjunctions(rules))


def _precisions(rate: float) -> list[float]:
    return np.linspace(min(rate, STRICTEST) / 2, STRICTEST, N_PRECISIONS).tolist()
