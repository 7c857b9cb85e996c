"""Labels that are probably missing or wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import expit

from mlcore import DataError, GCClassifier, make_learner, suspect_labels
from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.data.splits import Split
from mlcore.evaluation.suspects import noise
from mlcore.evaluation.suspects.evidence import chances_of_mistakes
from mlcore.evaluation.suspects.search import SuspectSearch
from mlcore.evaluation.suspects.witnesses import Witnesses
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet

QUICK = GCClassifier(voting="weighted", generations=2)
X = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (300, 3)), columns=list("abc"))
X.iloc[:4] = [[9, 0, 0], [0, 1, 1], [9, 9, 2], [0, 9, 3]]
Y = pd.DataFrame({"high": X.a > 6, "wide": X.b > 4}).astype(float)


def listed(found):
    return set(found[["row", "label", "suspect"]].itertuples(index=False, name=None))


def test_mistakes_are_listed_by_position_with_a_rule_that_the_row_meets():
    spoilt = Y.copy()
    spoilt.iloc[:4] = [[0, 0], [1, 0], [np.nan, 0], [np.nan, np.nan]]
    index = np.arange(len(X))[::-1] // 2
    found = suspect_labels(X.set_axis(index), spoilt.set_axis(index), model=QUICK)
    assert list(found) == ["row", "label", "suspect", "probability", "rule"]
    assert listed(found) == {(0, "high", "missing"), (1, "high", "wrong"), (2, "wide", "missing")}
    assert found.probability.is_monotonic_decreasing
    for row, rule in zip(found.row, found.rule, strict=True):
        assert typed(rule, ("high", "wide")).fires(X)[row].all()

    as_arrays = suspect_labels(sparse.csr_array(X.to_numpy(float)), spoilt.to_numpy(), model=QUICK)
    assert as_arrays.row.tolist() == found.row.tolist()
    assert as_arrays.probability.tolist() == pytest.approx(found.probability.tolist(), abs=1e-3)


def test_a_wrong_class_is_one_line_whose_rule_names_the_right_one():
    classes = np.array(["low", "middle", "top"])[np.digitize(X.a, [3, 7])]
    classes[0] = "low"
    found = suspect_labels(X, classes, model=QUICK)
    assert listed(found) == {(0, "low", "wrong")}
    assert "THEN top +" in found.rule[0]


def test_a_list_of_texts_with_lists_of_tags():
    texts = [f"{'refund' if a > 6 else 'hello'} word{b} other{c} n{a}" for a, b, c in X.to_numpy()]
    tags = [["refund"] if a > 6 else ["greeting"] for a in X.a]
    tags[0] = []
    assert listed(suspect_labels(texts, tags, model=QUICK)) == {(0, "refund", "missing")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"Y": Y[:5]}, "X has 300 rows"),
        ({"Y": Y * np.nan}, "two different rows"),
        ({"groups": [1, 2]}, "a value for each"),
        ({"groups": [1] * 300}, "one group"),
        ({"model": make_learner("ml-knn")}, "must learn rules"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(DataError, match=message):
        suspect_labels(**{"X": X, "Y": Y} | arguments)


def test_groups_and_copies_stay_in_one_fold():
    texts = pd.DataFrame({"text": [f"the words of message number {n // 2}" for n in range(300)]})
    groups = 1990 + np.arange(300) // 10  # They look like years, which would leave rows unjudged.
    for given, together in ((None, np.arange(300) // 2), (groups, groups)):
        splits = [trial.split for trial in SuspectSearch(Dataset("", texts, Y), given).trials]
        assert {row for split in splits for row in split.test} == set(range(300))
        assert not any(set(together[train]) & set(together[test]) for train, test in splits)


def typed(text, labels):
    columns, zeros = encode_features(X).columns, (0,) * len(labels)
    blank = RuleSet((), columns, labels, (0.5,) * len(labels), "weighted", zeros)
    return RuleSet(
        tuple(parse_rules(text, blank)), columns, labels, blank.baselines, "weighted", zeros
    )


def test_a_label_that_no_rule_explains_needs_a_rule_against_it():
    labels = pd.DataFrame({"all": X.a > 6, "some": (X.a > 8) | (X.b > 6), "low": X.c < 2})
    labels["apart"] = X.c > 4
    rules = typed(
        "IF a > 6 THEN all +90\nIF a > 8 THEN some +90\nIF c < 2 THEN low +90", tuple(labels)
    )
    witnesses = Witnesses(rules, Dataset("", X, labels), Split(np.arange(4, 300), np.arange(4)))
    n_low_a, n_low_c = (X.a[4:] <= 6).sum(), (X.c[4:] < 2).sum()
    against = witnesses.strongest(1, "all", applies=False).text
    assert against.startswith("IF a ≤ 6 THEN all -")
    assert against.endswith(f"# all in 0 of {n_low_a} such rows")
    assert witnesses.strongest(1, "some", applies=False) is None
    assert witnesses.strongest(1, "all", applies=True) is None
    assert witnesses.strongest(1, "apart", applies=False).text == (
        f"IF c < 2 THEN low +90  # apart in 0 of {n_low_c} such rows"
    )


def noisy_cells(n_cells):
    random = np.random.default_rng(0)
    evidence = random.normal(0, 6, (n_cells, 1))
    applies = random.random(n_cells) < expit(evidence[:, 0])
    is_flipped = random.random(n_cells) < np.where(applies, 0.07, 0.02)
    return noise.WrittenLabels(evidence, applies ^ is_flipped, np.ones(n_cells)), is_flipped


def test_the_rates_of_mistakes_are_recovered_and_the_probabilities_are_true():
    cells, is_flipped = noisy_cells(30_000)
    model = noise.fit_noise_model(cells)
    assert [model.missing_rate, model.wrong_rate] == pytest.approx([0.07, 0.02], abs=0.007)
    chances = model.chances_of_mistakes(cells)
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1)):
        within = (low < chances) & (chances <= high)
        assert is_flipped[within].mean() == pytest.approx(chances[within].mean(), abs=0.06)


def test_the_gradient_is_that_of_the_loss():
    cells = noisy_cells(50)[0]._replace(base_odds=np.linspace(0.2, 3, 50))
    at = np.array([0.3, -1.0, 0.2, 0.7])
    numeric = approx_fprime(at, lambda values: noise.loss_and_gradient(values, cells)[0])
    assert noise.loss_and_gradient(at, cells)[1] == pytest.approx(numeric, abs=1e-4)


def test_a_tag_without_its_companion_is_suspect_though_no_model_knows_either():
    random = np.random.default_rng(0)
    tags = (random.random((1000, 4)) < 0.3).astype(float)
    tags[0, 0] = 1
    tags[:, 1] = tags[:, 0]
    tags[0, 1] = 0
    opinion = np.full(tags.shape, 0.3)
    mistakes = chances_of_mistakes(tags, [opinion], np.arange(1000) % 5, "labels")
    assert mistakes[:, 1].argmax() == 0
    assert mistakes[0, 1] > 0.1
