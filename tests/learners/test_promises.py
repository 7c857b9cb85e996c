"""PRECISION, RECALL, FLAGS and MISS COSTS, judged by what the rules do on new rows."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest

from mlcore import GCClassifier, load_model
from mlcore.data.columns import Column
from mlcore.data.samples import load_sample
from mlcore.learners.base import GuidanceWarning
from mlcore.rules.display import rule_html
from mlcore.rules.explaining import never_given
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.guidance.text import promise_line, read_guidance
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from mlcore.selection.shortfalls import LEFT_TO_A_PERSON

BOTH_VOTINGS = pytest.mark.parametrize("voting", ["any", "weighted"])


def chance_of_illness(features):
    return 1 / (1 + np.exp(2 - features.x0 - 0.8 * features.x1 + 0.5 * features.x2))


def noisy(n, seed):
    random = np.random.default_rng(seed)
    features = pd.DataFrame(random.normal(size=(n, 6)).round(2)).add_prefix("x")
    ill = random.random(n) < chance_of_illness(features)
    return features, pd.DataFrame({"ill": ill, "other": features.x3 > 1})


NEW_X, NEW_Y = noisy(50_000, 1)
ILL = NEW_Y.ill.to_numpy()


def learned(guidance, voting="any", data=None, **changes):
    model = GCClassifier(voting=voting, guidance=guidance, random_state=0, **changes)
    with warnings.catch_warnings(action="ignore", category=GuidanceWarning):
        return model.fit(*(data or noisy(6000, 2))).rules_


def flagged(rules):
    return rules.predict(NEW_X)[:, 0] == 1


@cache
def flagged_without_guidance(voting):
    return flagged(learned(None, voting))


@BOTH_VOTINGS
@pytest.mark.parametrize(("measure", "share"), [("PRECISION", 0.65), ("RECALL", 0.85)])
def test_a_promise_is_kept_on_new_rows(voting, measure, share):
    guidance = f"ill {measure} {share}"
    given = np.array([flagged(learned(guidance, voting, noisy(6000, n))) for n in range(2, 8)])
    n_hits = (given & ILL).sum()
    figures = n_hits / given.sum(), n_hits / (len(given) * ILL.sum())
    kept, other = figures if measure == "PRECISION" else figures[::-1]
    assert share - 0.02 < kept < share + 0.08
    assert other > 0.05


@BOTH_VOTINGS
def test_asking_for_more_precision_gives_more_until_the_label_is_left(voting):
    """On new rows that holds only on average, since a few training rows can mislead."""
    asked, on_new_rows = (0.3, 0.5, 0.6, 0.7, 0.95), []
    for features, labels in (noisy(6000, seed) for seed in range(2, 6)):
        models = [learned(f"ill PRECISION {share}", voting, (features, labels)) for share in asked]
        given = [rules.predict(features)[:, 0] == 1 for rules in models]
        precisions = [labels.ill[rows].mean() if rows.any() else np.inf for rows in given]
        assert precisions == sorted(precisions)
        assert precisions[2] < precisions[-1] == np.inf
        on_new_rows.append([flagged(rules) for rules in models[:-1]])
    pooled = (np.array(on_new_rows) & ILL).sum(axis=(0, 2)) / np.sum(on_new_rows, axis=(0, 2))
    assert (np.diff(pooled) > 0).all()


def test_a_trial_does_not_warn_of_a_promise_that_cannot_be_kept():
    learner = GCClassifier(guidance="PRECISION 99%", generations=1, random_state=0)
    with warnings.catch_warnings(action="error", category=GuidanceWarning):
        assert learner.for_trial().fit(*noisy(300, 0)).rules_.notices


@BOTH_VOTINGS
def test_a_precision_that_cannot_be_had_leaves_the_label_to_a_person(voting, tmp_path):
    model = GCClassifier(voting=voting, guidance="# strict\nPRECISION 99%", random_state=0)
    notice = r"Line 2 .* 99% cannot be promised for ill\. It is left to a person.* of \d\d%"
    with pytest.warns(GuidanceWarning, match=notice):
        model.fit(*noisy(3000, 0)).save(tmp_path / "model.json")
    rules = load_model(tmp_path / "model.json").rules_
    assert rules == trimmed(model.rules_)
    assert rules.predict(NEW_X).any(axis=0).tolist() == [False, True]
    assert rules.unlearned == (("ill", LEFT_TO_A_PERSON),)
    assert LEFT_TO_A_PERSON in rule_html.whole_model(rules)


@BOTH_VOTINGS
def test_a_label_that_cannot_be_learned_is_left_to_a_person_as_the_notice_says(voting):
    features, labels = noisy(600, 0)
    labels["rare"] = features.index == 7
    rules = learned("PRECISION 0.99", voting, (features, labels[["ill", "rare"]]))
    assert "for 2 labels: ill, rare. They are left to a person" in rules.notices[0]
    assert never_given(rules) == {"ill": LEFT_TO_A_PERSON, "rare": LEFT_TO_A_PERSON}


def test_a_label_that_is_left_keeps_its_probabilities_under_weighted_voting():
    rules = learned("ill PRECISION 0.99", "weighted")
    assert np.corrcoef(rules.predict_proba(NEW_X)[:, 0], chance_of_illness(NEW_X))[0, 1] > 0.9
    assert f"ill NEEDS 10000  # given to no row: {LEFT_TO_A_PERSON}" in str(rules)
    assert parse_rules(str(rules), rules) == rules
    assert not parse_rules(str(rules).replace("10000", "20"), rules).withheld


@BOTH_VOTINGS
def test_one_precision_for_many_labels_holds_and_has_one_notice(voting):
    data = load_sample("banking")
    is_new = np.arange(len(data.Y)) % 4 == 0
    rules = learned("PRECISION 0.9", voting, (data.X[~is_new], data.Y[~is_new]))
    given, truth = rules.predict(data.X[is_new]) == 1, data.Y[is_new].to_numpy() == 1
    assert truth[given].mean() > 0.9
    assert given[truth].mean() > 0.5
    (notice,) = rules.notices
    assert f"for {len(rules.unlearned)} labels" in notice


def test_labels_with_promises_share_a_small_budget_by_what_they_gain():
    features = noisy(3000, 0)[0]
    labels = {f"rare{n}": features[f"x{n}"] > 2 for n in range(3, 6)}
    labels["common"] = (features.x0 > -0.5) & (features.x1 > -0.5) & (features.x2 > -0.5)
    rules = learned("PRECISION 0.9", data=(features, pd.DataFrame(labels)), max_conditions=4)
    assert rules.n_conditions == 4
    assert rules.predict(features)[:, 3].tolist() == labels["common"].tolist()
    (notice,) = rules.notices
    assert "for 2 labels" in notice
    assert "raise max_conditions" in notice


@BOTH_VOTINGS
@pytest.mark.parametrize("miss_cost", [1, 10, 50])
def test_a_cost_comes_near_the_least_that_the_true_probabilities_allow(voting, miss_cost):
    def cost(given):
        return (given & ~ILL).sum() + miss_cost * (ILL & ~given).sum()

    least = cost(chance_of_illness(NEW_X).to_numpy() > 1 / (1 + miss_cost))
    guided = cost(flagged(learned(f"ill MISS COSTS {miss_cost}", voting)))
    assert guided < 1.15 * least
    assert guided < cost(flagged_without_guidance(voting))


@BOTH_VOTINGS
@pytest.mark.parametrize("share", [0.05, 0.1, 0.3])
def test_flags_are_used_up_on_the_likeliest_rows(voting, share):
    given = flagged(learned(f"ill FLAGS {share}", voting))
    chances = chance_of_illness(NEW_X).to_numpy()
    likeliest = chances > np.quantile(chances, 1 - share)
    assert 0.8 * share < given.mean() < 1.1 * share
    assert ILL[given].sum() > 0.75 * ILL[likeliest].sum()


@BOTH_VOTINGS
def test_flags_count_the_rows_whose_label_is_unknown(voting):
    features, labels = noisy(6000, 2)
    labels = labels.astype(float)
    labels.loc[(features.x0 > 0.5) & (features.index % 4 > 0), "ill"] = np.nan
    assert 0.07 < flagged(learned("ill FLAGS 10%", voting, (features, labels))).mean() < 0.11


@BOTH_VOTINGS
def test_flags_and_precision_limit_a_cost_and_come_before_a_recall(voting):
    assert 0.15 < flagged(learned("ill MISS COSTS 50\nill FLAGS 20%", voting)).mean() < 0.21
    assert ILL[flagged(learned("ill MISS COSTS 50\nill PRECISION 0.5", voting))].mean() > 0.48
    rules = learned("ill RECALL 0.9\nill FLAGS 20%", voting)
    assert 0.15 < flagged(rules).mean() < 0.21
    (notice,) = rules.notices
    assert notice.startswith("Line 1 of the guidance: A recall of 90% cannot")
    assert "the other lines" in notice


@pytest.mark.parametrize(
    ("voting", "points", "promise"),
    [
        ("any", "", "PRECISION 0.6"),
        ("any", "", "FLAGS 10%"),
        ("weighted", "+2000", "PRECISION 0.6"),
    ],
)
def test_a_kept_rule_that_stands_in_the_way_is_named(voting, points, promise):
    lines = [f"ill {promise}", "KEEP IF x3 > 1 THEN other"]
    assert not learned("\n".join(lines), voting).notices
    lines.append(f"KEEP IF x0 < 0 THEN ill {points}")
    rules = learned("\n".join(lines), voting)
    assert not flagged(rules).all()
    (notice,) = rules.notices
    assert notice.endswith("The rule that line 3 keeps stands in the way.")


def test_kept_points_that_no_mark_can_stop_are_named():
    rules = learned("ill FLAGS 10%\nKEEP IF x0 < 0 THEN ill +10000", "weighted", max_conditions=1)
    (notice,) = rules.notices
    assert notice.endswith("The rule that line 2 keeps stands in the way.")


def about(*labels):
    columns = tuple(Column(name, "number") for name in ("precision", "flags", "miss", "costs"))
    return RuleSet((), columns, labels, (0.1,) * len(labels))


def test_a_labels_own_line_overrides_the_one_for_each_label():
    text = "a PRECISION 0.5\nPRECISION 0.9\nmiss costs 10\nb MISS COSTS 2.5"
    guidance = read_guidance(text, about("a", "b"))
    assert [guidance.promises_for(label)["precision"].value for label in "ab"] == [0.5, 0.9]
    assert [guidance.miss_cost(label) for label in "ab"] == [10, 2.5]
    assert read_guidance("FLAGS 5%", about("a")).miss_cost("a") is None


@pytest.mark.parametrize("measure", ["precision", "recall", "flags", "miss_cost"])
def test_a_written_promise_is_read_back_whatever_the_label_is_named(measure):
    names = "precision", "PRECISION", "flags", "FLAGS", "miss", "MISS", "costs", "NEVER", "KEEP"
    for label in (None, *names):
        guidance = read_guidance(promise_line(label, measure, 0.07), about(*names))
        assert guidance.promises == [(1, label, measure, 0.07)]


def test_columns_may_be_named_as_the_measures_are():
    text = "NEVER flags\nNEVER miss, costs\nflags RISES WITH precision\nmiss FALLS WITH miss"
    guidance = read_guidance(text, about("flags", "miss", "NEVER"))
    assert [ban.subject for ban in guidance.bans] == ["flags", "miss", "costs", "precision", "miss"]
    assert not guidance.promises
