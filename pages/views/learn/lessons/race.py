"""Lesson 8: greedy search against evolution."""

from mlcore.lessons import race
from mlcore.lessons.garden import SIDE, SUNFLOWER, Box
from mlcore.lessons.race import GARDENS, N_IDLE, N_ROUNDS, RunnerStanding
from pages.views.learn.drawing import (
    colour,
    div,
    garden_map,
    heading,
    keys,
    meter,
    player,
    rectangle,
    small,
    tag,
    tiles,
)
from pages.views.learn.lesson import LUCK, Lesson, LessonControl, Picture

_CSS = """<style>
.lane { display: grid; grid-template-columns: auto 8.5em; gap: 0.45em 0.8em; align-items: center; }
.lane h4 { grid-column: span 2; }
.conditions { display: grid; grid-template-columns: repeat(6, 1fr); gap: 0.2em; height: 7.5em;
  align-content: start; }
.conditions i { height: 1.1em; border-radius: 0.2em; }
@container (max-width: 620px) {
  .lane { grid-template-columns: 13.8em; align-self: start; }
  .lane h4 { grid-column: auto; }
  .lane h4 small { display: block; }
  .lane .map { font-size: 0.76em; }
  .conditions { grid-template-columns: repeat(10, 1fr); height: 4em; }
}
</style>"""
_RUNNERS = {
    "greedy": (race.greedy, "Greedy search", "one more condition each round"),
    "evolution": (race.evolution, "Evolution", "one generation each round"),
}
_FOUND = colour(SUNFLOWER)
_FALSE_ALARM = "var(--bad)"
# The CSS of a condition on a column that matters, and on one that does not.
_MEANINGFUL = "background: var(--accent)"
_IDLE = "box-shadow: inset 0 0 0 1px var(--faint)"
# A gap of up to eight of the 400 new plots is a draw.
_NEAR = 0.02


def draw(layout: str, luck: int) -> Picture:
    """Draw a lane for each runner. The film shows what each predicts after every round."""
    runs = {runner: run(layout, luck) for runner, (run, _, _) in _RUNNERS.items()}
    beds = "".join(map(_bed, GARDENS[layout]))
    lanes = (
        div(
            "lane",
            heading(title, note),
            garden_map(16.8, f"Where {title} predicts a flower", tag("g", data_slot=runner), beds),
            div("stack", data_slot=f"{runner}-figures"),
        )
        for runner, (_, title, note) in _RUNNERS.items()
    )
    legend = {
        "flower found": f"background: {_FOUND}",
        "false alarm": f"background: {_FALSE_ALARM}",
        "condition on sun or water": _MEANINGFUL,
        "on a meaningless column": _IDLE,
    }
    html = div("row", lanes, style="--gap: 2em") + keys(legend) + player(N_ROUNDS + 1, "Round")

    frames = [{"moment": f"round {n}" if n else "the start"} for n in range(N_ROUNDS + 1)]
    for runner, standings in runs.items():
        for frame, standing in zip(frames, standings, strict=True):
            frame[runner] = tiles(standing.found, _FOUND)
            frame[runner] += tiles(standing.false_alarms, _FALSE_ALARM)
            frame[f"{runner}-figures"] = _figures(standing)
    return Picture(
        _CSS + html,
        _verdict(runs["greedy"][-1].score, runs["evolution"][-1].score),
        frames,
        prompt="Who will paint the beds that have a dot, and nothing else? Press <b>Play</b>.",
    )


def _bed(box: Box) -> str:
    """On a chessboard the gaps have dashes on every side too, so a dot tells a bed from them."""
    x, y = (box.left + box.right) / 2, SIDE - (box.bottom + box.top) / 2
    return rectangle(box, "bed") + tag("circle", cx=x, cy=y, r=0.2, fill="currentColor")


def _figures(standing: RunnerStanding) -> str:
    conditions = (tag("i", style=_MEANINGFUL if flag else _IDLE) for flag in standing.is_meaningful)
    return "".join(
        [
            small("On new plots"),
            meter("Right", standing.score),
            small("Its conditions"),
            div("conditions", conditions),
        ]
    )


def _verdict(greedy: float, evolution: float) -> str:
    if abs(evolution - greedy) <= _NEAR:
        outcome = "A draw."
    else:
        outcome = "Evolution wins." if evolution > greedy else "Greedy search wins."
    return (
        f"<b>{outcome}</b> After {N_ROUNDS} rounds, greedy search is right on {greedy:.0%} of new "
        f"plots, and evolution on {evolution:.0%}. Tossing a coin would get 50%."
    )


LESSON = Lesson(
    key="race",
    short_title="Race",
    intro=(
        "**Greedy search** grows a decision tree, always by the condition that helps most right "
        "now. **Evolution** tries many rules blindly, keeps the best, and breeds from them.\n\n"
        f"Sunflowers grow in the beds. Besides sun and water, each plot has {N_IDLE} measurements "
        "that mean nothing, and neither runner is told which."
    ),
    controls=[
        LessonControl(
            name="layout",
            label="Garden",
            options={"One bed": "bed", "Chessboard": "chessboard"},
            default="chessboard",
        ),
        LUCK,
    ],
    draw=draw,
    question="Greedy search finds **One bed** in four rounds. Why does the chessboard stop it?",
    answer=(
        "With one bed, each of its four sides helps by itself, so every step points the way. On "
        "the chessboard, any strip of sun or of water is half flowers. No single step looks "
        "better than a meaningless one, so greedy search spends most of its conditions on those. "
        "Columns that matter only together are called an **interaction**. Evolution guesses "
        "several conditions at once. Nearly all guesses fail, but it keeps the few that hit a "
        "square, and moves their edges until they fit."
    ),
)
