import io
from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import given

from mlcore.rules.display.prediction_table import Predictions
from mlcore.rules.explaining import explain
from mlcore.rules.text.printing import expression_text
from mlcore.support.safe_csv import to_csv
from tests.rules.toy import DATA, WEIGHTED, X, Y
from tests.tables import models_and_rows


def test_an_explanation_names_the_points_and_the_condition_that_failed():
    absent = {verdict.label: verdict for verdict in explain(WEIGHTED, X[:1])}["a"]
    assert (absent.predicted, absent.fired, absent.nearest.rule) == (False, {1: 1}, 0)
    assert [*map(expression_text, absent.nearest.failed)] == ["x > 2"]
    given_first = explain(WEIGHTED, X[2:3])[0]
    assert (given_first.label, given_first.fired, given_first.nearest) == ("a", {0: 5, 1: 1}, None)


@given(models_and_rows())
def test_explanations_agree_with_predictions(case):
    model, rows = case
    for row in (0, len(rows) // 2, len(rows) - 1):
        verdicts = {v.label: v.predicted for v in explain(model, rows[row : row + 1])}
        assert [verdicts[label] for label in model.labels] == model.predict(rows)[row].tolist()


def test_new_rows_come_back_with_their_labels_and_reasons():
    table = Predictions(
        WEIGHTED, replace(DATA, Y=Y * np.nan, aside=pd.DataFrame({"id": range(8)}))
    ).table()
    assert list(table) == ["id", "x", "c", "predicted a", "predicted b", "rules behind them"]
    assert table.iloc[:3, -1].tolist() == ["", "b: rule 3 (+3)", "a: rules 1 (+5), 2 (+1)"]


def test_a_download_has_each_probability_to_the_last_bit():
    many = pd.concat([X] * 700, ignore_index=True)
    predictions = Predictions(WEIGHTED, replace(DATA, X=many, Y=Y.reindex(many.index)))
    table = pd.read_csv(io.StringIO(to_csv(predictions.table("ab"))))
    assert list(table)[-3:] == ["probability a", "probability b", "rules behind them"]
    assert table.iloc[:, -3:-1].to_numpy().tolist() == WEIGHTED.predict_proba(many).tolist()
    assert predictions.probabilities(["b"]).equals(table[["probability b"]])


def test_a_files_own_columns_do_not_pass_for_the_answers():
    stale = pd.DataFrame({"probability a": [2.0] * 8, "predicted a": 2})
    table = Predictions(WEIGHTED, replace(DATA, aside=stale)).table(["a"])
    assert table.columns.is_unique
    assert table["probability a"].tolist() == WEIGHTED.predict_proba(X)[:, 0].tolist()
    assert set(table["probability a (in the file)"]) == {2}
