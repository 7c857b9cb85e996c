"""What `fit` and `compare` hold out."""

import numpy as np
import pandas as pd
import pytest

from mlcore import load_model
from mlcore.cli import main

FIT = ["fit", "visits.csv", "--labels", "ill", "-o", "m.json", "--set", "generations=1"]
COMPARE = ["compare", "visits.csv", "--labels", "ill", "-o", "s.csv", "--learners", "constant"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rng, rows = np.random.default_rng(0), np.arange(120)
    table = {"patient id": rows // 3, "year": 1994 + rows % 3, "dose": rng.random(120)}
    table["ill"] = rng.integers(2, size=40).repeat(3)
    pd.DataFrame(table).to_csv("visits.csv", index=False)
    return lambda *words: (main(words), *capsys.readouterr())


@pytest.mark.parametrize(
    ("words", "note", "features"),
    [
        (["patient id"], "30 rows, in whole groups by 'patient id'", ["year", "dose"]),
        (["patient id", "--hold-out", "0.5"], "60 rows, in whole groups", ["year", "dose"]),
        (["year"], "40 rows, the latest by 'year'", ["patient id", "dose"]),
        (["year", "--keep", "year"], "40 rows, the latest", ["patient id", "year", "dose"]),
    ],
)
def test_fit_holds_out_by_a_column_and_leaves_it_out(run, words, note, features):
    status, _, notes = run(*FIT, "--hold-out-by", *words)
    assert status == 0
    assert f"Held out: {note}" in notes
    assert [column.name for column in load_model("m.json").rules_.columns] == features


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*FIT, "--hold-out-by", "yaer"], "'yaer' for --hold-out-by. Did you mean 'year'?"),
        ([*COMPARE, "--hold-out-by", "yaer"], "'yaer' for --hold-out-by"),
        ([*FIT, "--hold-out-by", "ill"], "'ill' holds labels"),
        ([*FIT, "--hold-out-by", "year", "--hold-out", "0"], "holds out no rows"),
        ([*FIT, "--hold-out-by", "year", "--test", "visits.csv"], "Leave out --hold-out-by."),
    ],
)
def test_what_cannot_be_held_out_by_is_refused(run, words, message):
    status, _, error = run(*words)
    assert status == 2
    assert message in error


@pytest.mark.parametrize("words", [FIT, COMPARE, ["describe", "visits.csv", "--labels", "ill"]])
def test_the_advice_to_hold_out_by_an_id_names_the_flag(run, words):
    _, output, notes = run(*words)
    assert "--hold-out-by 'patient id'." in output + notes


def test_fit_warns_of_a_test_file_that_is_not_new(run):
    _, _, notes = run(*FIT, "--test", "visits.csv")
    assert "the same 'patient id' as 120 of the test file's 120 rows" in notes
    assert "a copy of 120 of" in notes


def test_compare_follows_the_years(run):
    _, _, notes = run(*COMPARE, "--hold-out-by", "year")
    assert "cut into periods by 'year', for 2 folds" in notes
    assert pd.read_csv("s.csv")["folds"].tolist() == [2]
