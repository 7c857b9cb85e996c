"""Faults hide where features meet: any table, outcome, weights, guidance and voting together.

Each case is drawn from a seed. To look into one, call `check_forms` or `check_replay` with it.
"""

import json
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mlcore import DataError, GCClassifier, load_dataset, load_model
from mlcore.data.columns import SEARCHED
from mlcore.data.loading import load_rows
from mlcore.data.origin import Files, Origin
from mlcore.evolution.settings import Settings
from mlcore.rules.display.prediction_table import Predictions
from mlcore.rules.editing import Draft
from mlcore.rules.explaining import explain
from mlcore.rules.exports import export
from mlcore.rules.expressions import Condition, Formula, conditions
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.guidance.text import (
    direction_line,
    never_line,
    promise_line,
    read_guidance,
    where,
    with_lines,
)
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import Decision
from mlcore.rules.text.measuring import measured
from mlcore.rules.text.printing import expression_text, name_text
from mlcore.runs.record import Record
from mlcore.runs.subject import Subject
from tests.rules.databases import open_duckdb, open_sqlite
from tests.rules.test_exports import python_predictions, python_probabilities
from tests.runs.making import added, done, opened, replayed, store_at
from tests.tables import ODD

pytestmark = [
    pytest.mark.filterwarnings("ignore::mlcore.learners.base.GuidanceWarning"),
    pytest.mark.filterwarnings("ignore::mlcore.learners.base.RowsLeftOutWarning"),
]

N_TRAINING, N_ROWS = 200, 260
KINDS = "number", "whole", "boolean", "category", "ordered", "date", "text", "list"
KINDS += ("law",) * 3  # Among so few rows, a law is found one time in five.
OUTCOMES = "labels", "partly known", "names", "yes or no", "grades", "classes", "classes"
NAMES = [name for name in ODD if name.strip()] + [":red[x]", "$x$", "@a", "no label", "ifmissing"]
NAMES += ["KEEP", "NEVER", "for", "per", "has", "at", "predict", "otherwise", "starts", "rises"]
NAMES += ["a, b", "p0", "place", "word", "any", "flags", "miss", "scale", "labels"]
WORDS = ["refund", "Refunds", "can't", "<b>", "=SUM(A1)", "$5", "a\\b", '"if"', "Straße", "😀"]
FILLERS = ["please", "the", "my", "today", "now", "for", "it", "any", "of", "about"]
PROMISES = {"precision": 0.9, "recall": 0.9, "flags": 0.2, "miss_cost": 10}
REFUSALS = re.compile(
    r"Line (\d) of the guidance: (Where the first rule gives all|These labels are (classes|grades)"
    r"|This rule goes against line|Line \d (already keeps|says the opposite|sets another limit)"
    r"|No column is left|The kept rules decide every row)"
)


class Case(NamedTuple):
    X: pd.DataFrame
    """All N_ROWS rows. Those after the first N_TRAINING have values that training never saw."""
    kinds: dict[str, str]
    tests: list[Condition]
    """For each kind of column that was drawn, a comparison that a person might type."""
    outcome: str
    y: pd.Series | pd.DataFrame
    labels: list[str]
    weights: np.ndarray | None
    voting: str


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
        x = [" ".join(random.permutation([word, *random.choice(FILLERS, 8)])) for word in said]
        return [np.where(random.random(N_ROWS) < 0.05, "...", x)], places > 1, ("contains", "any")
    if kind == "list":
        on = random.random((N_ROWS, 4)) < 0.4
        return [[np.compress(row, odd).tolist() for row in on]], on[:, 0], ("has", odd[1])
    a, b = (10 ** random.uniform(0, 2, (2, N_ROWS))).round(2)
    law = pick(random, [a * b, a / b])
    return [a, b], law > np.median(law), (">", 7.5)


