"""Fit peers on one fold. This runs in the peers' environment, and imports nothing of ours.

python peers.py FOLD.npz RESULT.json PEER...
"""

import json
import sys
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from mlrl.boosting import BoomerClassifier
from mlrl.common.cython.rule_model import RuleModelVisitor
from mlrl.seco import SeCoClassifier
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

ONE_THREAD = dict.fromkeys(
    ("parallel_rule_refinement", "parallel_statistic_update", "parallel_prediction"), "false"
)
CONDITION_KINDS = ("numerical_leq", "numerical_gr", "nominal_eq", "nominal_neq")


@dataclass(frozen=True, kw_only=True, eq=False)
class PeerTask:
    X: Any
    """Shape (n_training_rows, n_features)."""
    Y: Any
    """Shape (n_training_rows, n_labels)."""
    X_held_out: Any
    nominal: list[int]
    """The columns of X that hold the codes of categories."""


class ConditionCounter(RuleModelVisitor):
    n_conditions = 0

    def visit_conjunctive_body(self, body: Any) -> None:
        found = (getattr(body, f"{kind}_indices") for kind in CONDITION_KINDS)
        self.n_conditions += sum(len(indices) for indices in found if indices is not None)

    def visit_empty_body(self, _: Any) -> None:
        """The default rule has no conditions."""

    def visit_complete_head(self, _: Any) -> None:
        """Heads are not counted."""

    visit_partial_head = visit_complete_head


def best_threshold(Y: Any, probabilities: Any) -> float:
    thresholds = np.arange(0.05, 0.7, 0.025)
    return max(thresholds, key=lambda cut: f1_score(Y, probabilities > cut, average="micro"))


def tree(task: PeerTask) -> dict[str, Any]:
    n_splits = max(200, 4 * task.Y.shape[1])  # GC-k's default budget of conditions.
    model = DecisionTreeRegressor(max_leaf_nodes=n_splits + 1, min_samples_leaf=10, random_state=0)
    began = time.process_time()
    model.fit(task.X, task.Y)
    seconds = time.process_time() - began
    predicted = model.predict(task.X_held_out) > best_threshold(task.Y, model.predict(task.X))
    return {"predicted": predicted, "conditions": model.get_n_leaves() - 1, "seconds": seconds}


def fit_rules(name: str, task: PeerTask, rows: Any) -> Any:
    model = SeCoClassifier(**ONE_THREAD) if name == "seco" else BoomerClassifier(**ONE_THREAD)
    if name == "boomer-50":
        model.set_params(max_rules=50)
    return model.fit(task.X[rows], task.Y[rows], nominal_feature_indices=task.nominal or None)


@cache
def fit_rules_on_all_rows(name: str, task: PeerTask) -> tuple[Any, float]:
    """Return the model and its seconds. BOOMER's is the same with a tuned threshold as without."""
    began = time.process_time()
    return fit_rules(name, task, slice(None)), time.process_time() - began


def rule_learner(name: str, task: PeerTask) -> dict[str, Any]:
    model, seconds = fit_rules_on_all_rows(name, task)
    counter = ConditionCounter()
    model.model_.visit_used(counter)
    predicted = model.predict(task.X_held_out)
    if sparse.issparse(predicted):
        predicted = predicted.toarray()
    return {"predicted": predicted, "conditions": counter.n_conditions, "seconds": seconds}


def tuned_boomer(task: PeerTask) -> dict[str, Any]:
    began = time.process_time()
    is_tuning = np.random.RandomState(0).permutation(len(task.Y)) % 5 == 0
    probabilities = fit_rules("boomer", task, ~is_tuning).predict_proba(task.X[is_tuning])
    threshold = best_threshold(task.Y[is_tuning], probabilities)
    tuning_seconds = time.process_time() - began
    model, seconds = fit_rules_on_all_rows("boomer", task)
    return rule_learner("boomer", task) | {
        "predicted": model.predict_proba(task.X_held_out) > threshold,
        "seconds": tuning_seconds + seconds,
    }


def outcome_model(name: str) -> Any:
    """Return an unfitted "riskscore-K", "figs-K", "logistic" or "boosting". K is the budget."""
    # This import takes seconds, which the other peers need not wait for.
    from imodels import FastRiskScoreClassifier, FIGSClassifier  # type: ignore[import-not-found]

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


def as_sparse_if_mostly_zeros(task: PeerTask) -> PeerTask:
    if np.count_nonzero(task.X) >= task.X.size / 2:
        return task
    return replace(task, X=sparse.csc_array(task.X), X_held_out=sparse.csr_array(task.X_held_out))


def main(fold_file: str, result_file: str, *names: str) -> None:
    with np.load(fold_file) as fold:
        dense = PeerTask(
            X=fold["X"],
            Y=fold["Y"],
            X_held_out=fold["X_held_out"],
            nominal=fold["nominal"].tolist(),
        )
    task = as_sparse_if_mostly_zeros(dense)
    results = {}
    for name in names:
        if name == "tree":
            results[name] = tree(task)
        elif name == "boomer-tuned":
            results[name] = tuned_boomer(task)
        elif name in {"boomer", "boomer-50", "seco"}:
            results[name] = rule_learner(name, task)
        else:
            model = outcome_model(name).fit(dense.X, dense.Y[:, 0])
            results[name] = {"probabilities": model.predict_proba(dense.X_held_out)[:, 1]}
    Path(result_file).write_text(json.dumps(results, default=lambda array: array.tolist()), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
