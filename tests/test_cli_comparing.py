import json
import sys
from pathlib import Path

import pandas as pd
import pytest

from mlcore import load_model, make_learner
from mlcore.cli import main
from mlcore.commands import console
from mlcore.metrics import METRICS
from tests.tables import mixed_table

COMPARE = "compare a.csv --folds 2 -o out.csv --learners "


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, n_rows in {"a.csv": 60, "b.csv": 80}.items():
        pd.concat(mixed_table(n_rows), axis=1).to_csv(name, index=False)
    rows = [f"s{n};{name};0,{n + lead};{n}" for n in range(6) for lead, name in enumerate("ABC")]
    lines = ["Dataset;Learner;hamming;cost", *rows, "s0;D;0,1;1"]
    Path("scores.csv").write_text("\n".join(lines))
    return lambda words: (main(words.split()), *capsys.readouterr())


def test_compare_writes_a_row_for_each_cell_and_rank_reads_them(run):
    status, out, _ = run("compare a.csv b.csv --learners br-tree,constant --folds 2 -o out.csv")
    table = pd.read_csv("out.csv")
    assert list(table.columns[: 2 + len(METRICS)]) == ["dataset", "learner", *METRICS]
    assert table["dataset"].tolist() == ["a", "a", "b", "b"]
    assert (status, table["learner"].tolist()) == (0, ["br-tree", "constant"] * 2)
    assert "Too few data sets" in " ".join(out.split())
    assert not Path("out.csv.progress").exists()
    facts = json.loads(run("rank out.csv --metric hamming --json")[1])
    assert (facts["mean_ranks"], facts["friedman"]) == ({"br-tree": 1, "constant": 2}, None)
    assert run("rank out.csv --metric micro_f1 --latex")[1].count(r"\pm") == 4


def test_a_model_file_gives_its_settings(run):
    make_learner("gc-k", generations=2, max_conditions=2).fit(*mixed_table(60)).save("m.json")
    run(COMPARE + "m.json,gc-k --set generations=2 max_conditions=2")
    saved, typed = pd.read_csv("out.csv")[["micro_f1", "size"]].to_numpy().tolist()
    assert saved == typed
    assert 0 < saved[1] <= 2


def test_fit_saves_a_learner_that_is_not_evolved(run):
    assert run("fit a.csv --learner ender --set n_rules=2 objective=hamming -o m.json")[0] == 0
    assert load_model("m.json").n_rules == 2


def test_an_interrupted_comparison_goes_on_where_it_stopped(run, monkeypatch):
    def interrupt(text):
        if text.startswith("3 of"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(console, "show_progress", interrupt)
        status, _, err = run(COMPARE + "br-tree,constant")
    assert (status, Path("out.csv").exists()) == (130, False)
    assert "The same command does the rest" in err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    err = run(COMPARE + "br-tree,constant")[2]
    assert "Resuming, with 3 of 4" in err
    assert "4 of 4 fits done" in err
    assert pd.read_csv("out.csv")["folds"].tolist() == [2, 2]


def test_rank_reads_a_table_from_elsewhere(run):
    status, out, err = run("rank scores.csv --metric hamming --json")
    facts = json.loads(out)
    assert (status, facts["mean_ranks"]) == (0, {"A": 1, "B": 2, "C": 3})
    assert facts["friedman"]["statistic"] == pytest.approx(12)
    assert "D is left out" in err
    out = run("rank scores.csv --metric hamming --better higher --learners a,b --control A")[1]
    assert "A is worse than B" in " ".join(out.split())


def test_rank_points_out_a_name_that_is_spelt_in_two_ways(run):
    Path("scores.csv").write_text(Path("scores.csv").read_text().replace("s1;C", "s1;c"))
    assert "'C' and 'c' in 'learner'" in run("rank scores.csv --metric hamming")[2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (COMPARE + "oak", "no learner 'oak'"),
        (COMPARE + "clr --set k=3", "parameter 'k'"),
        (COMPARE + "clr --folds 1", "at least 2 folds"),
        (COMPARE + "clr --folds 61", "a has 60"),
        (COMPARE + "clr --seeds 0", "--seeds"),
        (COMPARE + "clr --seed -1", "seed"),
        (COMPARE + "clr --jobs 0", "--jobs"),
        (COMPARE + "clr --time-limit nan", "time limit"),
        (COMPARE + "clr --metric f2", "no metric 'f2'"),
        (COMPARE + "clr -o a.csv", "would be lost"),
        (COMPARE + "clr --progress b.csv", "not a progress file"),
        (COMPARE + ",", "0 fits"),
        ("fit absent.csv --learner ml-knn -o m.json", "ml-knn cannot be saved"),
        ("rank scores.csv --metric haming", "Did you mean 'hamming'"),
        ("rank scores.csv --metric cost", "--better"),
        ("rank scores.csv --metric learner", "holds names"),
        ("rank scores.csv --metric hamming --learners A,Z", "no learner 'Z'"),
        ("rank scores.csv --metric hamming --learners A", "two learners"),
        ("rank scores.csv --metric hamming --control D", "not among those ranked"),
        ("rank a.csv --metric hamming", "no column 'dataset'"),
    ],
)
def test_a_mistake_gives_one_message_and_status_2(run, words, cause):
    status, out, err = run(words)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
