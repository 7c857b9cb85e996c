"""Files in the shapes that other tools export, with invented values, against their readings."""

import json
from pathlib import Path

import pytest

from mlcore import DataError, load_dataset

FOLDER = Path(__file__).parent / "export_cases"
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
# A case may allow a refusal or a notice in place of its reading. Only these two need that.
REFUSED, NOTICED = "flags-with-a-word.csv", "continuation-rows.csv"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_reads_as_expected(case):
    path, options = FOLDER / case["file"], case["options"]
    if case["file"] == REFUSED:
        with pytest.raises(DataError, match=case["or_refused_naming"]):
            load_dataset(path, **options)
        return
    data = load_dataset(path, **options)
    if case["file"] == NOTICED and "or_notice" in case:
        (notice,) = (notice for notice in data.notices if notice.is_danger)
        assert (notice.option, notice.column, notice.line) == ("item", "Handle", 3)
        return
    kinds = data.reading.kinds
    assert data.Y.shape == (case.get("rows", len(data.Y)), case.get("labels", data.Y.shape[1]))
    assert set(case.get("features", ())) <= set(data.X)
    assert {kinds[name] for name in case.get("numbers", ())} <= {"number"}
    assert {kinds[name] for name in case.get("dates", ())} <= {"date"}
    assert all(data.X[name].isna().any() for name in case.get("with_gaps", ()))
    for field in ("label_columns", "give_aways"):
        assert case.get(field) in (None, getattr(data.reading, field))
    assert not data.X.empty
