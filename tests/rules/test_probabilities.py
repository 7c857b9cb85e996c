"""The Python module and the command give the probabilities of `predict_proba`."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mlcore import DataError
from mlcore.cli import main
from mlcore.data.columns import Column
from mlcore.rules.exports import export
from mlcore.rules.expressions import Condition
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.ruleset import Decision, Rule, RuleSet
from tests.rules.test_exports import python_probabilities

ROWS = pd.DataFrame(product([0.0, 1.0, 2.0, 3.0, np.nan], repeat=2), columns=["x", "y"])


def model(voting, *votes, baselines=(0.5, 0.3, 0.2), labels="abc", **more):
    """Give each rule's votes. Later rules cover more rows, and they read x and y in turn."""
    rules = tuple(
        Rule(Condition("xy"[n % 2], ">", 2.0 - n // 2), tuple(own), tuple(map(float, own.values())))
        for n, own in enumerate(votes)
    )
    columns = Column("x", "number"), Column("y", "number")
    marks = (1,) * len(labels) if voting == "weighted" else ()
    return RuleSet(rules, columns, tuple(labels), baselines, voting, marks, **more)


# Some are below their label's baseline, and a later rule may be stronger than an earlier one.
RATES = {"a": 0.6123, "b": 0.9}, {"a": 0.95, "c": 0.1}, {"c": 0.7001}, {"a": 0.2}, {"b": 1}
POINTS = {"a": 7, "b": -3}, {"a": 1, "c": 45}, {"c": -2}, {"a": -30}, {"b": 3}
GRADES = [f"grade {number}" for number in range(140)]
MODELS = {
    "any": model("any", *RATES),
    "any, grades": model("any", *RATES, baselines=(0.1, 0.3, 0.2), graded=True),
    "any, no rules": model("any"),
    "first": model("first", RATES[0], {}, *RATES[1:], last_number=2),
    "first, grades": model("first", *RATES, graded=True),
    "first, no rules": model("first"),
    # A rule as weak as 0.3 leaves another class more than its own, which is then capped.
    "class": model("class", {"c": 0.3}, {"a": 0.9}, {"c": 1}, {"b": 0.05}, last_number=1),
    "class, never seen": model("class", {"a": 0.6}, {"b": 0.7}, baselines=(0.8, 0.0, 0.0)),
    "class, no rules": model("class"),
    "weighted": model("weighted", *POINTS),
    "weighted, grades": model("weighted", *POINTS, graded=True),
    "weighted, no rules": model("weighted"),
    "top 2": model("weighted", *POINTS, decision=Decision("top", k=2)),
    "top 1, grades": model("weighted", *POINTS, decision=Decision("top", k=1), graded=True),
    "pocket": model("weighted", *POINTS, points_per_logit=1.37),
    "overflow": model("weighted", {"a": 9999, "b": -9999}, {"c": -690}, points_per_logit=1),
    "certain": model("weighted", *POINTS, baselines=(0.0, 1.0, 1e-200)),
    "many grades": model(
        "weighted", {GRADES[-1]: 9}, labels=GRADES, baselines=(0.1,) * len(GRADES), graded=True
    ),
}


@pytest.mark.parametrize("rules", MODELS.values(), ids=MODELS)
def test_the_python_module_gives_the_models_probabilities(rules):
    found = python_probabilities(rules, ROWS.to_dict("records"))
    assert_allclose(found, rules.predict_proba(ROWS), rtol=1e-12, atol=1e-300)
    assert "predict_proba" not in export(rules, "python")


@pytest.mark.parametrize("form", ["text", "csv"])
def test_a_list_of_rules_cannot_carry_probabilities(form):
    with pytest.raises(DataError, match=r"cannot carry probabilities\. Choose python or sql"):
        export(MODELS["any"], form, probabilities=True)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ROWS.assign(**{"id": range(len(ROWS)), "probability a": 2}).to_csv("new.csv", index=False)

    def run(rules, command, *words):
        (tmp_path / "model.json").write_bytes(SavedModel(rules).to_json())
        return main([command, "model.json", *words]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "rules",
    [MODELS["any"], MODELS["class"], model("weighted", *POINTS, decision=Decision("gfm"))],
    ids=["any", "class", "gfm"],
)
def test_the_command_adds_each_probability_to_the_last_bit(run, rules):
    _, out, _ = run(rules, "predict", "new.csv", "--keep", "id", "--probabilities")
    table = pd.read_csv(io.StringIO(out))
    assert list(table) == ["id", *"abc", "probability a", "probability b", "probability c"]
    assert table.iloc[:, 1:4].to_numpy().tolist() == rules.predict(ROWS).tolist()
    assert table.iloc[:, 4:].to_numpy().tolist() == rules.predict_proba(ROWS).tolist()


@pytest.mark.parametrize(
    ("rules", "words", "reason"),
    [
        (MODELS["any"], ["--keep", "probability a"], "is a label's probability"),
        (model("any", labels=["a", "b", "probability a"]), [], "Rename one"),
    ],
)
def test_the_command_gives_no_two_columns_one_name(run, rules, words, reason):
    assert run(rules, "predict", "new.csv", *words)[0] == 0
    status, out, err = run(rules, "predict", "new.csv", *words, "--probabilities")
    assert (status, out) == (2, "")
    assert reason in err


@pytest.mark.parametrize("form", ["python", "sql"])
def test_the_command_exports_probabilities(run, form):
    _, out, _ = run(MODELS["weighted"], "export", "--format", form, "--probabilities")
    assert out == export(MODELS["weighted"], form, probabilities=True)
