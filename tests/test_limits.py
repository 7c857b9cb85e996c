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

import pandas as pd
import pytest

from benchmarks import synthetic
from mlcore import DataError, load_dataset, make_learner
from mlcore.cli import main
from mlcore.commands.serve import SHARED_UPLOAD_MEGABYTES
from mlcore.data.formats import archives
from mlcore.data.loading import load_rows
from mlcore.evaluation import comparison
from mlcore.evaluation.tuning import sweeps
from mlcore.features import binning
from mlcore.learners import ender_booster, gc_memory
from mlcore.rules.explaining import explain
from mlcore.rules.exports import export
from mlcore.rules.expressions import And, Condition, Formula, Not, Operation, Or
from mlcore.rules.files import model_file
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import parse_rule
from mlcore.rules.ruleset import MOST_POINTS, Rule
from mlcore.runs.jobs.queue import Queue
from mlcore.support import limits, memory
from pages.views.evolve import settings_link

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
        what: [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", limit)]
        for what, limit in re.findall(r"(?m)^\| ([^|]*) \| ([^|]*\d[^|]*) \|$", page)
    }
    assert stated == {
        "a data file, or an exported run": [limits.MAX_BYTES / 2**30, archives._DEEPEST],
        "an upload, with `--host`": [SHARED_UPLOAD_MEGABYTES],
        "features": [limits.MAX_FEATURES],
        "labels": [limits.MAX_LABELS, limits.MAX_BYTES / 2**30],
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
