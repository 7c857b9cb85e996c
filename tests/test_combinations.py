"""Faults hide where features meet: any table, outcome, weights, guidance and voting together."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mlcore import DataError, GCClassifier, load_dataset, load_model
from mlcore.data.columns import SEARCHED
from mlcore.data.loading import load_rows
from mlcore.rules.display.prediction_table import Predictions
from mlcore.rules.explaining import explain
from mlcore.rules.exports import export
from mlcore.rules.expressions import Condition, Formula, conditions
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.guidance.text import (
    direction_line,
    never_line,
    promise_line,
    read_guidance,
    with_lines,
)
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import Decision
from mlcore.rules.text.printing import expression_text, name_text
from tests.rules.databases import open_duckdb, open_sqlite
from tests.rules.test_exports import python_predictions, python_probabilities
from tests.tables import ODD

N_TRAINING, N_ROWS = 200, 260
KINDS = "number", "whole", "boolean", "category", "ordered", "date", "text", "list"
KINDS += ("law",) * 3  # Among so few rows, a law is found one time in five.
OUTCOMES = "labels", "partly known", "names", "yes or no", "grades", "classes", "classes"
NAMES = [name for name in ODD if name.strip()] + [":red[x]", "$x$", "@a", "no label", "ifmissing"]
NAMES += ["KEEP", "NEVER", "for", "per", "has", "at", "predict", "otherwise", "starts", "rises"]
NAMES += ["a, b", "p0", "place", "word", "any"]
WORDS = ["refund", "Refunds", "can't", "<b>", "=SUM(A1)", "$5", "a\\b", '"if"', "Straße", "😀"]
FILLERS = ["please", "the", "my", "today", "now", "for", "it", "any", "of", "about"]
REFUSALS = re.compile(
    r"Line (\d) of the guidance: (Where the first rule gives all|These labels are (classes|grades)"
    r"|This rule goes against line|Line \d (already keeps|says the opposite|sets another limit)"
    r"|No column is left|The kept rules decide every row)"
)


def pick(random, options):
    return options[random.integers(len(options))]


def columns_of(kind, random):
    """Return a kind's columns, a fact about each row, and a comparison that a person might type."""
    odd, places = random.choice(NAMES, 4, replace=False).tolist(), random.integers(4, size=N_ROWS)
    if kind == "number":
        x = random.normal(size=N_ROWS) * pick(random, [1e-7, 1, 1e12])
        return [x.astype(pick(random, ["f4", "f8"]))], x > 0, (">", 0.0)
    if kind in ("whole", "boolean"):
        x = pd.array(places - 1, "Int64") if kind == "whole" else pd.array(places > 1, "boolean")
        return [x], places > 1, ("≥", 1.0)
    if kind in ("category", "ordered"):
        x = pd.Categorical.from_codes(places, odd, kind == "ordered")
        return [x], places > 1, ("≥" if x.ordered else "=", odd[2])
    if kind == "date":
        start, unit = pd.Timestamp("1970"), pick(random, ["D", "h", "ms"])
        x = start + pd.to_timedelta(random.integers(-50, 50, N_ROWS), unit)
        return [x], x > start, (">", start)
    if kind == "text":
        said = random.choice(WORDS, 4, replace=False)[places]
        x = [" ".join(random.permutation([own, *random.choice(FILLERS, 8)])) for own in said]
        return [np.where(random.random(N_ROWS) < 0.05, "...", x)], places > 1, ("contains", "any")
    if kind == "list":
        on = random.random((N_ROWS, 4)) < 0.4
        return [[np.compress(row, odd).tolist() for row in on]], on[:, 0], ("has", odd[1])
    a, b = (10 ** random.uniform(0, 2, (2, N_ROWS))).round(2)
    law = pick(random, [a * b, a / b])
    return [a, b], law > np.median(law), (">", 7.5)


