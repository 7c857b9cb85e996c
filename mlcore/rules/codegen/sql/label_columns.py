"""The rules' votes, as a column of 0 and 1 for each label.

`tests` are the rules' IF parts, as tests of the table that the query reads at first.
"""

from mlcore.rules.codegen.sql.conditions import flag
from mlcore.rules.codegen.sql.dialects.database import Database
from mlcore.rules.codegen.sql.query import Query, added
from mlcore.rules.ruleset import RuleSet


def label_columns(rules: RuleSet, tests: list[str], query: Query, database: Database) -> list[str]:
    """Return a column for each label. The query gains any subqueries that they need."""
    if rules.otherwise is not None:
        query.nest([_class_place(rules, tests)], "classes", database.once)
        columns = [flag(f"place = {place}") for place in range(len(rules.labels))]
    elif not rules.voting_kind.has_points:
        columns = [_given(rules, label, tests) for label in rules.labels]
    elif rules.ranks_labels:
        totals = [
            f"{rules.starts[place]} + {points(rules, label, tests)} AS p{place}"
            for place, label in enumerate(rules.labels)
        ]
        query.nest(totals, "points", database.once)
        columns = [_among_top(rules, place) for place in range(len(rules.labels))]
    else:
        marks = zip(rules.labels, rules.pass_marks, strict=True)
        columns = [flag(f"{points(rules, label, tests)} >= {mark}") for label, mark in marks]
    if rules.graded:
        names = [f"g{place}" for place in range(len(columns))]
        flags = [f"{value} AS {name}" for value, name in zip(columns, names, strict=True)]
        query.nest(flags, "grades", database.once)
        columns = [flag(f"1 IN ({', '.join(names[place:])})") for place in range(len(names))]
    return columns


def points(rules: RuleSet, label: str, tests: list[str]) -> str:
    """Return the sum of a label's points."""
    terms = [
        f"CASE WHEN {tests[place]} THEN {weight:.0f} ELSE 0 END"
        f" -- rule {rules.numbers[place]}\n    "
        for place, weight in rules.votes[label].items()
    ]
    return f"(\n    {added(terms)})"


def by_first_rule(rules: RuleSet, tests: list[str], values: dict[int, str], otherwise: str) -> str:
    """Choose the value of the first rule that holds. `values` has them by place, in that order."""
    cases = "".join(
        f"    WHEN {tests[place]} THEN {value} -- rule {rules.numbers[place]}\n"
        for place, value in values.items()
    )
    return f"CASE\n{cases}    ELSE {otherwise}\n  END" if cases else otherwise


def _given(rules: RuleSet, label: str, tests: list[str]) -> str:
    giving = set(rules.giving(label))
    asked = sorted(giving)
    if giving and rules.voting_kind.is_ordered:  # An earlier rule that holds withholds the label.
        asked = list(range(max(giving) + 1))
    values = {place: "1" if place in giving else "0" for place in asked}
    return by_first_rule(rules, tests, values, otherwise="0")


def _class_place(rules: RuleSet, tests: list[str]) -> str:
    """Number each row's class, from 0."""
    classes = {place: str(rules.labels.index(rule.labels[0])) for place, rule in enumerate(rules)}
    last = rules.labels.index(str(rules.otherwise))
    return f"{by_first_rule(rules, tests, classes, str(last))} AS place"


def _among_top(rules: RuleSet, place: int) -> str:
    """Count the labels that are ahead of this one. An earlier one is ahead in a tie."""
    ahead = [
        flag(f"p{other} {'>=' if other < place else '>'} p{place}") + "\n    "
        for other in range(len(rules.labels))
        if other != place
    ]
    return flag(f"(\n    {added(ahead)}) < {rules.decision.k}")
