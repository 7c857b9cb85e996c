import json
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlcore import load_model
from mlcore.cli import main
from mlcore.commands import reading

QUICK = ["--set", "generations=3", "population_size=30"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.integers(10, size=90), "zip": rng.choice(["01", "02"], 90)})
    table["big, heavy"] = (table["size"] > 5).astype(int)
    table["north"] = (table["zip"] == "01").astype(int)
    table[:60].to_csv(folder / "train.csv", index=False)
    table[60:].to_csv(folder / "test.csv", index=False)
    (folder / "tags.csv").write_text("n;day;tags\n1.234;01/02/2024;a|b\n2.345;02/03/2024;b\n")
    assert main(["fit", str(folder / "train.csv"), "-o", str(folder / "model.json"), *QUICK]) == 0
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    return lambda *words: (main(words), *capsys.readouterr())


def imported_by(*words):
    code = "import sys, mlcore.cli\ntry: mlcore.cli.main()\nfinally: print(*sys.modules)"
    root = Path(__file__).parents[1]
    command = [sys.executable, "-c", code, *map(str, words)]
    return set(subprocess.check_output(command, cwd=root, text=True).split())


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        ([], ["big, heavy", "north"]),
        (["--labels", "-1"], ["north"]),
        (["--labels", "north"], ["north"]),
        (["--labels", "big, heavy"], ["big, heavy"]),
        (["--labels", "north", "big, heavy"], ["north", "big, heavy"]),
    ],
)
def test_describe_takes_labels_in_each_form(run, words, labels):
    facts = json.loads(run("describe", "train.csv", "--json", *words)[1])
    assert list(facts["label_rows"]) == labels
    assert (facts["rows"], facts["features"]) == (60, 4 - len(labels))


def test_corrections_reach_the_reader(run):
    words = ["describe", "tags.csv", "--labels", "tags", "--json"]
    assert run(*words)[0] == 2
    facts = json.loads(run(*words, "--decimal", ",", "--month-first")[1])
    assert facts["label_rows"] == {"a": 1, "b": 2}
    assert facts["reading"]["kinds"] == {"n": "number", "day": "date"}
    words = ["--labels", "-1", "--kind", "zip=number", "--drop", "size,zip", "--json"]
    reading = json.loads(run("describe", "train.csv", *words)[1])["reading"]
    assert (reading["kinds"]["zip"], list(reading["left_out"])) == ("number", ["size", "zip"])


def test_describe_in_words(run):
    assert "train (CSV): 60 rows, 2 features, 2 labels" in run("describe", "train.csv")[1]


def test_fit_never_trains_on_the_test_file(run, folder):
    status, out, err = run("fit", "train.csv", "--test", "test.csv", "-o", "m.json", *QUICK)
    assert status == 0
    assert out.index("30 held-out rows") < out.index("60 training rows")
    assert "Generation" not in err
    tested, untested = (json.loads((folder / n).read_bytes()) for n in ("m.json", "model.json"))
    assert tested.pop("track_record") != untested.pop("track_record")
    assert tested == untested


def test_fit_types_its_settings_and_shows_progress_on_a_terminal(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    words = ["--set", "archive=false", "mutation_rate=1", "max_conditions=None", "--seed", "7"]
    assert "Generation 3 of 3" in run("fit", "train.csv", "-o", "m.json", *QUICK, *words)[2]
    model = load_model("m.json")
    assert (model.archive, model.mutation_rate, model.max_conditions) == (False, 1.0, None)
    assert model.random_state == 7


def test_predict_writes_a_column_for_each_label(run):
    rows = pd.read_csv("test.csv", dtype={"zip": str})
    rows[["zip", "size"]].to_csv("new.csv", index=False)
    assert run("predict", "model.json", "new.csv", "-o", "out.csv")[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), rows[["big, heavy", "north"]])


def test_export_prints_the_rules(run):
    rules = load_model("model.json").rules_
    assert rules.rule_text(rules[0]) in run("export", "model.json", "--format", "text")[1]
    assert "parcels" in run("export", "model.json", "--format", "sql", "--table", "parcels")[1]


