"""Small files that each show one way of saving data, against their right readings."""

import json
from pathlib import Path

import pandas as pd
import pytest

from mlcore import DataError, load_dataset

INPUTS = Path(__file__).parent / "inputs"
CASES = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_reads_as_expected(case):
    if "error" in case:
        with pytest.raises(DataError) as raised:
            load_dataset(INPUTS / case["file"], case["labels"])
        for word in [*case["error"], case["file"]]:
            assert word in str(raised.value)
        return
    data = load_dataset(INPUTS / case["file"], case["labels"])
    for key, frame in (("X", data.X), ("Y", data.Y)):
        if key in case:
            found = [(name, [None if pd.isna(v) else v for v in frame[name]]) for name in frame]
            assert found == list(case[key].items())
        else:
            assert frame.to_numpy().tolist() == case[f"{key}_rows"]
    for word in case.get("notice", []):
        assert word in " ".join(data.notices).lower()
