"""What is past a limit is refused, even with little memory, and what is at it works."""

import gzip
import json
import re
import subprocess
import sys
import tracemalloc
import zipfile
from dataclasses import replace
from inspect import signature
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import synthetic
from mlcore import DataError, check_rules, load_dataset, make_learner, rule_scores, suspect_labels
from mlcore.cli import main
from mlcore.commands.serve import SHARED_UPLOAD_MEGABYTES
from mlcore.data.dataset import Dataset
from mlcore.data.formats import archives
from mlcore.data.loading import load_rows
from mlcore.data.splits import Split, hold_out
from mlcore.evaluation import comparison
from mlcore.evaluation.suspects import search
from mlcore.evaluation.tuning import sweeps
from mlcore.features import binning
from mlcore.learners import ender_booster, gc_memory
from mlcore.rules.editing import Draft
from mlcore.rules.explaining import explain
from mlcore.rules.exports import export
from mlcore.rules.expressions import And, Condition, Formula, Not, Operation, Or
from mlcore.rules.files import model_file
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.guidance.text import read_guidance
from mlcore.rules.parsing import parse_rule
from mlcore.rules.ruleset import MOST_POINTS, Rule
from mlcore.rules.track.counting import TriedRows, count_record
from mlcore.runs.jobs.queue import Queue
from mlcore.support import limits, memory
from pages.views.evolve import settings_link
from tests.rules import toy

