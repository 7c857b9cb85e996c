"""Binary trees in which a leaf's chance is the product of the chances along its path."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray


class Paths(NamedTuple):
    """Nodes that have been reached: for which row, and with what chance."""

    rows: NDArray
    nodes: NDArray
    chances: NDArray

    def take(self, chosen: NDArray) -> "Paths":
        return Paths(self.rows[chosen], self.nodes[chosen], self.chances[chosen])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        parts = [part for part in parts if len(part.rows)] or parts[-1:]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class ChanceTree(Protocol):
    """One tree, with chances of its own for each of several rows."""

    def roots(self) -> Paths: ...

    def is_leaf(self, nodes: NDArray) -> NDArray[np.bool_]: ...

    def split(self, rows: NDArray, nodes: NDArray) -> tuple[NDArray, NDArray]:
        """Return each node's two children in turn, and their chances given the node."""
        ...


class Chain(NamedTuple):
    """Decides one label at each level. A node is the values of the labels so far.

    `next_is_on(rows, nodes)` gives the chance of the next label.
    """

    n_rows: int
    n_labels: int
    next_is_on: Callable[[NDArray, NDArray], NDArray]

    @classmethod
    def of(cls, joint: NDArray) -> Self:
        """Make the chain of a rows x label sets table, with the sets in `all_sets`' order."""
        n_rows, n_labels = len(joint), joint.shape[1].bit_length() - 1

        def next_is_on(rows: NDArray, nodes: NDArray) -> NDArray:
            depth = nodes.shape[1]
            halves = joint.reshape(n_rows, 2**depth, 2, -1).sum(axis=3)
            off, on = halves[rows, nodes @ 2 ** np.arange(depth)[::-1]].T
            return np.divide(on, off + on, out=np.zeros(len(rows)), where=on > 0)

        return cls(n_rows, n_labels, next_is_on)

    def roots(self) -> Paths:
        return Paths(np.arange(self.n_rows), np.zeros((self.n_rows, 0), bool), np.ones(self.n_rows))

    def is_leaf(self, nodes: NDArray) -> NDArray[np.bool_]:
        return np.full(len(nodes), nodes.shape[1] == self.n_labels)

    def split(self, rows: NDArray, nodes: NDArray) -> tuple[NDArray, NDArray]:
        children = np.empty((2 * len(nodes), nodes.shape[1] + 1), bool)
        children[::2, :-1] = children[1::2, :-1] = nodes
        children[::2, -1], children[1::2, -1] = False, True
        on = self.next_is_on(rows, nodes)
        return children, np.column_stack([1 - on, on]).ravel()


class Hierarchy(NamedTuple):
    """Numbers its n leaves from 0. Node n + i joins the two in `children[i]`; the last is the root.

    `given_parent(rows, nodes)` gives the chance of each node, if its parent is reached.
    """

    n_rows: int
    children: NDArray
    given_parent: Callable[[NDArray, NDArray], NDArray]

    def roots(self) -> Paths:
        rows, nodes = np.arange(self.n_rows), np.full(self.n_rows, 2 * len(self.children))
        return Paths(rows, nodes, self.given_parent(rows, nodes))

    def is_leaf(self, nodes: NDArray) -> NDArray[np.bool_]:
        return nodes <= len(self.children)

    def split(self, rows: NDArray, nodes: NDArray) -> tuple[NDArray, NDArray]:
        children = self.children[nodes - len(self.children) - 1].ravel()
        return children, self.given_parent(rows.repeat(2), children)


def all_sets(n_labels: int) -> NDArray[np.bool_]:
    """List every label set, counting in binary with the first label as the highest digit."""
    return (np.arange(2**n_labels)[:, None] >> np.arange(n_labels)[::-1] & 1).astype(bool)
