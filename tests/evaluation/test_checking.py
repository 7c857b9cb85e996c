import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, fisher_exact

from mlcore import DataError, load_model, make_learner
from mlcore.cli import main
from mlcore.commands import check as command
from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.evaluation.checking.in_python import check_rules
from mlcore.evaluation.checking.records import with_record
from mlcore.evaluation.checking.report import check
from mlcore.evaluation.checking.share_tests import TryCounts, p_values, shared_level, without_luck
from mlcore.metrics.uncertainty import ScoredRows
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import Decision, RuleSet
from mlcore.rules.track.counting import TriedRows, count_record

TOWNS = tuple(f"town{number}" for number in range(20))
COLUMNS = (
    Column("weight", "number"),
    Column("colour", "category", ("blue", "green", "red")),
    Column("town", "category", TOWNS),
    Column("secret", "number"),
)
BLANK = RuleSet((), COLUMNS, ("heavy", "warm", "local"), (0.1, 0.1, 0.1))
RULES = parse_rules(
    "IF weight > 80 THEN heavy\nIF colour = red THEN warm\nIF town = town0 THEN local", BLANK
)


def table(n_rows, seed, red=0.3, noise=0.08):
    """Synthetic rows, whose labels follow RULES but for some noise."""
    random = np.random.default_rng(seed)
    colours = random.choice(["red", "green", "blue"], n_rows, p=[red, *[(1 - red) / 2] * 2])
    X = pd.DataFrame(
        {
            "weight": random.lognormal(4.2, 0.5, n_rows).round(1),
            "colour": pd.Categorical(colours),
            "town": pd.Categorical(random.choice(TOWNS, n_rows, p=[0.24, *[0.04] * 19])),
            "secret": random.random(n_rows),
        }
    )
    Y = pd.DataFrame({"heavy": X.weight > 80, "warm": X.colour == "red"})
    Y["local"] = X.town == "town0"
    return X, (Y ^ (random.random(Y.shape) < noise)).astype(int)


def rows(X, Y=None):
    values = np.full((len(X), 3), np.nan) if Y is None else Y.to_numpy(float)
    return TriedRows(X, values == 1, ~np.isnan(values))


RECORD = count_record(RULES, rows(*table(500, 0)), "held-out")
SAVED = SavedModel(RULES, track_record=RECORD)


def checked(X, Y=None, record=RECORD):
    return check(RULES, record, rows(X, Y))


# The maths.


def test_p_values_are_fishers():
    tables = [TryCounts(9, 10, 2, 8), TryCounts(400, 500, 210, 300), TryCounts(0, 5, 0, 3)]
    expected = [
        fisher_exact([[now, n_now - now], [then, n_then - then]], alternative="less").pvalue
        for then, n_then, now, n_now in tables
    ]
    assert p_values([*tables, TryCounts(0, 0, 0, 0)]) == pytest.approx([*expected, 1])


def test_only_tests_that_could_fail_share_the_level():
    assert (
        shared_level([TryCounts(50, 100, 50, 100)] * 4 + [TryCounts(1, 1, 1, 2)] * 900) == 0.05 / 4
    )


def test_luck_is_taken_off_by_chernoffs_bound():
    # A share of 0.5 gives 10 hits of 10 once in 1,024 times.
    assert without_luck(1.0, 10, np.log(1024)) == pytest.approx(0.5)


def test_a_few_heavy_misses_are_worth_few_rows():
    scored = ScoredRows(np.array([1.0] * 98 + [10.0] * 2))
    hits, tries = scored.weights == 1, np.ones(100, bool)
    assert scored.share(hits, tries).worth == pytest.approx(118**2 / 298)
    assert scored.cautious_share(hits, tries).worth == pytest.approx(13.92, abs=0.01)


# False alarms.


def plain(n_rows, seed):
    return rows(*table(n_rows, seed))


def unlabelled(n_rows, seed):
    return rows(table(n_rows, seed)[0])


def weighted(n_rows, seed):
    """As in a case-control sample, a row without the label stands for many."""
    drawn = plain(n_rows, seed)
    return drawn._replace(weights=np.where(drawn.truth[:, 0], 1.0, 15.0))


