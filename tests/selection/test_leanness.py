"""The rules of noisy labels are few, round and steady."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from mlcore import GCClassifier
from mlcore.features.round_numbers import roundest
from mlcore.rules.expressions import conditions


def survey(n, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(30, 8, (n, 8)).round(2)).add_prefix("x")
    leads = (X.to_numpy() - 30) @ random.permutation(np.eye(8, 3) + np.eye(8, 3, -3) / 2) / 8
    return X, (random.random(leads.shape) < 1 / (1 + np.exp(1.8 - leads))).astype(int)


X, Y = survey(8000, 0)


@cache
def rules_of(seed):
    return GCClassifier(random_state=seed).fit(X, Y).rules_


@pytest.mark.parametrize("seed", range(3))
def test_every_vote_changes_a_prediction_and_rests_on_enough_rows(seed):
    rules = rules_of(seed)
    assert rules.fires(X).sum(axis=0).min() > 8
    for place, rule in enumerate(rules):
        others = replace(rules, rules=rules.rules[:place] + rules.rules[place + 1 :])
        differs = (others.predict(X) != rules.predict(X)).any(axis=0)
        assert set(np.array(rules.labels)[differs]) == set(rule.labels)


def test_the_smallest_size_keeps_its_always_true_rule_when_steady_rules_are_added():
    path = GCClassifier(random_state=0).fit(X, Y).path_
    sizes = [rules.n_conditions for rules in path]
    assert sizes == sorted(sizes)
    assert sizes[0] == 0


def test_seeds_agree_and_their_thresholds_are_round():
    given = [rules_of(seed).predict(X) == 1 for seed in range(3)]
    assert np.mean([(a & b).sum() / (a | b).sum() for a, b in combinations(given, 2)]) > 0.9
    values = [test.value for rule in rules_of(0) for test in conditions(rule.body)]
    assert len(values) < 25
    assert np.mean([(2 * value).is_integer() for value in values]) > 0.75


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(36.8, 37.12, 37), (34.2, 37.9, 35), (-3, 12, 0), (0.121, 0.128, 0.125), (-1260, -940, -1000)],
)
def test_the_roundest_number_between_two(low, high, expected):
    assert roundest.py_func(low, high)[0] == pytest.approx(expected)
