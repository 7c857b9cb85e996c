import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mlcore import DataError
from mlcore.evaluation.scores import tables
from mlcore.evaluation.scores.conclusions import conclusions, leader
from mlcore.evaluation.significance import Ranking
from mlcore.metrics.uncertainty import holm
from mlcore.trials.measures import is_loss

# Thousandths, from tables 5.3 and 5.5 of Ávila Jiménez's thesis (2013).
HAMMING = {
    "BP-MLL": [43, 228, 250, 189, 26, 63, 207, 266, 312, 141],
    "CLR": [57, 195, 52, 97, 26, 74, 242, 1, 15, 138],
    "ML-kNN": [18, 222, 47, 88, 30, 75, 262, 5, 10, 85],
    "BR-GEPCLASS": [31, 157, 50, 45, 32, 78, 239, 1, 11, 156],
    "LP-GEPCLASS": [83, 169, 54, 27, 92, 99, 269, 1, 12, 127],
    "BR-C4.5": [47, 152, 42, 56, 95, 84, 238, 1, 10, 137],
    "LP-C4.5": [24, 171, 48, 69, 25, 76, 201, 2, 10, 143],
    "RAkEL": [47, 226, 41, 24, 28, 33, 185, 1, 9, 102],
    "GC-k": [16, 149, 38, 31, 22, 31, 182, 1, 9, 100],
}
RECALL = {
    "GC-1": [531, 462, 593, 391, 379, 701, 679, 977, 796, 683],
    "GC-k": [583, 632, 652, 410, 391, 729, 686, 987, 817, 684],
}
PRECISION = {
    "GC-1": [593, 702, 689, 418, 442, 676, 691, 990, 853, 771],
    "GC-k": [611, 683, 702, 425, 432, 692, 696, 991, 849, 774],
}


def long(columns):
    wide = (pd.DataFrame(columns) / 1000).rename(index="set {}".format).rename_axis("dataset")
    return wide.reset_index().melt("dataset", var_name="learner", value_name="score")


def ranked(columns, is_loss=False, control=None):
    return Ranking(long(columns), "score", is_loss=is_loss, control=control)


def test_it_gives_the_thesis_s_ranks_and_tests():
    ranking = ranked(HAMMING, is_loss=True)
    expected = [1.6, 3.45, 4.9, 5.1, 5.2, 5.55, 6.1, 6.35, 6.75]
    np.testing.assert_allclose(ranking.mean_ranks, expected)
    assert list(ranking.mean_ranks.index[:3]) == ["GC-k", "RAkEL", "LP-C4.5"]
    assert ranking.friedman[:2] == pytest.approx((28.21, 27.23), abs=0.005)
    assert ranking.critical_difference == pytest.approx(3.35, abs=0.005)
    assert set(HAMMING) - set(ranking.gaps.index) == {"GC-k", "RAkEL", "LP-C4.5"}
    assert "flatters" in conclusions(ranking)["Critical difference"]


def test_wilcoxon_s_test_gives_the_worked_values():
    recall, precision = ranked(RECALL), ranked(PRECISION)
    assert recall.pairs.loc["GC-1", "p"] == pytest.approx(0.00195, abs=5e-6)
    assert "GC-k is better than GC-1" in conclusions(recall)["Wilcoxon's test"]
    assert precision.pairs.loc["GC-1", "p"] == pytest.approx(0.43, abs=0.005)
    assert precision.pairs.loc["GC-1", ["rank_sum_for", "rank_sum_against"]].tolist() == [36, 19]
    assert "cannot be told apart" in conclusions(precision)["Wilcoxon's test"]
    assert recall.friedman is None


def test_a_control_can_lose():
    said = conclusions(ranked(HAMMING, is_loss=True, control="BP-MLL"))
    assert "BP-MLL is worse than GC-k. It cannot" in said["Critical difference"]
    assert "flatters" not in said["Critical difference"]
    assert (
        "GC-1 is worse than GC-k" in conclusions(ranked(RECALL, control="GC-1"))["Wilcoxon's test"]
    )


