from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mlcore import DataError, GCClassifier
from mlcore.data.origin import Origin
from mlcore.evaluation.rule_review.rule_stability import recurring_features, recurring_rules
from mlcore.evaluation.tuning.knobs import Knobs, knob_values
from mlcore.evaluation.tuning.sweeps import USUAL_SEEDS, Sweep
from mlcore.rules.parsing import parse_rule
from mlcore.runs.subject import Subject
from mlcore.trials.runner import Outcome, run_trials
from tests.runs.making import DATA, SUBJECT, fitted

SPLIT = SUBJECT.split


def sweep_of(values, n_seeds=2, **settings):
    return Sweep(GCClassifier(generations=2, **settings), DATA, SPLIT, values, n_seeds)


def test_a_sweep_scores_every_value_on_the_same_rows_and_never_on_held_out_ones():
    trials = sweep_of({"max_conditions": [1, 20], "archive": [False, True]}).trials
    for trial in trials:
        assert sorted([*trial.split.train, *trial.split.test]) == sorted(SPLIT.train)
    validation = [tuple(trial.split.test) for trial in trials]
    assert len(set(validation[:4])) == len(set(validation[4:])) == 1
    assert validation[0] != validation[4]


@pytest.mark.parametrize("objective", ["micro_f1", "hamming"])
def test_a_sweep_prefers_the_better_value_for_a_score_and_for_a_loss(objective):
    sweep = sweep_of({"max_conditions": [1, 20]}, n_seeds=4, objective=objective)
    outcomes = dict(run_trials(sweep.trials))
    table = sweep.table(outcomes)
    assert (sweep.improvement(0, outcomes), sweep.improvement(1, outcomes)) == (1, None)
    scores = [outcomes[place].scores[objective] for place in (1, 3, 5, 7)]
    assert table.loc[1, ["mean", "spread"]].tolist() == pytest.approx(
        [np.mean(scores), np.std(scores, ddof=1)]
    )


def test_a_sweep_past_the_limit_is_refused():
    with pytest.raises(DataError, match="makes 2,000 runs"):
        len(sweep_of({"generations": range(100)}, n_seeds=20).trials)


def test_of_the_values_that_are_better_the_one_that_gains_most_is_offered():
    sweep = sweep_of({"max_conditions": [1, 2, 3, 4, 5]}, n_seeds=3)
    # By seed. The fourth value has the best mean, but by one lucky seed.
    scores = [[0.5, 0.6, 0.7, 0.4, 0.7], [0.5, 0.601, 0.701, 1, 0.701], [0.5, 0.6, 0.7, 1, 0.7]]
    outcomes = {
        place: Outcome({"micro_f1": score}, size=20 - place % 5, without_bundles=[score] * 2)
        for place, score in enumerate(np.ravel(scores))
    }
    assert sweep.improvement(0, outcomes) == 4  # It equals the third, with smaller models.
    assert sweep.improvement(2, outcomes) is None
    # Nothing is offered without the scores that show the rows' luck, which 0.2.0 did not keep.
    bare = {place: outcome._replace(without_bundles=()) for place, outcome in outcomes.items()}
    assert sweep.improvement(0, bare) is None


def test_seeds_are_paired_even_if_some_runs_failed_or_are_not_in():
    outcomes = {0: 0.1, 2: 0.5, 3: 0.6, 5: 0.9}
    outcomes = {place: Outcome({"micro_f1": score}) for place, score in outcomes.items()}
    outcomes[1] = Outcome({}, error="It failed.")
    gaps = sweep_of({"n_genes": [2, 4]}, n_seeds=3).gaps(0, outcomes)
    assert gaps[1].gain == pytest.approx(0.1)


def test_a_trial_is_scored_without_each_bundle_and_no_group_is_divided():
    by = pd.Series(np.arange(len(DATA.Y)) // 4)
    trial = replace(sweep_of({}, n_seeds=1), by=by).trials[0]
    assert pd.Series(trial.bundles).groupby(by).nunique().max() == 1
    ((_, outcome),) = run_trials([trial])
    bundle = trial.bundles[trial.split.test[0]]
    rest = trial.split._replace(test=trial.split.test[trial.bundles[trial.split.test] != bundle])
    ((_, on_the_rest),) = run_trials([trial._replace(split=rest)])
    assert outcome.without_bundles[bundle] == on_the_rest.scores["micro_f1"]
    assert outcome.without_bundles[bundle] != outcome.scores["micro_f1"]


def test_a_least_precision_does_not_spoil_a_sweep_of_the_voting():
    trials = sweep_of({"voting": ["any", "weighted"]}, n_seeds=1, min_precision=0.5).trials
    assert [trial.learner.checked().min_precision for trial in trials] == [0.5, 0]


def knobs_of(learner, data=DATA, split=SPLIT):
    return Knobs(learner, data, split, knob_values(learner, data), USUAL_SEEDS)


def test_the_knobs_are_turned_one_at_a_time_and_only_those_that_apply():
    learner = GCClassifier(generations=0, head_length=1)
    points = knobs_of(learner).points
    assert points[0] == {}
    assert [point for point in points if "population_size" in point or "head_length" in point] == [
        {"population_size": 50},
        {"population_size": 400},
        {"head_length": 2},
    ]
    assert not any("mutation_rate" in point for point in points)


def test_the_knobs_take_only_some_of_a_large_tables_training_rows(monkeypatch):
    monkeypatch.setattr("mlcore.evaluation.tuning.sweeps.MOST_QUICK_ROWS", 60)
    knobs = knobs_of(GCClassifier())
    for trial, on_whole_table in zip(knobs.trials, Sweep._make_trials(knobs), strict=True):
        assert len(trial.data.X) == len(trial.bundles) == 60
        for part, whole_part in zip(trial.split, on_whole_table.split, strict=True):
            assert set(whole_part) < set(SPLIT.train)
            pd.testing.assert_frame_equal(trial.data.X.iloc[part], DATA.X.iloc[whole_part])
            pd.testing.assert_frame_equal(trial.data.Y.iloc[part], DATA.Y.iloc[whole_part])
            assert list(trial.bundles[part]) == list(on_whole_table.bundles[whole_part])


def test_on_the_rooms_the_genes_matter_and_come_first():
    subject = Subject.of(Origin.of_sample("rooms"))
    values = {"max_conditions": [400], "n_genes": [2]}
    knobs = Knobs(GCClassifier(), subject.data, subject.split, values, USUAL_SEEDS)
    genes, budget = knobs.effects(dict(run_trials(knobs.trials)))
    assert (genes.name, genes.gap.is_beyond_chance, genes.gap.gain < 0) == ("n_genes", True, True)
    assert not budget.gap.is_beyond_chance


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
