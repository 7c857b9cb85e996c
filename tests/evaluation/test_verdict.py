import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance import readability_cost
from mlcore.evaluation.performance.verdict import key_figures, percent
from tests.evaluation.claims import claims
from tests.rules.toy import ALL, ANY, DATA


def shown(tried):
    return {figure.title: figure[1:4] for figure in key_figures(tried)}


def test_several_labels_are_summed_up_by_what_is_found_and_what_is_right():
    figures = shown(Inspection(ANY, DATA, ALL))
    assert list(figures) == ["Found", "Right", "Size"]
    assert figures["Found"][::2] == ("71%", "5 of 7 true labels")
    assert figures["Right"][::2] == ("71%", "5 of 7 labels given")
    assert figures["Size"] == ("2 rules", "", "3 conditions")


def test_one_outcome_is_summed_up_by_its_own_figures():
    tried = claims()
    fraud, flagged = tried.data.Y.fraud == 1, tried.data.X.amount > 0.8
    figures = shown(tried)
    assert list(figures) == ["Caught", "Missed", "Flagged", "Right", "Lift", "AUC", "Size"]
    assert figures["Caught"][2] == f"{(fraud & flagged).sum()} of {fraud.sum()}"
    assert figures["Missed"][2] == f"{(fraud & ~flagged).sum()} of {fraud.sum()}"
    assert figures["Flagged"][2] == f"{flagged.sum()} of 2,000"
    assert figures["Lift"][0] == f"{fraud[flagged].mean() / fraud.mean():.1f}"
    assert figures["AUC"][0] == f"{(flagged[fraud].mean() + (~flagged)[~fraud].mean()) / 2:.2f}"
    for value, interval, _ in list(figures.values())[:-1]:
        low, high = map(float, interval.removesuffix("%").split("–"))
        assert low < float(value.removesuffix("%")) < high


def test_only_an_exact_share_is_written_as_none_or_all():
    shares = 0, 1e-5, 0.004, 0.5, 0.996, 0.99999, 1, np.nan
    assert " ".join(map(percent, shares)) == "0% 0.1% 0.4% 50% 99.6% 99.9% 100% –"


@pytest.mark.parametrize(
    ("kind", "judgement"),
    [
        ("knows the blind spot", "its lead is beyond chance"),
        ("guesses", "the rules' lead is beyond chance"),
        ("differs by a little noise", "the gap could be chance"),
    ],
)
def test_the_rival_is_judged_on_as_many_flags(kind, judgement):
    tried, noise = claims(), np.random.default_rng(0).random(2000)
    amount, policy = tried.data.X.amount.to_numpy(), tried.data.aside.policy
    probabilities = {
        "knows the blind spot": np.where(policy == "collision", 1 - amount, amount),
        "guesses": np.random.default_rng(1).random(2000),
        "differs by a little noise": (amount + np.roll(noise, 1) / 30) / 2,
    }[kind][:, None]
    said = readability_cost.at_equal_counts(tried, probabilities)
    top = np.argsort(-probabilities[:, 0])[: (amount > 0.8).sum()]
    assert f"catches {tried.truth[top].sum()} if it flags as many rows" in said
    assert said.partition(";")[0].endswith(judgement)
    assert f"in AUC, {roc_auc_score(tried.truth, probabilities):.2f} against" in said


@pytest.mark.parametrize("objective", ["micro_f1", "hamming"])
def test_a_perfect_rival_leads_by_a_score_and_by_a_loss(objective):
    rows = np.tile(np.arange(8), 20)
    data = Dataset("", DATA.X.iloc[rows], DATA.Y.iloc[rows])
    tried = Inspection(ANY, data, Split(np.arange(0), np.arange(160)))
    truth = tried.truth
    said = readability_cost.by_score(tried, objective, truth)
    assert f"against the rules' {tried.score(objective, 'test'):.3f}: its lead is beyond" in said
