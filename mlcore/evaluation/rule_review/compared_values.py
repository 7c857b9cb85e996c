"""What a rule looks at, and the values that it compares that with."""

from collections.abc import Sequence
from typing import Any

from mlcore.rules.expressions import Formula, Term, Test, conditions, readings
from mlcore.rules.ruleset import Rule


def subjects(rule: Rule) -> list[str | Term]:
    """Return the arithmetic that a rule compares, and then the features that it reads."""
    terms = [test.term for test in conditions(rule.body) if isinstance(test, Formula)]
    columns = [reading.column for reading in readings(rule.body)]
    return list(dict.fromkeys([*terms, *columns]))


def compared_with(rule: Rule, subject: str | Term) -> list[Any]:
    """Return the thresholds or categories that a rule compares a feature or arithmetic with."""
    parts = readings(rule.body) if isinstance(subject, str) else conditions(rule.body)
    tests = (part for part in parts if isinstance(part, Test) and part.subject == subject)
    return [test.value for test in tests if test.value is not None]


def terms_in(rules: Sequence[Rule], name: str) -> list[str]:
    """Return the terms that some rules search a text column for."""
    return [term for rule in rules for term in compared_with(rule, name)]
