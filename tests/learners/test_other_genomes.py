"""GEP-MLC, and GEPCLASS under binary relevance and label powerset."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlcore import DataError, load_model, make_learner
from mlcore.evolution.genomes.common import HEAD
from mlcore.evolution.genomes.formulas import genome as formulas
from mlcore.evolution.genomes.formulas.numbers import number_symbol
from mlcore.evolution.state import State
from mlcore.kernels.bitsets import unpack
from mlcore.metrics import score
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.editing import Draft
from mlcore.rules.explaining import explain
from mlcore.rules.exports import export
from mlcore.rules.expressions import ALWAYS
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.parsing import parse_rules
from mlcore.rules.text.printing import expression_text
from tests.learners.test_gc import NOT_APPLICABLE
from tests.rules.test_exports import python_predictions, sql_predictions
from tests.tables import mixed_table

X, Y = mixed_table(300)
NAMES = ["gep-mlc", "br-gepclass", "lp-gepclass"]
SMALL = {"population_size": 60, "generations": 6, "random_state": 0}


def fitted(name, X=X, Y=Y, **settings):
    return make_learner(name, **SMALL | settings).fit(X, Y)


@cache
def usual(name):
    return make_learner(name, random_state=0).fit(X, Y)


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks(
    [make_learner("gep-mlc", generations=3, population_size=40, random_state=0)],
    expected_failed_checks=lambda _: NOT_APPLICABLE,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", NAMES)
def test_it_learns_from_categories_dates_and_gaps(name):
    new_X, new_Y = mixed_table(500, seed=1)
    assert score("micro_f1", new_Y, usual(name).predict(new_X)) > 0.75


@pytest.mark.parametrize("name", [*NAMES, "gep-mlc-published"])
def test_a_model_survives_its_file_and_every_export(name, tmp_path):
    model = usual(name) if name in NAMES else fitted(name)
    model.save(tmp_path / "m.json")
    loaded, rules, expected = load_model(tmp_path / "m.json"), model.rules_, model.predict(X)
    assert (loaded.rules_, loaded.get_params()) == (trimmed(rules), model.get_params())
    assert parse_rules(export(rules, "text"), rules) == rules
    assert python_predictions(rules, X.to_dict("records")) == expected.tolist()
    assert sql_predictions(rules, X) == expected.tolist()


@pytest.mark.parametrize("name", NAMES)
def test_a_run_from_a_saved_state_on_two_threads_equals_a_whole_one(name):
    model = fitted(name, generations=2, warm_start=True, n_jobs=2)
    model._state = State.from_npz(model._state.to_npz())
    model.set_params(generations=6).fit(X, Y)
    whole = fitted(name)
    assert model.rules_ == whole.rules_
    assert model.history_.equals(whole.history_)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "settings",
    [
        {"n_genes": 1, "head_length": 1, "population_size": 2},
        {"final_selection": False, "short_rules": False, "newcomers": False},
        {"min_coverage": 1000},
        {"max_conditions": 2},
    ],
)
def test_unusual_settings_and_barren_data_give_a_model(name, settings):
    for features, labels in ((X, Y), (X[["constant"]], Y), (X, 0 * Y), (X[:1], Y[:1])):
        model = fitted(name, features, labels, **settings)
        assert model.predict(features).shape == labels.shape
        assert all(r.n_conditions <= settings.get("max_conditions", np.inf) for r in model.path_)


def test_one_formula_finds_a_slanted_border_that_comparisons_only_approach():
    points = np.random.default_rng(0).normal(size=(1500, 5)) * [1, 100, 0.01, 1, 1]
    labels = (points[:, :3] @ [1, -0.02, 100] > 0.5)[:, None]
    models = [fitted(name, points[:800], labels[:800]) for name in ("gep-mlc", "gc-1")]
    slanted, boxes = (score("micro_f1", labels[800:], m.predict(points[800:])) for m in models)
    assert slanted > 0.95 > boxes
    assert [column.name for column in models[0].rules_.used_columns] == ["x0", "x1", "x2"]


@pytest.mark.parametrize("name", ["gep-mlc", "gep-mlc-published"])
def test_every_bred_formula_is_valid_and_covers_the_rows_that_its_text_does(name):
    rates = dict.fromkeys(["mutation_rate", "constant_mutation_rate", "ris_transposition_rate"], 1)
    trainer = make_learner(name, **SMALL | rates).start(X, Y)
    decoder = trainer.genome_kind.decoder(trainer.state.features.vocabulary)
    for _ in range(4):
        trainer.step()
        population = trainer.population
        assert trainer.genome_kind.are_valid(population.genomes)
        bodies = [decoder.decode(genome)[0] for genome in population.genomes]
        covers = unpack(population.covers[population.rule_of], len(X))
        assert (CoverCache(X, decoder.columns).covers(bodies) == covers).all()


def test_a_gene_is_read_level_by_level():
    table = pd.DataFrame(np.eye(4), columns=list("abcd"))
    trainer = make_learner("gep-mlc").start(table, table)
    decoder = trainer.genome_kind.decoder(trainer.state.features.vocabulary)
    gene = [1, formulas.TIMES, formulas.PLUS, formulas.MINUS, 4, 5, 6, 7]
    offset = [1, *[number_symbol(-0.2534, 2)] * 7]
    body, _ = decoder.decode(np.array([gene, offset]))
    assert expression_text(body) == "(a + b) × (c − d) > 0.25"


@pytest.mark.parametrize("symbol", [formulas.PLUS, 10**6, -(2**31)])
def test_a_stored_formula_with_an_impossible_symbol_is_refused(symbol):
    model = fitted("gep-mlc", warm_start=True)
    model._state.main.genomes[0, 0, HEAD + model.head_length] = symbol
    with pytest.raises(DataError, match="does not fit"):
        model.fit(X, Y)


def test_as_published_formulas_predict_too_much():
    predicted = fitted("gep-mlc-published").predict(X)
    assert predicted[Y == 1].mean() > 0.98
    assert predicted.sum() > 2 * Y.to_numpy().sum()


def test_under_binary_relevance_one_label_has_no_say_in_how_another_evolves():
    shuffled = Y.assign(late=Y.late.to_numpy()[::-1])
    one, other = (fitted("br-gepclass", Y=own)._state.main.genomes for own in (Y, shuffled))
    assert (one[0::3] == other[0::3]).all()
    assert (one[2::3] != other[2::3]).any()
    assert all(len(rule.labels) == 1 for rule in usual("br-gepclass").rules_)


@pytest.mark.parametrize("labels", [Y, 1 - Y], ids=["commonest set empty", "commonest set full"])
def test_label_powerset_predicts_sets_that_it_saw_and_else_the_commonest(labels):
    model = fitted("lp-gepclass", Y=labels, generations=20)
    rules, predicted = model.rules_, model.predict(X)
    assert set(map(tuple, predicted)) <= set(map(tuple, labels.to_numpy()))
    unmet = ~rules.fires(X)[:, [rule.body != ALWAYS for rule in rules]].any(axis=1)
    assert set(map(tuple, predicted[unmet])) == {labels.value_counts().index[0]}
    assert score("subset", labels, predicted) > 0.65


def test_the_first_rule_that_fires_decides_and_a_new_rule_goes_first():
    text = "IF flag = 1 THEN big\nIF count ≥ 0 THEN warm, late"
    draft = Draft(parse_rules(text, usual("lp-gepclass").rules_), X, Y)
    rows = X[:3].assign(flag=[1, 0, 0], count=[0, 0, 9])
    assert draft.rules.predict(rows).tolist() == [[1, 0, 0], [0, 1, 1], [0, 1, 1]]
    verdicts = {verdict.label: verdict for verdict in explain(draft.rules, rows[:1])}
    assert (verdicts["warm"].fired, verdicts["warm"].decider) == ({}, 0)
    assert draft.add("IF count > 5 THEN no label") == 0
    assert draft.rules.predict(rows).tolist() == [[1, 0, 0], [0, 1, 1], [0, 0, 0]]


@pytest.mark.parametrize("name", ["gep-mlc", "br-gepclass"])
def test_weighted_voting_is_refused_where_it_has_no_meaning(name):
    with pytest.raises(ValueError, match="voting must be 'any'"):
        fitted(name, voting="weighted")
