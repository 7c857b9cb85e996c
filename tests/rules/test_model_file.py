import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given

from mlcore import DataError, load_model
from mlcore.rules.files.model_file import SavedModel
from tests.tables import models_and_rows

KEPT = Path(__file__).with_name("model-v1.json")


@given(models_and_rows())
def test_a_model_is_read_back_whole(case):
    saved = SavedModel(case[0], "gc-k", {"generations": 3}, id_columns=("id",))
    assert SavedModel.from_json(saved.to_whole_json(), "m.json") == saved


def test_a_file_of_version_1_opens_and_predicts_as_it_did():
    model = load_model(KEPT)
    rows = pd.DataFrame(
        {
            "size": [15, 5, None],
            "count": [0, 0, 0],
            "flag": [0, 1, 0],
            "colour": ["blue", "red", None],
            "day": ["2024-01-05", "2024-03-20", None],
        }
    )
    assert model.predict(rows).tolist() == [[1, 0, 0], [0, 1, 1], [0, 0, 0]]
    assert (model.voting, model.max_conditions) == ("weighted", 12)
    assert all(rule.genome for rule in model.rules_)
    assert (model.rules_.points_per_logit, model.rules_.unlearned) == (20, ())


@pytest.mark.parametrize(
    ("name", "predicted"),
    [
        ("model-v2.json", [[1, 0, 0], [0, 1, 1], [0, 0, 0]]),
        ("classes-v2.json", ["money", "rush", "other"]),
    ],
)
def test_a_file_of_version_2_opens_and_predicts_as_it_did(name, predicted):
    rows = pd.DataFrame(
        {
            "note": ["Please, a refund!", "displeased", None],
            "extras": ["gift", "gift;express", None],
            "age": ["25-44", "65+", "65+"],
            "amount": [300, 196, 195],
        }
    )
    assert load_model(KEPT.with_name(name)).predict(rows).tolist() == predicted


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "Upgrade rulescope"),
        ({"format": "other"}, "not a rulescope model"),
        ({"columns": []}, "is missing"),
        ({"pass_marks": [1]}, "pass marks"),
        ({"decision": {"by": "top", "k": 4}}, "from 1 to 3"),
        ({"decision": {"objective": ["hamming"]}}, "objective"),
        ({"decision": "gfm"}, "damaged"),
        ({"points_per_logit": 0}, "points_per_logit is not a number from"),
        ({"points_per_logit": float("nan")}, "points_per_logit is not a number from"),
        ({"points_per_logit": "20"}, "points_per_logit is not a number from"),
        ({"unlearned": ["ab"]}, "a reason in words"),
        ({"unlearned": {"no such label": "too rare"}}, "unlearned label is unknown"),
        ({"learner": "constant", "settings": {}}, "constant learns no rules"),
        ({"settings": {"colour": 1}}, "no parameter 'colour'"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(KEPT.read_bytes()) | change))
    with pytest.raises(DataError, match=rf"m\.json.*{message}"):
        load_model(tmp_path / "m.json")


def test_a_date_that_was_rewritten_day_first_is_not_guessed_at():
    with pytest.raises(DataError, match="year first"):
        SavedModel.from_json(KEPT.read_bytes().replace(b"2024-03-01T", b"01/03/2024 "), "m.json")
