import json
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score

import mlcore
from tests.tables import mixed_table

EXAMPLE = Path(__file__).parents[1] / "docs" / "example.ipynb"
X, Y = mixed_table(400)


def fitted(Y=Y, **settings):
    return mlcore.GCClassifier(generations=5, random_state=0, **settings).fit(X[:300], Y[:300])


def test_the_example_runs(monkeypatch):
    monkeypatch.setattr("webbrowser.open", (opened := []).append)
    names, statuses = {}, []
    for cell in json.loads(EXAMPLE.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
        if opened and not statuses:
            with urlopen(opened[0]) as page:
                statuses.append(page.status)
    assert statuses == [200]
    assert str(names["edited"].rules_) == str(names["model"].rules_)


def test_rules_show_as_a_list_in_which_users_text_stays_text():
    html = fitted(Y.add_prefix("<i>")).rules_._repr_html_()
    assert "<i>" not in html
    assert html.count('class="rule-group"') == Y.shape[1]


@pytest.mark.parametrize("voting", ["any", "weighted", "first"])
def test_the_table_has_each_labels_and_each_rules_figures(voting):
    model, weights = fitted(voting=voting), np.arange(100.0)
    table = mlcore.rule_scores(model, X[300:], Y[300:][Y.columns[::-1]], weights)
    labels, given = table.xs("all", level="rule"), model.predict(X[300:])
    for name, reference in (("precision", precision_score), ("recall", recall_score)):
        expected = reference(Y[300:], given, average=None, sample_weight=weights)
        np.testing.assert_allclose(labels[name].fillna(0), expected)
    assert set(table.index.get_level_values("rule")) == {"all", *model.rules_.numbers}
    as_array = mlcore.rule_scores(model, X[300:], Y[300:].to_numpy(), weights)
    pd.testing.assert_frame_equal(as_array, table)


def test_the_table_takes_labels_in_the_form_that_fit_took():
    names = [set(Y.columns[row > 0]) for row in Y.to_numpy()]
    classes = pd.Series(np.where(Y.iloc[:, 0], "b", np.where(Y.iloc[:, 1], "a", "c")))
    assert mlcore.rule_scores(fitted(names), X, names).loc[Y.columns[0]].recall["all"] > 0.5
    rows = classes != "a"
    assert mlcore.rule_scores(fitted(classes), X[rows], classes[rows]).loc["b"].recall["all"] > 0.5
    with pytest.raises(mlcore.DataError, match="The model's labels are"):
        mlcore.rule_scores(fitted(), X, Y.add_prefix("other "))


def test_the_chart_has_the_history():
    chart = mlcore.fitness_chart(model := fitted())
    assert list(chart.data[1].y) == model.history_.best_fitness.tolist()


def test_a_table_that_does_not_suit_the_model_is_refused_before_a_server_starts():
    with pytest.raises(mlcore.DataError, match="lacks the model's 'size'"):
        mlcore.explore(X.iloc[:, 1:].join(Y), model=fitted())
