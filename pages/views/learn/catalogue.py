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
    tokens,
)

LESSONS = {
    module.LESSON.key: module.LESSON
    for module in (labels, genes, breeding, regions, tokens, combinations, additions, race, losses)
}
