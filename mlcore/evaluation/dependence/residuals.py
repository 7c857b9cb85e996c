"""What is left of some labels once the features have explained what they can."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import preprocessing
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import cross_val_predict

from mlcore.data.encoding import encode_features
from mlcore.features.flags import with_flags
from mlcore.learners.binary import logistic
from mlcore.support.arrays import Floats

# These keep the models quick, whatever the table's width: someone is waiting for them.
MOST_FEATURES = 80
N_TREES = 40
MOST_FEATURES_AT_A_SPLIT = 10


class LabelResiduals(NamedTuple):
    """Both arrays have shape (n_rows, n_labels), and are in standard deviations of each label."""

    around_mean: Floats
    given_features: Floats
    n_fitted: int
    """The degrees of freedom that `given_features` has lost."""


def label_residuals(features: pd.DataFrame, Y: Floats) -> LabelResiduals:
    """Predict each label from the features. `Y` holds 0 and 1, in shape (n_rows, n_labels)."""
    encoded = with_flags(encode_features(features), features, Y=Y == 1)
    Y = preprocessing.scale(Y)  # So that the forest attends to rare labels too.
    X = _as_ranks(_most_correlated(encoded.matrix, Y))
    predictions = _out_of_sample_predictions(X, Y)
    # Both models understate what they know, and the rest would pass for a link. So each label is
    # regressed on all their predictions.
    coefficients, _, rank, _ = np.linalg.lstsq(predictions, Y)
    return LabelResiduals(
        around_mean=Y, given_features=Y - predictions @ coefficients, n_fitted=int(rank)
    )


def _most_correlated(X: sparse.csc_array, Y: Floats) -> sparse.csc_array:
    """Of too many features, keep each label's best, then each one's second best, and so on."""
    if X.shape[1] <= MOST_FEATURES:
        return X
    scaled = preprocessing.maxabs_scale(X)
    scaled.data = np.nan_to_num(scaled.data)
    variance = scaled.power(2).mean(axis=0) - scaled.mean(axis=0) ** 2
    strength = abs(scaled.T @ Y) / np.sqrt(variance.clip(1e-12))[:, None]
    rank_by_label = (-strength).argsort(axis=0).argsort(axis=0)
    best_first = rank_by_label.min(axis=1).argsort(kind="stable")
    return X[:, best_first[:MOST_FEATURES]]


def _as_ranks(X: sparse.csc_array) -> Floats:
    """Ranks tame outliers, and survive the forest's single precision. Gaps rank lowest."""
    ranks = pd.DataFrame(X.toarray()).rank(na_option="top")
    return preprocessing.scale(ranks.to_numpy())


def _out_of_sample_predictions(X: Floats, Y: Floats) -> Floats:
    """Return a column for each label and model, and one of ones. Shape (n_rows, n_columns)."""
    forest = RandomForestRegressor(
        N_TREES,
        min_samples_leaf=3,
        max_features=min(X.shape[1], MOST_FEATURES_AT_A_SPLIT),
        oob_score=True,
        random_state=0,
    )
    by_forest = forest.fit(X, Y).oob_prediction_
    linear_scores = cross_val_predict(RidgeCV(np.logspace(0, 4, 5)), X, Y, cv=10)
    by_linear_model = [
        _as_probabilities(scores, label)
        for scores, label in zip(linear_scores.T, Y.T, strict=True)
        if label.any()  # A label that never varies was scaled to 0.
    ]
    return np.column_stack([by_forest, *by_linear_model, np.ones(len(Y))])


def _as_probabilities(scores: Floats, label: Floats) -> Floats:
    """Bend a linear model's scores into a logistic curve. All arrays have shape (n_rows,)."""
    column = scores[:, None]
    return logistic(C=100).fit(column, label > 0).predict_proba(column)[:, 1]
