"""Finding the likely leaves of a tree without visiting them all. All rows are searched at once."""

from collections.abc import Callable

import numpy as np

from mlcore.decision.trees import Hierarchy, Paths, ProbabilityTree, interleaved
from mlcore.support.arrays import Flags, Floats, Ints


def greedy(tree: ProbabilityTree) -> Paths:
    """Return for each row the leaf that the likelier child at each level leads to."""
    return beam(tree, 1)


def beam(tree: ProbabilityTree, width: int) -> Paths:
    """Return each row's best leaf, keeping the `width` likeliest paths at each level."""
    leaves = _descend(tree, keep=lambda children: _ranks_in_row(children) < width)
    return _likeliest_of_each_row(leaves)


def epsilon_approximate(tree: ProbabilityTree, epsilon: float) -> Paths:
    """Return each row's best leaf. Of a path that falls below ε, only the likelier child is kept.

    It is the mode whenever the mode has at least ε, and at most 1 / ε paths are open at a time.
    """
    greedy_leaves = greedy(tree)

    def keep(children: Paths) -> Flags:
        left, right = children.probabilities.reshape(-1, 2).T
        is_likelier = interleaved(left >= right, left < right)
        may_beat_greedy = children.probabilities > greedy_leaves.probabilities[children.rows]
        return may_beat_greedy & (is_likelier | (children.probabilities >= epsilon))

    return _likeliest_of_each_row(Paths.joined([greedy_leaves, _descend(tree, keep)]))


def sample(tree: ProbabilityTree, n_samples: int, seed: int) -> Paths:
    """Draw leaves by ancestral sampling, and return each with its share of its row's draws.

    A node's draws are shared between its children and rounded at random, which is unbiased and
    steadier than drawing one by one. A row's draws do not depend on the other rows.
    """
    random = np.random.default_rng(seed)
    rows, nodes, _ = tree.roots()
    # A row's draws are numbered, and each path has a run of them. The number of its first one
    # picks its random number, which is therefore the same whatever other rows there are.
    n_draws = np.full(len(rows), n_samples)
    first_draw = np.zeros(len(rows), int)
    leaves = []
    while True:
        paths = Paths(rows=rows, nodes=nodes, probabilities=n_draws / n_samples)
        is_fork = ~tree.is_leaf(nodes)
        leaves.append(paths.take(~is_fork))
        if not is_fork.any():
            return Paths.joined(leaves)

        forks = paths.take(is_fork)
        n_draws, first_draw = n_draws[is_fork], first_draw[is_fork]
        children, given_parent = tree.split(forks.rows, forks.nodes)
        rounding = random.random(n_samples)[first_draw]
        n_left = (n_draws * given_parent[::2] + rounding).astype(int)
        n_draws = interleaved(n_left, n_draws - n_left)
        first_draw = interleaved(first_draw, first_draw + n_left)

        is_drawn = n_draws > 0
        rows, nodes = forks.rows.repeat(2)[is_drawn], children[is_drawn]
        n_draws, first_draw = n_draws[is_drawn], first_draw[is_drawn]


def leaves_above(tree: Hierarchy, thresholds: Floats) -> Paths:
    """Return the leaves whose probabilities exceed their `thresholds`, of shape (n_leaves,)."""
    # Probabilities only fall on the way down, so a fork must pass the lowest threshold below it.
    lowest_below = list(thresholds)
    for left, right in tree.children.tolist():
        lowest_below.append(min(lowest_below[left], lowest_below[right]))
    node_thresholds = np.array(lowest_below)

    def passes(paths: Paths) -> Flags:
        return paths.probabilities > node_thresholds[paths.nodes]

    leaves = _descend(tree, keep=passes)
    return leaves.take(passes(leaves))  # The root may be a leaf, and has not been tested.


def top_leaves(tree: Hierarchy, k: int) -> Paths:
    """Return each row's `k` likeliest leaves: open its `k` best nodes until all are leaves."""
    frontier = tree.roots()
    leaves = []
    while True:
        is_in_top = _ranks_in_row(frontier) < k
        is_opened = is_in_top & ~tree.is_leaf(frontier.nodes)
        n_opened_by_row = np.bincount(frontier.rows[is_opened], minlength=tree.n_rows)
        row_goes_on = n_opened_by_row[frontier.rows] > 0
        leaves.append(frontier.take(is_in_top & ~row_goes_on))
        if not row_goes_on.any():
            return Paths.joined(leaves)
        waiting = frontier.take(row_goes_on & ~is_opened)
        frontier = Paths.joined([waiting, _children(tree, frontier.take(is_opened))])


def _descend(tree: ProbabilityTree, keep: Callable[[Paths], Flags]) -> Paths:
    """Go down level by level with the children that `keep` marks, and return the leaves reached."""
    paths = tree.roots()
    leaves = []
    while True:
        is_leaf = tree.is_leaf(paths.nodes)
        leaves.append(paths.take(is_leaf))
        if is_leaf.all():
            return Paths.joined(leaves)
        children = _children(tree, paths.take(~is_leaf))
        paths = children.take(keep(children))


def _children(tree: ProbabilityTree, paths: Paths) -> Paths:
    nodes, given_parent = tree.split(paths.rows, paths.nodes)
    probabilities = paths.probabilities.repeat(2) * given_parent
    return Paths(rows=paths.rows.repeat(2), nodes=nodes, probabilities=probabilities)


def _ranks_in_row(paths: Paths) -> Ints:
    """Number each row's paths from its likeliest, which is 0. Shape (n_paths,)."""
    order = np.lexsort((-paths.probabilities, paths.rows))
    n_paths_by_row = np.bincount(paths.rows)
    row_starts = n_paths_by_row.cumsum() - n_paths_by_row
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - row_starts.repeat(n_paths_by_row)
    return ranks


def _likeliest_of_each_row(paths: Paths) -> Paths:
    """Return one path for each row, in the order of the rows."""
    likeliest = paths.take(_ranks_in_row(paths) == 0)
    return likeliest.take(likeliest.rows.argsort())
