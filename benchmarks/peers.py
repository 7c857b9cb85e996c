"""Fit one peer on one fold. This runs in the peers' own environment, and imports nothing of ours.

python peers.py LEARNER FOLD.npz RESULT.npz
"""

import signal
import sys
import time
from contextlib import redirect_stdout, suppress
from io import StringIO
from typing import Any

import numpy as np
from imodels import FastRiskScoreClassifier, FIGSClassifier  # type: ignore[import-not-found]
from mlrl.boosting import BoomerClassifier
from mlrl.common.cython.rule_model import RuleModelVisitor
from mlrl.seco import SeCoClassifier
from scipy import sparse
from skheros.heros import HEROS
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

HEROS_SECONDS = 60
"""For each label."""
OUTCOME_PEERS = ("riskscore", "figs", "logistic", "boosting")
"""These learn one label and give its probability. Their size and time are not measured."""
ONE_THREAD = dict.fromkeys(
    ("parallel_rule_refinement", "parallel_statistic_update", "parallel_prediction"), "false"
)
TESTS = [
    f"{kind}_indices" for kind in ("numerical_leq", "numerical_gr", "nominal_eq", "nominal_neq")
]


class ConditionCounter(RuleModelVisitor):
    n_conditions = 0

    def visit_conjunctive_body(self, body: Any) -> None:
        found = (getattr(body, name) for name in TESTS)
        self.n_conditions += sum(len(indices) for indices in found if indices is not None)

    def visit_empty_body(self, _: Any) -> None:
        """The default rule has no conditions."""

    def visit_complete_head(self, _: Any) -> None:
        """Heads are not counted."""

    visit_partial_head = visit_complete_head


def best_threshold(Y: Any, chances: Any) -> float:
    cuts = np.arange(0.05, 0.7, 0.025)
    return max(cuts, key=lambda cut: f1_score(Y, chances > cut, average="micro"))


def tree(X: Any, Y: Any, X_test: Any) -> tuple[Any, int, float]:
    began = time.perf_counter()
    leaves = max(200, 4 * Y.shape[1]) + 1
    model = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=10, random_state=0)
    model.fit(X, Y)
    seconds = time.perf_counter() - began
    predicted = model.predict(X_test) > best_threshold(Y, model.predict(X))
    return predicted, model.get_n_leaves() - 1, seconds


def rule_learner(name: str, X: Any, Y: Any, X_test: Any, nominal: Any) -> tuple[Any, int, float]:
    def fitted(rows: Any) -> Any:
        model = SeCoClassifier(**ONE_THREAD) if name == "seco" else BoomerClassifier(**ONE_THREAD)
        if name == "boomer-50":
            model.set_params(max_rules=50)
        return model.fit(X[rows], Y[rows], nominal_feature_indices=nominal.tolist() or None)

    began, cut = time.perf_counter(), None
    if name == "boomer-f1":
        tuning = np.random.RandomState(0).permutation(len(Y)) % 5 == 0
        cut = best_threshold(Y[tuning], fitted(~tuning).predict_proba(X[tuning]))
    model = fitted(slice(None))
    seconds = time.perf_counter() - began
    model.model_.visit_used(counter := ConditionCounter())
    predicted = model.predict(X_test) if cut is None else model.predict_proba(X_test) > cut
    return (
        predicted.toarray() if sparse.issparse(predicted) else predicted,
        counter.n_conditions,
        seconds,
    )


def heros(X: Any, Y: Any, X_test: Any) -> tuple[Any, int, float]:
    """It learns one label at a time, and has no time limit. So ever longer fits are tried."""

    def time_is_up(*_: Any) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, time_is_up)
    predicted, found = np.zeros((len(X_test), Y.shape[1]), int), np.zeros((Y.shape[1], 2))
    for label, y in enumerate(Y.T.astype(int)):
        signal.alarm(HEROS_SECONDS)
        best = None
        with suppress(TimeoutError), redirect_stdout(StringIO()):
            for share in (1 / 100, 1 / 30, 1 / 10, 1 / 3, 1):
                began = time.perf_counter()
                model = HEROS(
                    iterations=int(100_000 * share),
                    model_iterations=int(500 * share),
                    random_state=0,
                )
                model.fit(X, y, cat_feat_indexes=list(range(X.shape[1])))
                best = model, time.perf_counter() - began
        signal.alarm(0)
        if best:
            predicted[:, label] = best[0].predict(X_test)
            found[label] = best[0].get_model_rules()["Condition Indexes"].map(len).sum(), best[1]
    return predicted, int(found[:, 0].sum()), found[:, 1].sum()


def outcome_model(name: str) -> Any:
    """Return an unfitted "riskscore-K", "figs-K", "logistic" or "boosting". K is the budget."""
    family, _, budget = name.partition("-")
    if family == "riskscore":
        # 19 thresholds cut a column at every twentieth of its rows.
        return FastRiskScoreClassifier(k=int(budget), n_thresholds=19)
    if family == "figs":
        return FIGSClassifier(max_rules=int(budget), random_state=0)
    if family == "logistic":
        return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    # So many rounds are allowed that early stopping decides their number.
    return HistGradientBoostingClassifier(
        learning_rate=0.05, max_leaf_nodes=15, max_iter=1000, early_stopping=True, random_state=0
    )


def main(name: str, fold_file: str, result_file: str) -> None:
    with np.load(fold_file) as fold:
        X, Y, X_test, nominal = (fold[key] for key in ("X", "Y", "X_test", "nominal"))
    if name.startswith(OUTCOME_PEERS):
        probabilities = outcome_model(name).fit(X, Y[:, 0]).predict_proba(X_test)[:, 1]
        np.savez(result_file, predicted=probabilities, conditions=np.nan, seconds=np.nan)
        return
    if np.count_nonzero(X) < X.size / 2 and name != "heros":
        X, X_test = sparse.csc_array(X), sparse.csr_array(X_test)
    if name == "tree":
        predicted, conditions, seconds = tree(X, Y, X_test)
    elif name == "heros":
        predicted, conditions, seconds = heros(X, Y, X_test)
    else:
        predicted, conditions, seconds = rule_learner(name, X, Y, X_test, nominal)
    np.savez(result_file, predicted=predicted, conditions=conditions, seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
