"""What a reading tells its user: notices of what was done, and refusals of what cannot be."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self, TypedDict, Unpack

from mlcore.support.errors import DataError
from mlcore.support.messages import MOST_SHOWN, in_full

# A topic's examples are remembered so that none is counted twice. A file that is streamed may have
# any number of them, so later ones are only counted.
_MOST_REMEMBERED = 10_000


class About(TypedDict, total=False):
    """The attributes of a `Notice`."""

    is_danger: bool
    option: str | None
    column: str | None
    line: int | None


class Notice(str):
    """A sentence about a reading, which knows what it is about.

    `is_danger` tells what may make the rules wrong from a routine fact. `option` is the option of
    `load_dataset` that overrules it, or "held_out_by" if the cure is to hold out by its column.
    `column` and `line` are those of its first example.
    """

    is_danger: bool = False
    option: str | None = None
    column: str | None = None
    line: int | None = None

    @classmethod
    def of(cls, sentence: str, **about: Unpack[About]) -> Self:
        notice = cls(sentence)
        vars(notice).update(about)
        return notice


def is_routine(notice: str) -> bool:
    """A sentence that does not say what it is about may be a danger."""
    return isinstance(notice, Notice) and not notice.is_danger


@dataclass
class _Topic:
    opening: Notice
    examples: dict[str, None] = field(default_factory=dict)
    n_examples: int = 0

    def sentence(self) -> Notice:
        if not self.examples:
            return self.opening
        shown = list(self.examples)[:MOST_SHOWN]
        rest = f" and {self.n_examples - len(shown):,} more" if self.n_examples > len(shown) else ""
        return Notice.of(f"{self.opening}: {', '.join(shown)}{rest}.", **vars(self.opening))


class Notices:
    """Gathers one sentence for each topic, however many columns or rows it concerns."""

    def __init__(self, notices: Iterable[Notice] = ()) -> None:
        self._topics: dict[str, _Topic] = {}
        self.extend(notices)

    def extend(self, notices: Iterable[Notice]) -> None:
        self._topics.update((notice, _Topic(notice)) for notice in notices)

    def say(self, sentence: str, **about: Unpack[About]) -> None:
        self.extend([Notice.of(sentence, **about)])

    def add(self, opening: str, example: str, **about: Unpack[About]) -> None:
        """Add to the sentence "Opening: example, example." """
        if opening not in self._topics:
            self.say(opening, **about)
        topic = self._topics[opening]
        if example not in topic.examples:
            topic.n_examples += 1
            if len(topic.examples) < _MOST_REMEMBERED:
                topic.examples[example] = None

    def sentences(self) -> list[Notice]:
        return [topic.sentence() for topic in self._topics.values()]


class Refusals:
    """Holds back errors about single columns, so that one refusal can name all that are alike.

    Columns have the same trouble if the same option settles them.
    """

    def __init__(self) -> None:
        self._errors: list[DataError] = []

    def add(self, error: DataError) -> None:
        self._errors.append(error)

    @contextmanager
    def held_back(self) -> Iterator[None]:
        try:
            yield
        except DataError as error:
            if error.column is None:
                raise
            self.add(error)

    def raise_any(self) -> None:
        if not self._errors:
            return
        first, *later = self._errors
        alike = {str(error.column): error.line for error in later if error.option == first.option}
        if not alike:
            raise first
        places = [
            in_full(column) + (f" (line {line})" if line else "") for column, line in alike.items()
        ]
        raise DataError(
            f"{first} The same goes for {', '.join(places)}.",
            option=first.option,
            column=first.column,
            line=first.line,
            others=list(alike),
        ) from first
