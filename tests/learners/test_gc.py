import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlcore import DataError, GCClassifier, load_model, make_learner
from mlcore.data.samples import list_samples, load_sample
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.settings import ADDITIONS, PARAMETERS, SHAPING
from mlcore.evolution.state import State
from mlcore.kernels.bitsets import unpack
from mlcore.metrics import METRICS, score
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.parsing import parse_rules
from tests.tables import mixed_table

X, Y = mixed_table(300)
BOTH_VOTINGS = pytest.mark.parametrize("voting", ["any", "weighted"])


def fitted(X=X, Y=Y, **settings):
    return GCClassifier(**{"random_state": 0, "generations": 10} | settings).fit(X, Y)


@cache
def survey():
    data = load_sample("care")
    return data.X[:3000], data.Y[:3000], data.X[3000:], data.Y[3000:].to_numpy()


NOT_APPLICABLE = {
    "check_supervised_y_2d": "a table with one column is one label, and not classes",
    "check_sample_weight_equivalence_on_dense_data": "a weight is no evidence, as rows are",
    "check_sample_weight_equivalence_on_sparse_data": "a weight is no evidence, as rows are",
}


def expected_failures(model):
    if model.voting != "weighted":
        return NOT_APPLICABLE
    reason = "the objective sets the pass marks, which need not be at a probability of 0.5"
    return NOT_APPLICABLE | {"check_classifier_multioutput": reason}


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks(
    # Some checks set no seed, and whether they fail must not be left to chance.
    [
        GCClassifier(generations=3, population_size=40, voting=voting, random_state=0)
        for voting in ("any", "weighted")
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_under_a_grid_search():
    pipeline = make_pipeline(SimpleImputer(), GCClassifier(generations=3, random_state=0))
    grid = {"gcclassifier__max_conditions": [1, 20]}
    search = GridSearchCV(pipeline, grid, scoring="f1_micro", cv=2, error_score="raise")
    search.fit(X[["size", "count"]], Y.assign(warm=X["size"] < 7, late=X["count"] == 0).astype(int))
    assert search.best_params_ == {"gcclassifier__max_conditions": 20}


@pytest.mark.parametrize("sample", ["tickets", "clinic", "garden"])
@pytest.mark.parametrize("seed", [0, 1])
def test_planted_rules_are_recovered(sample, seed):
    data = load_sample(sample)
    learned = GCClassifier(random_state=seed).fit(data.X, data.Y).rules_
    planted = parse_rules("\n".join(list_samples()[sample].true_rules), learned)
    assert score("micro_f1", planted.predict(data.X), learned.predict(data.X)) > 0.96
    assert learned.n_conditions <= 1.25 * planted.n_conditions


def test_a_small_clean_table_gets_few_weighted_rules_that_hold_on_new_rows():
    data = load_sample("tickets")
    model = GCClassifier(voting="weighted", random_state=0).fit(data.X[:200], data.Y[:200])
    assert model.rules_.n_conditions <= 50
    assert score("micro_f1", data.Y[200:], model.predict(data.X[200:])) > 0.85


def test_quantile_thresholds_find_rules_on_skewed_columns_where_an_even_grid_cannot():
    skewed = np.random.default_rng(0).lognormal(0, 2, (2000, 4))
    labels = np.column_stack([(skewed[:, 0] > 1) & (skewed[:, 1] < 2), skewed[:, 2] > 3])
    models = (fitted(skewed[:1500], labels[:1500], quantile_thresholds=on) for on in (True, False))
    quantiles, grid = (score("micro_f1", labels[1500:], m.predict(skewed[1500:])) for m in models)
    assert quantiles > 0.98
    assert grid < 0.8


@BOTH_VOTINGS
def test_a_seed_gives_one_model_at_any_thread_count(voting):
    one, *others = (fitted(voting=voting, n_jobs=n_jobs) for n_jobs in (1, 2, 3))
    for other in others:
        assert other.rules_ == one.rules_
        assert other.history_.equals(one.history_)
    assert not fitted(voting=voting, random_state=1).history_.equals(one.history_)


@BOTH_VOTINGS
def test_8_generations_and_12_more_from_a_saved_state_equal_20(voting):
    model = fitted(voting=voting, generations=8, warm_start=True)
    model._state = State.from_npz(model._state.to_npz())
    model.set_params(generations=20).fit(X, Y)
    whole = fitted(voting=voting, generations=20)
    assert model.rules_ == whole.rules_
    assert model.history_.equals(whole.history_)
    with pytest.raises(DataError, match="same data"):
        model.fit(X[1:], Y[1:])
    with pytest.raises(ValueError, match="n_genes cannot change"):
        model.set_params(n_genes=2).fit(X, Y)


def another_value(parameter):
    if parameter.choices:
        return parameter.choices[-1]
    return {bool: False, float: 0.9, int: 20}[parameter.type]


@BOTH_VOTINGS
@pytest.mark.parametrize("name", sorted(set(PARAMETERS) - {*SHAPING, "generations"}))
def test_a_change_in_mid_run_equals_a_warm_start_and_leaves_the_past_alone(voting, name):
    change = {name: another_value(PARAMETERS[name])}
    if voting == "weighted" and name == "min_precision":
        pytest.skip("Weighted voting takes no least precision.")
    model = fitted(voting=voting, generations=2, warm_start=True)
    before, trainer = model.rules_, model.start(X, Y)
    trainer.step()
    trainer.step()
    trainer.change(model.set_params(generations=4, **change).checked())
    trainer.step()
    trainer.step()
    assert trainer.path().recommended == model.fit(X, Y).rules_
    assert trainer.state.history == model._state.history
    assert trainer.path(2).recommended == before
    assert list(trainer.state.main.phases) == [0, 3]


@pytest.mark.parametrize(("place", "value"), [(0, 2), (1, 7), (5, 0), (6, -1), (8, 10**6)])
def test_a_state_with_an_impossible_genome_is_refused(place, value):
    model = fitted(generations=1, warm_start=True)
    model._state.main.genomes[0, 0, place] = value
    with pytest.raises(DataError, match="does not fit"):
        model.fit(X, Y)


def test_the_census_judges_each_rule_on_its_best_label():
    trainer = GCClassifier(consequents="single", random_state=0).start(X, Y)
    census, population = trainer.census(), trainer.population
    covered, wanted = unpack(population.covers, len(X)), Y.to_numpy().T == 1
    for place, label in enumerate(population.fitness.argmax(axis=1)[:30]):
        hits = (covered[place] & wanted[label]).sum()
        assert census.precision[place] == hits / max(1, covered[place].sum())
        assert census.recall[place] == hits / wanted[label].sum()
    assert census.winner.sum() == trainer.state.history[-1]["token_winners"]


@BOTH_VOTINGS
def test_an_earlier_generation_can_be_recalled(voting):
    trainer = GCClassifier(voting=voting, random_state=0).start(X, Y)
    for _ in range(6):
        trainer.step()
    assert trainer.path(3).recommended == fitted(voting=voting, generations=3).rules_


@BOTH_VOTINGS
@pytest.mark.parametrize("budget", [1, 7, 60])
def test_the_path_grows_up_to_the_budget_and_no_further(voting, budget):
    model = pickle.loads(pickle.dumps(fitted(*survey()[:2], voting=voting, max_conditions=budget)))
    sizes = [rules.n_conditions for rules in model.path_]
    assert sizes[0] == 0
    assert 0 < max(sizes) <= budget
    assert model.path_[model.path_.chosen] == model.rules_


def test_a_budget_binds_the_published_algorithm_too():
    model = GCClassifier.as_published(generations=2, max_conditions=50, random_state=0).fit(X, Y)
    assert 0 < model.rules_.n_conditions <= 50


@BOTH_VOTINGS
def test_each_objective_is_near_best_on_its_own_metric(voting):
    X_train, Y_train, X_test, truth = survey()
    models = {name: fitted(X_train, Y_train, voting=voting, objective=name) for name in OBJECTIVES}
    for metric in OBJECTIVES:
        sign = -1 if METRICS[metric].is_loss else 1
        scores = {
            name: sign * score(metric, truth, m.predict(X_test)) for name, m in models.items()
        }
        assert scores[metric] > max(scores.values()) - 0.02
        assert scores[metric] > min(scores.values()) + 0.02


@BOTH_VOTINGS
def test_probabilities_are_calibrated_on_new_rows(voting):
    X_train, Y_train, X_test, truth = survey()
    chances = fitted(X_train, Y_train, voting=voting).predict_proba(X_test)
    bins = pd.DataFrame({"said": chances.ravel(), "was": truth.ravel()})
    means = bins.groupby(pd.qcut(bins.said, 6, duplicates="drop")).mean()
    assert (means.said - means.was).abs().max() < 0.07
    assert ((chances - truth) ** 2).mean() < ((Y_train.mean().to_numpy() - truth) ** 2).mean()


@pytest.mark.parametrize(
    "settings",
    [
        {"min_precision": 0.8},
        {"min_precision": 0.8, "final_selection": False},
        {"voting": "weighted"},
    ],
)
def test_every_rule_meets_the_demands(settings):
    X_train, Y_train, *_ = survey()
    for rules in fitted(X_train, Y_train, min_coverage=400, **settings).path_[-2:]:
        assert len(rules)
        for rule, rows in zip(rules, rules.fires(X_train).T, strict=True):
            assert rows.sum() >= 400
            assert Y_train[rows][list(rule.labels)].mean().min() >= settings.get("min_precision", 0)


def test_weighted_rules_give_whole_points_for_at_most_three_labels():
    rules = fitted(*survey()[:2], voting="weighted").rules_
    assert max(len(rule.labels) for rule in rules) == 3
    assert all(weight and weight.is_integer() for rule in rules for weight in rule.weights)


@BOTH_VOTINGS
def test_gc_1_gives_one_label_a_rule(voting):
    rules = make_learner("gc-1", voting=voting, random_state=0).fit(X, Y.assign(twin=Y.big)).rules_
    assert {len(rule.labels) for rule in rules} == {1}


@pytest.mark.parametrize("consequents", ["combinations", "single"])
def test_with_nothing_to_learn_from_the_common_labels_are_always_given(consequents):
    labels = np.random.default_rng(0).random((len(X), 60)) < np.repeat([0.7, 0.15], 30)
    model = fitted(X[["constant"]], labels, consequents=consequents)
    assert model.predict(X[:1]).tolist() == [[1] * 30 + [0] * 30]
    assert len(model.rules_) == (1 if consequents == "combinations" else 30)


def test_the_published_algorithm_predicts_nearly_every_label():
    X_train, Y_train, X_test, truth = survey()
    model = GCClassifier.as_published(generations=5, random_state=0).fit(X_train, Y_train)
    assert score("micro_recall", truth, model.predict(X_test)) > 0.95
    assert score("hamming", truth, model.predict(X_test)) > 0.5


@pytest.mark.parametrize(
    "switch", [n for n, p in PARAMETERS.items() if p.type is bool and n != "laws"]
)
def test_each_switch_changes_the_run(switch):
    assert PARAMETERS[switch].group == ADDITIONS or switch == "token_competition"
    on, off = (fitted(*survey()[:2], **{switch: value}) for value in (True, False))
    assert on.rules_ != off.rules_ or not on.history_.equals(off.history_)


@pytest.mark.parametrize("learner", ["gc-k", "gc-1", "gc-k-published"])
@BOTH_VOTINGS
@pytest.mark.parametrize(
    ("features", "labels"),
    [
        (X[:10], Y[:10]),
        (X[:1], Y[:1]),
        (X[["constant"]], Y),
        (X.assign(size=np.nan), Y),
        (X, Y * 0),
        (X, Y[["big"]]),
        (X.assign(size=X["size"] * 1e306, count=X["count"] * 5e-324), Y),
    ],
    ids=["ten rows", "one row", "constant", "all gaps", "no label on", "one label", "extremes"],
)
def test_awkward_data_fits(features, labels, voting, learner, tmp_path):
    labels = labels.assign(never=0, always=labels.to_numpy().max())
    model = make_learner(learner, voting=voting, generations=3, population_size=40, random_state=0)
    predicted = model.fit(features, labels).predict(features)
    assert not predicted[:, -2].any()
    assert learner == "gc-k-published" or (predicted[:, -1] == labels.always).all()
    assert np.isfinite(model.predict_proba(features)).all()
    assert len(model.path_)
    model.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").rules_ == trimmed(model.rules_)


@BOTH_VOTINGS
def test_a_clear_rule_is_learned_from_ten_rows(voting):
    features = np.arange(10.0)[:, None]
    assert (fitted(features, features > 4, voting=voting).predict(features) == (features > 4)).all()


def test_frames_arrays_and_sparse_matrices_give_one_model():
    array = X[["size", "count", "flag"]].fillna(0).to_numpy()
    frame = pd.DataFrame(array).astype(pd.SparseDtype(float, 0))
    texts = {str(fitted(form, Y).rules_) for form in (array, frame, sparse.csr_array(array))}
    assert len(texts) == 1


def test_rows_without_any_known_label_are_left_out():
    gappy = Y.astype(float)
    gappy.iloc[200:] = np.nan
    assert str(fitted(X, gappy).rules_) == str(fitted(X[:200], Y[:200]).rules_)


def test_columns_are_matched_by_name_and_a_missing_one_is_named():
    model = fitted()
    assert (model.predict(X.iloc[:, ::-1].assign(extra=1)) == model.predict(X)).all()
    with pytest.raises(DataError, match="missing: colour"):
        model.predict(X.drop(columns="colour"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"population_size": 1}, "population_size must be a whole number from 2"),
        ({"objective": "f1"}, "objective must be 'micro_f1' or"),
        ({"mutation_rate": float("nan")}, "mutation_rate must be a number"),
        ({"voting": "weighted", "min_precision": 0.5}, "only to voting='any'"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        clone(GCClassifier(**settings)).fit(X, Y)
