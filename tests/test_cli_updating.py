"""`rulescope update`, on synthetic parcels and a typed rule book."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mlcore import load_model
from mlcore.cli import main
from mlcore.rules.files.model_file import SavedModel
from tests.pages.test_updating import CHANGED, OLD

UPDATE = ["update", "book.txt", "old.csv", "new.csv", "-o", "m.json", "--hold-out", "0.25"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_bytes(OLD)
    (tmp_path / "new.csv").write_bytes(CHANGED)
    (tmp_path / "book.txt").write_text("4. IF km > 80 THEN late\n7. IF kg > 80 THEN late\n")
    return lambda *words: (main(words), *capsys.readouterr())


def test_rules_that_fail_the_check_are_updated_and_keep_their_numbers(run):
    status, text, _ = run("check", "book.txt", "new.csv", "--then", "old.csv")
    assert (status, "rule 7" in text.splitlines()[0]) == (1, True)
    status, text, _ = run(*UPDATE)
    assert status == 0
    assert text.startswith("Updated with 200 new rows: 1 rule unchanged, 1 dropped, 1 added.")
    assert "7. IF kg > 80 THEN late\n  Dropped, " in text
    rules = load_model("m.json").rules_
    assert (rules.numbers, rules.labels) == ((4, 8), ("late", "insured"))
    assert run("check", "m.json", "new.csv")[0] == 0


def test_a_change_can_be_declined_but_not_a_rule_that_stays(run):
    assert run(*UPDATE, "--decline", "7", "8")[0] == 0
    assert load_model("m.json").rules_.numbers == (4, 7)
    status, _, error = run(*UPDATE, "--decline", "4")
    assert (status, "Those that do: 7, 8" in error) == (2, True)


@pytest.mark.parametrize("merged", ["odd", "far"])
@pytest.mark.parametrize("as_tags", [False, True])
def test_a_model_remembers_its_merged_labels(run, merged, as_tags):
    for name, content in [("old.csv", OLD), ("new.csv", CHANGED)]:
        table = pd.read_csv(io.BytesIO(content))[["km", "kg"]]
        labels = {"far": table.km > 80, "near": table.km < 20}
        labels |= {"heavy": table.kg > 70, "light": table.kg < 30}
        Y = pd.DataFrame(labels)
        tags = pd.Series([";".join(Y.columns[row]) for row in Y.to_numpy()], name="tags")
        table.join(tags if as_tags else Y.astype(int)).to_csv(name, index=False)
    merge = "--merge-labels", f"{merged}=far,near"
    assert run("fit", "old.csv", "-o", "old.json", *merge, "--set", "generations=3")[0] == 0
    load_model("old.json").save("old.json")
    assert run("check", "old.json", "old.csv") == run("check", "old.json", "old.csv", *merge)
    assert run("update", "old.json", *UPDATE[2:])[0] == 0
    assert set(load_model("m.json").rules_.labels) == {merged, "heavy", "light"}

    if merged == "odd":  # A model that was fitted in Python knows of no merge.
        replace(SavedModel.load("old.json"), merged_labels={}).save("old.json")
        status, _, error = run("update", "old.json", *UPDATE[2:])
        assert (status, "merged from some of 'far', 'near'" in error) == (2, True)


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_a_new_class_fails_the_check_and_takes_over_from_the_old_one(run, voting):
    for name, content, near in [("old.csv", OLD, "bike"), ("new.csv", CHANGED, "drone")]:
        table = pd.read_csv(io.BytesIO(content))[["km", "kg"]]
        carriers = np.select([table.kg > 70, table.km < 40], ["truck", near], "van")
        table.assign(label=carriers).to_csv(name, index=False)
    settings = "--set", f"voting={voting}", "generations=3", "--hold-out", "0.25"
    assert run("fit", "old.csv", "-o", "old.json", *settings)[0] == 0
    assert run("check", "old.json", "new.csv")[0] == 1
    assert run("update", "old.json", *UPDATE[2:])[0] == 0
    assert run("check", "m.json", "new.csv")[0] == 0
    predicted = load_model("m.json").predict(table) @ np.arange(4)
    assert np.mean(np.array(load_model("m.json").rules_.labels)[predicted] == carriers) > 0.9
