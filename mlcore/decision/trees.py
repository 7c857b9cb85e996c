"""Binary trees in which a leaf's probability is the product of those along its path."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from mlcore.support.arrays import Flags, Floats, Ints


class Paths(NamedTuple):
    """Ways down from a tree's root. Each array has an entry for each path."""

    rows: Ints
    """The row of the table that the path is for."""
    nodes: NDArray
    """Where it ends, in the tree's way of writing a node."""
    probabilities: Floats

    def take(self, chosen: Flags | Ints) -> "Paths":
        return Paths(self.rows[chosen], self.nodes[chosen], self.probabilities[chosen])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        # A chain's nodes are as wide as they are deep, so an empty part may not fit the others.
        parts = [part for part in parts if len(part.rows)] or parts[-1:]
        return cls(
            rows=np.concatenate([part.rows for part in parts]),
            nodes=np.concatenate([part.nodes for part in parts]),
            probabilities=np.concatenate([part.probabilities for part in parts]),
        )


class ProbabilityTree(Protocol):
    """One tree, whose probabilities differ from row to row."""

    def roots(self) -> Paths:
        """Return a path for each row, which ends at the root."""
        ...

    def is_leaf(self, nodes: NDArray) -> Flags: ...

    def split(self, rows: Ints, nodes: NDArray) -> tuple[NDArray, Floats]:
        """Return each node's two children in turn, and their probabilities given the node."""
        ...


class Chain(NamedTuple):
    """Decides one label at each level.

    A node is the values of the labels so far, so an array of nodes has shape (n_nodes, depth).
    """

    n_rows: int
    n_labels: int
    next_is_on: Callable[[Ints, Flags], Floats]
    """Takes rows and their nodes, and gives the probability of the next label."""

    @classmethod
    def of(cls, joint: Floats) -> Self:
        """Make the chain of a table of shape (n_rows, 2 ** n_labels), in `all_sets`' order."""
        n_rows, n_sets = joint.shape

        def next_is_on(rows: Ints, nodes: Flags) -> Floats:
            depth = nodes.shape[1]
            by_node_and_next = joint.reshape(n_rows, 2**depth, 2, -1).sum(axis=3)
            off, on = by_node_and_next[rows, nodes @ _binary_places(depth)].T
            return np.divide(on, off + on, out=np.zeros(len(rows)), where=on > 0)

        return cls(n_rows=n_rows, n_labels=n_sets.bit_length() - 1, next_is_on=next_is_on)

    def roots(self) -> Paths:
        return Paths(
            rows=np.arange(self.n_rows),
            nodes=np.zeros((self.n_rows, 0), bool),
            probabilities=np.ones(self.n_rows),
        )

    def is_leaf(self, nodes: Flags) -> Flags:
        return np.full(len(nodes), nodes.shape[1] == self.n_labels)

    def split(self, rows: Ints, nodes: Flags) -> tuple[Flags, Floats]:
        next_values = np.tile([False, True], len(nodes))
        children = np.column_stack([nodes.repeat(2, axis=0), next_values])
        on = self.next_is_on(rows, nodes)
        return children, interleaved(1 - on, on)


class Hierarchy(NamedTuple):
    """A tree whose nodes are numbers: first the leaves, then the forks, and last the root."""

    n_rows: int
    children: Ints
    """The two children of each fork. Shape (n_leaves - 1, 2)."""
    given_parent: Callable[[Ints, Ints], Floats]
    """Takes rows and their nodes, and gives each node's probability if its parent is reached."""

    @property
    def n_leaves(self) -> int:
        return len(self.children) + 1

    def roots(self) -> Paths:
        rows = np.arange(self.n_rows)
        nodes = np.full(self.n_rows, self.n_leaves + len(self.children) - 1)
        return Paths(rows=rows, nodes=nodes, probabilities=self.given_parent(rows, nodes))

    def is_leaf(self, nodes: Ints) -> Flags:
        return nodes < self.n_leaves

    def split(self, rows: Ints, nodes: Ints) -> tuple[Ints, Floats]:
        children = self.children[nodes - self.n_leaves].ravel()
        return children, self.given_parent(rows.repeat(2), children)


def interleaved(left: NDArray, right: NDArray) -> NDArray:
    """Put values of left and right children in `split`'s order. Shape (2 * n_nodes,)."""
    return np.column_stack([left, right]).ravel()


def all_sets(n_labels: int) -> Flags:
    """List every label set, counting in binary with the first label as the highest digit.

    The result has shape (2 ** n_labels, n_labels).
    """
    numbers = np.arange(2**n_labels)
    return (numbers[:, np.newaxis] & _binary_places(n_labels)) > 0


def _binary_places(n_digits: int) -> Ints:
    return 2 ** np.arange(n_digits)[::-1]
