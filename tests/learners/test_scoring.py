"""`score` and scikit-learn's searches take the `X` and `y` that `fit` takes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, KFold

from mlcore import DataError, make_learner

WORDS = [["refund"], ["outage"], ["refund", "outage"], []] * 15
TEXTS = [f"please look at the {' and the '.join(words)} today" for words in WORDS]
TABLE = pd.DataFrame(
    {name: [int(name in words) for words in WORDS] for name in ("refund", "outage")}
)
TARGETS = {
    "lists": WORDS,
    "a series of lists": pd.Series([None, *WORDS[1:]]),
    "sets": [*map(set, WORDS)],
    "a table": TABLE,
    "unknown labels": TABLE.assign(outage=TABLE["outage"].mask(TABLE.index % 5 == 0)),
    "one column": TABLE["refund"].map({1: "yes", 0: "no"}).mask(TABLE.index % 5 == 0),
}


def learner():
    return make_learner("ender", n_rules=10, random_state=0)


@pytest.mark.parametrize("y", TARGETS.values(), ids=TARGETS)
def test_a_search_takes_any_target(y):
    search = GridSearchCV(learner(), {"n_rules": [8, 10]}, cv=KFold(3), error_score="raise")
    assert search.fit(TEXTS, y).best_score_ == search.score(TEXTS, y) == 1


def test_labels_are_matched_by_name_and_unknown_ones_are_not_counted():
    model = learner().fit(TEXTS, TABLE)
    assert (
        model.score(TEXTS, TABLE[["outage", "refund"]]) == model.score(TEXTS, TABLE.to_numpy()) == 1
    )
    assert model.score(TEXTS[:4], [["refund"], ["refund"], None, []]) == pytest.approx(2 / 3)
    assert model.score(TEXTS[2:4], [[], []], sample_weight=[1, 3]) == 0.75
    assert model.score(TEXTS[:2], pd.DataFrame({"outage": [np.nan, 0], "refund": [1, 0]})) == 0.5
    with pytest.raises(DataError, match="lacks labels that the model has: 'outage'"):
        model.score(TEXTS, TABLE.rename(columns={"outage": "fault"}))


@pytest.mark.parametrize(
    "wrap", [list, np.array, pd.Series, lambda texts: pd.Series(texts, name="note")]
)
def test_one_column_of_texts_is_a_table(wrap):
    model = learner().fit(wrap(TEXTS), TABLE)
    assert [column.kind for column in model.rules_.columns] == ["text"]
    assert model.predict(["a refund", None]).tolist() == [[1, 0], [0, 0]]