def grouped(n_rows, seed):
    """Each patient has five equal rows, and only the old rows say whose they are."""
    X, Y = table(n_rows // 5, seed)
    groups = np.arange(len(X)).repeat(5)
    return rows(X.iloc[groups], Y.iloc[groups])._replace(groups=None if seed % 2 else groups)


@pytest.mark.parametrize("draw", [plain, unlabelled, weighted, grouped])
def test_rows_like_the_old_ones_seldom_raise_an_alarm(draw):
    n_checks, n_alarms = 60, 0
    for seed in range(0, 2 * n_checks, 2):
        record = count_record(RULES, draw(300, seed), "held-out")
        n_alarms += check(RULES, record, draw(300, seed + 1)).holds is False
    assert n_alarms <= binom.ppf(0.95, n_checks, 0.05)


def test_a_record_from_training_rows_allows_for_the_search(tmp_path):
    def noisy(n_rows, seed):
        random = np.random.default_rng(seed)
        X = random.normal(size=(n_rows, 30))
        return X, (X[:, :8] + 1.5 * random.normal(size=(n_rows, 8)) > 0.5).astype(int)

    model = make_learner("ender", n_rules=60, random_state=0).fit(*noisy(300, 0))
    X, Y = noisy(2000, 1)
    assert check_rules(model, X, Y).holds
    assert check_rules(model, X, Y[::-1]).holds is False
    saved = model.saved_model(model.rules_)
    naive = replace(saved.track_record, rows_from="held-out")
    assert check(saved.rules, naive, TriedRows(X, Y == 1, Y >= 0)).holds is False

    model.save(path := tmp_path / "model.json")
    load_model(path).save(path)
    assert SavedModel.load(path).track_record == saved.track_record
    assert "Then: 300 training rows." in check_rules(path, X).basis
    model.rules_ = replace(model.rules_, decision=Decision("top", k=1))
    model.save(path)
    assert SavedModel.load(path).track_record is None


# What is found.


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda X: {"weight": X.weight * 1000}, "column 'weight' has larger numbers"),
        (lambda X: {"weight": X.weight * 2.2}, "column 'weight' has larger numbers"),
        (lambda X: {"weight": X.weight / 2.2}, "column 'weight' has smaller numbers"),
        (lambda X: {"weight": np.nan}, "column 'weight' has more gaps; rule 1 is firing less"),
        (
            lambda X: {"colour": X.colour.cat.rename_categories({"blue": "navy"})},
            "'colour' has new",
        ),
        (lambda X: {"town": X.town.cat.rename_categories({"town0": "Old Town"})}, "'town' has new"),
    ],
)
def test_a_broken_column_is_named_without_labels(change, words):
    X, _ = table(300, 1)
    assert "still hold, as far as 300 rows without labels" in checked(X).sentence
    assert words in checked(X.assign(**change(X))).sentence


def test_a_broken_rule_is_named_and_listed_first():
    X, Y = table(300, 1)
    assert checked(X, Y).sentence == "The rules still hold on this file's 300 rows."
    Y["warm"] *= np.arange(300) % 2
    result = checked(X, Y)
    assert result.sentence.startswith(
        "The rules do not hold on this file's 300 rows: rule 2 is right less often; "
        "label 'warm' has lower precision"
    )
    first, is_red = result.rules.iloc[0], X.colour == "red"
    assert (first.name, first.rows_now) == (2, is_red.sum())
    assert first.right_now == pytest.approx(Y.warm[is_red].mean())

    only_some = Y.assign(heavy=np.nan, local=np.nan).mask(X.secret > 0.6, axis=0)
    assert checked(X, only_some).rules.query("fails").index.tolist() == [2]


def test_doing_better_or_firing_more_is_shown_and_fails_only_without_labels():
    X, Y = table(1000, 1, red=0.6, noise=0)
    result = checked(X, Y)
    assert result.holds
    assert result.rules.change[2] == "right more often, firing more often"
    assert checked(X).sentence.endswith(": rule 2 is firing more often.")


def test_a_trifle_does_not_fail_however_many_rows_show_it():
    record = count_record(RULES, plain(60_000, 0), "held-out")
    assert checked(*table(60_000, 1, noise=0.09), record).holds
    assert checked(table(60_000, 1, red=0.32)[0], None, record).holds
    assert checked(*table(60_000, 1, noise=0.13), record).holds is False


def test_a_handful_of_rows_cannot_tell():
    for result in (checked(*table(12, 1)), checked(table(12, 1)[0])):
        assert result.holds is None
        assert "too few rows" in result.sentence


def test_without_a_record_only_a_useless_rule_fails():
    X, Y = table(2000, 1)
    assert checked(X, Y, None).holds is checked(X, None, None).holds is None
    assert "no track record" in checked(X, Y, None).sentence
    result = checked(X, Y.assign(warm=Y.warm * (X.colour != "red")), None)
    assert "rule 2 is no better than guessing" in result.sentence


def test_weights_count_only_if_the_new_rows_have_them():
    record = count_record(RULES, weighted(2000, 0), "held-out")
    with_weights, without = (check(RULES, record, draw(2000, 1)) for draw in (weighted, plain))
    assert with_weights.holds
    assert without.holds
    assert with_weights.rules.right_then[1] < 0.6 < 0.9 < without.rules.right_then[1]


# The record in a model file.


