"""A test file whose rows are not new."""

import numpy as np
import pandas as pd
import pytest

from mlcore import load_dataset


def rows(seed, n_rows, **columns):
    rng = np.random.default_rng(seed)
    measures = {"age": rng.random(n_rows), "dose": rng.random(n_rows)}
    return pd.DataFrame({**columns, **measures, "ill": rng.integers(2, size=n_rows)})


def warnings(train, test, **options):
    data = load_dataset(train, ["ill"], test=test, **options)
    return [notice for notice in data.notices if notice.startswith("The training file has")]


@pytest.mark.parametrize("options", [{}, {"drop": ["patient_id"]}, {"keep": ["patient_id"]}])
@pytest.mark.parametrize("spell", [int, "p{}".format])
@pytest.mark.parametrize("n_visits", [1, 3])
def test_shared_ids_are_counted(n_visits, spell, options):
    train = rows(0, 80 * n_visits, patient_id=[*map(spell, range(80))] * n_visits)
    (notice,) = warnings(train, rows(1, 30, patient_id=[*map(spell, range(70, 100))]), **options)
    assert "the same 'patient_id' as 10 of the test file's 30 rows" in notice
    assert notice.is_danger
    assert warnings(train, rows(1, 30, patient_id=[*map(spell, range(80, 110))]), **options) == []


def test_files_that_each_number_their_rows_share_no_ids():
    assert warnings(rows(0, 80, id=range(1, 81)), rows(1, 30, id=range(1, 31))) == []


def test_copies_of_training_rows_are_counted():
    train = rows(0, 80)
    (notice,) = warnings(train, pd.concat([rows(1, 25), train[:5]], ignore_index=True))
    assert "a copy of 5 of the test file's 30 rows" in notice


def test_equal_answers_to_a_few_questions_are_no_copies():
    assert warnings(rows(0, 80).round(), rows(1, 30).round()) == []
