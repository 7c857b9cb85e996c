"""No rule, condition or label is in a model by chance, and the labels left out say why."""

from itertools import compress

import numpy as np
import pandas as pd
import pytest

from mlcore import GCClassifier, chance
from mlcore.data.samples import load_sample
from mlcore.evolution.fitness.counting import HitCounter
from mlcore.evolution.fitness.vote_test import VoteTest, raise_margins
from mlcore.kernels.bitsets import all_rows, pack
from mlcore.rules.expressions import conditions

VOTINGS = pytest.mark.parametrize("voting", ["any", "weighted"])


def noise(n_rows, n_columns, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.random((n_rows, n_columns)).round(3)).add_prefix("x"), random


def learn(X, Y, voting, sample_weight=None, **settings):
    model = GCClassifier(voting=voting, generations=20, random_state=0, **settings)
    return model.fit(X, Y, sample_weight).rules_


def voted_labels(rules):
    return [label for rule in rules if rule.n_conditions for label in rule.labels]


@pytest.mark.parametrize("heaviest", [1, 6])
def test_a_labels_margin_is_its_best_rules_evidence_less_the_bar(heaviest):
    random, n_rows = np.random.default_rng(0), 300
    covers, known = random.random((40, n_rows)) < 0.3, random.random((3, n_rows)) < 0.8
    Y = known & (random.random((3, n_rows)) < 0.5 + np.array([[0.45], [-0.45], [0]]) * covers[:3])
    copies, lengths = random.integers(1, heaviest + 1, n_rows), np.arange(40) // 20 + 1
    counter = HitCounter.of(pack(Y), pack(known), all_rows(n_rows))
    test = VoteTest.of(counter, pack(known), np.ones(3, bool), copies, n_tries=4)
    margins = np.zeros(3)
    raise_margins(test, pack(covers), lengths, np.zeros((40, 0), bool), np.inf, margins)

    def margin(cover, length, y, is_known):
        evidence = chance.evidence(
            (cover & y).sum(), (cover & is_known).sum(), y.sum(), is_known.sum()
        )
        heaviness = max(copies[rows].mean() for rows in (cover, y, is_known & ~y))
        return abs(evidence) / heaviness - length * np.log(8)

    expected = [
        max(0, *(margin(*rule, *label) for rule in zip(covers, lengths, strict=True)))
        for label in zip(Y, known, strict=True)
    ]
    assert min(expected[:2]) > 0
    assert margins == pytest.approx(expected)


@VOTINGS
@pytest.mark.parametrize("sample", ["garden", "care", "tickets"])
def test_a_shuffled_copy_of_the_labels_gets_hardly_any_votes(sample, voting):
    data = load_sample(sample)
    decoys = data.Y.sample(frac=1, random_state=0).set_axis(data.Y.index).add_prefix("decoy ")
    votes = voted_labels(learn(data.X, data.Y.join(decoys), voting))
    assert np.mean([label.startswith("decoy") for label in votes]) <= 0.05


@VOTINGS
def test_no_rule_hangs_on_a_column_of_noise(voting):
    X, random = noise(1500, 30)
    Y = pd.DataFrame({"a": (X.x0 > 0.6) & (X.x1 > 0.3), "b": X.x2 < 0.3})
    rules = learn(X, Y ^ (random.random(Y.shape) < 0.15), voting)
    read = [{test.column for test in conditions(rule.body)} for rule in rules]
    # One label in twenty may get a vote by chance, but a scorecard gives that few points.
    is_strong = [voting == "any" or max(map(abs, rule.weights)) > 15 for rule in rules]
    assert sorted(compress(read, is_strong), key=len) == [{"x2"}, {"x0", "x1"}]
    assert len(read) <= 4


@VOTINGS
def test_labels_that_cannot_be_learned_get_no_rules_and_say_why(voting):
    X, random = noise(400, 5)
    rank = X.x1.rank(method="first")
    Y = pd.DataFrame({"real": X.x0 > 0.5, "coin": random.random(400) < 0.3, "rare": rank <= 4})
    rules = learn(X, Y.assign(five=rank > 395, never=False, always=True), voting)
    assert set(voted_labels(rules)) == {"real", "five"}
    assert dict(rules.unlearned) == {
        "coin": "no rule for it does better than chance",
        "rare": "too few training rows have it",
        "never": "no training row has it",
        "always": "every training row has it",
    }


def test_a_label_that_the_budget_has_no_room_for_is_not_called_chance():
    X, _ = noise(400, 5)
    rules = learn(X, pd.DataFrame({"a": X.x0 > 0.5, "b": X.x1 > 0.9}), "any", max_conditions=1)
    assert rules.unlearned == (("b", "no rule for it gains enough to be in a model of this size"),)


def test_weights_do_not_make_a_rare_label_common():
    X, _ = noise(400, 5)
    Y = pd.DataFrame({"real": X.x0 > 0.5, "rare": X.x1.rank() <= 3})
    rules = learn(X, Y, "any", sample_weight=1 + 9 * Y.rare)
    assert rules.unlearned == (("rare", "too few training rows have it"),)


@VOTINGS
@pytest.mark.parametrize("heavy", [10, 10.01])
def test_weights_are_no_evidence_whether_they_are_whole_or_not(heavy, voting):
    X, random = noise(1200, 10)
    y = random.random(1200) < np.where(X.x0 > 0.7, 0.8, 0.15)
    weights = np.where(random.random(1200) < 0.3, heavy, 1)
    rules = learn(X, pd.DataFrame({"y": y}), voting, weights)
    assert [column.name for column in rules.used_columns] == ["x0"]


@VOTINGS
def test_weights_that_balance_the_classes_are_no_evidence(voting):
    X, random = noise(1500, 10)
    Y = pd.DataFrame({"y": random.random(1500) < 0.05})
    assert learn(X, Y, voting, sample_weight=1 + 18 * Y.y).n_conditions == 0


@VOTINGS
def test_many_copies_of_a_row_count_as_one(voting):
    X, random = noise(200, 6)
    Y = pd.DataFrame({"real": X.x0 > 0.5, "coin": random.random(200) < 0.4})
    rows = X.index.repeat(np.r_[500, random.integers(1, 9, 199)])
    rules = learn(X.loc[rows], Y.loc[rows], voting)
    assert rules == learn(X, Y, voting)
    assert set(voted_labels(rules)) == {"real"}


def test_the_published_algorithm_tests_nothing():
    X, random = noise(200, 5)
    model = GCClassifier.as_published(generations=2, population_size=50, random_state=0)
    rules = model.fit(X, random.random((200, 2)) < 0.3).rules_
    assert (rules.n_conditions > 0, rules.unlearned) == (True, ())
