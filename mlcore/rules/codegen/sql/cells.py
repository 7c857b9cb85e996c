"""A column of the user's table, read as the model reads it. A cell that cannot be stops the query.

Left to itself, a database makes something of nearly any cell: to SQLite, NA is the number 0.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

import pandas as pd

from mlcore.data.cells import MOST_EXACT
from mlcore.data.columns import SEARCHED, Column
from mlcore.data.kinds.gaps import GAP_WORDS, value_key
from mlcore.data.kinds.numbers import plain_values
from mlcore.data.spelling import spell, tidy
from mlcore.rules.codegen.sql.dialects.database import Database, Searching
from mlcore.rules.codegen.sql.searches import listed_items, spaced_words
from mlcore.rules.expressions import Condition, named_values

BOOLEANS = {0.0: ("0", "false", "f", "no", "n"), 1.0: ("1", "true", "t", "yes", "y")}
"""The categories that a database may have loaded as false and true."""
BLANKS = ("", "?")
"""A file's reader takes these for a gap in a column of any kind."""


def read_cell(column: Column, asked: Sequence[Condition], database: Database) -> str:
    """Return SQL for a column of the table `t`. `asked` are the rules' conditions on it."""
    cell = f"t.{database.name(column.name)}"
    read = _read_as_its_kind(cell, column, asked, database)
    if not column.notation.gaps:
        return read
    branches = [(_is_named_gap(cell, column.notation.gaps, database), _gap(column, database))]
    if column.kind == "date" and (moments := _moments(column.notation.gaps)):
        # Each database spells a timestamp in its own way, so its text cannot tell.
        constants = ", ".join(map(database.moment_constant, moments))
        branches.append((f"{read} IN ({constants})", "NULL"))
    return _case(*branches, otherwise=read)


def _moments(gaps: Iterable[str]) -> list[pd.Timestamp]:
    """Return the dates that are named as gaps, in the spelling by which the model knows a date."""
    moments = []
    for gap in gaps:
        with suppress(ValueError):
            moment = datetime.fromisoformat(gap)
            if moment.tzinfo is None and spell(moment) == gap:
                moments.append(pd.Timestamp(moment))
    return moments


def _gap(column: Column, database: Database) -> str:
    """A gap is a text with no words, a list with no items, or else NULL."""
    if column.kind not in SEARCHED:
        return "NULL"
    assert isinstance(database, Searching)
    empty = f"({database.text(database.string(''))})"
    if column.kind == "text":
        return spaced_words(empty, (), database)
    return listed_items(empty, column, database)


def _is_named_gap(cell: str, gaps: Sequence[str], database: Database) -> str:
    """Test for the values that were named as gaps when the training file was read.

    A number may be spelt with decimals, and a word with either apostrophe.
    """
    words = {gap.strip().lower() for gap in gaps} | set(map(value_key, gaps))
    words |= {word.replace("'", "\u2019") for word in words}
    word = database.word(cell)
    as_given = f"{database.text(word)} IN ({_listed(gaps, database)})"
    test = f"{_is_among(word, words, database)} OR {as_given}"
    if numbers := _finite_numbers(sorted(words)):
        value = _case(
            (database.holds_number(cell), database.number(cell)),
            (database.spells_number(word), database.double(word)),
            otherwise="NULL",
        )
        test += f" OR {value} IN ({', '.join(map(database.constant, numbers))})"
    return test


def _finite_numbers(words: Iterable[str]) -> list[float]:
    """Return the numbers that some of the words spell."""
    numbers = []
    for word in words:
        values = plain_values([word])
        if values is not None and math.isfinite(values[0]):
            numbers.append(float(values[0]))
    return numbers


def _read_as_its_kind(
    cell: str, column: Column, asked: Sequence[Condition], database: Database
) -> str:
    if column.kind == "number":
        return _number(cell, column, database)
    if column.kind == "date":
        return _date(cell, column, database)
    if column.kind in ("category", "ordered"):
        return _category(cell, column, asked, database)
    assert isinstance(database, Searching)
    if column.kind == "list":
        return listed_items(cell, column, database)
    text = _case(
        (database.is_encoded(cell), database.text(_stop_at_encoded(cell, column, database))),
        otherwise=database.text(cell),
    )
    return spaced_words(text, (condition.sought or "" for condition in asked), database)


