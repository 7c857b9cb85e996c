import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.metrics import log_loss

from mlcore import load_model, make_learner, metrics
from mlcore.evolution.fitness.boosting import boosting_ridge
from mlcore.kernels.bitsets import pack
from mlcore.learners.base import Training
from mlcore.learners.ender_booster import Booster
from mlcore.rules.exports import export
from mlcore.rules.expressions import conditions
from mlcore.rules.parsing import parse_rules
from mlcore.rules.voting import POINTS_PER_LOGIT
from tests.rules.test_exports import iso, python_predictions, sql_predictions
from tests.tables import mixed_table


def ender(**settings):
    return make_learner("ender", **{"random_state": 0, "n_rules": 40} | settings)


def test_it_learns_short_weighted_rules_and_a_seed_repeats():
    X, Y = mixed_table(600)
    model = ender(rule_length=2).fit(X[:400], Y[:400])
    assert metrics.score("micro_f1", Y[400:], model.predict(X[400:])) > 0.87
    rules = model.rules_
    assert (rules.voting, max(rule.n_conditions for rule in rules)) == ("weighted", 2)
    assert len({frozenset(conditions(rule.body)) for rule in rules}) == len(rules) < 40
    assert clone(model).fit(X[:400], Y[:400]).rules_ == rules
    assert ender(rule_length=2, random_state=1).fit(X[:400], Y[:400]).rules_ != rules


def test_the_first_rule_s_points_are_a_shrunken_newton_step():
    x = np.arange(400.0)[:, None] // 100
    Y = (x == 3) & (np.arange(400)[:, None] % 10 > 0)
    rules = ender(n_rules=1, learning_rate=0.3).fit(x, Y).rules_
    covered, prior = rules.fires(x)[:, 0], 90.5 / 401
    assert covered.tolist() in ((x[:, 0] == 3).tolist(), (x[:, 0] < 3).tolist())
    ridge = boosting_ridge(pack(np.ones((1, 400), bool)), 1)
    curvature = (covered.sum() + ridge) * prior * (1 - prior) + 0.1
    step = 0.3 * (Y[covered] - prior).sum() / curvature
    assert rules[0].weights == (round(step * POINTS_PER_LOGIT),)


def test_the_printed_rules_are_those_that_were_boosted_and_the_loss_falls():
    X, Y = mixed_table(300)
    training = Training.of(X, Y)
    booster, losses = Booster(training, 3, 0.5, 0.5, seed=0), []
    for _ in range(4):
        for _ in range(8):
            booster.step()
        probabilities = booster.rules("hamming").predict_proba(X)
        np.testing.assert_allclose(
            logit(probabilities), np.log(booster._gradients.odds.T), atol=1e-4
        )
        losses.append(log_loss(training.Y.ravel(), probabilities.ravel()))
    assert (np.diff(losses) < 0).all()


def test_the_objective_moves_the_pass_marks_alone():
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 3))
    Y = random.random(X.shape) < expit(X - 2)
    f1, hamming = (ender(objective=name).fit(X, Y).rules_ for name in ("micro_f1", "hamming"))
    assert f1.rules == hamming.rules
    assert (np.array(f1.pass_marks) < hamming.pass_marks).all()


def test_a_saved_model_and_every_export_predict_as_it_does(tmp_path):
    X, Y = mixed_table()
    model = ender(n_rules=np.int64(25)).fit(X, Y)
    model.save(tmp_path / "model.json")
    loaded, expected = load_model(tmp_path / "model.json"), model.predict(X).tolist()
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    rules = loaded.rules_
    assert loaded.predict(X).tolist() == expected
    assert python_predictions(rules, X.to_dict("records")) == expected
    assert sql_predictions(rules, X, spell=iso) == expected
    assert parse_rules(export(rules, "text"), rules).predict(X).tolist() == expected
    assert export(rules, "csv").count("\n") > len(rules) > 5


def test_it_copes_with_sparse_rows_constant_labels_no_signal_and_classes():
    X = sparse.random_array((12, 30), density=0.1, rng=0)
    Y = np.column_stack([np.ones(12), np.zeros(12), np.arange(12) % 2])
    assert (ender().fit(X, Y).predict(X)[:, :2] == Y[:, :2]).all()
    empty = pd.DataFrame({"gap": [np.nan] * 12, "same": "a"})
    assert ender().fit(empty, Y).predict_proba(empty)[0] == pytest.approx([1, 0, 0.5], abs=0.05)
    assert ender().fit(empty[:1], Y[:1]).predict(empty).shape == (12, 3)
    x = np.arange(90.0)[:, None]
    y = np.array(["a", "b", "c"]).repeat(30)
    assert ender().fit(x, y).score(x, y) > 0.95


def test_noise_gives_few_rules():
    random = np.random.default_rng(0)
    assert len(ender().fit(random.random((200, 3)), random.random((200, 2)) < 0.5).rules_) < 8


def test_a_parameter_out_of_range_is_named():
    with pytest.raises(ValueError, match=r"subsample must be a number from 0\.01 to 1\.0, not 2"):
        ender(subsample=2).fit(*mixed_table())
