"""What a lesson is made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from mlcore.lessons.garden import SEEDS
from mlcore.support.errors import DataError
from mlcore.support.messages import quoted
from pages.ui.live_chart import Figure


class LessonControl(NamedTuple):
    """A choice among a few values.

    With `places`, the value is a tuple of numbers, such as a gene's symbols. The options are then
    only starting points, and a click in the picture changes one number.
    """

    name: str
    """In the address, and as an argument of the lesson's `draw`."""
    label: str
    """Empty, if only the picture sets it."""
    options: Mapping[str, Any]
    """The values, by their captions."""
    default: Any
    places: Sequence[Sequence[int]] = ()
    """The numbers that each place may hold. All are under 36, to take one digit in the address."""
    help: str | None = None
    wraps: bool = False
    """Whether its captions need more than one line."""
    only_if: tuple[str, Any] | None = None
    """Another control's name, and the value under which this one is shown."""

    def is_shown(self, values: Mapping[str, Any]) -> bool:
        return bool(self.label) and (self.only_if is None or self.only_if in values.items())

    def accepts(self, value: Any) -> bool:
        if not self.places:
            return value in self.options.values()
        return len(value) == len(self.places) and all(
            number in allowed for number, allowed in zip(value, self.places, strict=True)
        )

    def text(self, value: Any) -> str:
        """Return a value as the address has it."""
        if self.places:
            return "".join(np.base_repr(number, 36) for number in value).lower()
        return str(value)

    def parse(self, text: str) -> Any:
        """Undo `text`, or raise `DataError`."""
        value = {self.text(option): option for option in self.options.values()}.get(text)
        if self.places:
            with suppress(ValueError):
                value = tuple(int(digit, 36) for digit in text)
        if value is None or not self.accepts(value):
            raise DataError(f"this lesson has no {self.name} {quoted(text)}.")
        return value


class Picture(NamedTuple):
    html: str
    verdict: str
    """A sentence or two of HTML, worded from the result."""
    frames: Sequence[Mapping[str, str]] = ()
    """For each moment of a film, what fills the picture's slots."""
    prompt: str = ""
    """With this, the film opens on its first frame, and the verdict waits for the last. Until then,
    this stands in its place. Without it, the film opens on its last frame."""
    chart: Figure | None = None
    """Goes with the answer, where it can be saved."""


class Lesson(NamedTuple):
    key: str
    """Its name in the address, and in `lesson_links.TITLES`."""
    short_title: str
    """In the row of all lessons."""
    intro: str
    """Markdown, as are the question and its answer."""
    controls: Sequence[LessonControl]
    draw: Callable[..., Picture]
    """It gets each control's value as a keyword, and must depend on nothing else."""
    question: str
    answer: str


def numbers(values: Iterable[int]) -> dict[str, int]:
    """Return a control's options, where each number is its own caption."""
    return {str(value): value for value in values}


LUCK = LessonControl(
    name="luck",  # In the address, "seed" belongs to the Evolve page.
    label="Seed",
    options=numbers(SEEDS),
    default=SEEDS[0],
    help="Picks the random numbers. The same seed always gives the same picture.",
)