def outcome_of(form, facts, names, random):
    """Return the target, and the labels that it is learned as."""
    Y = np.transpose([facts[0], facts[1 % len(facts)], facts[-1] & ~facts[len(facts) // 2 - 1]])
    Y ^= random.random(Y.shape) < 0.04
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


def case_of(random, first_kinds=(), outcomes=OUTCOMES):
    names, X, kinds, facts, tests = iter(random.permutation(NAMES).tolist()), {}, {}, [], []
    for kind in [*first_kinds, *random.choice(KINDS, random.integers(1, 6)).tolist()]:
        parts, fact, comparison = columns_of(kind, random)
        for part in parts:
            name = next(names)
            gaps = random.random(N_ROWS) < pick(random, [0, 0.15])
            X[name], kinds[name] = pd.Series(part).mask(gaps), kind
        if kind in ("category", "ordered"):
            X[name] = X[name].cat.add_categories("new")
        if kind in ("category", "ordered", *SEARCHED):
            X[name][N_TRAINING::9] = "new"
        facts.append(np.array(fact) | (gaps & (random.random() < 0.5)))
        tests.append(Condition(name, *comparison))
    outcome = pick(random, outcomes)
    y, labels = outcome_of(outcome, facts, [next(names) for _ in range(3)], random)
    weights = [None, random.integers(4, size=N_TRAINING), random.lognormal(size=N_TRAINING)]
    return Case(
        X=pd.DataFrame(X),
        kinds=kinds,
        tests=tests,
        outcome=outcome,
        y=y[:N_TRAINING],
        labels=labels,
        weights=pick(random, weights),
        voting=pick(random, ["any", "weighted", "first"]),
    )


def guidance_of(case, labels, random):
    statements = []
    for _ in range(random.integers(4)):
        test, label = pick(random, case.tests), pick(random, labels)
        typed, other = expression_text(test), expression_text(pick(random, case.tests))
        points = pick(random, ["", " +30", " -7"]) if case.voting == "weighted" else ""
        options = [
            f"KEEP IF {typed} THEN {name_text(label)}{points}",
            f"KEEP IF NOT ({typed}) OR {other} THEN {name_text(label)}{points}",
            never_line(test if test.sought else test.column, pick(random, [None, label])),
            never_line(pick(random, [None, test.column])),
            f"AT MOST {random.integers(1, 3)} CONDITIONS",
        ]
        if case.kinds[test.column] not in ("category", *SEARCHED):
            options.append(direction_line(label, test.column, random.random() < 0.5))
        statements.append(pick(random, options))
    for measure, value in PROMISES.items():
        if random.random() < 0.3:
            statements.append(
                promise_line(pick(random, [None, pick(random, labels)]), measure, value)
            )
    return "\n".join(statements)


def without_refused_lines(guidance, use):
    """Call `use` with the guidance, less each line that it refuses. Return what was left."""
    while True:
        try:
            use(guidance)
        except DataError as error:
            if not (refusal := REFUSALS.match(str(error))):
                raise
            guidance = with_lines(guidance, in_place_of=[int(refusal[1])])
        else:
            return guidance


# Files and databases.


def stored(cell):
    """Spell a cell as a file or a database would hold it."""
    if isinstance(cell, list):
        return json.dumps(cell)
    if isinstance(cell, tuple | pd.Timestamp | np.floating) and pd.notna(cell):
        return float(str(cell)) if isinstance(cell, np.floating) else str(cell)
    return None if pd.isna(cell) else cell.item() if isinstance(cell, np.generic) else cell


def rows_of(X, spell=lambda cell: cell):
    return [*zip(*(map(spell, X[name].array) for name in X), strict=True)]


def file_style(random):
    """Return options that say how a CSV file is written."""
    return {
        "encoding": pick(random, ["utf-8", "utf-16", "gb18030"]),
        "delimiter": pick(random, ",;|\t"),
        "quote": pick(random, "\"'"),
    }


def as_csv(table, encoding="utf-8", delimiter=",", quote='"'):
    cells = pd.DataFrame(rows_of(table, stored), columns=table.columns)
    return cells.to_csv(index=False, sep=delimiter, quotechar=quote).encode(encoding)


def feature_options(case, random):
    """Return options that say what each column holds, and make gaps of some of its values."""
    kinds, gaps = {}, {}
    for name, kind in case.kinds.items():
        kinds[name] = "number" if kind in ("whole", "boolean", "law") else kind
        answers = list(case.X[name].cat.categories[:4]) if kind in ("category", "ordered") else []
        no_answer = {"whole": "-1", "date": "1970-01-01", "text": "..."}.get(kind)
        if random.random() < 0.5 and (answers or no_answer):
            gaps[name] = [no_answer or answers.pop(0)]
        if kind == "ordered":
            kinds[name] = answers
    return {"header_row": 1, "kinds": kinds, "gaps": gaps, "keep": list(case.X)}


def from_file(case, style, folder, random):
    """Return the training rows as the reader gives them."""
    path = folder / "training.csv"
    path.write_bytes(as_csv(case.X[:N_TRAINING].assign(on=1), **style))
    return load_dataset(path, ["on"], **style, **feature_options(case, random)).X


def in_database(database, rules, X, probabilities=False):
    kinds = {"number": "DOUBLE", "date": "TIMESTAMP"}
    types = {column.name: kinds.get(column.kind, "TEXT") for column in rules.columns}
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


# Every form of a model.


def assert_text_agrees(rules, X, truth, folder):
    """Read the text again: beside its model, beside a blank one, and as a model by itself."""
    text, expected = export(rules, "text"), rules.predict(X).tolist()
    blank = replace(rules, rules=(), pass_marks=(0,) * len(rules.pass_marks), decision=Decision())
    assert parse_rules(text, blank).predict(X).tolist() == expected
    listed = rules.unmuted
    assert parse_rules(text, listed) == listed
    (folder / "rules.txt").write_text(text, "utf-8")
    typed = load_model(folder / "rules.txt").rules_
    assert (typed.labels, typed.predict(X).tolist()) == (rules.labels, expected)
    assert typed.numbers == listed.numbers
    # The reader then treats a file alike for both, so it need not be read again.
    assert as_read(typed.used_columns) == as_read(trimmed(listed, most_choices=0).used_columns)
    with pytest.raises(DataError, match="no measured probabilities"):
        export(typed, "python", probabilities=True)
    tried = measured(typed, typed.fires(X)[:N_TRAINING], truth)
    for model in (typed, tried):
        saved = SavedModel.from_json(SavedModel(model).to_json(), "typed.json").rules
        assert (type(saved), saved.predict(X).tolist()) == (type(model), expected)
    probabilities = saved.predict_proba(X)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()


def assert_saved_model_agrees(model, X, folder):
    model.save(folder / "model.json")
    loaded = load_model(folder / "model.json")
    assert loaded.rules_ == trimmed(model.rules_)
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert loaded.predict_proba(X).tolist() == model.predict_proba(X).tolist()


def assert_exports_agree(rules, X, databases):
    expected, probabilities = rules.predict(X).tolist(), rules.predict_proba(X)
    records = [dict(zip(X, row, strict=True)) for row in rows_of(X)]
    assert python_predictions(rules, records) == expected
    assert_allclose(python_probabilities(rules, records), probabilities, rtol=1e-9)
    for database in databases:
        if database.dialect == "sqlite" and any(c.kind in SEARCHED for c in rules.used_columns):
            with pytest.raises(DataError, match="SQLite cannot split"):
                in_database(database, rules, X)
        else:
            assert in_database(database, rules, X) == expected
            both = in_database(database, rules, X, probabilities=True)
            assert_allclose(both, np.hstack([expected, probabilities]), rtol=1e-9)


def assert_new_rows_agree(rules, X, style, folder):
    """A file of new rows is written as the training file was, which the model must remember."""
    expected, probabilities = rules.predict(X).tolist(), rules.predict_proba(X)
    (folder / "rows.csv").write_bytes(as_csv(X.assign(on=1), **style))
    read = load_rows(folder / "rows.csv", rules.columns, rules.labels, header_row=1)
    assert rules.predict(read.X).tolist() == expected
    table = Predictions(rules, read).table(rules.labels)
    assert_allclose(table[[f"probability {label}" for label in rules.labels]], probabilities)
    for row in range(0, N_ROWS, 37):
        verdicts = {verdict.label: verdict for verdict in explain(rules, X[row : row + 1])}
        assert [verdicts[label].predicted for label in rules.labels] == expected[row]
        assert_allclose([verdicts[label].probability for label in rules.labels], probabilities[row])


def truth_of(case, labels):
    """Return 1, 0 or NaN for each training row and label."""
    y = case.y
    if case.outcome in ("labels", "partly known"):
        return y[list(labels)].to_numpy()
    if case.outcome == "names":
        return np.array([[label in names for label in labels] for names in y], float)
    if case.outcome == "grades":
        columns = [y >= label.removeprefix("y ≥ ") for label in labels]
    else:
        columns = [y == ("yes" if case.outcome == "yes or no" else label) for label in labels]
    return np.where(y.isna().to_numpy()[:, None], np.nan, np.transpose(columns))


def assert_obeyed(rules, guidance, case, truth):
    assert not any(map(guidance.broken_line, rules))
    assert {keep.line for keep in guidance.keeps} <= set(map(guidance.line_keeping, rules))
    predicted = rules.predict(case.X[:N_TRAINING])
    weights = np.ones(N_TRAINING) if case.weights is None else case.weights
    for label, given, cells in zip(rules.labels, predicted.T, truth.T, strict=True):
        known = ~np.isnan(cells)
        flagged = np.average(given[known], weights=weights[known])
        limit = guidance.promises_for(label).get("flags")
        # Weights are rounded to whole copies, so the share is not exact.
        if limit and flagged > limit.value + 0.03:
            assert any(notice.startswith(where(limit.line)) for notice in rules.notices)


def features_of(rules, kinds):
    for test in (test for rule in rules for test in conditions(rule.body)):
        yield rules.voting
        if rules.graded:
            yield "grades"
        if rules.ranks_labels:
            yield "top"
        if isinstance(test, Formula):
            yield "formula"
        else:
            yield "gap" if test.value is None else kinds[test.column]
    if any(column.notation.gaps for column in rules.used_columns):
        yield "named gaps"


def check_forms(seed, databases, folder):
    """Return what the case reached."""
    random = np.random.default_rng(seed)
    case = case_of(random)
    style, training = {}, case.X[:N_TRAINING]
    if random.random() < 0.5:
        style = file_style(random)
        training = from_file(case, style, folder, random)
    model = GCClassifier(voting=case.voting, generations=4, random_state=0)
    typed = guidance_of(case, case.labels, random)
    obeyed = without_refused_lines(
        typed, lambda text: model.set_params(guidance=text).fit(training, case.y, case.weights)
    )
    rules = model.rules_
    guidance, truth = read_guidance(obeyed, rules), truth_of(case, rules.labels)
    assert_obeyed(rules, guidance, case, truth)
    assert_saved_model_agrees(model, case.X, folder)
    reached = {promise.measure for promise in guidance.promises}
    if any(promise.label is None for promise in guidance.promises):
        reached.add("for each label")
    if obeyed != typed:
        reached.add("refused")
    if random.random() < 0.3 and not (rules.voting_kind.is_ordered or rules.ranks_labels):
        rules = Draft(rules, training, truth).under(Decision(cut_off=pick(random, [0.2, 0.9])))
        reached.add("cut-off" if rules.unmuted.rules == rules.rules else "muted")
    assert_text_agrees(rules, case.X, truth, folder)
    assert_exports_agree(rules, case.X, databases)
    assert_new_rows_agree(rules, case.X, style, folder)
    return reached | set(features_of(rules, case.kinds))


def reached_by(check, seeds, *arguments):
    reached = set()
    for seed in seeds:
        try:
            reached |= check(seed, *arguments)
        except Exception as error:
            error.add_note(f"The seed was {seed}.")
            raise
    return reached


def test_every_form_of_a_learned_model_predicts_alike(tmp_path):
    with open_duckdb() as duckdb, open_sqlite() as sqlite:
        reached = reached_by(check_forms, range(70), (duckdb, sqlite), tmp_path)
    assert reached == {
        *KINDS,
        *("any", "weighted", "first", "class", "grades", "top"),
        *(*PROMISES, "for each label", "refused"),
        *("formula", "gap", "named gaps", "cut-off", "muted"),
    }


# Runs that are stored and replayed.


def label_columns(case):
    """Return the outcome as a file would hold it, and the options that say so."""
    if case.outcome in ("labels", "partly known"):
        return case.y, {}
    if case.outcome == "names":
        tags = [dict(enumerate(f"t{case.labels.index(name)}" for name in row)) for row in case.y]
        return pd.DataFrame(tags).add_prefix("tag_"), {}
    if case.outcome == "yes or no":
        return case.y.to_frame(), {}
    levels = case.y.cat.rename_categories(["low", "mid", "high"]).to_frame("outcome")
    return levels, {"outcome": ["low", "mid", "high"]} if case.outcome == "grades" else {}


def subject_of(case, random):
    """Upload the training rows, with their labels, any weights, and groups to hold out by."""
    Y, label_kinds = label_columns(case)
    style, options = file_style(random), feature_options(case, random)
    options["kinds"] |= label_kinds
    table = case.X[:N_TRAINING].join(Y)
    if case.weights is not None:
        table["row weight"] = case.weights
        options["weight"] = "row weight"
    by = pick(random, [None, "patient"])
    if by:
        table[by] = [f"p{number}" for number in random.integers(40, size=N_TRAINING)]
    files = Files({"training.csv": as_csv(table, **style)})
    return Subject.of(Origin(files, {**style, **options, "labels": list(Y)}, by=by))


def check_replay(seed, home):
    """Return what the case reached."""
    random = np.random.default_rng(seed)
    case = case_of(random, first_kinds=["law"], outcomes=[OUTCOMES[seed % len(OUTCOMES)]])
    subject = subject_of(case, random)
    settings = Settings(voting=case.voting, generations=3, population_size=60)
    guidance = without_refused_lines(
        guidance_of(case, list(subject.data.Y), random),
        lambda text: subject.guidance(replace(settings, guidance=text)),
    )
    record = Record("Run 1", "gc-k", replace(settings, guidance=guidance), seed=seed)
    run = done(added(store_at(home), "ann", record, subject), "step", "step")
    run.change(mutation_rate=0.3)
    assert (done(run).status, run.record.error) == ("finished", "")
    after_restart = store_at(home)
    reopened = opened(after_restart, run.id)
    replay = replayed(after_restart, reopened)
    assert (replay.status, replay.record.error) == ("finished", "")
    assert replay.history.state.history == run.history.state.history
    reached = {case.outcome}
    for generation in (1, 3):
        rules, *others = (each.look(generation).tried.rules for each in (run, reopened, replay))
        assert others == [rules, rules]
        reached.update(features_of(rules, case.kinds))
    return reached


def test_a_stored_run_is_replayed_to_the_same_rules(tmp_path):
    reached = reached_by(check_replay, range(12), tmp_path)
    assert reached >= {*OUTCOMES, "any", "weighted", "formula", "named gaps"}