def test_sql_keeps_the_ids_of_the_training_file_unless_told_otherwise(run):
    table = pd.read_csv("train.csv").assign(parcel_id=[f"P-{7 * n}" for n in range(60)])
    table.to_csv("ids.csv", index=False)
    assert run("fit", "ids.csv", "--labels", "north", "-o", "ids.json", *QUICK)[0] == 0
    assert "P-7" not in Path("ids.json").read_text()
    load_model("ids.json").save("again.json")
    load_model("ids.json").fit(table[["size"]], table[["north"]]).save("refitted.json")

    def exported(model, *words):
        _, sql, notes = run("export", model, "--format", "sql", *words)
        with closing(sqlite3.connect(":memory:")) as database:
            table.to_sql("data", database)
            return list(pd.read_sql(sql, database)), notes

    names, notes = exported("ids.json")
    assert names == exported("again.json")[0] == ["parcel_id", "north"]
    assert "keeps 'parcel_id'" in notes
    assert "runs only in SQLite" in notes
    assert exported("ids.json", "--keep", "size", "--dialect", "sqlite") == (["size", "north"], "")
    assert exported("ids.json", "--keep-none")[0] == exported("refitted.json")[0] == ["north"]
    assert run("export", "ids.json", "--format", "text")[0] == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("describe absent.csv", "absent.csv"),
        ("describe train.csv --labels nort", "Did you mean 'north'"),
        ("describe train.csv --kind zip", "zip=category"),
        ("describe train.csv --header-row x", "--header-row"),
        ("fit train.csv", "--output"),
        ("fit train.csv -o absent/m.json", "absent/m.json"),
        ("fit train.csv -o .", "not a regular file"),
        ("fit train.csv -o train.csv", "would be lost"),
        ("fit train.csv -o m.json --set generations=many", "whole number"),
        ("fit train.csv -o m.json --set archive=maybe", "True or False"),
        ("fit train.csv -o m.json --set speed=3", "no parameter 'speed'"),
        ("fit train.csv -o m.json --seed -1", "seed"),
        ("fit train.csv -o m.json --learner oak", "no learner 'oak'"),
        ("predict absent.json test.csv", "absent.json"),
        ("predict train.csv test.csv", "not a rulescope model"),
        ("predict model.json tags.csv", "'size'"),
        ("export model.json --format pdf", "pdf"),
        ("--port 70000", "65535"),
        ("--data-dir model.json", "must be a folder"),
        ("--home model.json/runs", "another --home"),
        ("--base-path https://example.org/rules", "a plain path"),
    ],
)
def test_a_mistake_gives_one_message_and_status_2(run, words, cause):
    status, out, err = run(*words.split())
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err


def test_a_busy_port_is_refused(run):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        status, _, err = run("--port", str(busy.getsockname()[1]))
    assert status == 2
    assert "another --port" in err


def test_help_and_predict_import_nothing_that_they_can_do_without(folder):
    assert not imported_by("--help") & {"numpy", "pandas", "streamlit"}
    modules = imported_by("predict", folder / "model.json", folder / "test.csv")
    assert "mlcore.commands" in modules
    assert not modules & {"numba", "sklearn", "streamlit"}


@pytest.mark.parametrize(
    ("word", "kind"),
    [
        ("pay=text", "text"),
        ("pay=low,fair,high", ["low", "fair", "high"]),
        ("pay=<=1,000;more", ["<=1,000", "more"]),
    ],
)
def test_a_kind_may_be_an_order(word, kind):
    assert reading._kind(word, {"pay"}) == ("pay", kind)


def test_fit_gives_no_precision_for_a_label_that_is_left_to_a_person(run):
    settings = "--set", "voting=weighted", "--set", "guidance=north PRECISION 1"
    _, printed, _ = run("fit", "train.csv", "-o", "told.json", *settings, *QUICK)
    line = next(line for line in printed.splitlines() if line.startswith("north"))
    assert line.split()[2] == "-"
    assert "Given to no row (left to a person" in printed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_fit_reads_guidance_from_a_file(run, folder, encoding):
    (folder / "told.txt").write_bytes("# né\r\nNEVER zip\r\nnorth PRECISION 1\r\n".encode(encoding))
    words = "fit", "train.csv", "-o", "told.json", "--guidance", "told.txt"
    status, _, notes = run(*words, *QUICK)
    model = load_model(folder / "told.json")
    assert (status, model.guidance) == (0, "# né\nNEVER zip\nnorth PRECISION 1")
    assert "Line 3 of the guidance: A precision of 100% cannot be promised" in notes
    assert "ender cannot obey guidance" in run(*words, "--learner", "ender")[2]


def test_fit_holds_out_a_share_and_scores_each_label(run):
    printed = run("fit", "train.csv", "-o", "held.json", "--hold-out", "0.25", *QUICK)[1]
    assert "15 held-out rows" in printed
    assert ["1.000", "1.000", "1"] in [
        own.split()[2:] for own in printed.split("\n") if "north" in own
    ]
    assert run("fit", "train.csv", "-o", "held.json", "--hold-out", "25")[0] == 2


def test_fit_takes_a_column_of_weights(run):
    assert run("fit", "train.csv", "-o", "weighed.json", "--weight", "size", *QUICK)[0] == 0
    assert list(load_model("weighed.json").feature_names_in_) == ["zip"]


def test_predictions_carry_columns_as_they_were_written(run):
    plain = run("predict", "model.json", "test.csv")[1].splitlines()
    kept = run("predict", "model.json", "test.csv", "--keep", "zip,size")[1].splitlines()
    given = (own.split(",") for own in Path("test.csv").read_text().splitlines())
    assert kept == [f"{own[1]},{own[0]},{labels}" for own, labels in zip(given, plain, strict=True)]
    assert "no column 'id'" in run("predict", "model.json", "test.csv", "--keep", "id")[2]


def test_fit_lists_labels_without_rules_once_and_warns_of_past_dates(run, folder):
    table = pd.DataFrame({"when": pd.date_range("1994-01-01", periods=20).repeat(4)})
    table["fraud"] = (table.when < "1994-01-08").astype(int)
    table["rare"] = (table.index == 50).astype(int)
    table.to_csv(folder / "claims.csv", index=False)
    status, out, err = run("fit", "claims.csv", "--labels", "-2", "-o", "claims.json", *QUICK)
    assert status == 0
    assert "Warning: Only past dates in 'when' can meet rule 1, which" in err
    (reason,) = load_model("claims.json").rules_.labels_without_rules
    assert f"1 label has no rules:\n  {reason}: 'rare'\n" in out
    assert (out + err).count("rare") == 1


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == "rulescope 0.3.0\n"
