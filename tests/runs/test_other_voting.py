import numpy as np
import pandas as pd
import pytest

from mlcore.data.origin import Files, Origin
from mlcore.runs.jobs import other_voting
from mlcore.runs.subject import Subject
from tests.runs.making import added, done, record, store_at

X = pd.DataFrame(np.random.default_rng(0).integers(2, size=(1200, 15))).add_prefix("x")
MAJORITY, PAIR = X.sum(axis=1) > 7, (X.x0 & X.x1) == 1


def trials_after(tmp_path, label, **settings):
    content = X.assign(y=label * 1).to_csv(index=False).encode()
    subject = Subject.of(Origin(Files({"bits.csv": content}), {"labels": ["y"]}))
    run = done(added(store_at(tmp_path), "ann", record(**settings), subject))
    batch = other_voting.trying(run, "ann")
    assert batch is None or batch.wait(300)
    return run, batch


def test_weighted_voting_is_advised_where_small_signs_add_up(tmp_path):
    run, batch = trials_after(tmp_path, MAJORITY)
    advice = other_voting.advice(run, batch)
    assert advice.voting == "weighted"
    assert advice.gain > 0.1
    used = np.concatenate([rows for trial in batch.trials for rows in trial.split])
    assert set(used) == set(run.subject.split.train)
    assert batch.is_abandoned
    assert other_voting.trying(run, "ann") is batch


@pytest.mark.parametrize(
    ("label", "settings"),
    [
        (MAJORITY, {"voting": "weighted"}),
        (MAJORITY, {"voting": "weighted", "objective": "hamming"}),
        (PAIR, {}),
        (PAIR, {"voting": "weighted"}),
    ],
)
def test_a_voting_that_is_no_better_is_not_advised(tmp_path, label, settings):
    run, batch = trials_after(tmp_path, label, **settings)
    assert batch.is_complete
    assert other_voting.advice(run, batch) is None


def test_a_voting_that_the_settings_forbid_is_not_tried(tmp_path):
    assert trials_after(tmp_path, PAIR, populations="per_label", consequents="single")[1] is None
