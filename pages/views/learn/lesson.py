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
    """A choice among a few values. With `places`, it is a tuple that the picture can edit too."""

    name: str
    """In the address, and as an argument of the lesson's `draw`."""
    label: str
    """Empty, if only the picture sets it."""
    options: Mapping[str, Any]
    """The values, by their captions."""
    default: Any
    places: Sequence[Sequence[int]] = ()
    """The numbers, all under 36, that each place may hold."""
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
        if self.places:
            return "".join(np.base_repr(number, 36) for number in value).lower()
        return str(value)

    def parse(self, text: str) -> Any:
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
    tab: str
    intro: str
    controls: Sequence[LessonControl]
    draw: Callable[..., Picture]
    question: str
    answer: str


def numbers(values: Iterable[int]) -> dict[str, int]:
    """Return a control's options, where each number is its own caption."""
    return {str(value): value for value in values}


LUCK = LessonControl(
    "luck",  # In the address, "seed" belongs to the Evolve page.
    "Seed",
    numbers(SEEDS),
    SEEDS[0],
    help="Picks the random numbers. The same seed always gives the same picture.",
)
