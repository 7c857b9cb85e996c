"""Small files that each show one way of saving data, against their right readings."""

import json

import pytest

from mlcore import load_dataset

from .reading import INPUTS, refusal, said, values

CASES = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_reads_as_expected(case):
    if "error" in case:
        message = refusal(load_dataset, INPUTS / case["file"], case["labels"])
        assert all(word in message for word in [*case["error"], case["file"]])
        return
    data = load_dataset(INPUTS / case["file"], case["labels"])
    for key, frame in (("X", data.X), ("Y", data.Y)):
        if key in case:
            assert list(values(frame).items()) == list(case[key].items())
        else:
            assert frame.to_numpy().tolist() == case[f"{key}_rows"]
    assert all(word in said(data).lower() for word in case.get("notice", []))
