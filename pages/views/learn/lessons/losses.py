"""Lesson 9: the best answer depends on the loss."""

from itertools import combinations

import numpy as np

from mlcore.lessons.garden import PLANTS
from mlcore.lessons.losses import EXAMPLES, LOSSES, SETS, Decisions, decide
from mlcore.support.messages import counted
from pages.views.learn.drawing import classes, colour, div, edits, flower, named, small, tag
from pages.views.learn.lesson import Lesson, LessonControl, Picture, numbers

_CSS = """<style>
.answers { display: grid; grid-template: 3.2em repeat(8, 2.75em) / 20em 4.8em 7em repeat(3, 7.9em);
  column-gap: 0.2em; align-items: center; justify-content: center; text-align: center; }
.answers .flower { width: 1.35em; height: 1.35em; }
.answers h4 .flower { width: 1em; height: 1em; }
.questions { display: grid; grid-template-columns: repeat(3, 1fr); margin: 0 -1.4em 0 2.2em; }
.chain { grid-row: 2 / span 8; width: 20em; height: 22em; }
.chain path { fill: none; stroke: var(--line); }
.chain .walked { stroke: var(--bad); }
.count { display: flex; justify-content: center; align-items: center; gap: 0.3em; }
.count button { width: 1.7em; height: 1.7em; border-radius: 50%; background: var(--wash);
  box-shadow: inset 0 0 0 1px var(--line); }
.count b { width: 1.2em; font-size: 1.15em; }
.loss { line-height: 2.3; border-radius: 0.4em; color: var(--faint); }
.loss.rival { color: inherit; background: var(--wash); }
.loss.best { color: inherit; font-weight: bold; background: #009E7345; }
.loss small { color: var(--bad-text); font-weight: 600; }
@container (max-width: 620px) {
  .answers { grid-template: auto auto auto repeat(8, 2.9em) / 4.2em 7.2em repeat(3, 1fr); }
  .questions, .chain { grid-area: auto / 1 / auto / -1; order: -1; justify-self: center; }
  .questions { width: 19.2em; margin: 0 0 0 3.6em; }
  .count button { width: 2.6em; height: 2.6em; }
  .loss { line-height: 1.1; height: 2.6em; align-content: center; }
}
</style>"""
_PLANTS = PLANTS[: SETS.shape[1]]
_JUDGES = {
    "hamming": ("Hamming loss", "plants wrong"),
    "subset": ("Subset loss", "not exactly right"),
    "example_f1": ("1 − F1", "poor overlap"),
}
_NAMES = {"hamming": "Hamming loss", "subset": "subset loss", "example_f1": "F1"}
_MOST_PLOTS = 9
# In the units of the tree's SVG, which is 330 high for the table's eight rows.
_ROW_HEIGHT = 330 / len(SETS)
_LEVEL_WIDTH = 96


def draw(counts: tuple[int, ...], walk: int) -> Picture:
    """Draw a row for each answer, beside the tree that leads to it.

    An *answer* is a set of plants, by its place in `SETS`, and `counts` has its number of plots.
    `walk` is how many steps of the greedy walk to show.
    """
    decisions = decide(counts) if any(counts) else None
    questions = (small(f"{named(plant)}?") for plant in _PLANTS)
    cells = [div("questions", questions), "<b>Answer</b>"]
    cells += [
        div("", f"<b>{title}</b><br>", small(note))
        for title, note in (("Plots", "that grew just this"), *_JUDGES.values())
    ]
    cells.append(_chain(counts, decisions.greedy if decisions else 0, walk if decisions else 0))
    for answer, count in enumerate(counts):
        plants = zip(_PLANTS, SETS[answer], strict=True)
        cells.append(div("", (flower(plant, None if on else 0.1) for plant, on in plants)))
        cells.append(_counter(answer, count))
        cells += [_loss(decisions, loss, answer) if decisions else "<i></i>" for loss in LOSSES]
    if decisions is None:
        verdict = "There are no plots left. Press + to add one."
    else:
        verdict = _walk(counts, decisions, walk) if walk else _verdict(decisions)
    return Picture(_CSS + div("answers", cells), verdict)


def _words(answer: int) -> str:
    return " + ".join(np.compress(SETS[answer], _PLANTS)) or "nothing"


def _counter(answer: int, count: int) -> str:
    fewer, more = (
        tag(
            "button",
            "",
            sign,
            value=count + step,
            disabled=not 0 <= count + step <= _MOST_PLOTS,
            **edits("counts", answer, f"{word} plots with {_words(answer)}"),
        )
        for sign, step, word in (("−", -1, "fewer"), ("+", 1, "more"))
    )
    return div("count", fewer, f"<b>{count}</b>", more)


def _loss(decisions: Decisions, loss: str, answer: int) -> str:
    figure = f"{decisions.expected[loss][answer]:.2f}"
    regret = decisions.regret(loss, answer)
    if not regret:
        return div("loss best", f"{figure} ★ best")
    if any(answer in decisions.best_for(other) for other in LOSSES):
        decimals = 2 if regret > 0.005 else 3  # Or else it would read +0.00.
        return div("loss rival", figure, " ", small(f"+{regret:.{decimals}f}"))
    return div("loss", figure)


def _branches(counts: tuple[int, ...], level: int) -> list[int]:
    """Count the plots down each branch of a level, from 0. Even branches say no, odd ones yes."""
    return np.reshape(counts, (2 ** (level + 1), -1)).sum(axis=1).tolist()


