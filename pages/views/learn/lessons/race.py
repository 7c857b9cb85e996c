"""Lesson 8: greedy search against evolution."""

from mlcore.lessons.garden import SIDE, SUNFLOWER, Box
from mlcore.lessons.race import GARDENS, MOMENTS, N_IDLE, RUNNERS, run
from pages.views.learn.drawing import (
    colour,
    div,
    garden_map,
    heading,
    meter,
    player,
    rectangle,
    tag,
    tiles,
)
from pages.views.learn.lesson import LUCK, Control, Lesson, Picture

_TITLES = {
    "greedy": ("Greedy search", "takes the best next step"),
    "evolution": ("Evolution", "also keeps, guesses and breeds"),
}
_NEAR = 0.02


def draw(layout: str, luck: int) -> Picture:
    runs = {runner: run(layout, runner, luck) for runner in RUNNERS}
    beds = "".join(map(_bed, GARDENS[layout]))
    panels = (
        div(
            "stack",
            heading(*_TITLES[runner]),
            garden_map(18, f"Where {runner} says yes", tag("g", data_slot=runner), beds),
            div("", data_slot=f"{runner}-score"),
        )
        for runner in runs
    )
    frames = [{"moment": f"generation {generation}"} for generation in MOMENTS]
    for runner, moments in runs.items():
        for frame, (says_yes, score) in zip(frames, moments, strict=True):
            frame[runner] = tiles(says_yes, colour(SUNFLOWER))
            frame[f"{runner}-score"] = meter("Right on new plots", score)
    html = div("row", panels, style="--gap: 4em") + player(len(frames), "Generation")
    return Picture(html, _verdict(runs["greedy"][-1].score, runs["evolution"][-1].score), frames)


def _bed(box: Box) -> str:
    """On a chessboard the gaps have dashes on every side too, so a dot tells a bed from them."""
    x, y = (box.left + box.right) / 2, SIDE - (box.bottom + box.top) / 2
    return rectangle(box, "bed") + tag("circle", cx=x, cy=y, r=0.2, fill="currentColor")


def _verdict(greedy: float, evolution: float) -> str:
    if abs(evolution - greedy) < _NEAR:
        outcome = "A draw."
    else:
        outcome = "Evolution wins." if evolution > greedy else "Greedy search wins."
    return (
        f"<b>{outcome}</b> After {MOMENTS[-1]} generations, greedy search is right on {greedy:.0%} "
        f"of new plots, and evolution on {evolution:.0%}. Yellow is where each says yes."
    )


LESSON = Lesson(
    "race",
    "Race",
    "**Greedy search** builds a rule by adding the condition that helps most right now. "
    "**Evolution** also keeps a population of rules alive, and makes blind changes to them.\n\n"
    "Sunflowers grow in the beds, which have a dot. Besides sun and water, each plot has "
    f"{N_IDLE} measurements that mean nothing, and neither runner is told which. Press **Play**.",
    [
        Control("layout", "Garden", {"One bed": "bed", "Chessboard": "chessboard"}, "chessboard"),
        LUCK,
    ],
    draw,
    "Greedy search finds **One bed** at once. Why does the chessboard stop it?",
    "With one bed, each side of it helps by itself, so every step points the way. On the "
    "chessboard, any strip of sun or of water is half flowers: no first step looks better than a "
    "meaningless one. Greedy search finds a square only if it happens to start beside one. "
    "Evolution keeps such a find, and its children move a side or two, which leads to the next "
    "square. Columns that matter only together are called an **interaction**.",
)