def test_a_record_survives_trimming_and_holds_no_values():
    content = SAVED.to_json()
    loaded = SavedModel.from_json(content, "it")
    assert loaded.track_record == RECORD
    assert count_record(loaded.rules, plain(500, 0), "held-out") == RECORD
    entry = json.dumps(json.loads(content)["track_record"])
    assert [word for word in ("town", "red", "secret") if word in entry] == []
    assert len(RECORD.counts["gaps"]) == 3


def test_a_record_does_not_follow_edited_rules():
    edited = replace(SAVED, rules=parse_rules(str(RULES).replace("80", "90"), BLANK))
    assert SavedModel.from_json(edited.to_json(), "it").track_record is None
    assert check(edited.rules, RECORD, plain(300, 1)).holds is None
    by_hand = SAVED.to_json().replace(b'">", 80.0', b'">", 90.0')
    assert SavedModel.from_json(by_hand, "it").track_record is None

    data = Dataset("old", *table(200, 2))
    assert with_record(SAVED, data) is SAVED
    recounted = with_record(edited, data).track_record
    assert (recounted.rows_from, recounted.is_of(edited.rules)) == ("earlier", True)


@pytest.mark.parametrize("damage", [None, "x", -1, [], [[1, 2]], {"recall": 3}, float("nan")])
def test_a_damaged_record_is_refused_in_plain_words(damage):
    document = json.loads(SAVED.to_json())
    record = document["track_record"]
    damaged = [
        record | {key: damage} for key in record.keys() - {"weighted_counts", "rules_digest"}
    ]
    damaged.append(record | {"counts": record["counts"] | {"right": [[damage, 2, 2]] * 3}})
    for entry in damaged:
        with pytest.raises(DataError, match="its track record"):
            SavedModel.from_json(json.dumps(document | {"track_record": entry}).encode(), "it")


# The command.


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SAVED.save("model.json")

    def run(frame, *flags, model="model.json"):
        frame.to_csv("new.csv", index=False)
        return main(["check", model, "new.csv", *flags]), capsys.readouterr().out

    return run


def test_the_status_tells_a_failure_from_an_error(run, monkeypatch):
    X, Y = table(300, 1)
    status, text = run(X.join(Y))
    assert (status, text.split("\n")[0]) == (0, "The rules still hold on this file's 300 rows.")
    status, text = run(X.assign(weight=None, colour=None))
    assert status == 1
    assert "[FAILS: firing less often]  IF weight > 80 THEN heavy" in text
    assert run(X.drop(columns="weight")) == (2, "")
    monkeypatch.setattr(command, "check", None)
    assert run(X) == (2, "")


def test_json_has_every_figure_and_no_nan(run):
    status, text = run(table(300, 1)[0].assign(colour="red"), "--json")
    answer = json.loads(text, parse_constant=pytest.fail)
    assert (status, answer["holds"]) == (1, False)
    assert answer["then"] == {"rows": 500, "from": "held-out"}
    first = answer["rules"][0]
    assert (first["rule"], first["fires_now"], first["right_now"]) == (2, 1, None)


def test_labels_may_be_named_and_rows_weighted(run):
    X, Y = table(300, 1)
    tags = [";".join(Y.columns[row == 1]) for row in Y.to_numpy()]
    frame = X.assign(guess="heavy", tags=tags, w=np.where(Y.heavy, 1, 3))
    answer = json.loads(run(frame, "--json", "--labels", "tags", "--weight", "w")[1])
    heavy = next(entry for entry in answer["labels"] if entry["label"] == "heavy")
    expected = np.average(Y.heavy[X.weight > 80], weights=frame.w[X.weight > 80])
    assert heavy["precision_now"] == pytest.approx(expected)
    assert run(frame, "--labels", "secret")[0] == 2

    lone = replace(RULES, rules=RULES.rules[:1], labels=("heavy",), baselines=(0.1,))
    SavedModel(lone).save("lone.json")
    _, text = run(X.assign(truth=Y.heavy), "--labels", "truth", model="lone.json")
    assert "300 of them labelled" in text


def test_an_old_file_stands_in_for_a_missing_record(run):
    SavedModel(RULES).save("model.json")
    table(500, 0)[0].to_csv("old.csv", index=False)
    X, _ = table(300, 1, red=0.7)
    assert run(X)[0] == 0
    status, text = run(X, "--then", "old.csv")
    assert status == 1
    assert "Then: 500 earlier rows." in text


@pytest.mark.parametrize(
    ("flags", "then"), [([], "400 training"), (["--hold-out=.25"], "100 held")]
)
def test_fit_counts_the_fairest_rows_that_it_has(run, capsys, flags, then):
    X, Y = table(400, 0)
    X.join(Y).to_csv("old.csv", index=False)
    main(["fit", "old.csv", "-o", "model.json", "--learner=ender", "--set", "n_rules=4", *flags])
    assert f"Then: {then}" in run(X)[1]
