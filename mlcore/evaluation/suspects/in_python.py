"""`mlcore.suspect_labels`, which takes what `fit` takes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features, encode_labels
from mlcore.data.frames import as_pandas
from mlcore.data.kinds.string_kinds import MARKED_AS_TEXT
from mlcore.evaluation.suspects.search import SuspectSearch, as_frame
from mlcore.learners.base import draw_seed
from mlcore.learners.rule_learner import RuleLearner
from mlcore.learners.targets import as_label_table
from mlcore.support.arrays import Ints
from mlcore.support.errors import DataError
from mlcore.trials.runner import run_trials


def suspect_labels(
    X: Any,
    Y: Any,
    *,
    groups: Any = None,
    model: RuleLearner | None = None,
    random_state: int | np.random.RandomState | None = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """List the labels that are probably missing or wrong, the likeliest first.

    `X` and `Y` are as for `fit`. Each row is judged by models that saw neither it nor a copy of it,
    nor any row with its value in `groups`, such as its patient. `model` is a learner of rules,
    whose settings are used for each fold. By default it is GC-k with weighted voting.

    Returns
    -------
    A DataFrame with a line for each suspect, and these columns:

    row
        The row's position, from 0, as for `X.iloc`.
    label
        The label's name. Of one column of classes, it is the class that the row has now.
    suspect
        "missing" if the row lacks the label and should have it, and "wrong" for the reverse.
    probability
        An estimate of the probability that this is a mistake. It is at least 0.1.
    rule
        A rule that the row meets, and which says so. It was learned without the row.
    """
    if model is not None and not isinstance(model, RuleLearner):
        raise DataError(f"`model` must learn rules, as GCClassifier does: {type(model).__name__}.")
    features = _feature_frame(X)
    label_table, _ = as_label_table(Y)
    labels, is_on, is_known = encode_labels(label_table)
    if len(is_on) != len(features):
        raise DataError(f"X has {len(features)} rows, but the labels have {len(is_on)}.")
    data = Dataset("X", features, pd.DataFrame(np.where(is_known, is_on, np.nan), columns=labels))
    if isinstance(random_state, int | np.integer):
        seed = int(random_state)
    else:
        seed = draw_seed(random_state)
    search = SuspectSearch(data, _group_numbers(groups, len(features)), model, seed)
    outcomes = dict(run_trials(search.trials, n_jobs))
    return as_frame(search.suspects(outcomes))


def _feature_frame(X: Any) -> pd.DataFrame:
    """Return a frame that `fit` reads as it would X, so that its rows can be dealt into folds."""
    X = as_pandas(X)
    table = encode_features(X)  # This also refuses a table that `fit` would refuse.
    if isinstance(X, pd.DataFrame):
        return X
    if sparse.issparse(X):  # pandas's own conversion would take the zeros for gaps.
        columns = {
            column.name: pd.arrays.SparseArray(table.values(place), fill_value=0)
            for place, column in enumerate(table.columns)
        }
        return pd.DataFrame(columns)
    cells = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
    frame = pd.DataFrame(cells, columns=[column.name for column in table.columns])
    frame.attrs[MARKED_AS_TEXT] = [column.name for column in table.columns if column.kind == "text"]
    return frame


def _group_numbers(groups: Any, n_rows: int) -> Ints | None:
    if groups is None:
        return None
    values = as_pandas(groups)
    if np.ndim(values) != 1 or len(values) != n_rows:
        raise DataError(f"`groups` needs a value for each of the {n_rows} rows.")
    return pd.factorize(pd.Series(values), use_na_sentinel=False)[0]
