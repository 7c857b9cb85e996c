"""No command writes over a file that it reads.

A hard link stands in for a disk that ignores case: either way, one file has two names.
"""

from pathlib import Path

import pandas as pd
import pytest

from mlcore import make_learner
from mlcore.cli import main
from mlcore.commands import console
from tests.tables import mixed_table

ARFF = "@relation r\n@attribute x numeric\n@attribute y {0,1}\n@data\n" + "1,0\n2,1\n" * 10
COMPARE = "compare a.csv tags-train.arff --folds 2 --learners constant"


@pytest.fixture(scope="module")
def model():
    return make_learner("ender", n_rules=2).fit(*mixed_table(60))


@pytest.fixture
def run(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model.save("model.json")
    pd.concat(mixed_table(60), axis=1).to_csv("a.csv", index=False)
    Path("tags-train.arff").write_text(ARFF)
    Path("tags-test.arff").write_text(ARFF)
    Path("tags.xml").write_text('<labels><label name="y"/></labels>')
    Path("guidance.txt").write_text("NEVER x")
    return lambda words: (main(words.split()), capsys.readouterr().err)


@pytest.mark.parametrize(
    ("words", "read"),
    [
        ("fit a.csv -o", "a.csv"),
        ("fit tags-train.arff -o", "tags.xml"),
        ("fit tags-train.arff --test tags-test.arff -o", "tags-test.arff"),
        ("fit tags-train.arff --guidance guidance.txt -o", "guidance.txt"),
        ("predict model.json a.csv -o", "a.csv"),
        ("predict model.json a.csv -o", "model.json"),
        ("predict model.json tags-test.arff -o", "tags.xml"),
        ("export model.json -o", "model.json"),
        (f"{COMPARE} -o", "tags-train.arff"),
        (f"{COMPARE} -o", "tags.xml"),
        (f"{COMPARE},model.json -o", "model.json"),
        (f"{COMPARE} --progress guidance.txt -o", "guidance.txt"),
        (f"{COMPARE} -o out.csv --progress", "a.csv"),
        (f"{COMPARE} -o out.csv --progress", "tags.xml"),
    ],
)
@pytest.mark.parametrize("link", [Path.hardlink_to, Path.symlink_to])
def test_an_input_is_refused_as_an_output_under_any_name(run, words, read, link):
    before = Path(read).read_bytes()
    link(Path("other"), read)
    status, message = run(f"{words} other")
    assert status == 2
    assert "would be lost" in message
    assert Path("other").read_bytes() == Path(read).read_bytes() == before


def test_a_copy_of_an_input_may_be_replaced(run):
    Path("copy.csv").write_bytes(Path("a.csv").read_bytes())
    assert run("predict model.json a.csv -o copy.csv")[0] == 0
    assert Path("copy.csv").read_bytes() != Path("a.csv").read_bytes()


def test_the_scores_and_the_progress_file_cannot_share_a_new_name(run):
    assert "would be lost" in run(f"{COMPARE} -o out.csv --progress ./out.csv")[1]
    assert not Path("out.csv").exists()


def test_a_new_progress_file_that_turns_out_to_be_the_output_is_kept(run, monkeypatch):
    def ignore_case(text):
        if text.startswith("4 of 4") and not Path("Out.csv").exists():
            Path("Out.csv").hardlink_to("out.csv")

    monkeypatch.setattr(console, "show_progress", ignore_case)
    assert "would be lost" in run(f"{COMPARE} -o Out.csv --progress out.csv")[1]
    assert "Resuming, with 4 of 4" in run(f"{COMPARE} -o scores.csv --progress out.csv")[1]


def test_a_file_with_two_names_counts_as_one_data_set(run):
    Path("other.csv").hardlink_to("a.csv")
    run("compare a.csv other.csv --folds 2 --learners constant -o out.csv")
    assert pd.read_csv("out.csv")["dataset"].tolist() == ["a"]
