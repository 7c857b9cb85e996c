"""Small decision trees with exact cuts, grown only to see how much of a label they explain."""

from typing import NamedTuple

import numpy as np

from mlcore.kernels import bitsets
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.support.arrays import Flags, Floats, Ints

# The nats that a tree is charged for each cut. Otherwise more cuts would always win.
CUT_PRICE = 2.0


class Trees:
    """Grows trees for one label. Their columns come as an array of shape (n_columns, n_rows)."""

    def __init__(self, y: Flags) -> None:
        self._y = y
        counts = np.arange(len(y) + 1.0)
        self._n_log_n = counts * np.log(counts.clip(1))

    def entropy(self, columns: Floats, n_cuts: int) -> float:
        """Return the entropy that one tree on some columns leaves, plus the price of its cuts."""
        return self.entropies(columns[:-1], columns[-1:], n_cuts)[0]

    def entropies(self, shared: Floats, alternatives: Floats, n_cuts: int) -> Floats:
        """The same for several trees, each on all `shared` columns and one alternative."""
        columns = np.ascontiguousarray(np.vstack([shared, alternatives]))
        order = np.argsort(columns, axis=1)
        return _grow_each(columns, order, self._y, self._n_log_n, len(shared), n_cuts)


class _Tree(NamedTuple):
    """A growing tree. All but the first have shape (n_leaves,), and the last four are buffers."""

    leaf_of_row: Ints
    rows: Ints
    hits: Ints
    entropy: Floats
    rows_below: Ints
    hits_below: Ints
    last_value: Floats


@inlined
def _entropy(hits: int, rows: int, n_log_n: Floats) -> float:
    """`chance.entropy`, from a table. An unsigned index spares numba's test for a negative one."""
    return n_log_n[np.uint64(rows)] - n_log_n[np.uint64(hits)] - n_log_n[np.uint64(rows - hits)]


@routine
def _best_cut(
    values: Floats, order: Ints, y: Flags, n_log_n: Floats, tree: _Tree, n_leaves: int
) -> tuple[float, int, float]:
    """Return the gain, the leaf and the threshold of a column's best cut, in one pass up it."""
    for leaf in range(n_leaves):
        tree.entropy[leaf] = _entropy(tree.hits[leaf], tree.rows[leaf], n_log_n)
        tree.rows_below[leaf] = tree.hits_below[leaf] = 0
        tree.last_value[leaf] = np.inf
    best_gain, best_leaf, best_threshold = 0.0, 0, 0.0
    for i in range(len(order)):
        row = np.uint64(order[i])
        value, leaf = values[row], tree.leaf_of_row[row]
        rows, hits, last_value = tree.rows_below[leaf], tree.hits_below[leaf], tree.last_value[leaf]
        # Gaps are sorted last. They can be parted from the values, but not from each other.
        if last_value < value or (np.isnan(value) and last_value < np.inf):
            above = _entropy(tree.hits[leaf] - hits, tree.rows[leaf] - rows, n_log_n)
            gain = tree.entropy[leaf] - _entropy(hits, rows, n_log_n) - above
            if gain > best_gain:
                best_gain, best_leaf, best_threshold = gain, leaf, last_value
        tree.rows_below[leaf] = rows + 1
        tree.hits_below[leaf] = hits + y[row]
        tree.last_value[leaf] = value
    return best_gain, best_leaf, best_threshold


@routine
def _split(
    tree: _Tree, leaf: int, new_leaf: int, values: Floats, threshold: float, y: Flags
) -> None:
    """Move a leaf's rows up to a threshold to a new leaf."""
    tree.rows[new_leaf] = tree.hits[new_leaf] = 0
    for row in range(len(y)):
        if tree.leaf_of_row[row] == leaf and values[row] <= threshold:
            tree.leaf_of_row[row] = new_leaf
            tree.rows[new_leaf] += 1
            tree.hits[new_leaf] += y[row]
    tree.rows[leaf] -= tree.rows[new_leaf]
    tree.hits[leaf] -= tree.hits[new_leaf]


@kernel
def _grow_each(
    columns: Floats, order: Ints, y: Flags, n_log_n: Floats, n_shared: int, n_cuts: int
) -> Floats:
    """Grow a tree for each column past the shared ones. It always makes the cut that gains most."""
    tree = _Tree(
        leaf_of_row=np.empty(len(y), np.uint8),
        rows=np.empty(n_cuts + 1, np.int64),
        hits=np.empty(n_cuts + 1, np.int64),
        entropy=np.empty(n_cuts + 1, np.float64),
        rows_below=np.empty(n_cuts + 1, np.int64),
        hits_below=np.empty(n_cuts + 1, np.int64),
        last_value=np.empty(n_cuts + 1, np.float64),
    )
    entropies = np.empty(len(columns) - n_shared, np.float64)
    for alternative in range(len(entropies)):
        bitsets.fill(tree.leaf_of_row, 0)
        tree.rows[0] = len(y)
        tree.hits[0] = y.sum()
        entropies[alternative] = _entropy(tree.hits[0], tree.rows[0], n_log_n)
        for n_leaves in range(1, n_cuts + 1):
            best_gain, best_column, best_leaf, best_threshold = CUT_PRICE, -1, 0, 0.0
            for place in range(n_shared + 1):
                c = place if place < n_shared else n_shared + alternative
                gain, leaf, threshold = _best_cut(columns[c], order[c], y, n_log_n, tree, n_leaves)
                if gain > best_gain:
                    best_gain, best_column, best_leaf, best_threshold = gain, c, leaf, threshold
            if best_column < 0:
                break
            entropies[alternative] -= best_gain - CUT_PRICE
            _split(tree, best_leaf, n_leaves, columns[best_column], best_threshold, y)
    return entropies