def outcome_of(facts, names, random):
    """Return the target, and the labels that it is learned as."""
    Y = np.transpose([facts[0], facts[1 % len(facts)], facts[-1] & ~facts[len(facts) // 2 - 1]])
    Y ^= random.random(Y.shape) < 0.04
    form = pick(random, OUTCOMES)
    if form in ("labels", "partly known"):
        unknown = random.random(Y.shape) < 0.15 * (form != "labels")
        return pd.DataFrame(Y.astype(float), columns=names).mask(unknown), names
    if form == "names":
        return pd.Series([np.compress(row, names).tolist() for row in Y]), names
    if form == "yes or no":
        y, labels = pd.Series(np.where(Y[:, 0], "yes", "no"), name=names[0]), names[:1]
    else:
        y = pd.Series(pd.Categorical.from_codes(Y[:, :2].sum(axis=1), names, form == "grades"))
        labels = [f"y ≥ {name}" for name in names[1:]] if form == "grades" else names
    return y.mask(random.random(N_ROWS) < 0.05), labels


def guidance_of(tests, kinds, labels, voting, random):
    statements = []
    for _ in range(random.integers(4)):
        test, label = pick(random, tests), pick(random, labels)
        typed, other = expression_text(test), expression_text(pick(random, tests))
        points = pick(random, ["", " +30", " -7"]) * (voting == "weighted")
        options = [
            f"KEEP IF {typed} THEN {name_text(label)}{points}",
            f"KEEP IF NOT ({typed}) OR {other} THEN {name_text(label)}{points}",
            never_line(test if test.sought else test.column, pick(random, [None, label])),
            never_line(pick(random, [None, test.column])),
            promise_line(label, pick(random, ["precision", "recall"]), 0.9),
            f"AT MOST {random.integers(1, 3)} CONDITIONS",
        ]
        if kinds[test.column] not in ("category", *SEARCHED):
            options += [direction_line(label, test.column, random.random() < 0.5)]
        statements.append(pick(random, options))
    return "\n".join(statements)


def case_of(random):
    names, X, kinds, facts, tests = iter(random.permutation(NAMES).tolist()), {}, {}, [], []
    for kind in random.choice(KINDS, random.integers(1, 6)).tolist():
        parts, fact, comparison = columns_of(kind, random)
        for part in parts:
            gaps = random.random(N_ROWS) < pick(random, [0, 0.15])
            X[name := next(names)], kinds[name] = pd.Series(part).mask(gaps), kind
        if kind in ("category", "ordered", *SEARCHED):
            X[name] = X[name].cat.add_categories("new") if kind not in SEARCHED else X[name]
            X[name][N_TRAINING::9] = "new"
        facts.append(np.array(fact) | (gaps & (random.random() < 0.5)))
        tests.append(Condition(name, *comparison))
    y, labels = outcome_of(facts, [next(names) for _ in range(3)], random)
    voting = pick(random, ["any", "weighted", "first"])
    guidance = guidance_of(tests, kinds, labels, voting, random)
    model = GCClassifier(voting=voting, guidance=guidance, generations=4, random_state=0)
    weights = [None, random.integers(4, size=N_TRAINING), random.lognormal(size=N_TRAINING)]
    return model, pd.DataFrame(X), kinds, y[:N_TRAINING], pick(random, weights)


def stored(cell):
    """Spell a cell as a file or a database would hold it."""
    if isinstance(cell, list):
        return json.dumps(cell)
    if isinstance(cell, tuple | pd.Timestamp | np.floating) and pd.notna(cell):
        return float(str(cell)) if isinstance(cell, np.floating) else str(cell)
    return None if pd.isna(cell) else cell.item() if isinstance(cell, np.generic) else cell


def rows_of(X, spell=lambda cell: cell):
    return [*zip(*(map(spell, X[name].array) for name in X), strict=True)]


def written(X, path):
    pd.DataFrame(rows_of(X, stored), columns=X.columns).assign(on=1).to_csv(path, index=False)
    return path


def from_file(X, kinds, folder):
    """Return the training rows as the reader gives them."""
    read = {
        name: {"whole": "number", "boolean": "number", "law": "number"}.get(own, own)
        for name, own in kinds.items()
    }
    read |= {name: list(X[name].cat.categories[:4]) for name in X if kinds[name] == "ordered"}
    path = written(X[:N_TRAINING], folder / "training.csv")
    return load_dataset(path, ["on"], header_row=1, kinds=read, keep=list(X)).X


def in_database(database, rules, X, probabilities=False):
    kinds = {"number": "DOUBLE", "date": "TIMESTAMP"}
    types = {own.name: kinds.get(own.kind, "TEXT") for own in rules.columns}
    types |= {name: "BOOLEAN" for name in X if X[name].dtype == "boolean"}
    database.load(types, rows_of(X, stored))
    sql = export(rules, "sql", dialect=database.dialect, keep="row id", probabilities=probabilities)
    names, rows = database.select(sql)
    more = [f"probability {label}" for label in rules.labels if probabilities]
    assert names == ["row id", *rules.labels, *more]
    return [row[1:] for row in sorted(rows)]


def as_read(columns):
    """Return what decides how each column is read. Only an order's sequence matters."""
    return {
        (c.name, c.kind, c.notation, (tuple if c.kind == "ordered" else frozenset)(c.categories))
        for c in columns
    }


def assert_forms_agree(model, X, databases, folder):
    rules, text = model.rules_, export(model.rules_, "text")
    expected, probabilities = rules.predict(X).tolist(), rules.predict_proba(X)
    blank = replace(rules, rules=(), pass_marks=(0,) * len(rules.pass_marks), decision=Decision())
    assert parse_rules(text, blank).predict(X).tolist() == expected
    assert parse_rules(text, rules) == rules
    (folder / "rules.txt").write_text(text, "utf-8")
    typed = load_model(folder / "rules.txt").rules_
    assert (typed.labels, typed.predict(X).tolist()) == (rules.labels, expected)
    # The reader then treats a file alike for both, so it need not be read again.
    assert as_read(typed.used_columns) == as_read(trimmed(rules, most_choices=0).used_columns)
    model.save(folder / "model.json")
    assert (loaded := load_model(folder / "model.json")).rules_ == trimmed(rules)
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    records = [dict(zip(X, row, strict=True)) for row in rows_of(X)]
    assert python_predictions(rules, records) == expected
    assert_allclose(python_probabilities(rules, records), probabilities, rtol=1e-9)
    read = load_rows(written(X, folder / "rows.csv"), rules.columns, rules.labels, header_row=1)
    assert rules.predict(read.X).tolist() == expected
    table = Predictions(rules, read).table(rules.labels)
    assert_allclose(table[[f"probability {label}" for label in rules.labels]], probabilities)
    for database in databases:
        if database.dialect == "sqlite" and any(c.kind in SEARCHED for c in rules.used_columns):
            with pytest.raises(DataError, match="SQLite cannot split"):
                in_database(database, rules, X)
        else:
            assert in_database(database, rules, X) == expected
            both = in_database(database, rules, X, probabilities=True)
            assert_allclose(both, np.hstack([expected, probabilities]), rtol=1e-9)
    for row in range(0, N_ROWS, 19):
        verdicts = {own.label: own.predicted for own in explain(rules, X[row : row + 1])}
        assert [verdicts[label] for label in rules.labels] == expected[row]


def assert_obeyed(model):
    guidance = read_guidance(model.guidance, model.rules_)
    assert not any(map(guidance.broken_line, model.rules_))
    assert {own.line for own in guidance.keeps} <= set(map(guidance.line_keeping, model.rules_))


def features_of(rules, kinds):
    for test in (own for rule in rules for own in conditions(rule.body)):
        yield rules.voting
        yield from ["grades"] * rules.graded + ["top"] * rules.ranks_labels
        if isinstance(test, Formula):
            yield "formula"
        else:
            yield "gap" if test.value is None else kinds[test.column]


def fit(model, *data):
    """Take out each line of guidance that is refused, and say whether any was."""
    try:
        model.fit(*data)
    except DataError as error:
        if not (refusal := REFUSALS.match(str(error))):
            raise
        fit(
            model.set_params(guidance=with_lines(model.guidance, in_place_of=[int(refusal[1])])),
            *data,
        )
        return True
    return False


def check(number, databases, folder):
    """Return what a case reached."""
    model, X, kinds, y, weights = case_of(random := np.random.default_rng(number))
    training = from_file(X, kinds, folder) if random.random() < 0.5 else X[:N_TRAINING]
    was_refused = fit(model, training, y, weights)
    assert_obeyed(model)
    assert_forms_agree(model, X, databases, folder)
    return {*features_of(model.rules_, kinds), *["refused"] * was_refused}


@pytest.mark.filterwarnings("ignore::mlcore.learners.base.GuidanceWarning")
@pytest.mark.filterwarnings("ignore::mlcore.learners.base.RowsLeftOutWarning")
def test_every_form_of_a_learned_model_predicts_alike(tmp_path):
    reached = set()

    # A smaller seed is no simpler case, so there is nothing to shrink.
    @settings(max_examples=100, phases=[Phase.generate])
    @given(st.integers(0, 10**6))
    def agree(number):
        reached.update(check(number, (duckdb, sqlite), tmp_path))

    with open_duckdb() as duckdb, open_sqlite() as sqlite:
        agree()
    votings = "any", "weighted", "first", "class", "grades", "top"
    assert reached == {*KINDS, *votings, "formula", "gap", "refused"}
