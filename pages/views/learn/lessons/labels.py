"""Lesson 1: many labels at once."""

import numpy as np

from mlcore.lessons.garden import PLANTS
from mlcore.lessons.labels import GUESSES, TRUTH, judge
from mlcore.metrics import METRICS
from mlcore.support.messages import counted
from pages.views.learn.drawing import div, edits, flower, heading, keys, meter, small, tag
from pages.views.learn.lesson import Lesson, LessonControl, Picture

_CSS = """<style>
.plots { display: grid; gap: 0.25em; grid-template: 1.3em repeat(6, 3em) / 2.9em repeat(4, 3.4em);
  align-items: center; text-align: center; }
.plots > small { font-size: 0.78em; }
.plots .flower { width: 1.9em; height: 1.9em; }
.cell { height: 100%; display: grid; place-items: center; border-radius: 0.4em; position: relative;
  background: var(--wash); }
button.cell { box-shadow: inset 0 0 0 1px var(--line); }
.stack.judges { width: 16em; gap: 0.5em; }
.cell sup { position: absolute; top: 0; right: 0.25em; color: var(--bad-text); font-weight: bold; }
@container (max-width: 620px) {
  .plots { gap: 0.15em; grid-template-columns: 2.5em repeat(4, 3em); }
  .guess .plots { grid-template-columns: 0 repeat(4, 3em); }
  .guess .plots > :nth-child(5n + 1) { font-size: 0; }
  .plots > small { font-size: 0.7em; }
  .stack.judges { width: 100%; display: grid; grid-template-columns: 1fr 1fr; column-gap: 1em; }
  .judges h4 { grid-column: span 2; }
}
</style>"""
# The CSS of the two kinds of wrong square.
_ALARM = "background: #D55E0030"
_MISS = "border: 2px dashed var(--bad); box-shadow: none"
_MEANINGS = {
    "label_accuracy": "squares right; Hamming loss is the rest",
    "subset": "whole plots right",
    "micro_precision": "your flowers that do grow",
    "micro_recall": "real flowers that you found",
    "micro_f1": "the two above, in one",
    "macro_f1": "F1 with each plant counting alike",
}


def draw(guess: tuple[int, ...]) -> Picture:
    """Draw the truth, a guess and its scores. The guess has a 0 or 1 for each square, by rows."""
    scores = judge(guess)
    truth = [
        div("cell", flower(PLANTS[label]) if grows else "")
        for (_, label), grows in np.ndenumerate(TRUTH)
    ]
    guessed = [_square(place, on) for place, on in enumerate(guess)]
    meters = (
        div("", meter(f"<b>{METRICS[name].title}</b>", value), small(_MEANINGS[name]))
        for name, value in scores.items()
    )
    html = div(
        "row",
        div("stack", heading("What really grows"), _grid(truth), small("&nbsp;")),
        div(
            "stack guess",
            heading("Your guess", "click a square"),
            _grid(guessed),
            keys({"✕ false alarm": _ALARM, "missed": _MISS}),
        ),
        div("stack judges", heading("Six judges"), meters),
        style="--gap: 1em; align-items: start; justify-content: space-between",
    )
    return Picture(_CSS + html, _verdict(int((TRUTH.ravel() != guess).sum()), scores))


def _grid(cells: list[str]) -> str:
    width = len(PLANTS)
    rows = (
        small(f"plot {row + 1}") + "".join(cells[row * width : (row + 1) * width])
        for row in range(len(TRUTH))
    )
    return div("plots", "<i></i>", map(small, PLANTS), rows)


def _square(place: int, on: int) -> str:
    row, label = divmod(place, len(PLANTS))
    plant = PLANTS[label]
    content = flower(plant) if on else ""
    css = None
    if on and not TRUTH[row, label]:
        content += "<sup>✕</sup>"
        css = _ALARM
    elif TRUTH[row, label] and not on:
        css = _MISS
    return tag(
        "button",
        "cell",
        content,
        value=1 - on,
        style=css,
        aria_pressed="true" if on else "false",
        **edits("guess", place, f"{plant} on plot {row + 1}"),
    )


def _verdict(n_wrong: int, scores: dict[str, float]) -> str:
    if not n_wrong:
        return "<b>Perfect!</b> For once, all six judges agree."
    if not any(scores.values()):
        return "<b>Every square is wrong.</b> All six judges agree on 0%."
    kindest = max(scores, key=scores.__getitem__)
    harshest = min(scores, key=scores.__getitem__)
    return (
        f"With {counted(n_wrong, 'wrong square')}, {METRICS[kindest].title} gives you "
        f"<b>{scores[kindest]:.0%}</b> and {METRICS[harshest].title} gives you "
        f"<b>{scores[harshest]:.0%}</b>. It is the same guess."
    )


_GUESSES = {caption: tuple(guess.ravel().tolist()) for caption, guess in GUESSES.items()}

LESSON = Lesson(
    key="labels",
    short_title="Labels",
    intro=(
        "Welcome to the garden. One plot of land can grow several plants, so it has several "
        "**labels**, and a guess about it can be *partly* right.\n\n"
        "How good is partly right? That depends on whom you ask. Plant and pull flowers in your "
        "guess, and watch six scores disagree."
    ),
    controls=[
        LessonControl(
            name="guess",
            label="Or start from",
            options=_GUESSES,
            default=_GUESSES["A fair try"],
            places=[(0, 1)] * TRUTH.size,
        )
    ],
    draw=draw,
    question=(
        "The fair try makes four mistakes. Where would four mistakes upset Subset accuracy least?"
    ),
    answer=(
        "All in one plot. Five of the six plots are then wholly right, which is 83%. Spread over "
        "four plots, the same number of mistakes leaves 33%. Label accuracy only counts squares, "
        "and says 83% both times. It even gives 67% for guessing **Nothing**, because most "
        "squares are empty. So choose your judge before you choose your learner."
    ),
)
