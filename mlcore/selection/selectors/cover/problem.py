"""The set-cover problem in arrays: which labels each candidate may give, and on what terms."""

from typing import NamedTuple

import numpy as np

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.fitness.aim import NO_LABEL
from mlcore.evolution.fitness.counting import count_hits, count_known
from mlcore.evolution.fitness.vote_test import VoteTest, copies_in, evidence_of
from mlcore.evolution.task import Task
from mlcore.kernels import bitsets
from mlcore.kernels.compiling import kernel
from mlcore.kernels.heap import enter_among_best
from mlcore.selection.pool import Pool
from mlcore.support.arrays import Bits, Flags, Floats, Ints

# The objectives, by their places in OBJECTIVES.
MICRO_F1, MACRO_F1, EXAMPLE_F1, JACCARD, HAMMING, SUBSET = range(len(OBJECTIVES))
# A candidate is considered for so many labels, those with the most hits. A rule with more could
# not be read, and the rest only cost time.
MOST_OPTIONS = 12


class Problem(NamedTuple):
    covers: Bits
    lengths: Ints
    """These two are the pool's."""
    options: Ints
    """The labels that each candidate may give, filled up with NO_LABEL.

    Shape (n_candidates, MOST_OPTIONS).
    """
    giver_starts: Ints
    """Label k has the `givers` from entry k up to entry k + 1."""
    givers: Ints
    """Label after label, the candidates that have it among their options."""
    label_rows: Bits
    """Shape (n_labels, n_words), as has the next."""
    closed_rows: Bits
    """For each label, the rows where it is unknown, or where rules outside the covering give it."""
    test: VoteTest
    copies: Floats
    """How many of each candidate's rows are as much evidence as one."""
    objective: int
    break_even: float
    """Under HAMMING, the precision from which giving a label pays."""
    most_labels: int
    """That one rule may give."""


class CoverDemands(NamedTuple):
    """What a rule must do to be chosen."""

    budget: int
    """The conditions that all rules together may have."""
    price: float = 0.0
    """The hits that it pays for each condition, beyond the charge for luck."""
    luck_share: float = 1.0
    """The share of that charge which it pays."""
    min_precision: float = 0.0
    """On the rows that it newly gives a label to."""


def cover_problem(
    pool: Pool, task: Task, default_labels: Ints, granted: Bits, min_precision: float
) -> Problem:
    """The pool's last candidates are always true, and may each give one of the `default_labels`.

    `granted` has the rows that other rules give each label to. Shape (n_labels, n_words).
    """
    options = np.full((pool.size, MOST_OPTIONS), NO_LABEL, np.int64)
    copies = np.ones(pool.size)
    terms = task.vote_test, float(min_precision), task.settings.min_coverage
    arguments = pool.covers, pool.lengths, pool.forbidden, *terms, options, copies
    task.workers.run(_list_options, *arguments, n_rules=pool.size)
    if pool.only_consequents is not None:
        only_labels = task.consequents().labels.argmax(axis=1)[pool.only_consequents]
        is_an_option = (options == only_labels[:, None]).any(axis=1)
        options[:] = NO_LABEL
        options[is_an_option, 0] = only_labels[is_an_option]
    options[pool.lengths == 0] = NO_LABEL
    if task.n_rows >= task.settings.min_coverage:
        options[pool.size - len(default_labels) :, 0] = default_labels

    candidates, places = np.nonzero(options != NO_LABEL)
    labels = options[candidates, places]
    by_label = np.argsort(labels, kind="stable")
    return Problem(
        covers=pool.covers,
        lengths=pool.lengths,
        options=options,
        giver_starts=labels[by_label].searchsorted(np.arange(task.n_labels + 1)),
        givers=candidates[by_label],
        label_rows=task.label_rows,
        closed_rows=(task.all_rows ^ task.known_rows) | granted,
        test=task.vote_test,
        copies=copies,
        objective=OBJECTIVES.index(task.settings.objective),
        break_even=0.5,
        most_labels=MOST_OPTIONS if task.settings.combines else 1,
    )


@kernel
def _list_options(
    covers: Bits,
    lengths: Ints,
    forbidden: Flags,
    test: VoteTest,
    min_precision: float,
    min_coverage: int,
    options: Ints,
    copies: Floats,
    part: int,
    n_parts: int,
) -> None:
    """Write for each candidate the labels with the most hits, of those that it may give.

    Write its `copies` too.
    """
    labels = test.labels
    rows = np.empty(covers.shape[1] * 64, np.uint32)
    hits = np.empty(len(labels.positives), np.float32)
    best_hits = np.empty(MOST_OPTIONS, np.float32)
    for candidate in range(part, len(covers), n_parts):
        cover = covers[candidate]
        n_covered = bitsets.count(cover)
        if n_covered < min_coverage:
            continue
        copies[candidate] = copies_in(test, cover, n_covered)
        count_hits(labels, cover, n_covered, rows, hits)
        bitsets.fill(best_hits, 0)
        for label in range(len(hits)):
            if hits[label] <= best_hits[-1] or not test.is_learnable[label]:
                continue
            if forbidden.shape[1] and forbidden[candidate, 2 * label]:
                continue
            n_known = count_known(labels, cover, n_covered, label)
            if hits[label] / n_known < min_precision:
                continue
            evidence = evidence_of(test, label, hits[label], n_known, copies[candidate])
            if evidence > test.condition_bar * lengths[candidate]:
                enter_among_best(label, hits[label], options[candidate], best_hits)
