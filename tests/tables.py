"""Small tables and random rule sets that tests share."""

from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from mlcore.data.columns import Column
from mlcore.rules.expressions import And, ColumnValue, Condition, Formula, Not, Operation, Or
from mlcore.rules.ruleset import Decision, Rule, RuleSet

EXPORTABLE = Decision(), Decision("top", k=1)
DECISIONS = *EXPORTABLE, Decision("gfm")
ODD = ["if", "a b", "it's", '"q"', "=1+1", "x); DROP TABLE t; --", "<b>", "two\nlines", "\\", "01"]
ODD += [
    "# edited",
    "né",
    "x-1",
    "1e5",
    "NEEDS",
    "missing",
    "'''",
    "2024-01-01",
    "{x}",
    "%s",
    "\u2028",
]
DATES = [pd.Timestamp(d) for d in ("1969-12-31", "2024-01-01", "2024-01-01 08:30:00.25")]


def mixed_table(n_rows=150, seed=0):
    """Features of every kind, with gaps, and labels that depend on them."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": random.normal(10, 3, n_rows).round(2),
            "count": random.poisson(1, n_rows).astype(float),
            "flag": random.integers(0, 2, n_rows),
            "colour": pd.Categorical(random.choice(["red", "green", "blue"], n_rows)),
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 90, n_rows), "D"),
            "constant": 1.0,
        }
    )
    for name in ("size", "colour", "day"):
        X[name] = X[name].mask(random.random(n_rows) < 0.1)
    Y = pd.DataFrame(
        {
            "big": (X["size"] > 11) | (X["count"] > 2),
            "warm": (X.colour == "red") & (X.flag == 1),
            "late": X.day > pd.Timestamp("2024-03-01"),
        }
    )
    return X, (Y ^ (random.random(Y.shape) < 0.05)).astype(int)


def expressions(constants, formulas=False):
    """Any expression over columns with these constants. Formulas read the first as a number."""

    def tests(name):
        values = constants[name]
        signs = "=≠" if isinstance(values[0], str) else "=≠<≤>≥"
        compare = st.builds(
            Condition, st.just(name), st.sampled_from(signs), st.sampled_from(values)
        )
        gap = st.builds(Condition, st.just(name), st.sampled_from(["is missing", "is known"]))
        return st.one_of(compare, compare, compare, gap)

    def joins(inner):
        terms = st.lists(inner, min_size=2, max_size=3).map(tuple)
        return st.builds(And, terms) | st.builds(Or, terms) | st.builds(Not, inner)

    leaves = st.sampled_from(list(constants)).flatmap(tests)
    if formulas:
        numbers = st.sampled_from([0.0, -1.5, 0.1, 3.0, 1e-7])
        values = st.builds(ColumnValue, st.just(next(iter(constants))), st.none() | numbers)

        def steps(inner):
            return st.builds(Operation, st.sampled_from([*"+−×÷", "per"]), inner, inner)

        operands = values | numbers | leaves
        terms = steps(operands | steps(operands))
        leaves |= st.builds(Formula, terms, st.sampled_from("<≤>≥"), numbers)
    return st.recursive(leaves, joins, max_leaves=7)


@st.composite
def models_and_rows(draw, decisions=DECISIONS):
    """A rule set with odd names, and rows with gaps, unseen categories and values on thresholds."""
    text = st.sampled_from(ODD) | st.text(
        st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=4
    )
    names = draw(st.lists(text, min_size=5, max_size=5, unique_by=str.lower))
    number, category, date, *labels = names
    numbers = draw(st.lists(st.floats(-1e20, 1e20), min_size=1, max_size=2))
    numbers = [float(f"{value:.6g}") for value in (*numbers, 0.1)]
    categories = draw(st.lists(text, min_size=2, max_size=3, unique=True))
    constants = {number: numbers, category: categories, date: DATES}
    voting = draw(st.sampled_from(["any", "weighted", "first", "class"]))
    weighted = voting == "weighted"
    rules = []
    for body in draw(
        st.lists(expressions(constants, formulas=True) | st.just(And(())), max_size=5)
    ):
        sizes = {"min_size": int(voting != "first"), "max_size": 1 if voting == "class" else None}
        own = draw(st.lists(st.sampled_from(labels), unique=True, **sizes))
        weights = [float(draw(st.integers(-9, 9)) if weighted else 1) for _ in own]
        rules.append(Rule(body, tuple(own), tuple(weights), edited=draw(st.booleans())))
    columns = (
        Column(number, "number"),
        Column(category, "category", tuple(categories)),
        Column(date, "date"),
    )
    marks = tuple(draw(st.integers(-3, 9)) for _ in labels if weighted)
    decision = draw(st.sampled_from(decisions)) if weighted else Decision()
    model = RuleSet(tuple(rules), columns, tuple(labels), (0.1, 0.12), voting, marks, decision)
    model = replace(model, graded=voting != "class" and draw(st.booleans()))
    if weighted:
        model = replace(model, points_per_logit=draw(st.sampled_from([20, 2.37])))
    # Dividing by the very next number to 0 overflows, at which some databases stop.
    near = [
        value + side * max(abs(np.spacing(value)), 1e-30) for value in numbers for side in (-1, 1)
    ]
    cells = (
        [*numbers, *near, None],
        [*categories, "never seen", None],
        [*DATES, pd.Timestamp("2000-01-01"), pd.Timestamp("2030-01-01"), None],
    )
    X = pd.MultiIndex.from_product(cells, names=names[:3]).to_frame(index=False)
    return model, X
