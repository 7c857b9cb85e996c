"""Building a balanced binary tree that keeps similar labels, or label sets, together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from mlcore.learners.preprocessing import Matrix
from mlcore.support.arrays import Ints

# The rounds of 2-means at each fork. Any split gives a valid tree, so it need not converge.
N_ROUNDS = 8


class ClusterTree(NamedTuple):
    """Its nodes are numbered as those of a `Hierarchy`."""

    children: Ints
    """Shape (n_leaves - 1, 2)."""
    rows_below: list[Ints]
    """For each node, the training rows that belong to some leaf below it."""


def cluster(members: sparse.csr_array, X: Matrix, seed: int) -> ClusterTree:
    """Halve the leaves again and again, keeping together those whose rows are alike.

    `members` marks the rows of each leaf. Shape (n_leaves, n_rows).
    """
    random = np.random.default_rng(seed)
    profiles = normalize(members.astype(float) @ X)
    children: list[tuple[int, int]] = []
    rows_below = np.split(members.indices, members.indptr[1:-1])

    def subtree(leaves: Ints) -> int:
        """Add the forks above some leaves, and return the number of the top node."""
        if len(leaves) == 1:
            return leaves[0]
        first_half, second_half = _halves(profiles[leaves], random)
        left = subtree(leaves[first_half])
        right = subtree(leaves[second_half])
        children.append((left, right))
        rows_below.append(np.union1d(rows_below[left], rows_below[right]))
        return len(rows_below) - 1

    subtree(np.arange(members.shape[0]))
    return ClusterTree(children=np.array(children, int).reshape(-1, 2), rows_below=rows_below)


def fork_above(children: Ints) -> Ints:
    """Return the row of `children` that each node but the root is in. Shape (n_nodes - 1,)."""
    return children.ravel().argsort() // 2


def _halves(profiles: Matrix, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Divide unit vectors into equal halves, by 2-means on their cosines. Return their places."""
    n_leaves = profiles.shape[0]
    half = n_leaves // 2
    order = random.permutation(n_leaves)
    if n_leaves > 2:
        for _ in range(N_ROUNDS):
            in_half = np.zeros((2, n_leaves))
            in_half[0, order[:half]] = 1
            in_half[1, order[half:]] = 1
            centres = normalize(in_half @ profiles)
            towards_second = np.array([-1, 1]) @ centres
            order = np.argsort(profiles @ towards_second, kind="stable")
    return order[:half], order[half:]
