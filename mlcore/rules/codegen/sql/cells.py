"""A column of the user's table, read as the model reads it."""

from collections.abc import Sequence
from contextlib import suppress

from mlcore.data.columns import SEARCHED, Column
from mlcore.data.formats.raw_table import MOST_EXACT, spell
from mlcore.rules.codegen.sql.dialects import Database, Searching
from mlcore.rules.codegen.sql.searches import listed_items, spaced_words
from mlcore.rules.expressions import Condition

_BOOLEANS = {0.0: ("0", "false", "f", "no", "n"), 1.0: ("1", "true", "t", "yes", "y")}


def read_cell(column: Column, asked: Sequence[Condition], database: Database) -> str:
    cell = f"t.{database.name(column.name)}"
    if column.kind in SEARCHED:
        assert isinstance(database, Searching)
        if column.kind == "list":
            return listed_items(cell, column.categories, database)
        return spaced_words(cell, (own.sought or "" for own in asked), database)
    if column.kind == "number":
        return database.number(cell)
    if column.kind == "date":
        return database.moment(cell)
    named = [own.value for own in asked if isinstance(own.value, str)]
    spellings = _spellings([*column.categories, *named])
    if column.kind == "category":
        spellings = {number: spellings[number] for number in _spellings(named)}
    if not spellings:
        return database.text(cell)
    whens = "".join(
        f"  WHEN {database.constant(number)} THEN {database.string(category)}\n"
        for number, category in spellings.items()
    )
    number = f"CASE WHEN {database.holds_number(cell)} THEN {database.number(cell)} END"
    return database.text(f"CASE {number}\n{whens}  ELSE {database.text(cell)} END")


def _spellings(categories: Sequence[str]) -> dict[float, str]:
    """The category that each number is. A boolean is 0 or 1, and may have been loaded from yes."""
    found: dict[float, str] = {}
    for category in dict.fromkeys(categories):
        with suppress(ValueError):
            if abs(number := float(category)) < MOST_EXACT and "_" not in category:
                found[number] = spell(number) if number in found else category
    for number, words in _BOOLEANS.items():
        if fitting := [own for word in words for own in categories if own.lower() == word]:
            found[number] = fitting[0]
    return found
