import pytest

from mlcore.data.columns import Column
from mlcore.rules.display.plain_words import in_words
from mlcore.rules.parsing import parse_rule
from mlcore.rules.ruleset import RuleSet

COLUMNS = Column("a", "number"), Column("c", "category", ("x", "y")), Column("day", "date")
LIKE = RuleSet((), (*COLUMNS, Column("note", "text")), ("l",), (0.5,))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("1 < a <= 2", "a is above 1 and is at most 2"),
        ("c not in {x, y} AND a is missing", "c is not “x” or “y” and a is missing"),
        ("c != x OR c != y", "c is not “x” or is not “y”"),
        ("NOT (a > 1 AND day < 2024-01-31)", "a is at most 1 or day is on or after 2024-01-31"),
        ("a * a > 4 AND (c = x OR a < 0)", "a × a is above 4 and (c is “x” or a is below 0)"),
        ("note contains fee AND note contains card", "note contains “fee” and “card”"),
        ("true", "always"),
    ],
)
def test_a_rule_reads_aloud(body, words):
    assert in_words(parse_rule(f"IF {body} THEN l", LIKE).body) == words
