"""An update changes what the new rows call for, and nothing else. The tables are synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split, extended
from mlcore.evaluation.checking.other_data import try_on
from mlcore.evolution.settings import Settings
from mlcore.learners.update.changes import changes_between
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.learners.update.rows import UpdateRows
from mlcore.learners.update.updating import Recent, updated
from mlcore.rules.editing import Draft, Version
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.guidance.statements import Guidance, Keep, Promise
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet

COLUMNS = tuple(Column(name, "number") for name in "xyz")
N_OLD, N_NEW = 600, 300
IS_NEW = np.arange(N_OLD + N_NEW) >= N_OLD
A, B, C = "IF x > 0.8 THEN a", "IF y > 0.8 THEN a", "IF z > 0.8 THEN b"
VOTINGS = ["any", "weighted", "first"]


def table(seed=0, y_is_right=0.95):
    """A, B and C are right 95% of the time, except that B may be otherwise in the new rows."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.random((len(IS_NEW), 3)), columns=list("xyz"))
    X.loc[X.z > 0.8, ["x", "y"]] = 0.0  # So that a list of rules can say the same.
    of_a = np.select([X.x > 0.8, X.y > 0.8], [0.95, np.where(IS_NEW, y_is_right, 0.95)], 0.02)
    chances = pd.DataFrame({"a": of_a, "b": np.where(X.z > 0.8, 0.95, 0.02)})
    return Dataset("synthetic", X, (random.random(chances.shape) < chances).astype(float))


def model(*lines, voting="any", labels=("a", "b")):
    has_points = voting == "weighted"
    marks = (78,) * len(labels) * has_points
    like = RuleSet((), COLUMNS, labels, (0.02,) * len(labels), voting, marks)
    rules = parse_rules("\n".join(line + " +136" * has_points for line in lines), like)
    return rules if has_points else replace(rules, rules=tuple(map(_sure, rules)))


def _sure(rule):
    return replace(rule, weights=(0.95,) * len(rule.labels))


def update(earlier, offered, data, off=(), guidance=None, recent=None, **settings):
    version = Version(earlier, off)
    ready = EarlierModel.of(version.rules, version.switched_off, data, IS_NEW)
    rows = UpdateRows(data, np.arange(len(IS_NEW)), IS_NEW, None, ready.rules.columns)
    return updated(ready, offered, recent, rows, Settings(**settings), guidance or Guidance())


def kinds(earlier, later):
    return {change.number: change.kind for change in changes_between(earlier, later)}


@pytest.mark.parametrize("voting", VOTINGS)
def test_rows_like_the_old_ones_seldom_change_a_rule(voting):
    earlier = model(A, B, C, voting=voting)
    offered = model(*(line.replace("0.8", "0.79") for line in (C, B, A)), voting=voting)
    changed = [bool(kinds(earlier, update(earlier, offered, table(seed)))) for seed in range(20)]
    assert sum(changed) <= 1


@pytest.mark.parametrize("voting", VOTINGS)
def test_a_rule_that_broke_goes_and_one_that_pays_comes_with_an_unused_number(voting):
    earlier = model(A, B, voting=voting)
    data = table(y_is_right=0.1)
    later = update(earlier, model(A, B, C, voting=voting), data)
    assert kinds(earlier, later) == {2: "dropped", 3: "added"}
    assert (later.predict(data.X) == (data.X[["x", "z"]] > 0.8)).all(axis=None)


@pytest.mark.parametrize("voting", VOTINGS)
def test_a_rule_that_fell_but_still_pays_stays_and_says_how_it_now_does(voting):
    earlier, data = model(A, B, C, voting=voting), table(y_is_right=0.65)
    later = update(earlier, earlier, data)
    assert kinds(earlier, later) == {2: "altered"}
    rows = IS_NEW & (data.X.y > 0.8) & (data.X.x <= 0.8)
    said = later.predict_proba(data.X[rows])[:, 0]
    assert said.mean() == pytest.approx(data.Y.a[rows].mean(), abs=0.08)


def test_a_weak_rule_stays_if_the_new_rows_would_do_worse_still_without_it():
    """It falls to a third: under half of what the offered rules score, but not of its own F1."""
    data = table(y_is_right=0.3)
    earlier = model(B, labels=("a",))
    assert kinds(earlier, update(earlier, model(A, B, C), data, max_conditions=1))[1] != "dropped"


@pytest.mark.parametrize("voting", VOTINGS)
def test_a_pattern_that_has_just_begun_is_added_if_rows_that_it_never_saw_bear_it_out(voting):
    data, earlier = table(), model(A, B, C, voting=voting)
    is_low, unseen = (data.X.z < 0.2) & (data.X[["x", "y"]].max(axis=1) < 0.8), IS_NEW.copy()
    unseen[::2] = False
    recent = Recent(model("IF z < 0.2 THEN b", voting=voting), unseen)
    for begun, expected in [(IS_NEW & ~unseen, {}), (IS_NEW, {4: "added"})]:
        data.Y.loc[is_low & begun, "b"] = 1
        assert kinds(earlier, update(earlier, earlier, data, recent=recent)) == expected


