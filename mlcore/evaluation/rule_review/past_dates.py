"""Finding rules that only past dates can meet, and which so may never fire on new rows."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from mlcore.evaluation.inspection import Inspection
from mlcore.rules.expressions import And, Condition, Expression, Or, without_not
from mlcore.support.messages import named, some

PAST_DATES = "past dates only"
"""The mark on such a rule, in a list."""
# As many as the report's other warnings list.
_MOST_NUMBERS = 30


def past_columns(tried: Inspection, body: Expression) -> list[str]:
    """Return the date columns that an IF part holds to the past.

    The list is empty if the part can be met by a row whose dates are all after the training rows'.
    """
    return list(dict.fromkeys(_past_columns(tried, without_not(body))))


def warnings(tried: Inspection, places: Iterable[int] | None = None) -> list[str]:
    """Warn of the rules at some places, or of all, in one sentence for each set of columns."""
    rules = tried.rules
    if places is None:
        places = range(len(rules))
    numbers_by_columns = defaultdict(list)
    for place in places:
        if columns := past_columns(tried, rules[place].body):
            numbers_by_columns[named(columns)].append(str(rules.numbers[place]))
    return [
        f"Only past dates in {columns} can meet {'rule' if len(numbers) == 1 else 'rules'} "
        f"{some(numbers, _MOST_NUMBERS)}, which may never fire on new rows. "
        "That is fine for a date such as a birth date."
        for columns, numbers in numbers_by_columns.items()
    ]


def _past_columns(tried: Inspection, part: Expression) -> list[str]:
    if isinstance(part, Condition):
        return [part.column] if _needs_the_past(tried, part) else []
    if not isinstance(part, And | Or):
        return []
    by_term = [_past_columns(tried, term) for term in part.terms]
    if isinstance(part, Or) and not all(by_term):  # A new row can meet some alternative.
        return []
    return [column for columns in by_term for column in columns]


def _needs_the_past(tried: Inspection, condition: Condition) -> bool:
    """Whether it asks for a date no later than one that the training rows have reached."""
    if not isinstance(condition.value, pd.Timestamp) or condition.operator not in ("<", "≤", "="):
        return False
    from_then_on = Condition(condition.column, "≥", condition.value)
    return bool(tried.covers([from_then_on])[0, tried.split.train].any())
