"""Finding the likely leaves of a tree without visiting them all. All rows are searched at once."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mlcore.decision.trees import ChanceTree, Hierarchy, Paths


def greedy(tree: ChanceTree) -> Paths:
    """Return for each row the leaf that the likelier child at each level leads to."""
    return beam(tree, 1)


def beam(tree: ChanceTree, width: int) -> Paths:
    """Return each row's best leaf, keeping the `width` likeliest paths at each level."""
    return _best(_descend(tree, lambda children: _ranks(children) < width))


def epsilon_approximate(tree: ChanceTree, epsilon: float) -> Paths:
    """Return each row's best leaf, following only the likelier child where chances are under ε.

    It is the mode whenever the mode has at least ε, and at most 1 / ε paths are open at a time.
    """
    found = greedy(tree)

    def keep(children: Paths) -> NDArray:
        first, second = children.chances.reshape(-1, 2).T
        likelier = np.column_stack([first >= second, first < second]).ravel()
        hopeful = children.chances > found.chances[children.rows]
        return hopeful & (likelier | (children.chances >= epsilon))

    return _best(Paths.joined([found, _descend(tree, keep)]))


def sample(tree: ChanceTree, n_samples: int, seed: int) -> Paths:
    """Draw leaves by ancestral sampling, and return each with its share of its row's draws.

    A node's draws are shared between its children and rounded at random, which is unbiased and
    steadier than drawing one by one. A row's draws do not depend on the other rows.
    """
    random, leaves = np.random.default_rng(seed), []
    rows, nodes, _ = tree.roots()
    paths, first = Paths(rows, nodes, np.full(len(rows), n_samples)), np.zeros(len(rows), int)
    while True:
        done = tree.is_leaf(paths.nodes)
        leaves.append(paths.take(done))
        if done.all():
            rows, nodes, counts = Paths.joined(leaves)
            return Paths(rows, nodes, counts / n_samples)
        (rows, nodes, counts), first = paths.take(~done), first[~done]
        children, chances = tree.split(rows, nodes)
        left = (counts * chances[::2] + random.random(n_samples)[first]).astype(int)
        counts = np.column_stack([left, counts - left]).ravel()
        first = np.column_stack([first, first + left]).ravel()[counts > 0]
        paths = Paths(rows.repeat(2), children, counts).take(counts > 0)


def leaves_above(tree: Hierarchy, thresholds: NDArray) -> Paths:
    """Return the leaves whose chances exceed their own thresholds."""
    lowest = list(thresholds)
    for left, right in tree.children.tolist():
        lowest.append(min(lowest[left], lowest[right]))
    bars = np.array(lowest)

    def keep(paths: Paths) -> NDArray:
        return paths.chances > bars[paths.nodes]

    leaves = _descend(tree, keep)
    return leaves.take(keep(leaves))  # The root may be a leaf.


def top_leaves(tree: Hierarchy, k: int) -> Paths:
    """Return each row's `k` likeliest leaves: open its `k` best nodes until all are leaves."""
    queue, leaves = tree.roots(), []
    while True:
        ahead = _ranks(queue) < k
        opened = ahead & ~tree.is_leaf(queue.nodes)
        busy = np.bincount(queue.rows[opened], minlength=tree.n_rows)[queue.rows] > 0
        leaves.append(queue.take(ahead & ~busy))
        if not busy.any():
            return Paths.joined(leaves)
        queue = Paths.joined([queue.take(busy & ~opened), _children(tree, queue.take(opened))])


def _descend(tree: ChanceTree, keep: Callable[[Paths], NDArray]) -> Paths:
    """Go down level by level with the children that `keep` marks, and return the leaves reached."""
    paths, leaves = tree.roots(), []
    while True:
        done = tree.is_leaf(paths.nodes)
        leaves.append(paths.take(done))
        if done.all():
            return Paths.joined(leaves)
        children = _children(tree, paths.take(~done))
        paths = children.take(keep(children))


def _children(tree: ChanceTree, paths: Paths) -> Paths:
    nodes, chances = tree.split(paths.rows, paths.nodes)
    return Paths(paths.rows.repeat(2), nodes, paths.chances.repeat(2) * chances)


def _ranks(paths: Paths) -> NDArray:
    """Number each row's paths from its likeliest, which is 0."""
    order = np.lexsort((-paths.chances, paths.rows))
    counts = np.bincount(paths.rows)
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - (counts.cumsum() - counts).repeat(counts)
    return ranks


def _best(paths: Paths) -> Paths:
    best = paths.take(_ranks(paths) == 0)
    return best.take(best.rows.argsort())
