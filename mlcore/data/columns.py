"""What a model remembers of a feature."""

from typing import Literal, NamedTuple

from mlcore.data.notation import Notation

Kind = Literal["number", "category", "date", "text", "list", "ordered"]
SEARCHED = ("text", "list")


class Column(NamedTuple):
    """A feature's name and kind, and the categories or items seen in training, or its order."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    notation: Notation = Notation()

    def level(self, name: str) -> "Level":
        """Return one of an ordered column's answers, which knows its place."""
        level = Level(name)
        level.rank, level.column = self.categories.index(name), self
        return level


class TrimmedColumn(Column):
    """A column of a model file that lists only some of its values: see rules/files/trimming.py."""

    __slots__ = ()


class Level(str):
    rank: int
    column: Column
