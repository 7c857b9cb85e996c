"""What a model remembers of a feature."""

from typing import Literal, NamedTuple

Kind = Literal["number", "category", "date"]


class Column(NamedTuple):
    """A feature's name and kind and, for a categorical one, the categories seen in training."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
