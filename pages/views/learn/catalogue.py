"""The lessons, in their order."""

from pages.views.learn.lessons import (
    additions,
    breeding,
    combinations,
    genes,
    labels,
    losses,
    regions,
    tokens,
)

LESSONS = {
    module.LESSON.key: module.LESSON
    for module in (labels, genes, breeding, regions, tokens, combinations, additions, losses)
}


def link(key: str) -> str:
    """Return a paragraph to end a help text with."""
    return f"\n\nLesson: [{LESSONS[key].title}](learn?lesson={key})"
