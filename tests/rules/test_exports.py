import ast
import csv
import io
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import GCClassifier
from mlcore.rules.codegen.python.cells import NAN_TO_PANDAS
from mlcore.rules.exports import export
from mlcore.support.safe_csv import to_csv
from tests.tables import EXPORTABLE, ODD, mixed_table, models_and_rows


def python_predictions(model, rows):
    module = {}
    exec(export(model, "python"), module)
    return [[int(label in module["predict"](row)) for label in model.labels] for row in rows]


def python_probabilities(model, rows):
    module = {}
    exec(export(model, "python", probabilities=True), module)
    found = [module["predict_proba"](row) for row in rows]
    assert {tuple(probabilities) for probabilities in found} == {model.labels}
    return np.array([list(probabilities.values()) for probabilities in found])


def sql_predictions(model, X, table="data", spell=str):
    def quoted(name):
        return '"' + name.replace('"', '""') + '"'

    def cell(value):
        return (
            None if pd.isna(value) else spell(value) if isinstance(value, pd.Timestamp) else value
        )

    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {quoted(table)} ({', '.join(map(quoted, X))})")
        rows = [[*map(cell, row)] for row in X.itertuples(index=False)]
        database.executemany(
            f"INSERT INTO {quoted(table)} VALUES ({','.join('?' * X.shape[1])})", rows
        )
        result = database.execute(export(model, "sql", quoted(table)))
        assert tuple(column[0] for column in result.description) == model.labels
        return [list(row) for row in result]


def iso(date):
    return date.isoformat(" ")


@settings(max_examples=100)
@given(models_and_rows(EXPORTABLE))
def test_the_python_export_predicts_as_the_model_does(case):
    model, X = case
    with_none = X.astype(object).where(X.notna(), None)
    # Where a category is a word such as NULL, the module refuses to guess what NaN stands for.
    takes_nan = set(NAN_TO_PANDAS).isdisjoint(model.columns[1].categories)
    for form in (X, with_none) if takes_nan else (with_none,):
        assert python_predictions(model, form.to_dict("records")) == model.predict(X).tolist()


@settings(max_examples=100)
@given(models_and_rows(EXPORTABLE), st.sampled_from(ODD), st.booleans())
def test_the_sql_predicts_as_the_model_does(case, table, short_dates):
    model, X = case
    spell = (lambda date: iso(date).removesuffix(" 00:00:00")) if short_dates else iso
    assert sql_predictions(model, X, table, spell) == model.predict(X).tolist()


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_exports_need_no_package_miss_no_column_and_take_many_rules(voting):
    X, Y = mixed_table()
    model = GCClassifier(voting=voting, generations=5, random_state=0).fit(X, Y).rules_
    nodes = ast.walk(ast.parse(export(model, "python")))
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = (getattr(node, "module", node.names[0].name) for node in imports)
    assert {module.partition(".")[0] for module in modules} <= sys.stdlib_module_names
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        sql_predictions(model, X.drop(columns=model.used_columns[0].name))
    many = replace(model, rules=model.rules[:1] * 1500)
    assert sql_predictions(many, X) == many.predict(X).tolist()


@given(models_and_rows())
def test_the_table_has_a_row_a_rule_then_the_decision_and_no_formula(case):
    model, _ = case
    header, *rows = csv.reader(io.StringIO(export(model, "csv")))
    assert header == ["rule", "if", "then", "conditions", "edited"]
    texts = [f"IF {row[1].removeprefix(chr(39))} THEN {row[2]}" for row in rows[: len(model)]]
    assert texts == [model.rule_text(rule) for rule in model]
    assert [row[0] for row in rows[: len(model)]] == [str(n + 1) for n in range(len(model))]
    assert [row[2] for row in rows[len(model) :]] == model.decision_lines
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)


def test_a_spreadsheet_gets_text_for_formulas_and_numbers_for_numbers():
    table = pd.DataFrame({"=1+1": pd.Categorical(["@x", "-2.5", None, " =A1"]), "n": -np.ones(4)})
    lines = ["'=1+1,n", "'@x,-1.0", "-2.5,-1.0", ",-1.0", "' =A1,-1.0"]
    assert to_csv(table).splitlines() == lines
