"""The lessons, in their order."""

from pages.views.learn.lessons import (
    additions,
    breeding,
    combinations,
    genes,
    labels,
    losses,
    race,
    regions,
    shuffling,
    tokens,
)

_IN_ORDER = (
    labels,
    genes,
    breeding,
    regions,
    tokens,
    combinations,
    additions,
    race,
    losses,
    shuffling,
)
LESSONS = {module.LESSON.key: module.LESSON for module in _IN_ORDER}