def _number(cell: str, column: Column, database: Database) -> str:
    word = database.word(cell)
    is_plain = database.spells_number(word)
    if column.notation.thousands == ".":  # To the model, the text 1.234 is over a thousand.
        is_plain += f" AND {word} NOT LIKE '%.%'"
    stop = _stop(cell, column, "a value that is no number. Store numbers, or NULL.", database)
    return _case(
        (f"{cell} IS NULL", "NULL"),
        (database.holds_number(cell), database.number(cell)),
        (database.is_encoded(cell), _stop_at_encoded(cell, column, database)),
        (is_plain, database.double(word)),
        (_is_among(word, [*BLANKS, *GAP_WORDS], database), "NULL"),
        (_is_among(word, ["true"], database), "1"),
        (_is_among(word, ["false"], database), "0"),
        otherwise=stop,
    )


def _date(cell: str, column: Column, database: Database) -> str:
    def as_moment(stop: str) -> str:
        """All the branches of a CASE must have one type."""
        return f"CASE WHEN {stop} = 0 THEN {database.no_moment} END"

    word = database.word(cell)
    stop = _stop(cell, column, "a value that is no date. Write it as 2024-01-31.", database)
    return _case(
        (f"{cell} IS NULL", "NULL"),
        (database.holds_number(cell), as_moment(stop)),
        (database.is_encoded(cell), as_moment(_stop_at_encoded(cell, column, database))),
        (_is_among(word, [*BLANKS, *GAP_WORDS], database), "NULL"),
        otherwise=f"COALESCE({database.moment(word)},\n  {as_moment(stop)})",
    )


def _category(cell: str, column: Column, asked: Sequence[Condition], database: Database) -> str:
    """A cell that holds a number or a boolean is read as the category that spells it."""
    named = named_values(asked)
    known = [*column.categories, *named]
    spellings = _spellings(known)
    if column.kind == "category":  # Then only the categories that the rules name matter.
        spellings = {number: spellings[number] for number in _spellings(named)}
    text = database.text(cell)
    of_number = text
    if spellings:
        whens = "".join(
            f"  WHEN {database.constant(number)} THEN {database.string(category)}\n"
            for number, category in spellings.items()
        )
        of_number = f"CASE {database.number(cell)}\n{whens}  ELSE {text} END"
    branches = [
        (f"{cell} IS NULL", "NULL"),
        (database.holds_number(cell), of_number),
        (database.is_encoded(cell), database.text(_stop_at_encoded(cell, column, database))),
    ]
    # An ARFF file may declare a category that is blank or padded.
    if untidy := [name for name in known if tidy(name) in BLANKS or tidy(name) != name]:
        branches.append((f"{text} IN ({_listed(untidy, database)})", text))
    word = database.word(cell)
    branches.append((_is_among(word, BLANKS, database), "NULL"))
    return database.text(_case(*branches, otherwise=database.text(word)))


def _case(*branches: tuple[str, str], otherwise: str) -> str:
    whens = "".join(f"  WHEN {test}\n    THEN {value}\n" for test, value in branches)
    return f"CASE\n{whens}  ELSE {otherwise} END"


def _is_among(word: str, lower_case_words: Iterable[str], database: Database) -> str:
    return f"{database.text(f'lower({word})')} IN ({_listed(lower_case_words, database)})"


def _listed(words: Iterable[str], database: Database) -> str:
    return ", ".join(map(database.string, sorted(set(words))))


def _stop(cell: str, column: Column, fault: str, database: Database) -> str:
    return database.stop(f"rulescope: the column {column.name} has {fault}", cell)


def _stop_at_encoded(cell: str, column: Column, database: Database) -> str:
    return _stop(cell, column, "JSON or bytes. Convert it to plain values.", database)


def _spellings(categories: Sequence[str]) -> dict[float, str]:
    """The category that each number is. A boolean is 0 or 1, and may have been loaded from yes."""
    found: dict[float, str] = {}
    for category in dict.fromkeys(categories):
        with suppress(ValueError):
            number = float(category)
            if abs(number) < MOST_EXACT and "_" not in category:  # Python alone reads 1_0 as 10.
                # Where two categories spell one number, it is that with the plain spelling.
                found[number] = spell(number) if number in found else category
    for number, words in BOOLEANS.items():
        if fitting := [name for word in words for name in categories if name.lower() == word]:
            found[number] = fitting[0]
    return found
