"""The IF part of a rule as a clause that can be read aloud."""

from itertools import groupby

import pandas as pd

from mlcore.rules.expressions import And, Expression, Formula, Not, Or, Test, without_not
from mlcore.rules.text.printing import constant_text, term_text

_VERBS = {">": "is above", "≥": "is at least", "<": "is below", "≤": "is at most"}
_VERBS |= {"=": "is", "≠": "is not"}
_FOR_DATES = {">": "is after", "≥": "is on or after", "<": "is before", "≤": "is on or before"}


def in_words(body: Expression) -> str:
    body = without_not(body)
    return _clause(Or((body,)) if isinstance(body, Test) else body)


def _clause(expression: Expression, is_inner: bool = False) -> str:
    assert not isinstance(expression, Not | Test)
    link, parts = " and " if isinstance(expression, And) else " or ", []
    for subject, run in groupby(expression.terms, _subject):
        terms = list(run)
        if subject is None:
            parts += [_clause(term, len(expression.terms) > 1) for term in terms]
        else:
            parts.append(f"{subject} {link.join(_predicates(terms, link))}")
    text = link.join(parts) or ("always" if isinstance(expression, And) else "never")
    return f"({text})" if is_inner and len(parts) > 1 else text


def _subject(term: Expression) -> str | None:
    if not isinstance(term, Test):
        return None
    return term_text(term.term) if isinstance(term, Formula) else term.column


def _predicates(tests: list[Expression], link: str) -> list[str]:
    """Say a verb once: "is red or blue", or "is not red or blue"."""
    predicates = []
    for verb, run in groupby((own for own in tests if isinstance(own, Test)), _verb):
        values = [_value(test) for test in run if test.value is not None]
        is_negative = "not" in verb.split()
        if is_negative and link == " or ":
            predicates += [f"{verb} {value}" for value in values]
        else:
            predicates.append(f"{verb} {(' or ' if is_negative else link).join(values)}".rstrip())
    return predicates


def _verb(test: Test) -> str:
    verbs = _VERBS | _FOR_DATES if isinstance(test.value, pd.Timestamp) else _VERBS
    return verbs.get(test.operator, test.operator)


def _value(test: Test) -> str:
    return f"“{test.value}”" if isinstance(test.value, str) else constant_text(test.value)
