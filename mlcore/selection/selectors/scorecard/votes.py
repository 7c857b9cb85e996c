"""A scorecard's votes, as the arrays that its kernels share."""

from typing import NamedTuple

from mlcore.evolution.fitness.aim import MOST_LABELS, NO_LABEL
from mlcore.evolution.fitness.gradients import Gradients
from mlcore.evolution.fitness.vote_test import VoteTest
from mlcore.kernels.compiling import inlined, kernel
from mlcore.support.arrays import Bits, Flags, Floats, Ints

NO_VOTE = -1


class VoteModel(NamedTuple):
    """A *vote* is one label of one candidate, and is known by its flat place in `labels`."""

    covers: Bits
    lengths: Ints
    forbidden: Flags
    """These three are the pool's."""
    last_gains: Floats
    """The last estimate of each candidate's gain."""
    weight_limits: Floats
    """Each candidate's lowest and highest weight. Shape (n_candidates, 2)."""
    test: VoteTest

    labels: Ints
    """Those that each votes on, and NO_LABEL in free places. Shape (n_candidates, MOST_LABELS)."""
    weights: Floats
    """In log odds. The same shape, as has the next."""
    bars: Floats
    """The bar that each vote had to pass, times its `copies`."""
    intercepts: Floats
    gradients: Gradients
    """They follow the weights."""

    n_votes: Ints
    """Of each label."""
    newest_vote: Ints
    """With the next, a linked list of each label's votes. Shape (n_labels,)."""
    older_vote: Ints
    """Shape (n_candidates * MOST_LABELS,)."""


@kernel
def add_vote(model: VoteModel, candidate: int, label: int, its_bar: float) -> None:
    """Let a candidate vote on one more label. Its weight is 0 until a refit."""
    for place in range(MOST_LABELS):
        if model.labels[candidate, place] == NO_LABEL:
            vote = candidate * MOST_LABELS + place
            model.labels[candidate, place] = label
            model.bars[candidate, place] = its_bar
            model.older_vote[vote] = model.newest_vote[label]
            model.newest_vote[label] = vote
            model.n_votes[label] += 1
            return


@kernel
def remove_vote(model: VoteModel, candidate: int, place: int) -> None:
    """Take away a vote whose weight is 0."""
    label, vote = model.labels[candidate, place], candidate * MOST_LABELS + place
    model.labels[candidate, place] = NO_LABEL
    model.n_votes[label] -= 1
    if model.newest_vote[label] == vote:
        model.newest_vote[label] = model.older_vote[vote]
        return
    newer = model.newest_vote[label]
    while model.older_vote[newer] != vote:
        newer = model.older_vote[newer]
    model.older_vote[newer] = model.older_vote[vote]


@inlined
def n_labels_of(model: VoteModel, candidate: int) -> int:
    n_labels = 0
    for label in model.labels[candidate]:
        n_labels += label != NO_LABEL
    return n_labels