def _chain(counts: tuple[int, ...], greedy: int, walk: int) -> str:
    """Draw the tree whose leaves are the answers. A branch is as thick as its share of plots."""
    curves, marks = [], []
    for level, plant in enumerate(_PLANTS):
        span = len(SETS) // 2 ** (level + 1)  # The number of answers down each branch.
        for branch, count in enumerate(_branches(counts, level)):
            x = (level + 1) * _LEVEL_WIDTH
            y = (branch + 0.5) * span * _ROW_HEIGHT
            parent_y = (branch // 2 + 0.5) * 2 * span * _ROW_HEIGHT
            bend_x = x - _LEVEL_WIDTH * 0.6
            is_walked = level < walk and greedy // span == branch
            curve = tag(
                "path",
                classes(walked=is_walked),
                d=f"M{x - _LEVEL_WIDTH} {parent_y}C{bend_x} {parent_y} {bend_x} {y} {x - 24} {y}",
                stroke_width=1 + 18 * count / max(sum(counts), 1),
            )
            curves.append(curve)
            edge = colour(plant) if branch % 2 else "var(--faint)"
            box = {"x": x - 38, "y": y - 11, "width": 46, "height": 22, "rx": 11}
            marks.append(tag("rect", **box, fill="var(--paper)", stroke=edge, stroke_width=1.5))
            marks.append(tag("text", "", f"{'yes' if branch % 2 else 'no'} {count}", x=x - 15, y=y))
    label = "The plots, divided by one plant after another"
    shapes = tag("g", "", curves, marks, font_size=13)
    return tag("svg", "chain", shapes, viewBox="0 0 300 330", role="img", aria_label=label)


def _verdict(decisions: Decisions) -> str:
    """Losses agree if some answer is a best one for each. With ties, several pairs may."""
    if common := decisions.best_for(*LOSSES):
        return f"Here one answer is the best for all three losses: {_choice(common)}."
    pairs = {pair: best for pair in combinations(LOSSES, 2) if (best := decisions.best_for(*pair))}
    agreements = "; ".join(
        f"{_NAMES[one]} and {_NAMES[other]} agree: both ask for {_choice(best)}"
        for (one, other), best in pairs.items()
    )
    alone = [loss for loss in LOSSES if not any(loss in pair for pair in pairs)]
    if not pairs:
        hamming, subset, f1 = (_choice(decisions.best_for(loss)) for loss in LOSSES)
        finding = (
            f"The same plots, yet Hamming loss asks for {hamming}, subset loss for {subset}, and "
            f"F1 for {f1}"
        )
    elif alone:
        wish = _choice(decisions.best_for(*alone))
        finding = f"Here {agreements}. But {_NAMES[alone[0]]} asks for {wish}"
    else:
        finding = f"Here {agreements}. No answer suits all three"
    regret = "A figure with + is the <b>regret</b>: the extra loss from another judge's answer."
    return f"{finding}. {regret}"


def _choice(tied: list[int]) -> str:
    """Name the first of some equally good answers."""
    text = f"<b>{_words(tied[0])}</b>"
    if len(tied) > 1:
        text += f" (tied with {counted(len(tied) - 1, 'other')})"
    return text


def _walk(counts: tuple[int, ...], decisions: Decisions, walk: int) -> str:
    """Say what the greedy walker does at a step, or after the last one, where it has ended."""
    greedy = decisions.greedy
    mode = decisions.best["subset"]
    if walk < len(_PLANTS):
        sizes = _branches(counts, walk - 1)
        branch = greedy // 2 ** (len(_PLANTS) - walk)
        sibling = branch - 1 if branch % 2 else branch + 1
        reason = "The greedy walker never takes the thinner branch, so it"
        if sizes[branch] == sizes[sibling]:
            reason = "It is a tie, so either branch would do. The greedy walker"
        return (
            f"{named(_PLANTS[walk - 1])}? {reason} says <b>{'yes' if branch % 2 else 'no'}</b>, by "
            f"{counted(sizes[branch], 'plot')} to {sizes[sibling]}. It will not look back."
        )
    end = f"The greedy walk ends at <b>{_words(greedy)}</b> ({counted(counts[greedy], 'plot')})."
    if counts[greedy] == counts[mode]:
        return f"{end} No answer is more common, so this time greed was good enough."
    which = "the commonest" if counts.count(counts[mode]) == 1 else "a commoner"
    return (
        f"{end} It <b>missed</b> {which} answer, {_words(mode)}, which has {counts[mode]}: "
        "that lay behind a branch that looked no better."
    )


LESSON = Lesson(
    key="losses",
    short_title="Losses",
    intro=(
        "These plots look exactly alike, yet different things grew on them. What should you "
        "predict for the next one?\n\n"
        "A **loss** is the fine for a wrong answer. The table shows each answer's average fine "
        "under three judges. Add and remove plots. Then let a **greedy** walker go down the tree, "
        "always by the thicker branch."
    ),
    controls=[
        LessonControl(
            name="counts",
            label="Start from",
            options=EXAMPLES,
            default=EXAMPLES["Three ways"],
            places=[range(_MOST_PLOTS + 1)] * len(SETS),
        ),
        LessonControl(
            name="walk",
            label="Steps of a greedy walk",
            options=numbers(range(len(_PLANTS) + 1)),
            default=0,
        ),
    ],
    draw=draw,
    question=(
        "In **Three ways**, add plots to the commonest answer. When do Hamming and subset loss "
        "agree?"
    ),
    answer=(
        "Two more plots make a tie for Hamming loss, and three settle it. Once an answer has over "
        "half of the plots, each of its yeses and noes has a majority too. Then both losses ask "
        "for it, and the greedy walk cannot miss it. They also agree when the plants are "
        "**Independent**. Otherwise, tell the learner which loss you care about: that is its "
        "**Objective**. This lesson follows the work of Krzysztof Dembczyński and colleagues."
    ),
)
