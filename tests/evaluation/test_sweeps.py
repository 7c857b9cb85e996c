import numpy as np
import pytest

from mlcore import DataError, GCClassifier
from mlcore.evaluation.rule_stability import recurring_features, recurring_rules
from mlcore.evaluation.sweeps import Sweep, parse_values, values_around
from mlcore.evolution.settings import PARAMETERS, Settings
from mlcore.rules.parsing import parse_rule
from mlcore.trials.runner import run_trials
from tests.runs.making import DATA, SUBJECT, fitted

SPLIT = SUBJECT.split


def sweep_of(values, n_seeds=2, **settings):
    return Sweep(GCClassifier(generations=2, **settings), DATA, SPLIT, values, n_seeds)


def test_a_sweep_scores_every_value_on_the_same_rows_and_never_on_held_out_ones():
    trials = sweep_of({"max_conditions": [1, 20], "archive": [False, True]}).trials()
    for trial in trials:
        assert sorted([*trial.split.train, *trial.split.test]) == sorted(SPLIT.train)
    validation = [tuple(trial.split.test) for trial in trials]
    assert len(set(validation[:4])) == len(set(validation[4:])) == 1
    assert validation[0] != validation[4]


@pytest.mark.parametrize("objective", ["micro_f1", "hamming"])
def test_a_sweep_prefers_the_better_value_for_a_score_and_for_a_loss(objective):
    sweep = sweep_of({"max_conditions": [1, 20]}, objective=objective)
    outcomes = dict(run_trials(sweep.trials()))
    table = sweep.table(outcomes)
    assert sweep.points[sweep.best(table)] == {"max_conditions": 20}
    scores = [outcomes[place].scores[objective] for place in (1, 3)]
    assert table.loc[1, ["mean", "spread"]].tolist() == pytest.approx(
        [np.mean(scores), np.std(scores, ddof=1)]
    )


def test_a_sweep_past_the_limit_is_refused():
    with pytest.raises(DataError, match="makes 2,000 runs"):
        sweep_of({"generations": range(100)}, n_seeds=20).trials()


@pytest.mark.parametrize("name", [name for name in PARAMETERS if name != "guidance"])
def test_suggested_values_are_allowed(name):
    values = values_around(Settings(), name, n_labels=3)
    assert len(values) > 1
    assert all(map(PARAMETERS[name].accepts, values))


def test_rules_recur_whatever_their_thresholds_and_order():
    empty = fitted(generations=0).rules_

    def rule_set(*texts):
        return empty.with_rules(parse_rule(text, empty) for text in texts)

    sets = [
        rule_set("IF size > 1 AND colour = red THEN big", "IF size > 1 THEN late"),
        rule_set("IF colour = red AND size > 2 THEN big", "IF size ≤ 1 THEN late"),
        rule_set("IF size > 3 THEN big"),
    ]
    table = recurring_rules(sets)
    assert table.sets.tolist() == [[0, 1], [0], [1], [2]]
    assert recurring_features(sets).to_numpy().tolist() == [["size", 3], ["colour", 2]]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("10, 1,000", [10, 1000]),
        ("1,000", [1000]),
        ("10,20,300", [10, 20, 300]),
        ("5; 2,500 7,", [5, 7, 2500]),
    ],
)
def test_typed_values_are_read_as_they_are_meant(text, values):
    assert parse_values("generations", text) == values


@pytest.mark.parametrize(
    ("name", "text"),
    [("generations", "10,1,000"), ("generations", "5, 10,20"), ("mutation_rate", "0,1; 1")],
)
def test_a_comma_that_could_mean_two_things_is_refused(name, text):
    with pytest.raises(DataError, match="could be one value or several"):
        parse_values(name, text)
