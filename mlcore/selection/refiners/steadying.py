"""The refiner that gives noisy labels steady rules.

Where many rule sets are about as good, each seed finds another. So the greedy learner improves a
noisy label's chosen rules, and also learns that label from nothing. What it learns by itself
depends on the seed only through its price and its break-even precision, which hardly vary. So that
is preferred, unless the evolved rules are clearly better.
"""

from dataclasses import replace

import numpy as np

from mlcore.evolution.task import Task
from mlcore.features.vocabulary import NO_LITERAL
from mlcore.kernels.bitsets import count_rows
from mlcore.selection.draft import SelectionDraft
from mlcore.selection.refiners.greedy import GreedyLearner, may_learn_greedily
from mlcore.support.arrays import Bits, Floats, Ints

# The objectives under which a label's rules can be judged without those of the other labels.
LABEL_WISE_OBJECTIVES = ("micro_f1", "macro_f1", "hamming")
# A label is noisy if a condition's price is over this many hits. That takes some hundreds of
# hits and as many misses. With fewer, the greedy learner costs time and gains nothing.
NOISY_PRICE = 2.0
# Rules that take this share of the budget were chosen for being short, which the greedy learner
# knows nothing of.
NEARLY_FULL = 0.9
# The evolved rules must be better by the price of this many conditions. That is meant to be more
# than a lucky seed gains, and far less than an interaction does.
HEAD_START = 5


def steady_noisy_labels(draft: SelectionDraft) -> SelectionDraft:
    task, editor = draft.task, draft.genome_kind.editor
    is_label_wise = task.settings.objective in LABEL_WISE_OBJECTIVES
    if not (editor and may_learn_greedily(draft) and is_label_wise):
        return draft
    size, chosen = draft.sizes.recommended()
    if chosen.is_ordered or size >= NEARLY_FULL * task.settings.budget(task.n_labels):
        return draft

    pool = draft.candidates.pool
    is_always_true = chosen.candidates < 0
    voters, voted_labels = chosen.candidates[~is_always_true], chosen.labels[~is_always_true]
    given = task.granted_rows()
    np.bitwise_or.at(given, voted_labels, pool.covers[voters])
    given[chosen.labels[is_always_true]] = task.all_rows
    hits, n_given = count_rows(given & task.label_rows), count_rows(given & task.known_rows)
    prices = task.condition_prices(hits, n_given)
    break_even = _break_even_precisions(task, given)
    is_noisy = prices > NOISY_PRICE * task.vote_test.label_copies
    is_noisy[[*task.guide.promises, *chosen.labels[is_always_true]]] = False

    def steady_rules(label: int) -> list[Ints] | None:
        evolved = voters[voted_labels == label]
        literals = editor.literals(draft.candidates.genomes[evolved])
        learner = GreedyLearner(draft, label, break_even[label], price=prices[label])
        start = [
            _as_conjunction(its_literals, cover, learner)
            for its_literals, cover in zip(literals, pool.covers[evolved], strict=True)
        ]
        improved_worth, improved = learner.learn(start)
        fresh_worth, fresh = learner.learn([])
        fresh_worth += HEAD_START * prices[label]
        if max(improved_worth, fresh_worth) < learner.worth(given[label], literals):
            return None
        return fresh if fresh_worth >= improved_worth else improved

    noisy_labels = np.flatnonzero(is_noisy).tolist()
    found = zip(noisy_labels, task.workers.map(steady_rules, noisy_labels), strict=True)
    steadied = {label: rules for label, rules in found if rules is not None}
    if not steadied:
        return draft
    new_genomes = editor.conjunctions([rule for rules in steadied.values() for rule in rules])
    return _preferring(new_genomes, list(steadied), draft)


def _preferring(genomes: Ints, labels: list[int], draft: SelectionDraft) -> SelectionDraft:
    """Add rules, and let them alone give some labels in the recommended model."""
    old_pool = draft.candidates.pool
    enlarged = draft.with_new_rules(genomes)
    pool = enlarged.candidates.pool
    superseded = np.zeros((pool.size, 2 * draft.task.n_labels), bool)
    superseded[np.ix_(np.flatnonzero(old_pool.lengths), 2 * np.array(labels))] = True
    # The steady rules are made for one size. For the others, the evolved ones offer more choice.
    return replace(enlarged, preferred=pool.forbidding(superseded), other_sizes=draft.sizes.others)


def _break_even_precisions(task: Task, given: Bits) -> Floats:
    """Return the precision from which giving each label to more rows pays. Shape (n_labels,).

    For an F1 that is half of the F1, and for the Hamming loss it is one half.
    """
    hits = count_rows(given & task.label_rows)
    given_and_positive = count_rows(given & task.known_rows) + task.n_positive
    if task.settings.objective == "macro_f1":
        return hits / given_and_positive.clip(1)
    if task.settings.objective == "micro_f1":
        return np.full(task.n_labels, hits.sum() / max(1, given_and_positive.sum()))
    return np.full(task.n_labels, 0.5)


def _as_conjunction(literals: Ints, cover: Bits, learner: GreedyLearner) -> Ints:
    """Return those of a rule's literals that all its rows meet. That drops the ones under an OR."""
    implied = [
        literal
        for literal in literals[literals != NO_LITERAL]
        if not (cover & ~learner.cover(np.array([literal]))).any()
    ]
    padded = implied + [NO_LITERAL] * learner.n_places
    return np.array(padded[: learner.n_places])
