import numpy as np
import pandas as pd
import pytest

from mlcore import GCClassifier

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"power": RANDOM.normal(6300, 1070, 8000).round(1)})
X = X.join(pd.DataFrame(RANDOM.random((len(X), 30)).round(4)).add_prefix("x"))
X.loc[::50, "x1"] = np.nan
X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(900, size=len(X)), "D")
LABELS = {
    "two rare tails": (X.power < 3500) | (X.power > 9000),
    "a corner with gaps": (X.x0 > 0.3217) & (X.x1 <= 0.6543),
    "a range of dates": X.day.between("2020-05-17", "2021-02-03"),
}


@pytest.mark.parametrize("voting", ["any", "first"])
@pytest.mark.parametrize("name", LABELS)
def test_a_sharp_edge_is_learned_to_the_row(name, voting):
    model = GCClassifier(voting=voting, random_state=0).fit(X, LABELS[name].to_frame(name))
    assert (model.predict(X)[:, 0] == LABELS[name]).all()
    assert model.rules_.n_conditions == 2 or voting == "first"


def test_classes_and_points_get_exact_edges_too():
    y = np.select([X.x0 > 0.8123, X.x2 > 0.4321], ["a", "b"], "c")
    for voting in ("any", "weighted"):
        assert GCClassifier(voting=voting, random_state=0).fit(X, y).score(X, y) > 0.999