def test_zero_differences_are_split_and_rounding_breaks_no_tie():
    a, b = (
        np.array([300, 700, 500, 900, 400, 100, 250]),
        np.array([200, 800, 500, 600, 200, 100, 0]),
    )
    pair = ranked({"a": a, "b": b}, control="a").pairs.loc["b"]
    assert pair[["wins", "ties", "losses"]].tolist() == [4, 2, 1]
    assert pair["rank_sum_against"] == 3.5 + 1.5
    assert pair["p"] == stats.wilcoxon(a - b, zero_method="zsplit").pvalue


@pytest.mark.parametrize("n_sets", [5, 6, 7, 8, 30])
def test_wilcoxon_s_p_is_scipy_s(n_sets):
    random = np.random.default_rng(n_sets)
    a, b = random.integers(4 if n_sets < 10 else 10**6, size=(2, n_sets))
    expected = stats.wilcoxon(a - b, zero_method="zsplit").pvalue
    assert ranked({"a": a, "b": b}).pairs["p"].item() == pytest.approx(expected)


def test_holm_s_method():
    np.testing.assert_allclose(holm(pd.Series([0.04, 0.01, 0.03, 0.6])), [0.09, 0.04, 0.09, 0.6])


def test_equal_learners_show_no_difference():
    ranking = ranked(dict.fromkeys("abc", range(8)))
    assert (ranking.friedman.p, ranking.pairs["p"].tolist()) == (1, [1, 1])
    said = conclusions(ranking)
    assert "a, b, c share" in said["Mean ranks"]
    assert "no gap counts" in said["Critical difference"]


def test_too_few_data_sets_are_said_to_be():
    def first(count):
        return conclusions(ranked({name: own[:count] for name, own in HAMMING.items()}))

    assert list(first(4)) == ["Mean ranks"]
    assert "Too few data sets" in first(4)["Mean ranks"]
    assert "8 data sets are too few" in first(8)["Wilcoxon's test"]
    assert "too few" not in first(9)["Wilcoxon's test"]


def test_a_learner_that_lacks_a_data_set_is_left_out():
    ranking = ranked({"a": [1, 2, np.nan], "b": [2, 3, np.nan], "c": [9, np.nan, np.nan]})
    assert ranking.mean_ranks.to_dict() == {"b": 1, "a": 2}
    assert "'set 2', which is left out" in ranking.notices[0]
    assert ranking.notices[1] == "c is left out: it has no score on 'set 1'."
    with pytest.raises(DataError, match=r"two learners.*c is left out"):
        ranked({"a": [1, 2], "c": [9, np.nan]})


def test_folds_are_not_taken_for_data_sets():
    with pytest.raises(DataError, match="several rows"):
        Ranking(pd.concat([long(RECALL)] * 2), "score", is_loss=False)


def test_it_knows_which_metrics_are_losses():
    losses = ["hamming", "Hamming loss", "one_error", "coverage", "size", "fit time", "0/1 loss"]
    assert all(map(is_loss, losses))
    assert {is_loss(name) for name in ["subset", "accuracy", "Micro-F1", "AUC"]} == {False}
    assert {is_loss(name) for name in ["cost", "micro_f1_sd"]} == {None}


def test_a_lead_within_the_spread_is_doubted():
    rows = pd.DataFrame({"learner": ["a", "b"], "hamming": [0.3, 0.2], "hamming_sd": [0.01, 0.02]})
    assert leader(rows, "hamming").startswith("b has the best Hamming loss")
    assert "within the spread" not in leader(rows, "hamming")
    assert "within the spread" in leader(rows.assign(hamming_sd=0.2), "hamming")


def test_latex_marks_the_best_and_keeps_names_as_text():
    table = long({r"[a]_\input{x}": [100], "50% & $b": [200]}).assign(score_sd=0.01, dataset="#~")
    lines = tables.by_dataset(table, "score", is_loss=True).latex().splitlines()
    assert lines[2] == r"Learner & \#\textasciitilde{} \\"
    assert lines[4] == r"{[}a{]}\_\textbackslash{}input\{x\} & \textbf{0.100 $\pm$ 0.010} \\"
    assert lines[5] == r"50\% \& \$b & 0.200 $\pm$ 0.010 \\"
