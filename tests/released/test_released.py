"""What 0.1.0 stored opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from mlcore import load_model
from mlcore.data.loading import load_rows
from mlcore.runs.editor import Work
from mlcore.runs.scheduler import Queue
from mlcore.runs.store import Store

HERE = Path(__file__).parent
EXPECTED, SIZES = (json.loads((HERE / n).read_bytes()) for n in ("expected.json", "sizes.json"))
RUNS = {own["name"]: run_id for run_id, own in EXPECTED["runs"].items()}


@pytest.fixture
def store(tmp_path):
    return Store(shutil.copytree(HERE / "home", tmp_path / "home"), Queue(slots=2))


@pytest.mark.parametrize("name", RUNS)
def test_a_run_shows_what_it_showed(store, name):
    expected, sizes, run = EXPECTED["runs"][RUNS[name]], SIZES[RUNS[name]], store.open(RUNS[name])
    bench = Work(run, is_own=True).bench()
    rules = bench.draft.rules
    assert (run.record.name, list(run.data.X)) == (name, expected["features"])
    assert (str(rules), len(rules)) == (expected["rules"], expected["n_rules"])
    assert round(bench.current.score(expected["metric"], "test"), 3) == expected["held_out"]
    assert (bench.size, bench.draft.n_edits) == (sizes["shown"], sizes["edits"])
    assert list(map(rules.rule_text, bench.draft.switched_off)) == sizes["switched_off"]
    assert list(map(str, bench.path)) == sizes["sizes"]
    generations = range(run.record.generation + 1)
    assert [str(run.look(own).tried.rules) for own in generations] == expected["by_generation"]


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_predicts_as_it_did(name):
    model, expected = load_model(HERE / f"models/{name}.json"), EXPECTED["models"][name]
    rows = load_rows(HERE / "orders.csv", model.rules_.used_columns, model.rules_.labels)
    assert str(model.rules_) == expected["rules"]
    assert ["".join(map(str, row)) for row in model.predict(rows.X)] == expected["predicted"]
