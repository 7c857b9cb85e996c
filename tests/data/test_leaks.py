import numpy as np
import pandas as pd
import pytest

from mlcore.data.samples import list_samples, load_sample

from .reading import read, said

N_ROWS = 600


def people(**columns):
    """A synthetic table. Each further column is made from it."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.integers(20, 80, N_ROWS), "luck": random.random(N_ROWS)})
    frame["diabetes"] = (random.random(N_ROWS) < frame["age"] / 200).astype(int)
    frame["asthma"] = (random.random(N_ROWS) < 0.3).astype(int)
    return frame.assign(**columns)


def loaded(frame, **choices):
    return read(frame.to_csv(index=False), ["diabetes", "asthma"], **choices)


@pytest.mark.parametrize(
    ("leak", "words"),
    [
        (lambda f: f.age.where((f.diabetes == 1) & (f.luck < 0.8)), "being known gives away"),
        (lambda f: f.luck.where(f.diabetes == 0), "being known gives away"),
        (lambda f: f.diabetes.map({1: "insulin"}), "being known gives away"),
        (
            lambda f: pd.to_datetime(f.age.where(f.diabetes == 1), unit="D"),
            "being known gives away",
        ),
        (lambda f: f.diabetes.map({1: "ill", 0: "well"}), "copies"),
        (lambda f: f.diabetes * f.age, "copies"),
        (lambda f: f.diabetes * 2 + f.luck, "alone settles"),
    ],
    ids=range(7),
)
def test_a_feature_that_gives_a_label_away_is_named(leak, words):
    data = loaded(people(leak=leak))
    assert data.reading.give_aways == ["leak"]
    assert f"'leak' {words} 'diabetes'" in said(data)
    assert loaded(people(leak=leak), drop=["leak"]).reading.give_aways == []


def test_a_leak_is_found_where_the_label_is_partly_unknown():
    frame = people(leak=lambda f: f.age.where(f.diabetes == 1))
    frame["diabetes"] = frame["diabetes"].where(frame["luck"] < 0.3)
    assert loaded(frame).reading.give_aways == ["leak"]


def test_a_strong_feature_and_ordinary_gaps_are_no_leaks():
    frame = people(
        sign=lambda f: f.diabetes ^ (f.luck < 0.15), weight=lambda f: f.age.where(f.luck < 0.3)
    )
    reading = loaded(frame).reading
    assert (reading.give_aways, reading.repeated_id) == ([], None)


@pytest.mark.parametrize("name", ["patient", "Patient ID"])
@pytest.mark.parametrize("spell", [int, "p{}".format])
@pytest.mark.parametrize("n_visits", [3, 20])
def test_an_id_with_several_rows_is_named(name, spell, n_visits):
    frame = people(**{name: [spell(3 * row) for row in range(N_ROWS)]})
    visits = frame.loc[frame.index.repeat(n_visits)].drop(columns="luck")
    data = loaded(visits)
    assert data.reading.repeated_id == name
    assert f"'{name}' looks like an id" in said(data)
    without = loaded(visits, drop=[name])
    assert without.reading.repeated_id == name
    assert "looks like an id" not in said(without)


@pytest.mark.parametrize("key", list_samples())
def test_the_samples_have_no_repeated_ids(key):
    assert load_sample(key).reading.repeated_id is None
