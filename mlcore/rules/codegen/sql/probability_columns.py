"""The rules' votes, as a column of probabilities for each label.

It takes two steps, since the labels' own subqueries come between them, and hide the row's cells.
"""

from mlcore.rules.codegen import probabilities
from mlcore.rules.codegen.sql.dialects.database import Database
from mlcore.rules.codegen.sql.label_columns import by_first_rule, points
from mlcore.rules.codegen.sql.query import Query
from mlcore.rules.ruleset import RuleSet


def tallies(rules: RuleSet, tests: list[str], database: Database) -> list[str]:
    """Return all that the probabilities need to know of a row's cells.

    With points, that is each label's log-odds. Where the first rule decides, it is that rule's
    number, or 0 for none. Otherwise it is each label's probability itself.
    """
    if rules.voting_kind.has_points:
        scale = database.constant(float(rules.points_per_logit))
        logits = []
        for label, intercept in probabilities.intercepts(rules).items():
            total = database.double(points(rules, label, tests))
            logits.append(f"{database.constant(intercept)} + {total} / {scale}")
        return logits
    if rules.voting_kind.is_ordered:
        numbers = {place: str(number) for place, number in enumerate(rules.numbers)}
        return [by_first_rule(rules, tests, numbers, otherwise="0")]
    raised = _raised_by_label(rules)
    columns = []
    for label, baseline in probabilities.baselines(rules).items():
        highest_first = sorted(raised[label].items(), key=lambda vote: -vote[1])
        values = {place: database.constant(probability) for place, probability in highest_first}
        columns.append(by_first_rule(rules, tests, values, database.constant(baseline)))
    return columns


def probability_columns(
    rules: RuleSet, tallied: list[str], query: Query, database: Database
) -> list[str]:
    """Turn the `tallies` into a double for each label. The query gains the subqueries for that."""
    if rules.voting_kind.has_points:
        columns = _from_logits(rules, tallied, query, database)
    elif rules.voting_kind.is_ordered:
        query.nest([f"{tallied[0]} AS decider"], "deciders", database.once)
        if rules.voting_kind.is_exclusive:
            columns = _of_classes(rules, query, database)
        else:
            columns = _of_labels(rules, database)
    else:
        columns = tallied
    return [database.double(column) for column in columns]


def _from_logits(rules: RuleSet, logits: list[str], query: Query, database: Database) -> list[str]:
    farthest = database.constant(probabilities.FARTHEST_LOGIT)
    names = [f"z{place}" for place in range(len(logits))]
    clipped = [
        f"{database.least}({database.greatest([logit, f'-{farthest}'])}, {farthest}) AS {name}"
        for logit, name in zip(logits, names, strict=True)
    ]
    query.nest(clipped, "logits", database.once)
    if rules.graded:
        names = [database.greatest(names[place:]) for place in range(len(names))]
    return [f"1 / (1 + {database.exp(f'-{name}')})" for name in names]


def _of_labels(rules: RuleSet, database: Database) -> list[str]:
    raised = _raised_by_label(rules)
    return [
        _by_decider(rules, raised[label], database.constant(baseline), database)
        for label, baseline in probabilities.baselines(rules).items()
    ]


def _of_classes(rules: RuleSet, query: Query, database: Database) -> list[str]:
    shares = probabilities.class_shares(rules)
    scales = {place: share.scale for place, share in enumerate(shares)}
    caps = {place: share.cap for place, share in enumerate(shares)}
    one = database.constant(1.0)
    others = [
        f"{database.double(_by_decider(rules, values, one, database))} AS {name}"
        for name, values in (("others_scale", scales), ("others_cap", caps))
    ]
    query.nest(["decider", *others], "shares", database.once)
    columns = []
    for label, baseline in probabilities.baselines(rules).items():
        as_given = {place: shares[place].probability for place in rules.votes[label]}
        as_other = f"{database.least}({database.constant(baseline)} * others_scale, others_cap)"
        columns.append(_by_decider(rules, as_given, as_other, database))
    return columns


def _raised_by_label(rules: RuleSet) -> dict[str, dict[int, float]]:
    """Return, for each label, the places of the rules that raise its probability, and to what."""
    by_label: dict[str, dict[int, float]] = {label: {} for label in rules.labels}
    for place, raised in enumerate(probabilities.raised_by_rules(rules)):
        for label, probability in raised.items():
            by_label[label][place] = probability
    return by_label


def _by_decider(
    rules: RuleSet, values: dict[int, float], otherwise: str, database: Database
) -> str:
    """Choose the value of the rule that decides. `values` has them by place."""
    cases = "".join(
        f"    WHEN {rules.numbers[place]} THEN {database.constant(value)}\n"
        for place, value in values.items()
    )
    return f"CASE decider\n{cases}    ELSE {otherwise}\n  END" if cases else otherwise
