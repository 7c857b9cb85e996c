"""Interactions, stopping, and where rules come from."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.problems import PROBLEMS
from mlcore import GCClassifier
from mlcore.data.samples import list_samples, load_sample
from mlcore.evolution.fitness.hits import _has_less_evidence, evidence
from mlcore.evolution.population import number_rules
from mlcore.evolution.settings import NO_BREEDING
from mlcore.evolution.stopping import LONGEST, LONGEST_HUNT, SHORTEST, ending
from mlcore.evolution.token_competition import NEAR_BEST, PAYS, compete
from mlcore.kernels.bitsets import pack
from mlcore.kernels.threads import Workers
from mlcore.rules.expressions import conditions
from mlcore.rules.parsing import parse_rule


@pytest.mark.parametrize("form", ["bits", "measurements", "categories"])
@pytest.mark.parametrize("name", ["multiplexer 20", "parities of 4"])
def test_interactions_are_found(name, form):
    X, Y, new, truth = PROBLEMS[name].tables(0, form)
    model = GCClassifier(max_conditions=400, random_state=0).fit(X, Y)
    assert (model.predict(new) == truth).mean() > 0.95


@pytest.mark.parametrize("without", [NO_BREEDING, {"token_competition": False}])
def test_breeding_and_tokens_each_count(without):
    data = load_sample("rooms")

    def score(**settings):
        models = (GCClassifier(generations=40, random_state=seed, **settings) for seed in range(8))
        return np.mean(
            [
                own.fit(data.X[750:], data.Y[750:]).score(data.X[:750], data.Y[:750])
                for own in models
            ]
        )

    assert score(**without) < score() - 0.05


def test_an_interaction_is_found_inside_a_broad_rule():
    X = pd.DataFrame(np.random.default_rng(0).integers(2, size=(2000, 24))).add_prefix("x")
    y = (X.x0 & (X.x1 ^ X.x2 ^ X.x3)).to_frame("y")
    model = GCClassifier(random_state=0).fit(X, y)
    assert (model.rules_.n_conditions, model.score(X, y)) == (16, 1)


def test_the_lecture_rooms_true_rules_evolve_over_tens_of_generations():
    data = load_sample("rooms")
    model = GCClassifier(random_state=0).fit(data.X, data.Y)
    true = [parse_rule(text, model.rules_) for text in list_samples()["rooms"].true_rules]
    learned, wanted = ({frozenset(conditions(r.body)) for r in own} for own in (model.rules_, true))
    assert learned == wanted
    births = [model.path_.birth(rule.body) for rule in model.rules_]
    assert 15 < max(birth.generation for birth in births) < len(model.history_)
    assert {"gene_crossover", "mutation"} <= {cause for birth in births for cause in birth.causes}


def test_a_rules_parents_lived_in_the_generation_before_its_birth():
    X, Y, *_ = PROBLEMS["multiplexer 11"].tables(0)
    model = GCClassifier(generations=12, random_state=0)
    alive = [{own.tobytes() for own in run.state.main.genomes} for run in model.fit_in_steps(X, Y)]
    births = [model.path_.birth(rule.body) for rule in model.rules_]
    assert {len(birth.parents) for birth in births} == {0, 1, 2}
    for generation, _, parents in births:
        assert {parent.tobytes() for parent in parents} <= alive[generation - 1]


@pytest.mark.parametrize(
    ("explained", "blank", "expected"),
    [
        (lambda g: 100, 0, (SHORTEST, "settled")),
        (lambda g: 100 if g < 15 else 200, 0, (35, "settled")),
        (lambda g: 100, 1, (LONGEST_HUNT, "blank")),
        (lambda g: 100, 0.36, (54, "blank")),
        (lambda g: g + 1, 0, (LONGEST, "longest")),
    ],
)
def test_a_run_stops_once_it_finds_nothing(explained, blank, expected):
    history = []
    while not (history and (reason := ending(None, history))):
        history.append({"explained": explained(len(history)), "blank": blank})
    assert (len(history) - 1, reason) == expected
    assert ending(2 * LONGEST, history) is None


def test_a_run_that_stopped_by_itself_is_the_run_of_that_many_generations():
    X, Y, *_ = PROBLEMS["parities of 4"].tables(0)
    alone = GCClassifier(random_state=1).fit(X, Y)
    asked = GCClassifier(random_state=1, generations=len(alone.history_) - 1).fit(X, Y)
    assert (asked.rules_, asked.history_.equals(alone.history_)) == (alone.rules_, True)


def test_evidence_is_a_likelihood_ratio():
    # With p = 10 / 12: 9 ln(p / 0.5) + ln((1 - p) / 0.5).
    assert evidence.py_func(9, 10, 0.5) == pytest.approx(3.4988, abs=1e-4)
    assert evidence.py_func(1, 10, 0.5) == 0


@given(st.integers(0, 10_000))
def test_tokens_are_shared_as_row_by_row(seed):
    random = np.random.default_rng(seed)
    covers, belongs = random.random((12, 150)) < 0.5, random.random((3, 150)) < 0.3
    fitness = random.permutation(36).reshape(12, 3).astype(np.float32)
    pay = np.zeros((3, 12))
    for c, row in np.argwhere(belongs):
        is_in = covers[:, row] & (fitness[:, c] > NEAR_BEST * fitness.max(axis=1))
        for amount, i in zip(
            PAYS, (i for i in np.argsort(-fitness[:, c]) if is_in[i]), strict=False
        ):
            pay[c, i] += amount
    corrected, _ = compete(pack(covers), fitness, pack(belongs), Workers(), shared=True)
    assert corrected == pytest.approx(fitness.T * pay / (1 * belongs @ covers.T), rel=1e-5)


@given(st.lists(st.integers(-9, 9), max_size=30), st.lists(st.integers(-9, 9), unique=True))
def test_rules_are_numbered_as_they_first_occur(signatures, last):
    distinct = list(dict.fromkeys(signatures))
    found = number_rules(np.array(signatures, np.int64), np.array(last, np.int64))
    assert [part.tolist() for part in found] == [
        [distinct.index(signature) for signature in signatures],
        [signatures.index(signature) for signature in distinct],
        [last.index(signature) if signature in last else -1 for signature in distinct],
    ]


@given(st.integers(0, 5000), st.floats(0, 1), st.floats(0.001, 0.999))
def test_the_bound_that_spares_the_logarithms_never_rules_out_a_better_rule(rows, share, rate):
    hits = round(share * rows)
    assert not _has_less_evidence.py_func(hits, rows, rate, evidence.py_func(hits, rows, rate))
