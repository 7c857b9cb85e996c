import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap
from sklearn.metrics import f1_score

from mlcore import DataError
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_comparison import compare_rules
from mlcore.rules.files.model_file import SavedModel


def compared(truth, yours, learned, groups=None):
    """Each rule set copies a table of predictions. Yours may have fewer labels."""
    labels = [f"l{place}" for place in range(truth.shape[1])]
    X = pd.DataFrame(np.hstack([yours, learned]).astype(float)).add_prefix("c")
    data = Dataset("t", X, pd.DataFrame(truth.astype(float), columns=labels))
    tried = []
    for first, given in ((0, yours), (yours.shape[1], learned)):
        text = "\n".join(f"IF c{first + n} > 0 THEN l{n}" for n in range(given.shape[1]))
        rules = SavedModel.from_bytes(text.encode(), "r").rules
        tried.append(Inspection(rules, data, Split(np.arange(0), np.arange(len(X))), groups))
    return compare_rules(*tried)


def noisy(truth, share, random):
    return truth ^ (random.random(truth.shape) < share)


def test_the_gaps_are_those_of_other_libraries_on_the_labels_that_yours_give():
    random = np.random.default_rng(0)
    truth = random.random((400, 3)) < 0.3
    yours, learned = noisy(truth[:, :2], [0.02, 0.3], random), noisy(truth, 0.15, random)
    found = compared(truth, yours, learned)
    assert found.labels.yours.tolist() == pytest.approx(f1_score(truth[:, :2], yours, average=None))
    micro = f1_score(truth[:, :2], learned[:, :2], average="micro")
    assert (found.overall.learned, found.left_out) == (pytest.approx(micro), ["l2"])
    assert found.labels.better.tolist() == ["yours", "learned"]
    assert found.sentence.startswith("Neither your rules nor the learned ones are clearly better")

    def gap(has, first, second, axis):
        f1 = [2 * (has * own).sum(axis) / (has + own).sum(axis) for own in (first, second)]
        return f1[0] - f1[1]

    columns = [table[:, 0].astype(int) for table in (truth, yours, learned)]
    expected = bootstrap(columns, gap, paired=True, n_resamples=2000, method="percentile", rng=0)
    interval = found.labels.loc["l0", ["low", "high"]].tolist()
    assert interval == pytest.approx(list(expected.confidence_interval), abs=0.01)


def test_among_many_labels_chance_is_seldom_called_a_lead():
    random, n_called, n_apart = np.random.default_rng(0), 0, 0
    for _ in range(20):
        truth = random.random((150, 25)) < np.geomspace(0.02, 0.4, 25)
        table = compared(truth, noisy(truth, 0.08, random), noisy(truth, 0.08, random)).labels
        n_called += (table.better != "").any()
        n_apart += ((table.low > 0) | (table.high < 0)).any()
    assert n_called <= 2 < 8 <= n_apart


def test_a_lead_in_a_few_groups_is_no_lead():
    groups = np.repeat(np.arange(40), 10)
    truth = (groups < 20)[:, None]
    learned = truth & (groups >= 4)[:, None]
    assert compared(truth, truth, learned).sentence.startswith("Your rules do better")
    assert compared(truth, truth, learned, groups).overall.better == ""


def test_with_nothing_to_go_by_it_says_so():
    none = np.zeros((30, 1), bool)
    assert compared(none, none, ~none).sentence.startswith("No held-out row has")
    with pytest.raises(DataError, match="No rows are held out"):
        compared(none[:0], none[:0], none[:0])
