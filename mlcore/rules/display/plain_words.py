"""The IF part of a rule as a clause that can be read aloud."""

from itertools import groupby

import pandas as pd

from mlcore.rules.expressions import And, Expression, Formula, Not, Or, Test, without_not
from mlcore.rules.text.printing import constant_text, term_text

_VERBS = {
    ">": "is above",
    "≥": "is at least",
    "<": "is below",
    "≤": "is at most",
    "=": "is",
    "≠": "is not",
}
"""The other operators are words already."""
_FOR_DATES = {">": "is after", "≥": "is on or after", "<": "is before", "≤": "is on or before"}


def in_words(body: Expression) -> str:
    body = without_not(body)
    return _clause(Or((body,)) if isinstance(body, Test) else body)


def _clause(expression: Expression, is_inner: bool = False) -> str:
    assert not isinstance(expression, Not | Test)
    link = " and " if isinstance(expression, And) else " or "
    parts = []
    for subject, run in groupby(expression.terms, _subject):
        terms = list(run)
        if subject is None:
            parts += [_clause(term, is_inner=len(expression.terms) > 1) for term in terms]
        else:
            tests = [term for term in terms if isinstance(term, Test)]
            parts.append(f"{subject} {link.join(_predicates(tests, link))}")
    text = link.join(parts) or ("always" if isinstance(expression, And) else "never")
    return f"({text})" if is_inner and len(parts) > 1 else text


def _subject(term: Expression) -> str | None:
    if not isinstance(term, Test):
        return None
    return term_text(term.term) if isinstance(term, Formula) else term.column


def _predicates(tests: list[Test], link: str) -> list[str]:
    """Say a verb once: "is red or blue", or "is not red or blue"."""
    predicates = []
    for verb, run in groupby(tests, _verb):
        values = [_value(test) for test in run if test.value is not None]
        if not values:  # A test for a gap.
            predicates.append(verb)
        elif "not" not in verb.split():
            predicates.append(f"{verb} {link.join(values)}")
        elif link == " and ":
            predicates.append(f"{verb} {' or '.join(values)}")
        else:  # With one verb, "is not red or is not blue" would be heard as the case above.
            predicates += [f"{verb} {value}" for value in values]
    return predicates


def _verb(test: Test) -> str:
    verbs = _VERBS | _FOR_DATES if isinstance(test.value, pd.Timestamp) else _VERBS
    return verbs.get(test.operator, test.operator)


def _value(test: Test) -> str:
    return f"“{test.value}”" if isinstance(test.value, str) else constant_text(test.value)
