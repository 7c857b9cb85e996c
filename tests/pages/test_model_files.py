import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mlcore.data.columns import Column
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.guidance.statements import Promise
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.unmeasured import is_measured
from pages.state import beside_file, file_choice, guiding, run_control
from tests.pages.acts import edit, uploaded

_random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"age": _random.integers(20, 80, 80), "plan": ["3", "gold"] * 39 + ["platinum"] * 2}
)
TABLE = TABLE.assign(senior=(TABLE.age > 60) * 1, vip=(TABLE.plan != "3") * 1)


def opened(server, content):
    visit = uploaded(server.tab(), "people.csv", TABLE.to_csv(index=False).encode())
    assert list(visit.subject.data.Y) == ["senior", "vip"]
    file_choice.take_model(visit, "rules.txt", content)
    return visit


def test_only_what_the_rules_read_and_give_has_to_be_in_the_data(server):
    """For the model's maker, vip was a feature and plan a label."""
    columns = Column("age", "number"), Column("vip", "number")
    rules = parse_rules("IF age > 60 THEN senior", RuleSet((), columns, ("plan", "senior"), (0, 0)))
    visit = opened(server, SavedModel(rules).to_json())
    assert visit.editor.current.score("micro_f1", "test") == 1
    edit(visit, "add", "IF age > 50 THEN senior")
    assert (visit.errors, visit.model_file.rules.labels) == ([], ("plan", "senior"))
    file_choice.take_model(visit, "m", SavedModel(replace(rules, rules=())).to_json())
    assert visit.editor is not None


@pytest.mark.parametrize(
    ("line", "sentence"),
    [
        ("IF agee > 1 THEN vip", "read agee, but the data has no such column. Did you mean age"),
        ("IF age > 1 THEN vpi", "give vpi, but the data has no such label. Did you mean vip"),
        ("IF vip > 0 THEN senior", "here that column is chosen as a label"),
        ("IF age > 1 THEN plan", "here that column is not chosen as a label"),
        ("IF plan = Gold THEN vip", "Did you mean gold"),
        ("IF plan = platinm THEN vip", "Did you mean platinum"),
        ("IF plan > 1 THEN vip", "plan holds categories"),
    ],
)
def test_a_typed_name_that_does_not_fit_has_its_line(server, line, sentence):
    visit = opened(server, f"IF age > 60 THEN senior\n{line}".encode())
    (misfit,) = visit.model_file.misfits(visit.subject)
    assert visit.editor is None
    assert re.search(f"Line 2: .*{sentence}", misfit.sentence)


def test_typed_rules_take_kinds_and_probabilities_from_the_data_and_keep_their_edits(server):
    visit = opened(server, b"IF plan != 3 THEN vip\nIF plan = 4 THEN vip")
    n_gold = TABLE.vip[visit.subject.split.train].sum()
    assert visit.editor.rules[0].weights == pytest.approx([(n_gold + 0.5) / (n_gold + 1)], 1e-4)
    assert not is_measured(visit.model_file.rules)
    edit(visit, "add", "IF age > 70 THEN vip")
    again = server.reload(visit)
    assert again.model_file.rules == again.editor.rules == visit.editor.rules
    assert len(again.editor.rules) == 3


def test_a_model_file_has_its_promises_even_if_other_lines_no_longer_fit_it():
    blank = RuleSet((), (Column("age", "number"),), ("senior",), (0.3,))
    settings = {"guidance": "NEVER gone\nPRECISION 0.9\nsenior MISS COSTS 5"}
    promises = guiding.promised_by(SavedModel(blank, settings=settings)).promises
    assert promises == [
        Promise(line=2, label=None, measure="precision", value=0.9),
        Promise(line=3, label="senior", measure="miss_cost", value=5),
    ]
    assert guiding.promised_by(SavedModel(blank, settings={"guidance": 7})).promises == []


def test_learning_rules_to_compare_keeps_the_file(server):
    visit = opened(server, b"IF age > 50 THEN senior")
    file = visit.model_file
    run_control.choose_settings(visit, {"generations": 1})
    assert beside_file.run_beside(visit) is None
    beside_file.learn_beside(visit, None)
    assert visit.run.wait(300)
    assert (visit.model_file, beside_file.run_beside(visit)) == (file, visit.run)
    assert not visit.notices


@pytest.mark.parametrize("layout", ["tags", "a column of 0s", "no column"])
def test_rules_are_tried_on_data_that_lacks_a_rare_label(server, layout):
    tags = TABLE.senior.map({0: "", 1: "senior;"}) + TABLE.vip.map({0: "", 1: "vip"})
    table = {
        "tags": TABLE[["age", "plan"]].assign(tags=tags.str.strip(";")),
        "a column of 0s": TABLE.assign(ancient=0),
        "no column": TABLE,
    }[layout]
    visit = uploaded(server.tab(), "people.csv", table.to_csv(index=False).encode())
    book = b"IF age > 60 THEN senior\nIF plan = gold THEN vip\nIF age > 78 THEN ancient"
    file_choice.take_model(visit, "rules.txt", book)
    tried = visit.editor.current
    assert not tried.truth[:, 2].any()
    assert set(tried.known[:, 2]) == {layout != "no column"}