def test_only_the_failing_label_of_a_rule_goes():
    earlier = model(A, B, "IF z > 0.8 THEN a, b")
    later = update(earlier, model(A, B, C), table())
    assert (later.numbers, later[2].labels) == ((1, 2, 3), ("b",))


def test_a_rule_book_gains_the_labels_that_it_lacked_and_only_the_new_part_of_an_or():
    later = update(model(A, labels=("a",)), model("IF x > 0.8 OR y > 0.8 THEN a", C), table())
    assert set(str(later).splitlines()) == {A, B, C}


def test_what_a_person_switched_off_does_not_come_back_in_other_words():
    earlier = model(A, B, C)
    later = update(earlier, model(A, "IF y > 0.81 THEN a", C), table(), off=(2,))
    assert later.numbers == (1, 3)


@pytest.mark.parametrize(
    "book",
    [
        "IF band >= mid THEN b\nREAD band AS ordered {mid, high}",  # The data has one more answer.
        "IF band >= mid THEN b\nREAD band AS ordered {high, mid, low}",
        "IF band >= top THEN b\nREAD band AS ordered {low, mid, high, top}",
        "IF code = 7 THEN b\nREAD code AS category",
        "IF z > 0.8 THEN b\nGRADES b",
    ],
)
def test_kept_rules_read_their_columns_as_they_did_also_once_they_are_saved(book):
    data = table()
    band = pd.cut(data.X.z, [0, 0.8, 0.9, 1], labels=["low", "mid", "high"])
    data = replace(data, X=data.X.assign(band=band, code=np.where(data.X.z > 0.8, 7.0, 1.0)))
    earlier = try_on(
        SavedModel.from_bytes(book.encode(), "b"), data, Split(*[np.arange(N_OLD)] * 2)
    )
    keeps = Guidance(keeps=[Keep(1, earlier.rules[0])])
    later = update(earlier.rules, model(A), data, guidance=keeps)
    loaded = SavedModel.from_json(SavedModel(later).to_json(), "m").rules
    for rules in (later, loaded):
        assert (rules.predict(data.X)[:, 0] == earlier.predicted[:, 0]).all()
    assert later.labels == (("b",) if later.graded else ("b", "a"))


def test_guidance_and_the_limit_on_conditions_are_obeyed():
    earlier, offered, data = model(A, B), model(A, B, C), table(y_is_right=0.1)
    keeps = Guidance(keeps=[Keep(1, earlier[1])])
    assert kinds(earlier, update(earlier, offered, data, guidance=keeps)) == {3: "added"}
    assert kinds(earlier, update(earlier, offered, data, guidance=keeps, max_conditions=2)) == {}
    for measure, value in [("flags", 0.1), ("precision", 0.99)]:
        promise = Guidance(promises=[Promise(1, "b", measure, value)])
        assert kinds(earlier, update(earlier, offered, data, guidance=promise)) == {2: "dropped"}


@pytest.mark.parametrize("voting", VOTINGS)
def test_declining_every_change_gives_the_earlier_rules_and_accepting_the_later(voting):
    earlier, data = model(B, A, voting=voting), table(y_is_right=0.1)
    later = update(earlier, model(A, C, voting=voting), data)
    draft, changes = Draft(later, data.X, data.Y), changes_between(earlier, later)
    for source in (earlier, later):
        for change in changes * 2:  # A second click does nothing.
            draft.take_from(source, change.number)
        assert (draft.rules.rules, draft.rules.numbers) == (source.rules, source.numbers)
        assert {change.is_declined_in(draft.rules) for change in changes} == {source is earlier}
    assert draft.n_edits == 2 * len(changes) == 4


@pytest.mark.parametrize("by", [None, "groups", "dates"])
def test_old_rows_stay_on_their_sides_and_some_new_ones_are_held_out(by):
    data, rows = table(), np.arange(len(IS_NEW))
    data.X.iloc[-1], data.Y.iloc[-1] = data.X.iloc[1], data.Y.iloc[1]  # A copy of a training row.
    old = Split(rows[:N_OLD][rows[:N_OLD] % 4 > 0], rows[:N_OLD:4])
    columns = {
        "groups": pd.Series(rows % 800).astype("category"),
        "dates": pd.Series(pd.to_datetime(rows, unit="D")),
    }
    train, test = extended(data, old, 0.25, columns.get(by))
    assert (train[train < N_OLD].tolist(), test[test < N_OLD].tolist()) == tuple(map(list, old))
    assert rows[-1] in train
    assert np.sum(test >= N_OLD) == pytest.approx(N_NEW / 4, abs=5)
    if by == "groups":
        assert set(train % 800).isdisjoint(test % 800)
    if by == "dates":
        assert test[test >= N_OLD].min() > train[-2]
