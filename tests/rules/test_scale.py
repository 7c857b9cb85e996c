"""A weighted model's points mean what its own scale says."""

from dataclasses import replace

import pandas as pd
import pytest
from scipy.special import expit

from mlcore.data.columns import Column
from mlcore.rules.editing import Draft
from mlcore.rules.explaining import explain
from mlcore.rules.files.bundle import pack_rules, unpack_rules
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.guidance.text import keep_line
from mlcore.rules.parsing import RuleSyntaxError, parse_rules
from mlcore.rules.ruleset import Decision, RuleSet

BLANK = RuleSet(
    rules=(),
    columns=(Column("x", "number"),),
    labels=("ill", "rare"),
    baselines=(float(expit(-2)), 0.01),
    voting="weighted",
    pass_marks=(3, 1),
    points_per_logit=2.5,
    unlearned=(("rare", "only 3 training rows have it"),),
)
MODEL = parse_rules("IF x > 0 THEN ill +3\nIF x > 1 THEN ill +4", BLANK)
X = pd.DataFrame({"x": [0, 1, 2]})
RISKS = expit([-2, -2 + 3 / 2.5, -2 + 7 / 2.5])


def test_probabilities_and_explanations_use_the_models_scale():
    assert MODEL.predict_proba(X)[:, 0] == pytest.approx(RISKS)
    assert explain(MODEL, X[2:])[0].probability == pytest.approx(RISKS[2])


def test_starts_are_on_the_models_scale_both_ways():
    ranked = replace(MODEL, decision=Decision("top", k=1))
    assert ranked.starts == (-5, -11)
    assert ranked.predict_proba(X)[:, 0] == pytest.approx(RISKS)
    assert parse_rules("ill STARTS 5", ranked).baselines[0] == pytest.approx(expit(2))
    assert parse_rules("ill STARTS 62", ranked).starts[0] == 62
    with pytest.raises(RuleSyntaxError):
        parse_rules("ill STARTS 100", ranked)


def test_a_tuned_pass_mark_is_on_the_models_scale():
    draft = Draft(MODEL, X, [[0, 0], [0, 0], [1, 0]])
    draft.decide_by(Decision(objective="hamming"))
    assert 3 < draft.rules.pass_marks[0] <= 7


def test_a_kept_rules_points_are_converted_to_the_scale_of_guidance():
    assert keep_line(MODEL, MODEL[0]) == "KEEP IF x > 0 THEN ill +24"


def test_model_files_and_stored_runs_hold_each_scale_and_the_unlearned_labels():
    assert SavedModel.from_json(SavedModel(MODEL).to_json(), "m.json").rules == MODEL
    sizes = [MODEL, replace(MODEL, points_per_logit=20, unlearned=())]
    assert unpack_rules(pack_rules(sizes), MODEL.columns)[0] == sizes