ROOT = Path(__file__).parents[1]
TICKETS = ROOT / "sample_data/tickets.csv"
CAPPED = """
import json, resource, sys
import psutil
import mlcore.commands.describe, mlcore.commands.export, mlcore.commands.fit
from mlcore.cli import main
cap = psutil.Process().memory_info().vms + 600 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
print([main(arguments) for arguments in json.loads(sys.argv[1])])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_refusals_need_little_memory(tmp_path):
    (tmp_path / "endless.csv.gz").write_bytes(gzip.compress(b"1,0\n" * 2**22) * 1000)
    with zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("t.csv", "a,b\n")
        zipped.infolist()[0].file_size = 2**31 - 1
    (tmp_path / "wide.txt").write_text("2 2000000000 2\n0 1:1\n1 2:1\n")
    (tmp_path / "deep.json").write_text("[" * 200_000 + "]" * 200_000)
    with (tmp_path / "large.json").open("wb") as file:
        file.truncate(2**33)
    huge_run = ["population_size=20000", "generations=10000", "n_genes=16", "head_length=99"]
    cases = {
        "endless.csv.gz is over the limit of 1 GiB": ["describe", "endless.csv.gz"],
        "large.zip is over the limit of 1 GiB": ["describe", "large.zip"],
        "2,000,000,000 features are too many": ["describe", "wide.txt"],
        "nested more than 120 deep": ["export", "deep.json"],
        "over the limit of 100 MiB": ["export", "large.json"],
        "more than is free": ["fit", str(TICKETS), "-o", "m.json", "--set", *huge_run],
    }
    command = [sys.executable, "-c", CAPPED, json.dumps([*cases.values()])]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == str([2] * len(cases))
    assert [words for words in cases if words not in done.stderr] == []


@pytest.fixture(scope="module")
def tickets():
    data = load_dataset(TICKETS)
    return data, make_learner("gc-k", generations=1, random_state=0).fit(data.X, data.Y).rules_


def nested(kind, n_levels):
    body = Condition("last_bill", ">", 0.0)
    for level in range(n_levels - (kind == "formula")):
        if kind == "formula":
            body = Operation("−", 1.0, body)
        elif kind == "not":
            body = Not(body)
        else:
            body = (And, Or)[level % 2]((Condition("days_open", ">", float(level)), body))
    return Formula(body, ">", 0.0) if kind == "formula" else body


@pytest.mark.parametrize("kind", ["not", "joins", "formula"])
def test_the_deepest_rule_works_and_a_deeper_one_is_refused(tickets, kind):
    data, like = tickets
    deepest, deeper = (
        replace(like, rules=(Rule(nested(kind, limits.MAX_DEPTH + more), like.labels[:1], (1.0,)),))
        for more in (0, 1)
    )
    rules = SavedModel.from_json(SavedModel(deepest).to_json(), "m.json").rules
    read = replace(like, rules=(parse_rule(str(rules), like),))
    expected = rules.predict(data.X)
    assert (read.predict(data.X) == expected).all()
    exec(export(rules, "python"), module := {})
    assert bool(module["predict"](data.X.iloc[0].to_dict())) == expected[0].any()
    assert explain(rules, data.X[:1])[0].predicted == expected[0].any()
    with pytest.raises(DataError, match="120 deep"):
        SavedModel.from_json(SavedModel(deeper).to_json(), "m.json")
    with pytest.raises(DataError, match="120 deep"):
        parse_rule(str(deeper), like)


@pytest.mark.parametrize(
    ("name", "longest", "more", "refusal"),
    [
        ("note", "a" * limits.MAX_CHARACTERS, "a", "1,000,001 characters"),
        ("tools", "a" * limits.MAX_CHARACTERS, "a", "1,000,001 characters"),
        ("tools", ";".join(f"i{n}" for n in range(limits.MAX_ITEMS)), ";a", "10,001 items"),
    ],
    ids=["text", "list", "items"],
)
def test_the_longest_cell_works_and_a_longer_one_is_refused(name, longest, more, refusal, tmp_path):
    notes = [f"please send me the refund of order {n}" for n in range(30)]
    X = pd.DataFrame({"note": notes, "tools": [["go", "c"], ["c"], ["r", "go"]] * 10}, dtype=object)
    y, path, kinds = [0, 1] * 15, tmp_path / "t.csv", {"note": "text", "tools": "list"}
    model = make_learner("gc-k", generations=1, random_state=0)
    model.set_params(guidance="KEEP IF note contains me AND tools has go THEN y")
    X.at[2, name] = longest
    X.assign(y=y).to_csv(path, index=False)
    rules = model.fit(load_dataset(path, ["y"], kinds=kinds).X, y).rules_
    assert (rules.predict(X) == rules.predict(load_rows(path, rules.columns, ["y"]).X)).all()

    X.at[2, name] += more
    X.assign(y=y).to_csv(path, index=False)
    for where, route in (
        ("Row 3", lambda: model.predict(X)),
        ("Row 3", lambda: model.fit(X, y)),
        ("Row 1", lambda: explain(rules, X[2:3])),
        ("t.csv, line 4", lambda: load_dataset(path, ["y"], kinds=kinds)),
        ("t.csv, line 4", lambda: load_rows(path, rules.columns, ["y"])),
    ):
        with pytest.raises(DataError, match=f"^{where}: '{name}' has {refusal}.*Shorten it"):
            route()
    assert name not in load_dataset(path, ["y"], drop=[name]).X


def test_too_much_guidance_is_refused_where_it_passes_the_limit(tickets, tmp_path, capsys):
    data, most = tickets[0], "NEVER messages #...\n" * (limits.MAX_GUIDANCE_BYTES // 20)
    model = make_learner("gc-k", generations=1, guidance=most).fit(data.X, data.Y)
    assert "messages" not in str(model.rules_)
    with pytest.raises(DataError, match=r"^Line 1001 of the guidance: .* 20,000 bytes"):
        model.set_params(guidance=2 * most).fit(data.X, data.Y)
    (path := tmp_path / "told.txt").write_text(2 * most)
    assert main(["fit", str(TICKETS), "-o", str(tmp_path / "m"), "--guidance", str(path)]) == 2
    assert "told.txt: Guidance may take at most 20,000 bytes" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("statement", "at_limits", "past_limits", "refusal"),
    [
        ("MISS COSTS", ["0.000001", "1000000"], ["9e-7", "1000001"], "0.000001 to 1,000,000"),
        ("a FLAGS", ["1e-9", "100%"], ["0", "101%"], "above 0 and up to 1"),
        ("PRECISION", ["1e-9", "1"], ["0%", "1.01"], "above 0 and up to 1"),
    ],
)
def test_a_promise_keeps_to_its_range(statement, at_limits, past_limits, refusal):
    for amount in at_limits:
        assert len(read_guidance(f"{statement} {amount}", toy.BLANK).promises) == 1
    for amount in past_limits:
        with pytest.raises(DataError, match=f"^Line 1 of the guidance: .*{refusal}"):
            read_guidance(f"{statement} {amount}", toy.BLANK)


def test_one_edit_takes_only_so_many_rules_and_characters():
    draft, rule = Draft(toy.WEIGHTED, toy.X, toy.Y), "IF x > 1 THEN a +1"
    most_rules = f"{rule}\n" * limits.MAX_ADDED_RULES
    longest = rule.ljust(limits.MAX_TYPED_CHARACTERS)
    draft.add_lines(f"# A comment does not count.\n{most_rules}")
    draft.add(longest)
    with pytest.raises(DataError, match=r"^Line 201: At most 200 rules"):
        draft.add_lines(most_rules + rule)
    for edit in (draft.add, draft.add_lines, lambda text: draft.retype(0, text)):
        with pytest.raises(DataError, match="at most 100,000 characters, but this has 100,001"):
            edit(f"{longest} ")
    assert len(draft.rules) == len(toy.WEIGHTED) + limits.MAX_ADDED_RULES + 1


def numbered_words(n_words):
    return [f"w{number}" for number in range(n_words)]


def listed(n_words):
    return ", ".join(numbered_words(n_words))


@pytest.mark.parametrize(
    ("lines", "most", "refusal"),
    [
        (lambda n: "\n" * (n - 2) + "#", limits.MAX_TYPED_LINES, "at most 20,000"),
        (lambda n: "#" * (n - len("IF x > 1 THEN w0\n")), limits.MAX_TYPED_BYTES, "2 MiB"),
        (lambda n: f"LABELS {listed(n)}", limits.MAX_LABELS, "at most 10,000 labels"),
        (lambda n: f"READ c AS list {{{listed(n)}}}", limits.MAX_ITEMS, "at most 10,000 values"),
        (
            lambda n: f"READ x AS number WITH gaps {{{listed(n)}}}",
            limits.MAX_NAMED_GAPS,
            "at most 1,000 values",
        ),
        (lambda n: f"SCALE {n}", MOST_POINTS, "0.0001 to 10,000"),
    ],
    ids=["lines", "bytes", "labels", "values", "gaps", "scale"],
)
def test_the_largest_text_of_rules_opens_and_a_larger_one_is_refused(lines, most, refusal):
    largest, larger = (f"IF x > 1 THEN w0\n{lines(n)}".encode() for n in (most, most + 1))
    assert str(SavedModel.from_bytes(largest, "rules.txt").rules) == "IF x > 1 THEN w0"
    with pytest.raises(DataError, match=f"^rules.txt.*{refusal}"):
        SavedModel.from_bytes(larger, "rules.txt")


def test_only_so_many_values_may_be_named_as_gaps():
    table = pd.DataFrame({"c": ["w0", "p", "q"] * 10, "y": [0, 1] * 15})
    most, more = (numbered_words(limits.MAX_NAMED_GAPS + n) for n in (0, 1))
    data = load_dataset(table, ["y"], gaps={"c": most})
    assert data.X.c.isna().sum() == 10
    for route in (
        lambda: load_dataset(table, ["y"], gaps={"c": more}),
        lambda: load_dataset(table, ["y"], gaps=more),
        lambda: load_rows(table, toy.COLUMNS[1:], ["y"], gaps=more),
    ):
        with pytest.raises(DataError, match=r"At most 1,000 values .* not 1,001") as refusal:
            route()
        assert refusal.value.option == "gaps"
    document = json.loads(SavedModel(toy.ANY).to_json())
    document["columns"][0]["notation"] = {"gaps": most}
    assert len(SavedModel.from_json(json.dumps(document).encode(), "m.json").rules) == 2
    document["columns"][0]["notation"] = {"gaps": more}
    with pytest.raises(DataError, match="more than 1,000 values named as gaps"):
        SavedModel.from_json(json.dumps(document).encode(), "m.json")


def test_tags_in_several_columns_count_towards_the_limit_for_labels(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LABELS", 6)
    tags = np.array(numbered_words(7))
    rows = np.arange(42)
    most, more = (
        pd.DataFrame({"x": rows % 5, "tag_1": tags[rows % n], "tag_2": tags[(rows + 1) % n]})
        for n in (6, 7)
    )
    assert load_dataset(most, ["tag_1", "tag_2"]).Y.shape[1] == 6
    with pytest.raises(DataError, match="7 labels are too many"):
        load_dataset(more, ["tag_1", "tag_2"])


def test_rows_are_held_out_by_two_groups_or_by_one_for_each_row(tickets):
    data, _ = tickets
    rows = pd.Series(range(len(data.X)), name="patient")
    for n_groups in (2, len(rows)):
        groups = (rows % n_groups).astype("category")
        train, test = (set(groups[part]) for part in hold_out(data, 0.25, 0, by=groups))
        assert test
        assert train.isdisjoint(test)
    with pytest.raises(DataError, match='"patient" has fewer than two different groups'):
        hold_out(data, 0.25, 0, by=rows * 0)


def test_rules_are_scored_in_only_so_many_groups(monkeypatch):
    n_rows = limits.MAX_SCORED_GROUPS + 1
    X, Y = (table.sample(n_rows, replace=True, random_state=0) for table in (toy.X, toy.Y))
    with pytest.raises(DataError, match="1,001 groups, but the limit is 1,000"):
        rule_scores(toy.ANY, X, Y, by=numbered_words(n_rows))
    monkeypatch.setattr("mlcore.notebook.rule_scores.MAX_SCORED_GROUPS", 2)
    assert list(rule_scores(toy.ANY, toy.X, toy.Y, by=toy.X.c).index.unique("group")) == ["p", "q"]


def test_a_search_for_suspects_that_would_not_fit_is_refused_before_any_fit(monkeypatch):
    X, Y = synthetic.make(4000, 10, 100)
    monkeypatch.setattr(memory, "free_bytes", lambda: 2**27)
    monkeypatch.delattr(search, "Trial")
    with pytest.raises(DataError, match=r"more than is free.*fewer rows or labels"):
        suspect_labels(X, Y)


def test_a_track_record_holds_no_more_counts_than_its_model_has_parts(tickets, tmp_path):
    data, rules = tickets
    rows = TriedRows(data.X, data.Y.to_numpy() == 1, data.Y.notna().to_numpy())
    saved = SavedModel(rules, track_record=count_record(rules, rows, "training"))
    saved.save(path := tmp_path / "m.json")
    assert check_rules(path, data.X, data.Y).holds
    document = json.loads(path.read_bytes())
    document["track_record"]["counts"]["fires"] *= 2
    path.write_text(json.dumps(document))
    with pytest.raises(DataError, match=r"its track record .*'fires'"):
        check_rules(path, data.X, data.Y)


def test_files_to_check_on_or_to_update_with_are_limited_as_data_is(tickets, tmp_path, capsys):
    SavedModel(tickets[1]).save(model := str(tmp_path / "m.json"))
    with zipfile.ZipFile(large := str(tmp_path / "large.zip"), "w") as zipped:
        zipped.writestr("t.csv", "a,b\n")
        zipped.infolist()[0].file_size = 2**31 - 1
    for arguments in (
        ["check", model, large],
        ["check", model, str(TICKETS), "--then", large],
        ["update", model, str(TICKETS), large, "-o", str(tmp_path / "new.json")],
    ):
        assert main(arguments) == 2
        assert "large.zip is over the limit of 1 GiB" in capsys.readouterr().err


def test_the_study_of_the_knobs_takes_no_more_rows_than_its_limit():
    n_rows = sweeps.MOST_QUICK_ROWS + 1
    X = pd.DataFrame({"x": np.arange(n_rows)})
    Y = pd.DataFrame({"even": X.x % 2})
    data, split = Dataset("synthetic", X, Y), Split(np.arange(n_rows), np.arange(0))
    knobs = sweeps.QuickSweep(make_learner("gc-k"), data, split, {"n_genes": [1, 2]}, n_seeds=1)
    assert len(knobs.rows) == sweeps.MOST_QUICK_ROWS


def test_a_model_too_large_to_open_is_not_saved(tickets, tmp_path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 100)
    with pytest.raises(DataError, match="over the limit"):
        SavedModel(tickets[1]).save(tmp_path / "m.json")


@pytest.mark.parametrize(
    ("learner", "settings"),
    [
        ("gc-k", {"generations": 3, "population_size": 2000}),
        ("gc-k", {"generations": 2, "voting": "weighted"}),
        ("gc-k-published", {"generations": 2}),
        ("ender", {"n_rules": 3}),
    ],
)
def test_the_memory_of_a_run_is_foreseen(learner, settings, monkeypatch):
    X, Y = synthetic.make(10_000, 60, 30)
    model, foreseen = make_learner(learner, random_state=0, **settings), []
    model.fit(X[:200], Y[:200])  # Loading the kernels takes memory too.
    for module in (gc_memory, ender_booster, binning):
        monkeypatch.setattr(module, "check_memory", lambda n_bytes, _: foreseen.append(n_bytes))
    tracemalloc.start()
    model.fit(X, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / 3 < sum(foreseen) < peak * 3


def test_a_change_that_would_not_fit_leaves_the_run_as_it_was(tickets, monkeypatch):
    data, _ = tickets
    model = make_learner("gc-k", generations=2, warm_start=True, random_state=0).fit(data.X, data.Y)
    with monkeypatch.context() as patch:
        patch.setattr(memory, "free_bytes", lambda: 2**25)
        with pytest.raises(DataError, match="more than is free"):
            model.set_params(generations=10_000, population_size=20_000).fit(data.X, data.Y)
    model.set_params(generations=4, population_size=200).fit(data.X, data.Y)
    whole = make_learner("gc-k", generations=4, random_state=0).fit(data.X, data.Y)
    # The rules alone would not tell: on these rows, most runs end with the same.
    assert model.history_.equals(whole.history_)
    assert list(model._state.main.phases) == [0]
    assert model.rules_ == whole.rules_


def test_the_manual_states_each_limit_in_its_own_row():
    page, queue = (ROOT / "docs/limits.md").read_text("utf-8"), signature(Queue).parameters
    stated = {
        what: [float(n.replace(",", "")) for n in re.findall(r"\d[\d,]*(?:\.\d+)?", limit)]
        for what, limit in re.findall(r"(?m)^\| ([^|]*) \| ([^|]*\d[^|]*) \|$", page)
    }
    assert stated == {
        "a data file, or an exported run": [limits.MAX_BYTES / 2**30, archives._DEEPEST],
        "an upload, with `--host`": [SHARED_UPLOAD_MEGABYTES],
        "features": [limits.MAX_FEATURES],
        "labels": [limits.MAX_LABELS, limits.MAX_BYTES / 2**30],
        "values named as gaps": [limits.MAX_NAMED_GAPS],
        "a column to hold out by": [2],
        "rules typed in one edit": [limits.MAX_TYPED_CHARACTERS, limits.MAX_ADDED_RULES],
        "`SCALE`": [1 / MOST_POINTS, MOST_POINTS],
        "`MISS COSTS`": [1 / limits.MAX_MISS_COST, limits.MAX_MISS_COST],
        "`PRECISION`, `RECALL` and `FLAGS`": [0, 100],
        "`rule_scores(by=)`": [limits.MAX_SCORED_GROUPS],
        "a search for suspect labels": [8 * search._N_CELL_ARRAYS],
        "a model file": [limits.MAX_MODEL_BYTES / 2**20],
        "[a text file of rules](rules.md#a-text-file-of-rules)": [
            limits.MAX_TYPED_BYTES / 2**20,
            limits.MAX_TYPED_LINES,
            limits.MAX_LABELS,
        ],
        "a rule": [limits.MAX_DEPTH, MOST_POINTS],
        "a text or a list, in one cell": [limits.MAX_CHARACTERS, limits.MAX_ITEMS],
        "guidance": [limits.MAX_GUIDANCE_BYTES, settings_link.LONGEST_QUERY],
        "a sweep": [sweeps.MOST_TRIALS],
        "the study of the knobs": [sweeps.MOST_QUICK_ROWS],
        "a comparison": [comparison.MOST_TRIALS],
        "the queue": [queue["most_jobs"].default, queue["most_each"].default],
    }


def test_the_manual_states_a_shared_servers_limits_with_their_variables():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    rows = re.findall(r"\| ([\d,]+) (?:MB|s) \| `RULESCOPE_(\w+)` \|", page)
    stated = {name.lower(): int(number.replace(",", "")) for number, name in rows}
    assert stated == limits.SharedLimits()._asdict()
