"""Each option about labels is a flag too."""

import json
from pathlib import Path

import pytest

from mlcore.cli import main

FOLDER = Path(__file__).parent / "label_cases"
TAGS = "tags-with-placeholders.csv --labels tags"


@pytest.mark.parametrize(
    ("words", "rows", "counts"),
    [
        ("tags-by-spaces.csv --labels faults --separator space", 40, [18, 20, 21]),
        ("tags-one-semicolon.csv --label tags --separator ; --separator ,", 40, [10, 16, 16]),
        ("blank-off-minus-unsure.csv --label-values blank=off,-1=unknown", 40, [16, 19, 20]),
        ("blank-off-minus-unsure.csv --label-values -1=unknown blank=off", 40, [16, 19, 20]),
        ("one-row-per-tag.csv --labels tag --item order", 29, [10, 16, 16]),
        (f"{TAGS} --top-labels 2", 40, [16, 16]),
        (f"{TAGS} --drop-labels bulk,late", 40, [16]),
        ("text-only.csv --merge-labels any=crack,leak,rust", 40, [40]),
    ],
)
def test_a_flag_reaches_the_reader(words, rows, counts, capsys, monkeypatch):
    monkeypatch.chdir(FOLDER)
    assert main(["describe", "--json", *words.split()]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["rows"], sorted(facts["label_rows"].values())) == (rows, counts)


@pytest.mark.parametrize("flag", ["--label-values", "--merge-labels"])
def test_a_flag_that_takes_pairs_says_so(flag, capsys):
    assert main(["describe", str(FOLDER / "text-only.csv"), flag, "rust"]) == 2
    assert flag in capsys.readouterr().err
