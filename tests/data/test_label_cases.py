"""Labels, headers and amounts as people record them, against their right readings."""

import json
from pathlib import Path

import pytest

from mlcore import load_dataset

FOLDER = Path(__file__).parent / "label_cases"
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_reads_as_expected(case):
    data = load_dataset(FOLDER / case["file"], **case["options"])
    assert len(data.X) == len(data.Y) == case["rows"]
    assert sorted(data.Y.sum()) == case["positives"]
    assert data.Y.isna().sum().sum() == case["unknown"]
    if "features" in case:
        assert list(data.X) == case["features"]
    for name, total in case.get("sums", {}).items():
        assert data.X[name].sum() == pytest.approx(total)
