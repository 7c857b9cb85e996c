"""How a data set's labels are spread. Label sets are those of the rows with all labels known."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.dataset import Dataset

# With fewer rows, a rule for a label may be right, but nobody could check it.
LEAST_LABEL_ROWS = 5


class Summary(NamedTuple):
    """Cardinality is the mean number of labels in a row, and density its share of all labels."""

    labelled_rows: int
    cardinality: float
    density: float
    distinct_sets: int


def summarise(data: Dataset) -> Summary:
    cardinality = float(label_frequencies(data).share.sum())
    n_sets = len(distinct_sets(_whole(data))[0])
    return Summary(int(data.annotated.sum()), cardinality, cardinality / data.Y.shape[1], n_sets)


def label_frequencies(data: Dataset) -> pd.DataFrame:
    """Each label's number of rows and their share of those where it is known, commonest first."""
    Y = data.Y.to_numpy()
    rows, known = (Y == 1).sum(axis=0), pd.notna(Y).sum(axis=0)
    table = pd.DataFrame(
        {"rows": rows, "share": rows / known.clip(1)}, index=data.Y.columns.rename("label")
    )
    return table.sort_values("rows", ascending=False, kind="stable")


def is_too_rare(n_positive: int, n_known: int) -> bool:
    """Say whether a label has too few rows to learn. In a tiny table, a fifth of them will do."""
    return n_positive < min(LEAST_LABEL_ROWS, n_known / LEAST_LABEL_ROWS)


def co_occurrence(data: Dataset) -> pd.DataFrame:
    """The number of rows with each pair of labels. The diagonal has each label's own number."""
    Y = sparse.csr_array(data.Y.to_numpy() == 1, dtype=np.int64)
    return pd.DataFrame((Y.T @ Y).toarray(), index=data.Y.columns, columns=data.Y.columns)


def label_sets(data: Dataset, top: int = 20) -> pd.DataFrame:
    """The `top` commonest label sets, as tuples of names, with their number and share of rows."""
    Y = _whole(data)
    first, _, rows = distinct_sets(Y)
    order = np.lexsort((first, -rows))[:top]
    sets = [tuple(data.Y.columns[Y[row]]) for row in first[order]]
    return pd.DataFrame({"labels": sets, "rows": rows[order], "share": rows[order] / len(Y)})


def distinct_sets(Y: NDArray[np.bool_]) -> tuple[NDArray[np.intp], ...]:
    """Each distinct label set's first row, each row's set, and each set's number of rows."""
    packed = np.ascontiguousarray(np.packbits(Y, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True, return_counts=True)[1:]


def _whole(data: Dataset) -> NDArray[np.bool_]:
    return (data.Y.to_numpy() == 1)[data.labelled]
